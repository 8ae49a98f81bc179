"""What every format is read into, and what can be changed in it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reqclass.errors import UserError

MAX_ROWS = 500_000  # that hold something
MAX_CELLS = 30_000_000
MAX_CELL_CHARACTERS = 1_000_000

Value = str | int | float | None


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Sequence[Sequence[str]]  # every one as it stands, with titles and empty rows. Their lengths vary
    starts_with_header: bool = False  # otherwise the header has to be found
    hidden: bool = False


@dataclass(frozen=True)
class Column:
    name: str
    at: int | None  # None: the sheet lacks it so far
    cells: Mapping[int, Value]  # by row: those to set, or with None to clear
    kind: type = str
    classes: tuple[str, ...] = ()  # the values that it can have
    drop_down: bool = False
    takes_other_words: bool = False


@dataclass(frozen=True)
class Edit:
    header: int
    columns: Sequence[Column]

    def positions(self, first_free: int) -> list[int]:
        free = iter(range(first_free, first_free + len(self.columns)))
        return [next(free) if column.at is None else column.at for column in self.columns]

    def applied_to(self, sheet: Sheet) -> list[list[Value]]:
        rows: list[list[Value]] = [list(row) for row in sheet.rows]
        positions = self.positions(max(map(len, rows)))
        for row in rows[self.header :]:
            if row:
                row += [""] * (max(positions) + 1 - len(row))
        for column, position in zip(self.columns, positions, strict=True):
            for at, value in {self.header: column.name, **column.cells}.items():
                if rows[at]:
                    rows[at][position] = value
        return rows


Edits = Mapping[int, Edit]  # by sheet


@dataclass(frozen=True)
class Document:
    path: Path
    content: bytes  # as it was read
    sheets: Sequence[Sheet]

    def rewritten(self, edits: Edits) -> bytes:
        """Of a format that can be written: the file with nothing else changed."""
        raise NotImplementedError


class Tally:
    """Refuses a file as soon as what has been read of it passes a limit."""

    def __init__(self, path: Path) -> None:
        self._path, self._rows, self._cells = path, 0, 0

    def rows(self, rows: Iterable[list[str]]) -> list[list[str]]:
        kept: list[list[str]] = []
        for row in rows:
            self._rows += any(row)
            self._cells += len(row) or 1
            if self._rows > MAX_ROWS:
                raise UserError(f"{self._path} is over the limit of {MAX_ROWS:,} rows. Split it.")
            if self._cells > MAX_CELLS:
                raise UserError(
                    f"{self._path} is over the limit of {MAX_CELLS:,} cells, empty ones included."
                )
            if max(map(len, row), default=0) > MAX_CELL_CHARACTERS:
                raise UserError(
                    f"{self._path}, row {len(kept) + 1}: a cell is over the limit of "
                    f"{MAX_CELL_CHARACTERS:,} characters."
                )
            kept.append(row)
        return kept

    def sheet_of_records(self, name: str, records: Sequence[Mapping[str, str]]) -> Sheet:
        """With a column for every key that occurs."""
        header = list({key: None for record in records for key in record})
        cells = ([record.get(key, "") for key in header] for record in records)
        return Sheet(name, [header, *self.rows(cells)], starts_with_header=True)
