"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reqclass.data.documents.document import MAX_CELL_CHARACTERS, Document, Edits, Sheet, Tally, Value
from reqclass.data.documents.text import decoded
from reqclass.data.formulas import guarded
from reqclass.errors import UserError

_SAMPLE_CHARACTERS = 50_000
_SEPARATORS, _NO_SEPARATOR = ",;\t|", "\x1f"


@dataclass(frozen=True)
class Delimited(Document):
    encoding: str
    separator: str
    line_end: str

    def rewritten(self, edits: Edits) -> bytes:
        rows = edits[0].applied_to(self.sheets[0])
        text = _joined(rows, self.separator, self.line_end, keep_inert=True)
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError:  # a class's name, from elsewhere
            return text.encode("utf-8-sig")


def read_delimited(path: Path, content: bytes) -> Delimited:
    text, encoding = decoded(path, content)
    sample = text[: text.find("\n", _SAMPLE_CHARACTERS, 2 * _SAMPLE_CHARACTERS) + 1 or 2 * _SAMPLE_CHARACTERS]
    sample = sample.replace("\0", "")
    separator = _found_separator(sample) or _usual_separator(path)
    first = next((line for line in sample.splitlines() if separator in line), "")
    is_typed = first.count(separator) == first.count(f"{separator} ") > 0
    split_at = separator
    if _is_one_column(sample, separator):
        split_at, separator, is_typed = _NO_SEPARATOR, _usual_separator(path), False
    try:
        rows = Tally(path).rows(_rows(path, text, delimiter=split_at, skipinitialspace=is_typed))
    except _QuotationError:
        # Programs write tab-separated values without quoting. Every line then has as many tabs.
        if separator != "\t" or len({line.count("\t") for line in text.split("\n") if line.strip()}) > 1:
            raise
        rows = Tally(path).rows(_rows(path, text, delimiter="\t", quoting=csv.QUOTE_NONE))
    line_end = re.search(r"\r\n?|\n|$", text)
    assert line_end
    return Delimited(path, content, [Sheet(path.stem, rows)], encoding, separator, line_end[0] or "\r\n")


def new_delimited(rows: Iterable[Sequence[Value]], separator: str) -> bytes:
    text = _joined(rows, separator, "\r\n", keep_inert=False)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # without the mark, Excel misreads UTF-8


class _QuotationError(UserError):
    pass


def _found_separator(sample: str) -> str | None:
    import clevercsv  # takes half a second, which commands without a CSV file can spare

    dialect = clevercsv.Detector().detect(sample, delimiters=list(_SEPARATORS)) if sample.strip() else None
    found: str | None = dialect.delimiter if dialect else None
    if found and found in sample.partition("\n")[0]:
        return found
    # In a few rows, the texts' own punctuation can outweigh a separator that divides them all evenly.
    for other in _SEPARATORS:
        widths = {len(row) for row in csv.reader(io.StringIO(sample, newline=""), delimiter=other) if row}
        if len(widths) == 1 and min(widths) > 1:
            return other
    return found


def _usual_separator(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _is_one_column(sample: str, separator: str) -> bool:
    """Then what looks like a separator is the sentences' punctuation, with a space after it."""
    rows = [row for row in csv.reader(io.StringIO(sample, newline=""), delimiter=separator) if row]
    if not rows or len(rows[0]) > 1:
        return False
    later = [cell for row in rows for cell in row[1:] if cell and not cell[0].isdigit()]
    is_rare = sum(len(row) > 1 for row in rows) < len(rows) / 2
    return sum(cell[0] == " " for cell in later) >= 0.8 * len(later) and (bool(later) or is_rare)


def _rows(path: Path, text: str, **dialect: Any) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CELL_CHARACTERS))
    reader, line = csv.reader(io.StringIO(text, newline=""), strict=True, **dialect), 1
    try:
        for row in reader:
            yield row
            line = reader.line_num + 1
    except csv.Error as error:
        is_long = "field limit" in str(error)
        cause = f"a cell is over the limit of {MAX_CELL_CHARACTERS:,} characters" if is_long else error
        raise _QuotationError(f"{path}, line {line}: {cause}. Check the row's quotation marks.") from None


def _joined(rows: Iterable[Sequence[Value]], separator: str, line_end: str, keep_inert: bool) -> str:
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator)  # it quotes only the line ends that it writes itself
    for row in rows:
        writer.writerow(guarded(cell, keep_inert) for cell in row)
        out.truncate(out.seek(out.tell() - 2))
        out.write(line_end)
    return out.getvalue()
