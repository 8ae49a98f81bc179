"""JSON Lines: an object a line."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import simplejson

from reqclass.data.documents.document import Document, Edits, Tally
from reqclass.data.documents.text import lines_of
from reqclass.errors import UserError


class JsonLines(Document):
    def rewritten(self, edits: Edits) -> bytes:
        records, header = list(_records(self.path, self.content)), self.sheets[0].rows[0]
        for column in edits[0].columns:
            key = column.name if column.at is None else header[column.at]
            for row, record in enumerate(records, 1):
                record[key] = column.cells.get(row, record.get(key))
        return new_json_lines(records)


def read_json_lines(path: Path, content: bytes) -> JsonLines:
    records = [{key: _cell(value) for key, value in each.items()} for each in _records(path, content)]
    return JsonLines(path, content, [Tally(path).sheet_of_records(path.stem, records)])


def new_json_lines(records: Iterable[Mapping[str, Any]]) -> bytes:
    # Half a surrogate pair, which JSON may hold and UTF-8 may not, goes back as the escape that it was.
    return "".join(f"{_json(record)}\n" for record in records).encode(errors="backslashreplace")


def _records(path: Path, content: bytes) -> Iterator[dict[str, Any]]:
    decoder = simplejson.JSONDecoder(parse_float=simplejson.RawJSON, allow_nan=True)  # 1.10 stays 1.10
    for number, line in enumerate(lines_of(path, content), 1):
        if line.strip():
            try:
                record = decoder.decode(line)
            except (ValueError, RecursionError) as error:
                raise UserError(
                    f"{path}, line {number} is not JSON: {getattr(error, 'msg', error)}."
                ) from None
            if not isinstance(record, dict):
                raise UserError(f'{path}, line {number} is not an object such as {{"text": "..."}}.')
            yield record


def _cell(value: Any) -> str:
    if value is None or value != value:  # NaN is how Python programs write a gap
        return ""
    return (value if isinstance(value, str) else _json(value)).encode(errors="replace").decode()


def _json(value: Any) -> str:
    return simplejson.dumps(value, ensure_ascii=False, allow_nan=True)
