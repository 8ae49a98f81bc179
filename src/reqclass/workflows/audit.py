"""Rows drawn at random for a person to check. They alone give an accuracy, so nothing learns from them."""

import math
import random
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from reqclass.data.requirements import text_key
from reqclass.data.specification.label_words import Labels
from reqclass.data.specification.own_columns import audit_column
from reqclass.data.specification.specification import Specification
from reqclass.data.specification.table import Row
from reqclass.errors import UserError
from reqclass.metrics.intervals import accuracy_interval
from reqclass.storage import derive_seed

USUAL_ROWS = 30
_SAME_FILE = 0.05  # the share by which the number of requirements may have changed since the draw


class Accuracy(NamedTuple):
    right: int
    rows: int
    low: float
    high: float


def mark(number: int, specification: Specification) -> str:
    """It tells among how many the row was drawn."""
    return f"{number} of {len(specification.texts)}"


def marked_rows(specification: Specification) -> list[Row] | None:
    """In the order of their drawing. None if they were drawn among other rows, for which alone they stand."""
    column, numbers = audit_column(specification.task.name), {}
    for row in specification.texts:
        if (cell := row.cell(column)) and row not in specification.labels.ignored:
            if not (found := re.fullmatch(r"(\d+) of (\d+)", cell)):
                raise UserError(f"{row.place}: {column} holds {cell!r}. It only numbers the drawn rows.")
            if not math.isclose(int(found[2]), len(specification.texts), rel_tol=_SAME_FILE):
                return None
            numbers[row] = int(found[1])
    return sorted(numbers, key=numbers.__getitem__)


def held_out(specification: Specification, drawn: Sequence[Row]) -> Callable[[str], bool]:
    """Whether a text is a drawn row's, or a copy of one."""
    keys = {text_key(specification.texts[row]) for row in drawn}
    return lambda text: bool(keys) and text_key(text) in keys


def draw(
    specification: Specification, drawn: Sequence[Row], labelled: Collection[Row], size: int
) -> list[Row]:
    """The earlier rows and more, up to `size`. Labelled rows were chosen, and cannot stand for the rest."""
    earlier = {*drawn, *specification.labels.ignored}
    free = [row for row in specification.texts if row not in labelled and row not in earlier]
    generator = random.Random(derive_seed("audit", len(drawn), len(free)))
    return [*drawn[:size], *generator.sample(free, max(0, min(size - len(drawn), len(free))))]


def accuracy(target: str, predicted: Mapping[Row, str], labels: Mapping[Row, Labels]) -> Accuracy | None:
    """None until every drawn row is checked: people check the doubtful ones first, or the easy ones."""
    if not all(target in labels.get(row, {}) for row in predicted):
        return None
    hits = [label == predicted[row] for row in predicted if (label := labels[row][target])]
    return Accuracy(sum(hits), len(hits), *accuracy_interval(sum(hits), len(hits))) if hits else None
