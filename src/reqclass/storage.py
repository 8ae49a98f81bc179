"""Where files live, how they are named, and how they are written without ever being half there."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs
from filelock import FileLock


def cache_folder(part: str) -> Path:
    """A part of the cache. Only its owner may read it, since fits are made from confidential text."""
    return _private(os.environ.get("REQCLASS_CACHE") or platformdirs.user_cache_dir("reqclass"), part)


def cache_lock(key: str) -> FileLock:
    """For work that parallel jobs share: the first does it, and the others then find it in the cache."""
    return FileLock(cache_folder("locks") / key)


def data_folder(part: str) -> Path:
    """For what a person made, which no cleaning of caches may take."""
    return _private(os.environ.get("REQCLASS_HOME") or platformdirs.user_data_dir("reqclass"), part)


def _private(root: str, part: str) -> Path:
    folder = Path(root).expanduser() / part
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def sqlite_address(path: Path) -> str:
    return f"sqlite:///{quote(str(path.absolute()))}"


def digest(value: Any) -> str:
    """A hash of JSON-like data that is the same in every process."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def hash_files(folder: Path, patterns: Iterable[str]) -> str:
    """A hash of the names and contents of the matching files."""
    hashes = {}
    for path in (path for pattern in patterns for path in folder.glob(pattern) if path.is_file()):
        with path.open("rb") as file:
            hashes[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(hashes)


def derive_seed(*parts: object) -> int:
    """A seed for one purpose, so that no random choice depends on which others were made before it."""
    return int(digest(parts)[:8], 16)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a place to write a file or folder, which becomes `path` once complete. One writer at a time."""
    draft, replaced = (path.with_name(f".{path.name}.{state}") for state in ("draft", "replaced"))
    remove(draft)
    try:
        yield draft
        _flush(draft)
        remove(replaced)
        if draft.is_dir() and path.exists():  # a folder cannot be replaced in one step
            path.rename(replaced)
        draft.replace(path)
        remove(replaced)
    finally:
        remove(draft)


def _flush(path: Path) -> None:
    """Or a power cut could keep the new name and lose the contents."""
    for each in filter(Path.is_file, [path, *path.rglob("*")]):
        with each.open("r+b") as file:
            os.fsync(file.fileno())


def write_json(path: Path, value: Any) -> None:
    with atomically(path) as draft:
        draft.write_text(json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False), "utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))
