"""The tables of a Word file."""

import io
from collections.abc import Iterator
from pathlib import Path

import docx

from reqclass.data.documents.archive import Element, checked_archive, local_name, reading
from reqclass.data.documents.document import Document, Sheet, Tally
from reqclass.errors import UserError

_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_MOST_COLUMNS = 63  # Word's own limit


def read_word(path: Path, content: bytes) -> Document:
    tally = Tally(path)
    with reading(path, "a Word file"):
        checked_archive(path, content)
        tables = docx.Document(io.BytesIO(content)).element.body.xpath(".//w:tbl[not(ancestor::w:tbl)]")
        grids = [tally.rows(_rows(table)) for table in tables]
    if not grids:
        raise UserError(f"{path} has no table. Save it as plain text, with a requirement a line.")
    sheets = {f"Table {number}": grid for number, grid in enumerate(grids, 1)}
    return Document(path, content, list(_with_cards_joined(sheets)))


def _rows(table: Element) -> Iterator[list[str]]:
    """A merged cell's text stands once, in its first column."""
    for row in table.xpath("w:tr | w:sdt/w:sdtContent/w:tr"):
        cells = [""] * min(row.grid_before, _MOST_COLUMNS)
        for cell in row.xpath("w:tc | w:sdt/w:sdtContent/w:tc"):
            cells += ["\n".join(map(_text, cell.xpath(".//w:p")))]
            cells += [""] * min(cell.grid_span - 1, _MOST_COLUMNS)
        yield cells


def _text(paragraph: Element) -> str:
    """As if tracked changes were accepted. python-docx's own text lacks the insertions."""
    parts = paragraph.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]/*")
    return "".join(
        part.text or "" if local_name(part) == "t" else _CHARACTERS.get(local_name(part), "")
        for part in parts
    )


def _with_cards_joined(grids: dict[str, list[list[str]]]) -> Iterator[Sheet]:
    """Many specifications give each requirement a table of its own, with the same fields down the left."""
    cards: dict[tuple[str, ...], list[str]] = {}
    for name, grid in grids.items():
        if len(grid) > 1 and all(len(row) == 2 and row[0].strip() for row in grid):
            cards.setdefault(tuple(row[0].strip() for row in grid), []).append(name)
    for fields, names in cards.items():
        if len({grids[name][0][1] for name in names}) > 1:  # or else that first row is a header
            rows = [[value for _, value in grids.pop(name)] for name in names]
            yield Sheet(
                f"{names[0]} and {len(names) - 1} more", [list(fields), *rows], starts_with_header=True
            )
    yield from (Sheet(name, grid) for name, grid in grids.items())
