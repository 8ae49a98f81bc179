"""Read the datasets that `data/dataset/*.yaml` describes, downloading them on first use."""

import csv
import io
import os
import re
from pathlib import Path

import pooch

from reqclass.data.labelling import Record
from reqclass.data.requirements import one_line
from reqclass.errors import Settings, UserError
from reqclass.library import BUNDLED
from reqclass.storage import cache_folder


class SourceFile(Settings):
    path: str
    url: str | None = None  # none for a bundled file
    sha256: str | None = None
    encoding: str = "utf-8-sig"
    project: str | None = None  # if the file holds one project


class Entry(Settings):
    """Where a dataset comes from and how its files are laid out."""

    name: str
    credit: str
    files: list[SourceFile]
    delimiter: str = ","
    line_pattern: str | None = None  # for files that are not valid CSV; its named groups are the columns
    text_column: str
    project_column: str | None = None
    label_columns: dict[str, str]
    label_map: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    repairs: list[tuple[str, str]] = []  # noqa: RUF012


def read_entry(entry: Entry) -> list[Record]:
    records: list[Record] = []
    for file in entry.files:
        for row in _rows(entry, file):
            text = row[entry.text_column]
            for pattern, replacement in entry.repairs:
                text = re.sub(pattern, replacement, text)
            project = file.project or row[entry.project_column or "project"]
            cells = {
                name: entry.label_map.get(row[column], row[column])
                for name, column in entry.label_columns.items()
            }
            records.append(Record(str(len(records) + 1), project, one_line(text), cells))
    return records


def _rows(entry: Entry, file: SourceFile) -> list[dict[str, str]]:
    try:
        content = locate(file).read_text(file.encoding)
    except UnicodeDecodeError:
        raise UserError(
            f"{file.path} is not {file.encoding}. Set its encoding in dataset={entry.name}."
        ) from None
    if entry.line_pattern:
        rows = [match.groupdict() for match in re.finditer(entry.line_pattern, content, re.MULTILINE)]
    else:
        rows = list(csv.DictReader(io.StringIO(content), delimiter=entry.delimiter, restval=""))
    projects = [] if file.project else [entry.project_column or "project"]
    for column in (entry.text_column, *projects, *entry.label_columns.values()):
        if not rows or column not in rows[0]:
            raise UserError(
                f"{file.path} has no rows with the column {column!r}, which dataset={entry.name} names."
            )
    return rows


def locate(file: SourceFile) -> Path:
    """The file on disk: bundled, in REQCLASS_DATA, or in the download cache."""
    if file.url is None:
        return BUNDLED / "data" / file.path
    remedy = f"Get it from {file.url} and save it as {file.path} in the folder that REQCLASS_DATA names."
    if folder := os.environ.get("REQCLASS_DATA"):
        path = Path(folder).expanduser() / file.path
        if not path.is_file():
            raise UserError(f"{path} does not exist. {remedy}")
        if pooch.file_hash(path) != file.sha256:
            raise UserError(f"{path} differs from the published file (wrong SHA-256). {remedy}")
        return path
    path = cache_folder("datasets") / file.path
    try:
        pooch.retrieve(file.url, f"sha256:{file.sha256}", path.name, path.parent)
    except OSError as error:
        raise UserError(f"Could not download {file.path} ({type(error).__name__}). {remedy}") from error
    except ValueError as error:
        raise UserError(f"The download of {file.path} has the wrong SHA-256. {remedy}") from error
    return path
