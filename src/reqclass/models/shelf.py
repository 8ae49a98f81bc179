"""What models have computed, in an SQLite file that many processes can share."""

import json
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reqclass.errors import OutageError, explaining_shortage
from reqclass.storage import cache_folder, remove

_TABLE = "CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB)"
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


@dataclass(frozen=True)
class Shelf:
    """Keys are digests, so no text that was put to a model is stored. What is damaged counts as absent."""

    path: Path

    def read(self, keys: Iterable[str]) -> dict[str, bytes]:
        rows = self._select("key, checksum, CAST(value AS BLOB)", keys)
        return {key: value for key, checksum, value in rows if value and checksum == _checksum(key, value)}

    def held(self, keys: Iterable[str]) -> set[str]:
        return {key for (key,) in self._select("key", keys)}

    def write(self, values: Mapping[str, bytes]) -> None:
        rows = [(key, _checksum(key, value), value) for key, value in values.items()]
        self._run(
            lambda database: database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", rows)
        )

    def __len__(self) -> int:
        return int(self._run(lambda database: database.execute("SELECT count(*) FROM records"))[0][0])

    def _select(self, columns: str, keys: Iterable[str]) -> list[Any]:
        query = f"SELECT {columns} FROM records WHERE key IN (SELECT value FROM json_each(?))"
        wanted = json.dumps(list(keys))
        return self._run(lambda database: database.execute(query, [wanted]))

    def _run(
        self, statement: Callable[[sqlite3.Connection], sqlite3.Cursor], is_new: bool = False
    ) -> list[Any]:
        try:
            with (
                explaining_shortage(),
                closing(sqlite3.connect(self.path, timeout=120)) as database,
                database,
            ):
                database.execute(_TABLE)
                return statement(database).fetchall()
        except sqlite3.DatabaseError as error:
            if is_new or not getattr(error, "sqlite_errorname", "").startswith(_DAMAGE):
                raise OutageError(f"The cache {self.path}: {error}.") from error
        remove(self.path)
        return self._run(statement, is_new=True)


def _checksum(key: str, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key.encode()))


def feature_cache() -> Shelf:
    return Shelf(cache_folder("features") / "features.sqlite")
