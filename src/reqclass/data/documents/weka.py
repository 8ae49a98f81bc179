"""ARFF, the format of Weka."""

import re
from pathlib import Path

import arff

from reqclass.data.documents.document import Document, Sheet, Tally
from reqclass.data.documents.text import lines_of
from reqclass.errors import UserError

_ATTRIBUTE = re.compile(r"""^\s*@attribute\s+('[^']*'|"[^"]*"|[^\s{]+).*""", re.IGNORECASE)
# Weka lets these pass, and published requirements hold both.
_MISSING_COMMA, _STRAY_ESCAPE = re.compile(r"'(\w+)\s*$"), re.compile(r"""(\\[\\'"tnr%]|\\u[0-9a-f]{4})|\\""")


def read_arff(path: Path, content: bytes) -> Document:
    try:
        relation = arff.load(map(_readable, lines_of(path, content)), return_type=arff.DENSE_GEN)
        rows = Tally(path).rows([cell or "" for cell in row] for row in relation["data"])
    except (arff.ArffException, ValueError) as error:
        raise UserError(f"{path} is not valid ARFF: {str(error)[:200]}") from None
    header = [name for name, _ in relation["attributes"]]
    return Document(path, content, [Sheet(path.stem, [header, *rows], starts_with_header=True)])


def _readable(line: str) -> str:
    if attribute := _ATTRIBUTE.match(line):
        return f"@attribute {attribute[1]} string"  # so that 007 stays 007
    return _STRAY_ESCAPE.sub(lambda found: found[1] or r"\\", _MISSING_COMMA.sub(r"',\1", line))
