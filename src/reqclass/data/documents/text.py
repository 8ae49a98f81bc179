"""Text files in whatever encoding, and the simplest of their formats: a requirement a line."""

import io
from pathlib import Path

import chardet

from reqclass.data.documents.document import Document, Sheet, Tally
from reqclass.errors import UserError


def decoded(path: Path, content: bytes) -> tuple[str, str]:
    """The text, and its encoding."""
    found = chardet.detect(
        content, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=len(content) + 1
    )
    encoding = "utf-8" if content.isascii() and b"\0" not in content else found["encoding"]
    try:
        if encoding:
            return content.decode(encoding), encoding
    except UnicodeDecodeError:
        pass
    raise UserError(f"{path} is not a text file, or its encoding is mixed. Save it as UTF-8.")


def lines_of(path: Path, content: bytes) -> io.StringIO:
    """Unlike with `splitlines`, no character but a line's end ends a line."""
    return io.StringIO(decoded(path, content)[0], newline=None)


def read_plain_text(path: Path, content: bytes) -> Document:
    rows = Tally(path).rows([line.removesuffix("\n")] for line in lines_of(path, content))
    return Document(path, content, [Sheet(path.stem, [["text"], *rows], starts_with_header=True)])
