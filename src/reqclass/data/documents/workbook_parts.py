"""The parts of a workbook's archive (ECMA-376), changed in place. The others stay untouched."""

import copy
import io
import posixpath
from collections.abc import Sequence
from functools import cached_property
from zipfile import ZipFile

from lxml import etree
from openpyxl.utils.cell import absolute_coordinate, quote_sheetname

from reqclass.data.documents.archive import Element, add_child, local_name, parse_xml, repacked, xml_bytes
from reqclass.data.documents.document import Value

_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_SHEET_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"
_CLASS_SHEET = "reqclass_classes"
# Excel refuses a sheet whose elements are out of this order. Those not listed come last.
_ORDER = (
    "sheetPr dimension sheetViews sheetFormatPr cols sheetData sheetCalcPr sheetProtection protectedRanges "
    "scenarios autoFilter sortState dataConsolidate customSheetViews mergeCells phoneticPr "
    "conditionalFormatting dataValidations"
)


class Parts:
    def __init__(self, content: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(content))
        self._roots: dict[str, Element] = {}
        self._lists: dict[tuple[str, ...], str] = {}

    def __getitem__(self, part: str) -> Element:
        if part not in self._roots:
            self._roots[part] = parse_xml(self._archive.read(part))
        return self._roots[part]

    def packed(self) -> bytes:
        return repacked(self._archive, {part: xml_bytes(root) for part, root in self._roots.items()})

    def related(self, part: str, kind: str) -> dict[str, str]:
        """By the relation's id."""
        if _relations_of(part) not in self._archive.namelist():
            return {}
        folder = posixpath.dirname(part)
        return {
            each.get("Id"): posixpath.normpath(posixpath.join(folder, each.get("Target"))).lstrip("/")
            for each in parse_xml(self._archive.read(_relations_of(part))).iterfind("{*}Relationship")
            if each.get("Type").endswith(f"/{kind}")
        }

    def name_filter(self, sheet: str, cells: str) -> None:
        """LibreOffice takes a filter's range from this name, not from the filter."""
        for name in self[self._book].iterfind(
            "{*}definedNames/{*}definedName[@name='_xlnm._FilterDatabase']"
        ):
            owner = (name.text or "").rpartition("!")[0]
            if owner in (sheet, quote_sheetname(sheet)):
                name.text = f"{owner}!{absolute_coordinate(cells)}"

    @cached_property
    def unlocked_style(self) -> int:
        """That of cells in which one can type although their sheet is protected."""
        (part,) = self.related(self._book, "styles").values()
        styles = self[part].find("{*}cellXfs")
        plain = styles.find("{*}xf")
        unlocked = copy.deepcopy(plain)
        unlocked[:] = []
        unlocked.set("applyProtection", "1")
        add_child(unlocked, "protection", locked=0)
        styles.append(unlocked)
        styles.set("count", str(len(styles.findall("{*}xf"))))
        return int(styles.get("count")) - 1

    def listed(self, words: tuple[str, ...]) -> str:
        """A reference to cells that hold these words, on a hidden sheet."""
        if words not in self._lists:
            start = len(self._class_rows) + 1
            for number, word in enumerate(words, start):
                set_value(add_child(add_child(self._class_rows, "row", r=number), "c", r=f"A{number}"), word)
            self._lists[words] = f"{_CLASS_SHEET}!$A${start}:$A${len(self._class_rows)}"
        return self._lists[words]

    @cached_property
    def _class_rows(self) -> Element:
        book, key = self[self._book], f"{{{_RELATIONS}}}id"
        sheets = book.findall("{*}sheets/{*}sheet")
        if earlier := [sheet for sheet in sheets if sheet.get("name") == _CLASS_SHEET]:
            part = self.related(self._book, "worksheet")[earlier[0].get(key)]
        else:
            part, relation = f"xl/worksheets/{_CLASS_SHEET}.xml", f"rId_{_CLASS_SHEET}"
            number = max(int(sheet.get("sheetId")) for sheet in sheets) + 1
            entry = add_child(
                sheets[0].getparent(), "sheet", name=_CLASS_SHEET, sheetId=number, state="hidden"
            )
            entry.set(key, relation)
            link = {"Id": relation, "Type": f"{_RELATIONS}/worksheet", "Target": f"/{part}"}
            add_child(self[_relations_of(self._book)], "Relationship", **link)
            add_child(self["[Content_Types].xml"], "Override", PartName=f"/{part}", ContentType=_SHEET_TYPE)
        self._roots[part] = parse_xml(f'<worksheet xmlns="{etree.QName(book).namespace}"/>'.encode())
        return add_child(self._roots[part], "sheetData")

    @cached_property
    def _book(self) -> str:
        return next(iter(self.related("", "officeDocument").values()))


def _relations_of(part: str) -> str:
    return posixpath.join(posixpath.dirname(part), "_rels", f"{posixpath.basename(part)}.rels")


def section(sheet: Element, name: str) -> Element:
    """Made, in its place, if the sheet lacks it."""
    if (found := sheet.find(f"{{*}}{name}")) is None:
        earlier: Sequence[str] = _ORDER.partition(name)[0].split()
        found = add_child(sheet, name)
        before = [at for at, each in enumerate(sheet) if local_name(each) in earlier]
        sheet.insert(before[-1] + 1 if before else 0, found)
    return found


def set_value(cell: Element, value: Value) -> None:
    """Text is stored in the cell itself, as text whatever it looks like."""
    cell[:] = []
    cell.attrib.pop("t", None)
    if isinstance(value, str):
        cell.set("t", "inlineStr")
        add_child(add_child(cell, "is"), "t").text = value
    elif value is not None:
        add_child(cell, "v").text = str(value)
