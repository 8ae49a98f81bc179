"""Read a user's CSV file of labelled requirements."""

import csv
import io
import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from bs4.dammit import UnicodeDammit

from reqclass.data.labelling import MAIN_CLASS, Record
from reqclass.data.requirements import one_line
from reqclass.data.tasks import TASKS, spelling_key
from reqclass.errors import Settings, UserError

MAX_BYTES = 200_000_000
HEADER_WITHIN_ROWS = 50
ONLY_PROJECT = "all"


class UserFile(Settings):
    name: Literal["file"] = "file"
    path: Path
    text_column: str = "text"
    label_column: str | None = None
    project_column: str | None = None
    label_map: dict[str | bool, str | bool] | None = None  # Hydra reads "true" and "false" as booleans


def read_user_file(file: UserFile, task: str) -> list[Record]:
    path = file.path.expanduser()
    header, rows = _table(path, file.text_column)
    text_at = _position(path, header, file.text_column, "text_column")
    project_at = None
    if file.project_column or _has(header, "project"):
        project_at = _position(path, header, file.project_column or "project", "project_column")
    id_at = list(map(spelling_key, header)).index("id") if _has(header, "id") else None
    labels_at = _label_positions(path, header, file, task)
    renamed = {spelling_key(str(old)): str(new) for old, new in (file.label_map or {}).items()}

    ids = [str(number) if id_at is None else row[id_at] for number, (_, row) in enumerate(rows, 1)]
    copies = Counter(ids)
    records = []
    projects: dict[str, str] = {}
    for row_id, (line, row) in zip(ids, rows, strict=True):
        cells = {name: renamed.get(spelling_key(row[at]), row[at]) for name, at in labels_at.items()}
        project = ONLY_PROJECT if project_at is None else row[project_at]
        if not project and row[text_at] and any(cells.values()):
            raise UserError(f"{path}, line {line}: the project is empty.")
        # "Rail" and "rail" as two projects would put one project on both sides of a split.
        project = projects.setdefault(project.casefold(), project)
        unique_id = row_id if row_id and copies[row_id] == 1 else f"{row_id} (line {line})".strip()
        records.append(Record(unique_id, project, row[text_at], cells))
    return records


def _label_positions(path: Path, header: list[str], file: UserFile, task: str) -> dict[str, int]:
    targets = [target.name for target in TASKS[task].targets] if task in TASKS else []
    if targets and not file.label_column and all(_has(header, name) for name in targets):
        return {name: _position(path, header, name, "label_column") for name in targets}
    if task == "functional_quality":
        raise UserError(
            f"task={task} reads two columns named 'functional' and 'quality', not dataset.label_column. "
            f"{path} has: {_listed(header)}."
        )
    return {MAIN_CLASS: _position(path, header, file.label_column or "label", "label_column")}


def _table(path: Path, text_column: str) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header and the rows with their line numbers. The header is the row that names the text column."""
    content = _text(path)
    openings = []
    for delimiter in ",;\t|":
        rows = _rows(path, content, delimiter)
        try:
            top = list(itertools.islice(_rows(path, content, delimiter, strict=False), HEADER_WITHIN_ROWS))
        except UserError:
            continue
        openings += [row for _, row in top[:1]]
        start = next((n for n, (_, row) in enumerate(top) if len(row) > 1 and _has(row, text_column)), None)
        if start is not None:
            (_, header), *body = itertools.islice(rows, start, None)
            return header, [(line, _fitted(path, line, row, header)) for line, row in body if row != header]
    first = max(openings, key=len, default=[])
    raise UserError(
        f"{path} has no header with a column {text_column!r} and a label column. "
        f"Its first row holds: {_listed(first)}. Set dataset.text_column."
    )


def _text(path: Path) -> str:
    if not path.is_file():
        raise UserError(f"dataset.path: there is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:  # such as a workbook
        raise UserError(f"{path} is not a CSV file in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8 CSV.")
    return unicodedata.normalize("NFC", text)


def _rows(path: Path, content: str, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for row in reader:
            cells = [one_line(cell) for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {line}: {error}. Check the row's quotation marks.") from None


def _fitted(path: Path, line: int, row: list[str], header: list[str]) -> list[str]:
    if any(row[len(header) :]):
        raise UserError(
            f"{path}, line {line}: {len(row)} cells under a header of {len(header)}. "
            "Put text that holds the separator in double quotes."
        )
    return row + [""] * (len(header) - len(row))


def _has(header: list[str], column: str) -> bool:
    return spelling_key(column) in map(spelling_key, header)


def _position(path: Path, header: list[str], column: str, setting: str) -> int:
    found = [at for at, name in enumerate(header) if spelling_key(name) == spelling_key(column)]
    if len(found) > 1:
        raise UserError(f"{path} has {len(found)} columns named {column!r}. Rename all but one.")
    if not found:
        raise UserError(
            f"{path} has no column {column!r}. Set dataset.{setting} to one of: {_listed(header)}."
        )
    return found[0]


def _listed(cells: list[str]) -> str:
    return ", ".join(repr(cell[:40]) for cell in cells[:30]) or "nothing"
