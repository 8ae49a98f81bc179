"""CSV files that a spreadsheet can open without running a cell as a formula."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from reqclass.data.formulas import escaped, unescaped
from reqclass.storage import atomically


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that would start a formula gets an apostrophe in front, which `read_table` takes off."""
    with atomically(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(escaped, row) for row in chain([header], rows))


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return [{name: unescaped(cell) for name, cell in row.items()} for row in csv.DictReader(file)]
