"""Excel workbooks: their cells as text."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from reqclass.data.documents.archive import checked_archive, naming_damage
from reqclass.data.documents.document import Document, Edits, Sheet, Tally
from reqclass.data.documents.workbook_edit import edited_workbook
from reqclass.errors import UserError

_ID_FORMAT = re.compile(r'("(?P<prefix>[^"]*)")?(?P<digits>0+(\.(?P<decimals>0+))?)')


@dataclass(frozen=True)
class Workbook(Document):
    parts: Sequence[str]  # each sheet's, in the archive

    def rewritten(self, edits: Edits) -> bytes:
        return edited_workbook(self.content, self.sheets, self.parts, edits)


def read_workbook(path: Path, content: bytes) -> Workbook:
    tally = Tally(path)
    # openpyxl warns of what it would drop if it saved the file.
    with naming_damage(path, "an Excel workbook"), warnings.catch_warnings(action="ignore"):
        checked_archive(path, content)
        book: Any = openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True, keep_links=False
        )
        sheets = [
            Sheet(each.title, _trimmed(tally.rows(_rows(each))), hidden=each.sheet_state != "visible")
            for each in book.worksheets
        ]
    if not sheets:
        raise UserError(
            f"{path} has no sheet that can be read. Save it as an Excel workbook, not a strict one."
        )
    return Workbook(path, content, sheets, [each._worksheet_path for each in book.worksheets])


def _rows(worksheet: Any) -> Iterator[list[str]]:
    worksheet.reset_dimensions()  # some programs state them wrongly
    for row in worksheet.iter_rows():
        yield ["" if cell.value is None else _shown(cell) for cell in row]


def _trimmed(rows: list[list[str]]) -> list[list[str]]:
    """Without the cells and rows at the edge that hold nothing but formatting."""
    for row in rows:
        while row and not row[-1]:
            row.pop()
    while rows and not rows[-1]:
        rows.pop()
    return rows


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, int | float) and (shape := _ID_FORMAT.fullmatch(cell.number_format)):
        padded = f"{value:0{len(shape['digits'])}.{len(shape['decimals'] or '')}f}"
        if float(padded) == value:  # REQ-007 and 1.10, but nothing rounded
            return (shape["prefix"] or "") + padded
    return str(value)
