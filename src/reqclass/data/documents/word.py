"""The tables of a Word file."""

import io
from collections.abc import Iterator
from pathlib import Path

import docx
from docx.oxml.ns import qn

from reqclass.data.documents.archive import Element, checked_archive, local_name, naming_damage
from reqclass.data.documents.document import Document, Sheet, Tally
from reqclass.errors import UserError

_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_SYMBOL_FONT = {"F0A3": "≤", "F0B3": "≥", "F0B1": "±", "F0B9": "≠", "F0BB": "≈", "F0B0": "°", "F06D": "µ"}
_MOST_COLUMNS = 63  # Word's own limit

Grids = dict[str, list[list[str]]]  # by the table's name


def read_word(path: Path, content: bytes) -> Document:
    tally = Tally(path)
    with naming_damage(path, "a Word file"):
        checked_archive(path, content)
        tables = docx.Document(io.BytesIO(content)).element.body.xpath(".//w:tbl[not(ancestor::w:tbl)]")
        grids = [tally.rows(_rows(table)) for table in tables]
    if not grids:
        raise UserError(f"{path} has no table. Save it as plain text, with a requirement a line.")
    sheets = {f"Table {number}": grid for number, grid in enumerate(grids, 1) if grid}
    return Document(path, content, [*_cards(sheets, Tally(path)), *_continued(sheets)])


def _rows(table: Element) -> Iterator[list[str]]:
    """A merged cell's text stands once, in its first column."""
    for row in table.xpath("w:tr | w:sdt/w:sdtContent/w:tr"):
        cells = [""] * min(row.grid_before, _MOST_COLUMNS)
        for cell in row.xpath("w:tc | w:sdt/w:sdtContent/w:tc"):
            cells += ["\n".join(map(_text, cell.xpath(".//w:p")))]
            cells += [""] * min(cell.grid_span - 1, _MOST_COLUMNS)
        yield cells


def _text(paragraph: Element) -> str:
    """As if tracked changes were accepted. python-docx's own text lacks insertions and symbols."""
    return "".join(
        map(_characters, paragraph.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]/*"))
    )


def _characters(part: Element) -> str:
    name = local_name(part)
    if name == "rPr":
        return "^" * len(part.xpath("w:vertAlign[@w:val='superscript']"))
    if name == "sym":
        return _SYMBOL_FONT.get(part.get(qn("w:char"), "").upper(), "")
    return str(part.text or "") if name == "t" else _CHARACTERS.get(name, "")


def _cards(grids: Grids, tally: Tally) -> Iterator[Sheet]:
    """Takes out the tables that each hold one requirement, with the same fields down the left."""
    alike: dict[str, list[str]] = {}
    for name, grid in grids.items():
        if len(grid) > 1 and all(len(row) == 2 and row[0].strip() for row in grid):
            alike.setdefault(grid[1][0].strip(), []).append(name)
    for names in alike.values():
        if len({tuple(grids[name][0]) for name in names}) > 1:  # or else that first row is a header
            cards = [[(field.strip(), value) for field, value in grids.pop(name)] for name in names]
            if len({card[0][0] for card in cards}) > 1:
                cards = [[*zip(("ID", "Name"), card[0], strict=True), *card[1:]] for card in cards]
            if all(len(dict(card)) == len(card) for card in cards):
                yield tally.sheet_of_records(f"{names[0]} and {len(names) - 1} more", list(map(dict, cards)))
            else:
                yield from (
                    Sheet(name, list(map(list, card))) for name, card in zip(names, cards, strict=True)
                )


def _continued(grids: Grids) -> list[Sheet]:
    """A table that starts with a sentence, and is as wide as the one before, goes on under its header."""
    joined: list[tuple[str, list[list[str]]]] = []
    for name, grid in grids.items():
        has_header = not any(cell.rstrip().endswith(".") and cell.count(" ") > 3 for cell in grid[0])
        if has_header or not joined or len(joined[-1][1][-1]) != len(grid[0]):
            joined.append((name, grid))
        else:
            joined[-1][1].extend(grid)
    return [Sheet(*each) for each in joined]
