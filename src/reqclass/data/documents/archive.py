"""The ZIP archives and the XML that workbooks, Word files and ReqIF are made of."""

import copy
import io
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from defusedxml import DefusedXmlException, ElementTree
from lxml import etree

from reqclass.errors import UserError

MAX_UNPACKED_BYTES = 500_000_000
_XML_SUFFIXES = (".xml", ".rels", ".reqif")

Element = Any  # lxml's


@contextmanager
def naming_damage(path: Path, kind: str) -> Iterator[None]:
    """The libraries meet a damaged file with all sorts of errors."""
    try:
        yield
    except (
        BadZipFile,
        zlib.error,
        EOFError,
        SyntaxError,
        LookupError,
        AttributeError,
        ValueError,
        TypeError,
        OSError,
        RuntimeError,
    ) as error:
        raise UserError(f"{path} is not {kind}, or it is damaged or has a password: {error}") from error


def checked_archive(path: Path, content: bytes) -> ZipFile:
    archive = ZipFile(io.BytesIO(content))
    # The stated sizes can be trusted: zipfile unpacks no more than they say.
    if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_UNPACKED_BYTES // 10**6} MB when unpacked.")
    for part in archive.infolist():
        if part.filename.lower().endswith(_XML_SUFFIXES):
            with archive.open(part) as stream:
                refuse_entities(path, stream)
    return archive


def refuse_entities(path: Path, stream: IO[bytes]) -> None:
    """They are declared before the first element, so no more is read."""
    with suppress(SyntaxError):  # whoever needs the part will say so
        try:
            next(ElementTree.iterparse(stream, events=("start",)))
        except DefusedXmlException:
            raise UserError(
                f"{path} declares XML entities, which are never expanded. Export it again."
            ) from None


def parse_xml(content: bytes) -> Element:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True))


def xml_bytes(root: Element) -> bytes:
    tree = root.getroottree()
    standalone = tree.docinfo.standalone or None
    return bytes(etree.tostring(tree, encoding="UTF-8", xml_declaration=True, standalone=standalone))


def add_child(parent: Element, name: str, /, **attributes: object) -> Element:
    """In the parent's namespace."""
    namespace = parent.tag[: parent.tag.find("}") + 1]
    return etree.SubElement(parent, namespace + name, {key: str(value) for key, value in attributes.items()})


def local_name(element: Element) -> str:
    """Of an element; a comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def repacked(archive: ZipFile, changed: Mapping[str, bytes]) -> bytes:
    """With these parts replaced or added, and the others as they were."""
    out = io.BytesIO()
    with ZipFile(out, "w", ZIP_DEFLATED) as packed:
        for part in archive.infolist():
            packed.writestr(copy.copy(part), changed.get(part.filename) or archive.read(part))
        for name in sorted(changed.keys() - set(archive.namelist())):
            packed.writestr(name, changed[name])
    return out.getvalue()
