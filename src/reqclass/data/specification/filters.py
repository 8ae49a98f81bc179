"""Keep the rows that `--where` asks for."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from reqclass.data.specification.table import Row, Table, cleaned, name_key
from reqclass.errors import UserError
from reqclass.wording import counted, listed


def matching(rows: Sequence[Row], tables: Sequence[Table], conditions: Sequence[str]) -> Sequence[Row]:
    """Several values of one column are alternatives, and every column must fit."""
    wanted: dict[tuple[str, bool], set[str]] = defaultdict(set)
    for condition in conditions:
        name, equals, value = condition.partition("=")
        column = name.removesuffix("!")
        if not equals:
            raise UserError(f"Cannot read --where {condition!r}. Write COLUMN=VALUE or COLUMN!=VALUE.")
        if not any(table.positions(column) for table in tables):
            headers = listed(name for table in tables for name in table.names)
            raise UserError(f"--where {condition!r} names no column. There are: {headers}.")
        wanted[name_key(column), name.endswith("!")].add(cleaned(value).casefold())
    for (column, is_negated), values in wanted.items():
        kept = [row for row in rows if values.isdisjoint(_values(row, column)) == is_negated]
        if rows and not kept:
            present = counted(Counter(row.cell(column) for row in rows))
            raise UserError(f"No row fits --where {listed(conditions)}. That column holds: {present}.")
        rows = kept
    return rows


def _values(row: Row, column: str) -> list[str]:
    return [cleaned(cell).casefold() for cell in row.cells(column)] or [""]
