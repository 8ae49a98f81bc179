"""CSV files that a spreadsheet can open without running a cell as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from reqclass.storage import atomically

# Matching the apostrophes too keeps the escape reversible.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that would start a formula gets an apostrophe in front, which `read_table` takes off."""
    with atomically(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for row in chain([header], rows):
            writer.writerow(f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row)


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return [{name: as_written(cell) for name, cell in row.items()} for row in csv.DictReader(file)]


def as_written(cell: str) -> str:
    """The text that `write_table` was given."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
