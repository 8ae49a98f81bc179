"""Fits on outside rows, kept on disk for other inner folds and later jobs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from reqclass.errors import UserError
from reqclass.storage import atomically, cache_folder, remove

DEFAULT_LIMIT_GB = 20
_DESCRIPTION = "description.txt"


@dataclass(frozen=True)
class Entry:
    folder: Path
    description: str
    size: int
    last_used: datetime


class FitCache:
    """A folder per fit. Past the limit, the fits that were used longest ago go first."""

    def __init__(self) -> None:
        self.folder = cache_folder("fits")
        limit = os.environ.get("REQCLASS_CACHE_GB") or DEFAULT_LIMIT_GB
        try:
            self.limit = int(float(limit) * 1e9)
        except (ValueError, OverflowError):
            raise UserError(f"REQCLASS_CACHE_GB={limit} is not a number.") from None

    def __contains__(self, key: str) -> bool:
        return (self.folder / key).is_dir()

    @contextmanager
    def locked(self, key: str) -> Iterator[Path]:
        """The fit's folder, which may not exist yet. Other jobs wait rather than repeat the fit."""
        with self._lock(key):
            yield self.folder / key
            if key in self:
                os.utime(self.folder / key)
        self.shrink(self.limit)

    @contextmanager
    def adding(self, key: str, description: str) -> Iterator[Path]:
        """An empty folder that becomes the entry once it is written. Hold the key's lock."""
        with atomically(self.folder / key) as draft:
            draft.mkdir()
            (draft / _DESCRIPTION).write_text(description, "utf-8")
            yield draft

    def entries(self) -> list[Entry]:
        """Least recently used first. Includes what a killed job left half written."""
        entries = []
        for folder in filter(Path.is_dir, self.folder.iterdir()):
            with suppress(FileNotFoundError):  # another job removed it meanwhile
                size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
                named = folder / _DESCRIPTION
                description = named.read_text("utf-8") if named.exists() else "incomplete"
                entries.append(
                    Entry(folder, description, size, datetime.fromtimestamp(folder.stat().st_mtime))
                )
        return sorted(entries, key=lambda entry: entry.last_used)

    def shrink(self, limit: int) -> list[Entry]:
        """Remove fits until the rest are within `limit` bytes, sparing those in use. Returns the removed."""
        entries, removed = self.entries(), []
        size = sum(entry.size for entry in entries)
        for entry in entries:
            if size <= limit:
                break
            key = entry.folder.name.removeprefix(".").removesuffix(".draft")
            with suppress(Timeout), self._lock(key).acquire(blocking=False):
                remove(entry.folder)
                size -= entry.size
                removed.append(entry)
        return removed

    def _lock(self, key: str) -> FileLock:
        return FileLock(self.folder / f"{key}.lock")
