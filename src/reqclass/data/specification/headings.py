"""Tell the headings between requirements from the requirements."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from reqclass.data.specification import names
from reqclass.data.specification.own_columns import is_own
from reqclass.data.specification.prose import could_be_title, count_words
from reqclass.data.specification.table import Row, Table, name_key

_USUALLY = 0.7  # of the rows
_SECTION_NUMBER = re.compile(r"#+ |\d+(\.\d+)*[.)]? (?![a-z])")


def is_marked_heading(row: Row) -> bool:
    """By the tool that exported it."""
    return any(
        name_key(cell[:40]) in names.HEADING_KINDS for kind in names.ROW_KIND for cell in row.cells(kind)
    )


def seeming_headings(texts: Mapping[Row, str], ignored: Collection[str]) -> set[Row]:
    """`ignored` are the columns of the text and the labels, which say nothing about a row's kind."""
    tables: dict[Table, dict[Row, str]] = {}
    for row, text in texts.items():
        tables.setdefault(row.table, {})[row] = text
    return {row for table, own in tables.items() for row in _of_table(table, own, ignored)}


def _of_table(table: Table, texts: Mapping[Row, str], ignored: Collection[str]) -> list[Row]:
    titles = {row for row, text in texts.items() if could_be_title(text)}
    if not titles:
        return []
    skipped = set(map(name_key, ignored))
    others = [at for at, name in enumerate(table.names) if not is_own(name) and name_key(name) not in skipped]

    def filled(row: Row) -> set[int]:
        cells = table.sheet.rows[row.at]
        return {at for at in others if at < len(cells) and cells[at].strip()}

    is_prose = len(titles) < len(texts) / 2
    typical = [row for row in texts if not (is_prose and row in titles)]
    counts = Counter(at for row in typical for at in filled(row))
    usual = {at for at, count in counts.items() if count >= _USUALLY * len(typical)}

    def shape(row: Row) -> tuple[str, ...]:
        """Of its id, and of any number that its text starts with. A section's is unusual."""
        number = _SECTION_NUMBER.match(texts[row])
        ids = [table.sheet.rows[row.at][at] for at in sorted(usual)[:1] if at in filled(row)]
        return tuple(
            re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", each.strip()))
            for each in ("".join(ids), number[0] if number else "")
        )

    shapes = set(map(shape, typical))

    def is_heading(row: Row) -> bool:
        has, text, (_, number) = filled(row) & usual, texts[row], shape(row)
        if usual and not has:
            return True
        if not is_prose:
            return False
        if number and all(number != other for _, other in shapes):
            return True
        if usual:
            return len(has) == 1 and shape(row) not in shapes
        return not number and (text.isupper() or text.endswith(":") or count_words(text) <= 2)

    return [row for row in titles if is_heading(row)]
