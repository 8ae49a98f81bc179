"""Choose the sheets that hold the requirements, each with its text columns."""

import re
from collections.abc import Mapping, Sequence

from reqclass.data.documents.document import Document
from reqclass.data.specification.header import WITHIN_ROWS, find_header
from reqclass.data.specification.names import kind_of
from reqclass.data.specification.own_columns import is_own
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.table import Table, name_key
from reqclass.data.specification.text_columns import Candidates
from reqclass.errors import UserError
from reqclass.wording import listed

_REFERENCE_SHEET = re.compile(
    r"^(?!.*requirement).*(glos+ar|abbreviations|acronyms|^definitions$|^instructions)", re.I
)

TextColumns = Mapping[Table, Sequence[str]]  # a row's text is what it holds under these names


def find_tables(document: Document, selection: Selection) -> list[Table]:
    """Those of the sheets that are named, or else of all that could hold requirements."""
    sheets = dict(enumerate(document.sheets))
    if wanted := {name.strip().casefold(): name for name in selection.sheet}:
        present = {sheet.name.strip().casefold() for sheet in sheets.values()}
        if missing := [name for key, name in wanted.items() if key not in present]:
            raise UserError(
                f"{document.path} has no sheet {listed(missing)}. "
                f"Set --sheet to one of: {listed(sheet.name for sheet in sheets.values())}."
            )
        sheets = {at: sheet for at, sheet in sheets.items() if sheet.name.strip().casefold() in wanted}
    elif len(sheets) > 1:
        sheets = {at: s for at, s in sheets.items() if not (s.hidden or _REFERENCE_SHEET.search(s.name))}
    given = set(map(name_key, selection.text_column))
    headers = {at: find_header(sheet, given) for at, sheet in sheets.items()}
    if tables := [Table(at, sheets[at], header) for at, header in headers.items() if header is not None]:
        return tables
    if not any(any(row) for sheet in sheets.values() for row in sheet.rows):
        raise UserError(f"{document.path} holds no requirements.")
    raise UserError(
        f"{document.path} has no header within its first {WITHIN_ROWS} rows. "
        "Add a row that names the columns, or name one with --text-column. "
        "A requirement a line needs no header in a .txt file."
    )


def choose_text_columns(document: Document, tables: Sequence[Table], selection: Selection) -> TextColumns:
    if selection.text_column:
        if missing := [name for name in selection.text_column if not any(t.positions(name) for t in tables)]:
            headers = listed(name for table in tables for name in table.names)
            raise UserError(
                f"{document.path} has no column {listed(missing)}. Set --text-column to one of: {headers}."
            )
        return _having(tables, selection.text_column)
    candidates = {table: Candidates(table) for table in tables}
    main = max(tables, key=lambda table: candidates[table].weight)
    if not candidates[main].cells:
        raise UserError(f"{document.path} holds no requirements.")
    if not (columns := candidates[main].choice):
        raise UserError(
            f"It is not clear which column of {document.path} holds the requirements. "
            f"Set --text-column to one or more of: {candidates[main].examples}."
        )
    chosen, sharing = {}, _having(tables, columns)
    for table, own in candidates.items():
        # Lots word their headers differently, and a price list may have a "Description" too.
        is_named = any(kind_of(name) == "requirement" for name in own.choice) and own.has_sentences
        is_wanted = any(map(is_own, table.names)) or (selection.sheet and table not in sharing)
        if table is main or is_named or is_wanted:
            chosen[table] = own.choice or sharing.get(table, [])
        elif table in sharing and (
            selection.sheet or own.demands(sharing[table]) or _is_alike(table, main, columns)
        ):
            chosen[table] = sharing[table]
    return {table: own for table, own in chosen.items() if own}


def _having(tables: Sequence[Table], columns: Sequence[str]) -> TextColumns:
    return {table: own for table in tables if (own := [name for name in columns if table.positions(name)])}


def _is_alike(table: Table, main: Table, columns: Sequence[str]) -> bool:
    if any(kind_of(name) != "description" for name in columns if table.positions(name)):
        return True
    others = set(map(name_key, main.names)) - {"", *map(name_key, columns)}
    return not others or any(map(table.positions, others))
