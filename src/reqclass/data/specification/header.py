"""Find a sheet's header, below whatever titles, notes, legends and empty rows."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from reqclass.data.documents.document import Sheet
from reqclass.data.specification import names
from reqclass.data.specification.own_columns import is_own
from reqclass.data.specification.prose import could_be_title, count_words, demands, is_sentence
from reqclass.data.specification.table import name_key, sample_of

WITHIN_ROWS = 50  # that hold something
_KNOWN = names.LABEL | names.LIKELY_LABEL | names.OTHER


def find_header(sheet: Sheet, given: Collection[str]) -> int | None:
    """`given` are the keys of columns that the user named."""
    if sheet.starts_with_header:
        return 0
    filled = (at for at, row in enumerate(sheet.rows) if any(map(str.strip, row)))
    top = {
        at: [cell.strip()[:300] for cell in sheet.rows[at]] for at in itertools.islice(filled, WITHIN_ROWS)
    }
    text_at, ranks, widest_data = _wordiest_column(sheet), {}, 0
    for at, row in top.items():
        cells, above_text = [cell for cell in row if cell], "".join(row[text_at : text_at + 1])
        is_data = is_sentence(above_text) and not could_be_title(above_text)
        is_named = any(name_key(cell) in given for cell in cells)
        # Without known names, a row is a header only if no row above it looks as much like data.
        is_plausible = not is_data and len(cells) > widest_data and not _has_values(row, top.values())
        if is_named or _is_headlike(row, text_at) or (above_text and is_plausible):
            width = sum(not re.fullmatch(r"[\d\W]+", cell) for cell in cells)
            is_form = any(cell.endswith(":") for cell in cells)
            score = width + len(_known(row)) + names.names_text(above_text) - is_form
            ranks[at] = (any(map(is_own, cells)), is_named, score, -at)
        elif is_data:
            widest_data = max(widest_data, len(cells))
    while ranks:
        best = max(ranks, key=ranks.__getitem__)
        if ranks[best][0] or not _heads_a_legend(best, top, text_at, len(sheet.rows)):
            return best
        ranks = {at: rank for at, rank in ranks.items() if at > best}
    return None


def _known(row: list[str]) -> set[str]:
    return {name_key(cell) for cell in row if name_key(cell) in _KNOWN or names.names_text(cell)}


def _is_headlike(row: list[str], text_at: int) -> bool:
    above_text = "".join(row[text_at : text_at + 1])
    return names.names_text(above_text) or (bool(above_text) and len(_known(row) - {"no"}) > 1)


def _heads_a_legend(at: int, top: Mapping[int, list[str]], text_at: int, length: int) -> bool:
    """Whether another table follows soon, with other columns and more rows."""
    own = {name_key(cell) for cell in top[at] if cell}
    for later, row in top.items():
        keys = {name_key(cell) for cell in row if cell}
        is_other = len(keys & own) < 2 / 3 * len(keys) and len(_known(row) - {"no"}) > 1
        if at + 1 < later and later - at < length - later and is_other and _is_headlike(row, text_at):
            return True
    return False


def _has_values(row: list[str], rows: Iterable[list[str]]) -> bool:
    """Whether many of its cells recur in their columns, as a priority does, or an id but for its digits."""
    own, *others = (
        [re.sub(r"\d+", "9", cell) for cell in each] for each in (row, *(r for r in rows if r != row))
    )
    recurs = [any(other[at : at + 1] == [cell] for other in others) for at, cell in enumerate(own) if cell]
    return sum(recurs) >= max(1, len(recurs) / 3)


def _wordiest_column(sheet: Sheet) -> int:
    words: Counter[int] = Counter()
    for at, column in enumerate(itertools.zip_longest(*sample_of(sheet.rows), fillvalue="")):
        words[at] = sum(n * (1 + demands(cell)) for cell in set(column) if (n := count_words(cell)) > 1)
    return max(words, key=words.__getitem__, default=0)
