"""ReqIF (OMG, version 1.2) and its zipped form: a row per object, and a column per attribute.

It is read and changed as XML. The reqif package writes a file anew, without its comments and with the line
breaks of strings turned into spaces.
"""

import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from reqclass.data.documents.archive import (
    Element,
    checked_archive,
    local_name,
    naming_damage,
    parse_xml,
    refuse_entities,
    repacked,
    xml_bytes,
)
from reqclass.data.documents.document import Document, Edits, Tally
from reqclass.data.documents.markup import text_of
from reqclass.data.documents.reqif_edit import Editor, definition_of, name_of, referred
from reqclass.errors import UserError


@dataclass(frozen=True)
class Reqif(Document):
    roots: Mapping[str, bytes]  # each sheet's XML, by its name in any archive

    def rewritten(self, edits: Edits) -> bytes:
        changed = {}
        for at, (name, content) in enumerate(self.roots.items()):
            if at in edits:
                root = parse_xml(content)
                editor, objects = Editor(root), _objects(root)
                for column in edits[at].columns:
                    editor.write(column, {objects[row - 1]: value for row, value in column.cells.items()})
                changed[name] = xml_bytes(root)
        return repacked(ZipFile(io.BytesIO(self.content)), changed) if _is_zipped(self.path) else changed[""]


def read_reqif(path: Path, content: bytes) -> Reqif:
    tally, roots = Tally(path), {"": content}
    with naming_damage(path, "ReqIF"):
        if _is_zipped(path):
            archive = checked_archive(path, content)
            names = [name for name in archive.namelist() if name.lower().endswith(".reqif")]
            roots = {name: archive.read(name) for name in names if not name.startswith("__MACOSX/")}
        else:
            refuse_entities(path, io.BytesIO(content))
        sheets = [
            tally.sheet_of_records(Path(name or path).stem, list(_records(parse_xml(xml))))
            for name, xml in roots.items()
        ]
    if not any(len(sheet.rows) > 1 for sheet in sheets):
        raise UserError(f"{path} holds no ReqIF objects.")
    return Reqif(path, content, sheets, roots)


def _is_zipped(path: Path) -> bool:
    return path.suffix.lower() == ".reqifz"


def _objects(root: Element) -> list[Element]:
    """In the order of the specifications, then those that stand in none."""
    order: dict[str, int] = {}
    for reference in root.iterfind(".//{*}SPEC-HIERARCHY/{*}OBJECT/*"):
        order.setdefault(referred(reference), len(order))
    objects = root.iterfind(".//{*}SPEC-OBJECTS/{*}SPEC-OBJECT")
    return sorted(objects, key=lambda each: order.get(each.get("IDENTIFIER"), len(order)))


def _records(root: Element) -> Iterator[dict[str, str]]:
    names = {
        each.get("IDENTIFIER"): name_of(each)
        for part in ("DATATYPES", "SPEC-TYPES")
        for each in root.iterfind(f".//{{*}}{part}//*[@IDENTIFIER]")
    }
    for each in _objects(root):
        kind = referred(each.find("{*}TYPE/*"))
        record = {"IDENTIFIER": each.get("IDENTIFIER", ""), "SPEC-OBJECT-TYPE": names.get(kind, kind)}
        record |= {key: each.get(key) for key in ("LONG-NAME", "DESC") if each.get(key)}
        for value in each.iterfind("{*}VALUES/*"):
            name = names.get(definition_of(value), definition_of(value))
            record[name] = "\n".join(filter(None, [record.get(name), _text(value, names)]))
        yield record


def _text(value: Element, names: Mapping[str, str]) -> str:
    if local_name(value) == "ATTRIBUTE-VALUE-ENUMERATION":
        return ", ".join(names.get(key, key) for key in map(referred, value.iterfind("{*}VALUES/*")))
    xhtml = value.find("{*}THE-VALUE")
    return str(value.get("THE-VALUE", "")) if xhtml is None else text_of(xhtml)
