"""Find a sheet's header, below whatever titles, notes and empty rows."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from reqclass.data.documents.document import Sheet
from reqclass.data.specification import names
from reqclass.data.specification.own_columns import is_own
from reqclass.data.specification.prose import could_be_title, count_words, demands, is_sentence
from reqclass.data.specification.table import name_key, sample_of

WITHIN_ROWS = 50  # that hold something
_KNOWN = names.LIKELY_TEXT | names.LABEL | names.LIKELY_LABEL | names.OTHER


def find_header(sheet: Sheet, given: Collection[str]) -> int | None:
    """`given` are the keys of columns that the user named."""
    if sheet.starts_with_header:
        return 0
    filled = (at for at, row in enumerate(sheet.rows) if any(map(str.strip, row)))
    top = {at: [cell.strip() for cell in sheet.rows[at]] for at in itertools.islice(filled, WITHIN_ROWS)}
    text_at, ranks, widest_data = _wordiest_column(sheet), {}, 0
    for at, row in top.items():
        cells = [cell for cell in row if cell]
        keys = [name_key(cell[:200]) for cell in cells]
        above_text = row[text_at] if text_at < len(row) else ""
        is_data = is_sentence(above_text) and not could_be_title(above_text)
        is_named = any(key in given for key in keys)
        names_text = name_key(above_text[:200]) in names.LIKELY_TEXT
        # Without a known name, a row is a header only if no row above it looks as much like data.
        if (
            is_named
            or names_text
            or (
                above_text and not is_data and len(cells) > widest_data and not _has_values(row, top.values())
            )
        ):
            width = sum(not re.fullmatch(r"[\d\W]+", cell) for cell in cells)
            known = sum(key in _KNOWN for key in keys)
            is_form = any(cell.endswith(":") for cell in cells)
            ranks[at] = (any(map(is_own, cells)), is_named, width + known + names_text - is_form, -at)
        if is_data:
            widest_data = max(widest_data, len(cells))
    return max(ranks, key=ranks.__getitem__, default=None)


def _has_values(row: list[str], rows: Iterable[list[str]]) -> bool:
    """Whether many of its cells recur in their columns, as a label or a priority does."""
    others = [other for other in rows if other != row]
    recurs = [any(other[at : at + 1] == [cell] for other in others) for at, cell in enumerate(row) if cell]
    return sum(recurs) >= max(1, len(recurs) / 3)


def _wordiest_column(sheet: Sheet) -> int:
    words: Counter[int] = Counter()
    for at, column in enumerate(_columns(sample_of(sheet.rows))):
        words[at] = sum(
            count * (1 + demands(cell)) for cell in set(column) if (count := count_words(cell)) > 1
        )
    return max(words, key=words.__getitem__, default=0)


def _columns(rows: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    return list(itertools.zip_longest(*rows, fillvalue=""))
