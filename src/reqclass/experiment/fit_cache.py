"""Fits on outside rows, kept on disk for other inner folds and later jobs."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import Timeout

from reqclass.errors import UserError
from reqclass.storage import atomically, cache_folder, cache_lock, hash_files, remove

DEFAULT_LIMIT_GB = 20
_DESCRIPTION, _CHECKSUM = "description.txt", "checksum"
_OWN_FOLDER = re.compile(r"\.?([0-9a-f]{64})(\.draft|\.replaced)?")  # nothing else is ever removed
_STARTED = datetime.now()


@dataclass(frozen=True)
class Entry:
    key: str
    folder: Path
    description: str
    size: int
    last_used: datetime


class FitCache:
    """A folder per fit, named by a digest, within a limit on their total size."""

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
        with cache_lock(key):
            yield self.folder / key
            if key in self:
                os.utime(self.folder / key)
        self.shrink(self.limit)

    def is_intact(self, key: str) -> bool:
        """Changed bytes or a missing part can load without an error."""
        recorded = self.folder / key / _CHECKSUM
        return recorded.is_file() and recorded.read_bytes() == _checksum(self.folder / key)

    @contextmanager
    def adding(self, key: str, description: str) -> Iterator[Path]:
        """An empty folder that becomes the entry once it is written. Hold the key's lock."""
        with atomically(self.folder / key) as draft:
            draft.mkdir()
            (draft / _DESCRIPTION).write_text(description, "utf-8")
            yield draft
            (draft / _CHECKSUM).write_bytes(_checksum(draft))

    def entries(self) -> list[Entry]:
        """Least recently used first. Includes what a killed job left half written."""
        entries = []
        for folder in self.folder.iterdir():
            if not (own := _OWN_FOLDER.fullmatch(folder.name)):
                continue
            with suppress(FileNotFoundError):  # another job removed it meanwhile
                size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
                named = folder / _DESCRIPTION
                description = named.read_text("utf-8", "replace") if named.exists() else "incomplete"
                last_used = datetime.fromtimestamp(folder.stat().st_mtime)
                entries.append(Entry(own[1], folder, description, size, last_used))
        return sorted(entries, key=lambda entry: entry.last_used)

    def shrink(self, limit: int) -> list[Entry]:
        """Remove fits until the rest are within `limit` bytes, sparing those in use. Returns the removed."""
        entries, removed = self.entries(), []
        size = sum(entry.size for entry in entries)
        # A multirun walks its fits in a cycle, so dropping its oldest would always drop the next one needed.
        earlier = [entry for entry in entries if entry.last_used < _STARTED]
        for entry in [*earlier, *reversed(entries[len(earlier) :])]:
            if size <= limit:
                break
            with suppress(Timeout), cache_lock(entry.key).acquire(blocking=False):
                remove(entry.folder)
                size -= entry.size
                removed.append(entry)
        return removed


def _checksum(folder: Path) -> bytes:
    return hash_files(folder, ["**/*.*"]).encode()
