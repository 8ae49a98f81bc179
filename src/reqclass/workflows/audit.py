"""Rows drawn at random for a person to check. They alone give an accuracy, so nothing learns from them."""

import random
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from reqclass.data.specification.label_words import Labels
from reqclass.data.specification.own_columns import audit_column
from reqclass.data.specification.specification import Specification
from reqclass.data.specification.table import Row
from reqclass.errors import UserError
from reqclass.metrics.intervals import accuracy_interval
from reqclass.storage import derive_seed

USUAL_ROWS = 30


class Accuracy(NamedTuple):
    right: int
    rows: int
    low: float
    high: float


def marked_rows(specification: Specification) -> list[Row]:
    """In the order of their drawing."""
    column = audit_column(specification.task.name)
    marks = {row: mark for row in specification.texts if (mark := row.cell(column).removesuffix(".0"))}
    for row, mark in marks.items():
        if not mark.isdecimal():
            raise UserError(
                f"{row.place}: {column} holds {mark!r}. It only numbers the drawn rows; labels go beside it."
            )
    return sorted(marks, key=lambda row: int(marks[row]))


def draw(
    specification: Specification, drawn: Sequence[Row], labelled: Collection[Row], size: int
) -> list[Row]:
    """The earlier rows and more, up to `size`. Labelled rows were chosen, and cannot stand for the rest."""
    earlier = set(drawn)
    free = [row for row in specification.texts if row not in labelled and row not in earlier]
    generator = random.Random(derive_seed("audit", len(drawn), len(free)))
    return [*drawn[:size], *generator.sample(free, max(0, min(size - len(drawn), len(free))))]


def accuracy(target: str, predicted: Mapping[Row, str], labels: Mapping[Row, Labels]) -> Accuracy | None:
    """None until every drawn row is checked: people check the doubtful ones first, or the easy ones."""
    if not all(target in labels.get(row, {}) for row in predicted):
        return None
    hits = [label == predicted[row] for row in predicted if (label := labels[row][target])]
    return Accuracy(sum(hits), len(hits), *accuracy_interval(sum(hits), len(hits))) if hits else None
