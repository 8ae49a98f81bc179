"""A sheet whose header is known."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from reqclass.data.documents.document import Sheet
from reqclass.data.formulas import unguarded
from reqclass.data.requirements import one_line
from reqclass.data.specification.own_columns import is_own
from reqclass.data.tasks import spelling_key
from reqclass.errors import UserError

_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0x2060, 0xFEFF]) | dict.fromkeys(range(32), " ")
_SAMPLE_ROWS = 1000


def cleaned(cell: str) -> str:
    """As it is read, on one line. The file keeps it as it was."""
    return one_line(unicodedata.normalize("NFC", unguarded(cell)).translate(_INVISIBLE))


@lru_cache(maxsize=100_000)
def name_key(name: str) -> str:
    """Equal for a column's name on two sheets. Forms mark required fields with a star."""
    return name.strip().casefold() if is_own(name) else spelling_key(cleaned(name).strip(":* "))


def sample_of(rows: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    filled = [row for row in rows if any(row)]
    return filled[:: 1 + len(filled) // _SAMPLE_ROWS]


@dataclass(frozen=True, eq=False)
class Table:
    number: int  # of the sheet
    sheet: Sheet
    header: int

    @cached_property
    def names(self) -> list[str]:
        return [cleaned(name) for name in self.sheet.rows[self.header]]

    def positions(self, name: str) -> list[int]:
        """A name may stand several times."""
        return self._positions.get(name_key(name), [])

    def rows(self) -> Iterator["Row"]:
        """Those that hold something, except copies of the header."""
        header = {name.casefold(): at for at, name in enumerate(self.names) if name and not is_own(name)}
        for at in range(self.header + 1, len(self.sheet.rows)):
            cells = {
                cell.strip().casefold(): place
                for place, cell in enumerate(self.sheet.rows[at])
                if cell.strip()
            }
            names = cells.keys() & header.keys()
            is_header = len(names) >= max(min(2, len(header)), 2 / 3 * len(header))
            if cells and not is_header:
                yield Row(self, at)
            elif any(cells[name] != header[name] for name in names):
                raise UserError(
                    f"{Row(self, at).place} starts another table, with the columns in other places. "
                    "Move it to a sheet of its own."
                )

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for at, name in enumerate(self.names):
            positions.setdefault(name_key(name), []).append(at)
        return positions


class Row(NamedTuple):
    table: Table
    at: int

    def cells(self, name: str) -> list[str]:
        """The filled ones under that name, as they stand."""
        cells = self.table.sheet.rows[self.at]
        return [cells[at] for at in self.table.positions(name) if at < len(cells) and cells[at].strip()]

    def cell(self, name: str) -> str:
        cells = self.cells(name)
        return cleaned("; ".join(dict.fromkeys(cells))) if cells else ""

    @property
    def place(self) -> str:
        return f"Row {self.at + 1} of {self.table.sheet.name!r}"
