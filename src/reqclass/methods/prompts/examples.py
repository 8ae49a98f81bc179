"""Choose the labelled rows that a prompt shows."""

import itertools
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.pipeline import make_pipeline

from reqclass.data.requirements import text_key

Row = tuple[str, int]  # text and class


def drawn(rows: Sequence[Row], seed: int) -> list[Row]:
    """A random order in which the classes take turns, with one copy of each text."""
    return in_turns(list({text_key(text): (text, at) for text, at in rows}.values()), random.Random(seed))


def in_turns(rows: Sequence[Row], generator: random.Random) -> list[Row]:
    by_class = defaultdict(list)
    for row in generator.sample(rows, len(rows)):
        by_class[row[1]].append(row)
    return [row for turn in itertools.zip_longest(*by_class.values()) for row in turn if row]


@dataclass(frozen=True)
class Examples:
    """Internal rows come first, and outside rows fill up."""

    outside: tuple[Row, ...] = ()
    internal: tuple[Row, ...] = ()
    count: int = 0
    nearest: bool = False

    def for_text(self, text: str) -> tuple[Row, ...]:
        rows = self._rows
        if not (self.nearest and rows):
            return rows[: self.count]
        weighting, vectors = self._index
        likeness = (vectors @ weighting.transform([text]).T).toarray().ravel()
        likeness[: len(self.internal)] += 2  # more than any cosine
        return tuple(rows[at] for at in np.argsort(-likeness, kind="stable")[: self.count])

    @cached_property
    def _rows(self) -> tuple[Row, ...]:
        return (*self.internal, *self.outside)

    @cached_property
    def _index(self) -> tuple[Any, Any]:
        counting = HashingVectorizer(n_features=2**16, alternate_sign=False, norm=None)
        weighting = make_pipeline(counting, TfidfTransformer(sublinear_tf=True))
        return weighting, weighting.fit_transform([text for text, _ in self._rows])
