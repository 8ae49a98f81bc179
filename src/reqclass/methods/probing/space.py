"""Put texts into the space in which the probe compares them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

Layout = Sequence[tuple[int, float]]  # the width and the weight of each part of the states

OWN = 0  # the number of the project whose texts are to be classified
_HASHES = 2**18
_PRIOR_ROWS = 5  # few rows misjudge a dimension's spread, so it leans towards that of its part


@dataclass(frozen=True)
class Points:
    """A row per text."""

    states: NDArray[np.float32]  # the models' vectors, end to end
    words: Any  # sparse, with a column per hashed word or word pair
    leanings: NDArray[np.float64]  # by class: what the model's own answer suggests, on the labels' scale
    projects: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.projects)

    def __getitem__(self, rows: slice | NDArray[np.int64]) -> "Points":
        return Points(self.states[rows], self.words[rows], self.leanings[rows], self.projects[rows])

    def __add__(self, other: "Points") -> "Points":
        return Points(
            np.vstack([self.states, other.states]),
            sparse.vstack([self.words, other.words], format="csr"),
            np.vstack([self.leanings, other.leanings]),
            np.append(self.projects, other.projects),
        )


def count_words(texts: Sequence[str]) -> Any:
    hasher = HashingVectorizer(ngram_range=(1, 2), n_features=_HASHES, alternate_sign=False, norm=None)
    return hasher.transform(texts)


@dataclass(frozen=True)
class Space:
    """Statistics of the rows first fitted, never of those to classify."""

    centre: NDArray[np.float32]
    scale: NDArray[np.float32]
    idf: NDArray[np.float64]

    @classmethod
    def of(cls, raw: Points, layout: Layout) -> Self:
        scales = []
        ends = np.cumsum([width for width, _ in layout])[:-1]
        for own, (width, weight) in zip(np.split(raw.states.var(0), ends), layout, strict=True):
            variances = (len(raw) * own + _PRIOR_ROWS * own.mean()) / (len(raw) + _PRIOR_ROWS)
            scales.append(np.sqrt(weight / width / (variances + 1e-12)))
        return cls(raw.states.mean(0), np.concatenate(scales), TfidfTransformer().fit(raw.words).idf_)

    def place(self, raw: Points) -> Points:
        """The states standardised and the words weighted, both at unit length."""
        states = raw.states - self.centre
        states *= self.scale
        words = raw.words.copy()
        words.data = (1 + np.log(words.data)) * self.idf[words.indices]
        return replace(raw, states=normalize(states, copy=False), words=normalize(words, copy=False))
