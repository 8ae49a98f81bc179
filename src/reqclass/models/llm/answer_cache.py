"""Answers on disk, so that none is paid for twice."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from reqclass.errors import UserError
from reqclass.models.llm.backend import Answer
from reqclass.models.llm.usage import Usage
from reqclass.storage import cache_folder


@dataclass(frozen=True)
class AnswerCache:
    """Keys are digests, so no prompt is stored. A generated answer can still quote one."""

    path: Path

    @classmethod
    def shared(cls) -> "AnswerCache":
        return cls(cache_folder("answers") / "answers.sqlite")

    def find(self, keys: Iterable[str]) -> dict[str, Answer]:
        found = {}
        with self._transaction() as database:
            query = "SELECT key, answer FROM answers WHERE key IN (SELECT value FROM json_each(?))"
            for key, stored in database.execute(query, [json.dumps(list(keys))]):
                with suppress(ValueError, TypeError, KeyError):  # a damaged answer is asked for again
                    fields = json.loads(stored)
                    found[key] = Answer(**fields | {"usage": Usage(**fields["usage"])})
        return found

    def add(self, answers: Mapping[str, Answer]) -> None:
        rows = [(key, json.dumps(asdict(answer))) for key, answer in answers.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)

    def __len__(self) -> int:
        with self._transaction() as database:
            return int(database.execute("SELECT count(*) FROM answers").fetchone()[0])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer TEXT)")
                yield database
        except sqlite3.DatabaseError as error:
            raise UserError(f"The answer cache {self.path}: {error}. If it is damaged, delete it.") from error
