"""A new workbook from a file of any other format."""

import io
import re
from collections.abc import Mapping
from typing import Any

import xlsxwriter

from reqclass.data.documents.document import Document, Edits, Sheet
from reqclass.data.documents.workbook_edit import edited_workbook
from reqclass.errors import UserError

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 1_048_576, 16_000, 32_767  # Excel's limits, less room for ours
_WIDEST_COLUMN, _LONGEST_SHEET_NAME = 80, 26


def check_fits_workbook(document: Document) -> None:
    for sheet in document.sheets:
        for number, row in enumerate(sheet.rows, 1):
            if (
                max(map(len, row), default=0) > _LONGEST_CELL
                or len(row) > _MOST_COLUMNS
                or number > _MOST_ROWS
            ):
                raise UserError(
                    f"{document.path}, row {number} does not fit into Excel, whose cells hold "
                    f"{_LONGEST_CELL:,} characters. Write CSV or JSON Lines."
                )


def new_workbook(document: Document, edits: Edits) -> bytes:
    """Every value goes in as text, so none is taken for a number, a date or a formula."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        styles = {"body": book.add_format({"text_wrap": True, "valign": "top"})}
        styles["header"] = book.add_format({"bold": True})
        for number, sheet in enumerate(document.sheets):
            name = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", sheet.name)[:_LONGEST_SHEET_NAME].strip() or "Sheet"
            is_taken = name.casefold() in {each.name.casefold() for each in book.worksheets()}
            worksheet = book.add_worksheet(f"{name} {number + 1}" if is_taken else name)
            _fill(worksheet, sheet, edits[number].header if number in edits else None, styles)
    parts = [f"xl/worksheets/sheet{number + 1}.xml" for number in range(len(document.sheets))]
    return edited_workbook(out.getvalue(), document.sheets, parts, edits)


def _fill(worksheet: Any, sheet: Sheet, header: int | None, styles: Mapping[str, Any]) -> None:
    widths: dict[int, int] = {}
    for at, row in enumerate(sheet.rows):
        for position, cell in enumerate(row):
            if cell:
                style = styles["header" if at == header else "body"]
                if cell.startswith("<r>") and cell.endswith("</r>"):  # XlsxWriter would take it for markup
                    worksheet.write_rich_string(at, position, cell[0], cell[1], cell[2:], style)
                else:
                    worksheet.write_string(at, position, cell, style)
                widths[position] = max(widths.get(position, 0), len(cell) if at >= (header or 0) else 0)
    for position, width in widths.items():
        worksheet.set_column(position, position, min(width + 4, _WIDEST_COLUMN))
    worksheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    if header is not None:
        worksheet.freeze_panes(header + 1, 0)
        worksheet.autofilter(header, 0, len(sheet.rows) - 1, max(map(len, sheet.rows)) - 1)
