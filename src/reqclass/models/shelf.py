"""What models have computed, in an SQLite file that many processes can share."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reqclass.errors import UserError
from reqclass.storage import cache_folder


@dataclass(frozen=True)
class Shelf:
    """Keys are digests, so no text that was put to a model is stored."""

    path: Path

    def read(self, keys: Iterable[str]) -> dict[str, bytes]:
        return dict(self._select("key, value", keys))

    def held(self, keys: Iterable[str]) -> set[str]:
        return {key for (key,) in self._select("key", keys)}

    def write(self, values: Mapping[str, bytes]) -> None:
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO shelf VALUES (?, ?)", values.items())

    def __len__(self) -> int:
        with self._transaction() as database:
            return int(database.execute("SELECT count(*) FROM shelf").fetchone()[0])

    def _select(self, columns: str, keys: Iterable[str]) -> list[Any]:
        query = f"SELECT {columns} FROM shelf WHERE key IN (SELECT value FROM json_each(?))"
        with self._transaction() as database:
            return database.execute(query, [json.dumps(list(keys))]).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS shelf (key TEXT PRIMARY KEY, value BLOB)")
                yield database
        except sqlite3.DatabaseError as error:
            raise UserError(f"The cache {self.path}: {error}. If it is damaged, delete it.") from error


def feature_cache() -> Shelf:
    return Shelf(cache_folder("features") / "features.sqlite")
