"""Find what a person has typed over the predictions."""

from collections.abc import Iterable, Sequence

from reqclass.data.specification.own_columns import (
    confidence_column,
    label_column,
    predicted_column,
    seal_in,
    seal_of,
)
from reqclass.data.specification.table import Row
from reqclass.errors import UserError


def find_corrections(rows: Sequence[Row], target: str, classes: Iterable[str]) -> dict[Row, str]:
    """`classes` are all that may have been predicted."""
    predicted, confidence = predicted_column(target), confidence_column(target)
    cells = {row: (word, row.cell(confidence)) for row in rows if (word := row.cell(predicted))}
    seals = {seal_of(name) for name in {*classes, *(word for word, _ in cells.values())}}
    changed = {row: pair for row, pair in cells.items() if seal_in(pair[1]) != seal_of(pair[0])}
    # A few predictions without a confidence were typed. If most lack it, the column was emptied.
    is_emptied = sum(not number for _, number in changed.values()) > len(cells) / 2
    for row, (_, number) in changed.items():
        if seal_in(number) not in seals if number else is_emptied:
            raise UserError(
                f"{row.place}: {confidence} has been changed, rounded or removed, so a correction in "
                f"{predicted} cannot be told from a prediction. Copy any corrections to "
                f"{label_column(target)}, then empty {predicted}."
            )
    return {row: word for row, (word, _) in changed.items()}
