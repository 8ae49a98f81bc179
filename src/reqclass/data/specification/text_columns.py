"""Choose the sheets and the columns that hold the requirements."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from reqclass.data.documents.document import Document
from reqclass.data.specification import names
from reqclass.data.specification.header import WITHIN_ROWS, find_header
from reqclass.data.specification.own_columns import is_own
from reqclass.data.specification.prose import count_words, demands, is_sentence
from reqclass.data.specification.selection import Selection, listed
from reqclass.data.specification.table import Table, name_key, sample_of
from reqclass.errors import UserError

_CLEAR_LEAD = 2  # of the best column's evidence over the next
_MOST_WORDS = 30  # that one cell counts for
_REFERENCE_SHEET = re.compile(r"glossar|glosario|abbreviations|acronyms|^definitions$", re.IGNORECASE)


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
        "Add a row that names the columns, "
        "or name one with --text-column. A requirement a line needs no header in a .txt file."
    )


def choose_text_columns(document: Document, tables: Sequence[Table], selection: Selection) -> list[str]:
    """Their names. A row's text is what it holds under any of them."""
    headers = [name for table in tables for name in table.names]
    if selection.text_column:
        if missing := [name for name in selection.text_column if not any(t.positions(name) for t in tables)]:
            raise UserError(
                f"{document.path} has no column {listed(missing)}. Set --text-column to one of: "
                f"{listed(headers)}."
            )
        return list(selection.text_column)
    columns = _cells_by_name(tables)
    chosen = _clear_choice(columns)
    if chosen:
        return chosen
    if not columns:
        raise UserError(f"{document.path} holds no requirements.")
    ranked = sorted(columns, key=lambda name: -_evidence(name, columns[name]))
    candidates = [name for name in ranked if _evidence(name, columns[name])] or ranked
    examples = ", ".join(
        f"{name!r} ({max(columns[name], key=count_words)[:50]!r})" for name in candidates[:8]
    )
    raise UserError(
        f"It is not clear which column of {document.path} holds the requirements. "
        f"Set --text-column to one or more of: {examples}."
    )


def _cells_by_name(tables: Sequence[Table]) -> dict[str, list[str]]:
    """A sample of each column's distinct cells, over all sheets."""
    spellings: dict[str, str] = {}
    columns: dict[str, dict[str, None]] = defaultdict(dict)
    for table in tables:
        rows = sample_of(table.sheet.rows[table.header + 1 :])
        for at, name in enumerate(table.names):
            cells = [row[at] for row in rows if at < len(row) and row[at].strip()]
            if cells and name and not is_own(name):
                columns[spellings.setdefault(name_key(name), name)] |= dict.fromkeys(cells)
    return {name: list(cells) for name, cells in columns.items()}


def _clear_choice(columns: Mapping[str, Sequence[str]]) -> list[str]:
    evidence = {name: _evidence(name, cells) for name, cells in columns.items()}
    ranked = sorted(columns, key=lambda name: -evidence[name])
    if certain := [name for name in ranked if name_key(name) in names.CERTAIN_TEXT]:
        return certain[:1]
    if not any(evidence.values()):
        named = [name for name in columns if name_key(name) in names.LIKELY_TEXT]
        return named if len(named) == 1 else []
    # A ticket's summary and description make one text, and either may be missing.
    pair = [name for kind in (names.SUMMARY, names.DESCRIPTION) for name in ranked if name_key(name) in kind]
    is_ticket = ranked[0] in pair and all(evidence[name] or name_key(name) == "summary" for name in pair)
    chosen = pair if is_ticket else ranked[:1]
    rivals = [evidence[name] for name in ranked if name not in chosen]
    return chosen if sum(map(evidence.__getitem__, chosen)) >= _CLEAR_LEAD * max(rivals, default=0) else []


def _evidence(name: str, cells: Sequence[str]) -> float:
    words = sum(
        min(count_words(cell), _MOST_WORDS) * (1 + demands(cell)) for cell in cells if is_sentence(cell)
    )
    key = name_key(name)
    if key in names.LIKELY_TEXT:
        return 4 * words
    if any(part in key for part in names.REMARKS.split()):
        return words / 8
    return words * (3 if "requirement" in key or "description" in key else 1)
