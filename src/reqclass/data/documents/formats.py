"""Choose a file's format by its name, to read it or to write it."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from reqclass.data.documents.delimited import new_delimited, read_delimited
from reqclass.data.documents.document import Document, Edits, Value
from reqclass.data.documents.json_lines import new_json_lines, read_json_lines
from reqclass.data.documents.reqif import read_reqif
from reqclass.data.documents.text import read_plain_text
from reqclass.data.documents.weka import read_arff
from reqclass.data.documents.word import read_word
from reqclass.data.documents.workbook import read_workbook
from reqclass.data.documents.workbook_new import check_fits_workbook, new_workbook
from reqclass.errors import UserError

MAX_BYTES = 200_000_000
READERS: dict[str, Callable[[Path, bytes], Document]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".arff": read_arff,
    ".reqif": read_reqif,
    ".reqifz": read_reqif,
    ".docx": read_word,
    ".txt": read_plain_text,
}
_FROM_ANY_FORMAT = (".xlsx", ".csv", ".tsv", ".jsonl")


def open_document(path: Path) -> Document:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if (suffix := path.suffix.lower()) not in READERS:
        raise UserError(f"{path} has no known format. Save it as one of: {', '.join(READERS)}.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB.")
    content = path.read_bytes()
    if suffix == ".txt" and _is_tabular(content):
        return read_delimited(path, content)
    return READERS[suffix](path, content)


def _is_tabular(content: bytes) -> bool:
    """Excel saves tab-separated values as .txt."""
    lines = [line for line in content[:50_000].replace(b"\0", b"").splitlines() if line.strip()]
    tabbed = [line for line in lines if b"\t" in line.lstrip()]
    is_header = bool(tabbed) and all(len(cell.split()) < 4 for cell in tabbed[0].split(b"\t"))
    is_header = is_header and not re.match(rb"[^\t]*\d", tabbed[0])  # "R-1", a tab, and a short requirement
    return is_header and len(tabbed) > 0.7 * len(lines)


def output_suffixes(document: Document) -> list[str]:
    """Its own comes first, if that can be written."""
    own = [document.path.suffix.lower()] if type(document) is not Document else []
    return list(dict.fromkeys([*own, *_FROM_ANY_FORMAT]))


def check_writable(document: Document, suffix: str) -> None:
    if suffix not in output_suffixes(document):
        raise UserError(
            f"{document.path.name} cannot be written as {suffix or 'a file without a suffix'}. "
            f"Name an output that ends in one of: {', '.join(output_suffixes(document))}."
        )
    if suffix == ".xlsx":
        check_fits_workbook(document)


def drops_parts(document: Document, headers: Mapping[int, int], suffix: str) -> bool:
    """Whether the format has no place for the other sheets, or for the rows above a header (by sheet)."""
    if suffix == ".xlsx" or _is_own(document, suffix):
        return False
    others = [sheet.rows for at, sheet in enumerate(document.sheets) if at not in headers]
    titles = [document.sheets[at].rows[:header] for at, header in headers.items()]
    dropped = others + (titles if suffix == ".jsonl" or len(headers) > 1 else [])
    return any(any(row) for rows in dropped for row in rows)


def written(document: Document, edits: Edits, suffix: str) -> bytes:
    check_writable(document, suffix)
    if _is_own(document, suffix):
        return document.rewritten(edits)
    if suffix == ".xlsx":
        return new_workbook(document, edits)
    separator = "\t" if suffix == ".tsv" else ","
    if suffix != ".jsonl" and len(edits) == 1:
        ((at, edit),) = edits.items()
        return new_delimited(edit.applied_to(document.sheets[at]), separator)
    header, records = _stacked(document, edits)
    if suffix == ".jsonl":
        return new_json_lines(records)
    return new_delimited([header, *([each.get(key) for key in header] for each in records)], separator)


def _is_own(document: Document, suffix: str) -> bool:
    return suffix == document.path.suffix.lower() and type(document) is not Document


def _stacked(document: Document, edits: Edits) -> tuple[list[str], list[dict[str, Value]]]:
    """The edited sheets under one header, with their columns matched by name."""
    header: dict[str, None] = {}
    records: list[dict[str, Value]] = []
    for at, edit in edits.items():
        names, *rows = edit.applied_to(document.sheets[at])[edit.header :]
        origin = [document.sheets[at].name] if len(edits) > 1 else []
        keys = _distinct(["sheet"] * len(origin) + names)
        header |= dict.fromkeys(keys)
        records += [dict(zip(keys, [*origin, *row], strict=True)) for row in rows if any(row)]
    last = {column.name for edit in edits.values() for column in edit.columns}
    return sorted(header, key=last.__contains__), records


def _distinct(names: Sequence[Value]) -> list[str]:
    """
    >>> _distinct(["Labels", "", "Labels"])
    ['Labels', 'Column 2', 'Labels (2)']
    """
    keys: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for number, name in enumerate(names, 1):
        key = name = str(name or f"Column {number}")
        while key in keys:
            copies[name] += 1
            key = f"{name} ({copies[name] + 1})"
        keys[key] = None
    return list(keys)
