"""The labelling done on the web page, kept on disk with a copy of its file."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock

from reqclass.data.documents.document import Document
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.table import Row
from reqclass.errors import Settings, UserError
from reqclass.storage import data_folder, read_json, remove, write_json
from reqclass.workflows.labelling import Begin, Labelling, Options
from reqclass.workflows.live import Answer, LiveLabelling, check_size
from reqclass.workflows.probe_choice import Effort

Place = tuple[int, int]  # sheet and row, from 0


class Record(Settings):
    format: Literal[1] = 1
    name: str
    sha256: str
    task: str
    selection: Selection
    effort: Effort
    answers: list[tuple[Place, str, str]] = []  # noqa: RUF012 (pydantic copies defaults); with target and word
    drawn: list[Place] = []  # noqa: RUF012


@dataclass(frozen=True)
class SavedWork:
    key: str  # not to be guessed: whoever has it sees the file

    @classmethod
    def create(cls, labelling: Labelling) -> "SavedWork":
        work = cls(secrets.token_hex(16))
        options = labelling.options
        document = labelling.specification.document
        record = Record(
            name=document.path.name,
            sha256=_hash(document),
            task=labelling.specification.task.name,
            selection=options.selection,
            effort=options.effort,
        )
        check_size(labelling)
        work._copy(record).parent.mkdir(parents=True)
        work._copy(record).write_bytes(document.content)
        write_json(work._record_file, record.model_dump())
        return work

    @classmethod
    def kept(cls, on: Document | None = None) -> list[tuple["SavedWork", Record, datetime]]:
        """All work, or that with answers on this very file. The latest comes first."""
        found, wanted = [], on and _hash(on)
        for folder in data_folder("labelling").iterdir():
            with suppress(UserError):
                work = cls(folder.name)
                record = work.record()
                if not wanted or (record.sha256 == wanted and record.answers):
                    found.append((work, record, datetime.fromtimestamp(work._record_file.stat().st_mtime)))
        return sorted(found, key=lambda each: each[2], reverse=True)

    def record(self) -> Record:
        if not self._record_file.is_file():
            raise UserError("There is no such work on this machine. It may have been deleted.")
        try:
            return Record.model_validate(read_json(self._record_file))
        except ValueError as error:
            raise UserError(
                f"{self._record_file} is damaged, or from a later version of reqclass."
            ) from error

    def resume(self, record: Record, begin: Begin) -> LiveLabelling:
        labelling = Labelling.of(
            self._copy(record), Options(record.task, record.selection, effort=record.effort)
        )
        rows = {_place(row): row for row in labelling.specification.texts}
        if not rows.keys() >= {*record.drawn, *(place for place, _, _ in record.answers)}:
            raise UserError(f"The labels in {self._record_file} do not fit its copy of the file.")
        answers = [Answer(rows[place], target, word) for place, target, word in record.answers]
        return LiveLabelling(labelling, begin, answers, [rows[place] for place in record.drawn])

    def keep(self, last: Record, answers: Sequence[Answer], drawn: Sequence[Row]) -> Record:
        """`last` is the record that these follow from."""
        places = {
            "answers": [(_place(row), *rest) for row, *rest in answers],
            "drawn": list(map(_place, drawn)),
        }
        record = last.model_copy(update=places)
        with FileLock(self.folder / ".lock"):
            if self.record() != last:
                raise UserError("Another reqclass has changed this work, so that step was not saved.")
            write_json(self._record_file, record.model_dump())
        return record

    def delete(self) -> None:
        remove(self.folder)

    @property
    def folder(self) -> Path:
        if not re.fullmatch("[0-9a-f]{32}", self.key):
            raise UserError("That is not the address of any work.")
        return data_folder("labelling") / self.key

    @property
    def _record_file(self) -> Path:
        return self.folder / "work.json"

    def _copy(self, record: Record) -> Path:
        return self.folder / "file" / Path(record.name).name


def _place(row: Row) -> Place:
    return row.table.number, row.at


def _hash(document: Document) -> str:
    return hashlib.sha256(document.content).hexdigest()
