"""Put columns into a workbook by changing its sheets' XML.

Loading and saving with openpyxl would lose cached formula values, images, rich text and some drop-downs.
"""

import copy
import itertools
from collections.abc import Collection, Iterator, Mapping, Sequence

from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries

from reqclass.data.documents.archive import Element, add_child
from reqclass.data.documents.document import Column, Edit, Edits, Sheet, Value
from reqclass.data.documents.workbook_parts import Parts, section, set_value

_LONGEST_INLINE_LIST = 255  # characters; Excel's limit
_WHOLE_ROW = 1000  # columns; a range that is wider only decorates

Placed = Mapping[int, Column]  # by number. Here rows and columns count from 1, as in Excel


def edited_workbook(content: bytes, sheets: Sequence[Sheet], names: Sequence[str], edits: Edits) -> bytes:
    parts = Parts(content)
    for at, edit in edits.items():
        root, header, last_row = parts[names[at]], edit.header + 1, len(sheets[at].rows)
        tables = [parts[table] for table in parts.related(names[at], "table").values()]
        placed = _placed(root, tables, edit)
        _write_cells(parts, root, header, placed)
        _offer_classes(parts, root, placed, header + 1, max(last_row, header + 1))
        if new := {number: column for number, column in placed.items() if column.at is None}:
            _show_columns(root, new)
            _widen_filters(root, tables, header, new)
            for own in root.iterfind("{*}autoFilter[@ref]"):
                parts.name_filter(sheets[at].name, own.get("ref"))
        for dimension in root.iterfind("{*}dimension"):
            width = max(*placed, *map(len, sheets[at].rows))
            dimension.set("ref", _range(1, 1, width, last_row))
    return parts.packed()


def _placed(root: Element, tables: Sequence[Element], edit: Edit) -> Placed:
    """New columns go to the right of every value, formula, merged range and table from the header down."""
    ranges = [_bounds(each.get("ref")) for each in (*root.iterfind("{*}mergeCells/{*}mergeCell"), *tables)]
    edges = {right for _, _, right, bottom in ranges if bottom > edit.header and right < _WHOLE_ROW}
    if any(column.at is None for column in edit.columns):
        for number, row in _numbered(root.find("{*}sheetData").iterfind("{*}row")):
            if number > edit.header:
                edges.add(max((at for at, cell in _numbered(row.iterfind("{*}c")) if len(cell)), default=0))
    positions = edit.positions(max(edges, default=0))
    return {position + 1: column for position, column in zip(positions, edit.columns, strict=True)}


def _write_cells(parts: Parts, root: Element, header: int, placed: Placed) -> None:
    is_protected = root.find("{*}sheetProtection") is not None
    for number, row in _numbered(root.find("{*}sheetData").iterfind("{*}row")):
        values: dict[int, Value]
        if number == header:
            values = {at: column.name for at, column in placed.items() if column.at is None}
        else:
            values = {at: col.cells[number - 1] for at, col in placed.items() if number - 1 in col.cells}
        typed = [at for at, column in placed.items() if column.drop_down and is_protected and values]
        if not values:
            continue
        row.attrib.pop("spans", None)  # a hint that would now be wrong
        cells = dict(_numbered(row.iterfind("{*}c")))
        last_style = next((cell.get("s") for cell in reversed(cells.values()) if len(cell)), None)
        for at in {*typed, *(at for at, value in values.items() if value is not None)} - cells.keys():
            cells[at] = add_child(row, "c")
        for place, (at, cell) in enumerate(sorted(cells.items())):
            if not cell.get("r"):
                cell.set("r", f"{get_column_letter(at)}{number}")
            if row[place] is not cell:
                row.insert(place, cell)
            if at in values and cell.find("{*}f") is None:  # a formula is a person's work
                set_value(cell, values[at])
                if number == header and last_style:
                    cell.set("s", last_style)
                elif placed[at].at is None:
                    cell.attrib.pop("s", None)  # a date's format would garble a number
            if at in typed and number != header and placed[at].at is None:
                cell.set("s", str(parts.unlocked_style))


def _numbered(elements: Iterator[Element]) -> Iterator[tuple[int, Element]]:
    """Rows or cells. One without a reference follows the one before."""
    number = 0
    for element in elements:
        reference = element.get("r", "")
        letters = reference.rstrip("0123456789.")
        number = column_index_from_string(letters) if letters else int(float(reference or number + 1))
        yield number, element


def _offer_classes(parts: Parts, root: Element, placed: Placed, first_row: int, last_row: int) -> None:
    lists = {at: column for at, column in placed.items() if column.drop_down and column.classes}
    # A cell can have only one rule, and an earlier run or the template may have left some here.
    for rule in list(root.iter("{*}dataValidation")):
        element = rule.find("{*}sqref")
        ranges = (rule.get("sqref", "") if element is None else element.text).split()
        rest = " ".join(part for cells in ranges for part in _without(cells, placed))
        if not rest:
            rule.getparent().remove(rule)
        elif element is None:
            rule.set("sqref", rest)
        else:
            element.text = rest
    for at, column in lists.items():
        inline = ",".join(column.classes)
        rule = add_child(
            section(root, "dataValidations"),
            "dataValidation",
            type="list",
            allowBlank=1,
            showErrorMessage=int(not column.takes_other_words),
            sqref=_range(at, first_row, at, last_row),
        )
        is_plain = inline.count(",") < len(column.classes) and '"' not in inline and inline[0].isalnum()
        fits = is_plain and len(inline) <= _LONGEST_INLINE_LIST
        add_child(rule, "formula1").text = f'"{inline}"' if fits else parts.listed(column.classes)
    for rules in list(root.iter("{*}dataValidations")):
        rules.set("count", str(len(rules)))
        while not len(rules):  # Excel takes an empty list, or an empty extension, for damage
            empty, rules = rules, rules.getparent()
            rules.remove(empty)


def _without(cells: str, columns: Collection[int]) -> Iterator[str]:
    """What is left of a range without these columns."""
    left, top, right, bottom = _bounds(cells)
    if not (cuts := sorted(at for at in columns if left <= at <= right)):
        yield cells
        return
    for before, after in itertools.pairwise([left - 1, *cuts, right + 1]):
        if after - before > 1:
            yield _range(before + 1, top, after - 1, bottom)


def _show_columns(root: Element, new: Placed) -> None:
    """Templates often hide all columns to the right of their own."""
    columns, first, last = section(root, "cols"), min(new), max(new)
    for span in columns.findall("{*}col"):
        start, end = int(span.get("min")), int(span.get("max"))
        columns.remove(span)
        for low, high in ((start, min(end, first - 1)), (max(start, last + 1), end)):
            if low <= high:
                columns.append(copy.deepcopy(span))
                columns[-1].attrib.update({"min": str(low), "max": str(high)})
    for at, column in new.items():
        width = max(map(len, [column.name, *column.classes])) + 4
        add_child(columns, "col", min=at, max=at, width=min(width, 40), customWidth=1)
    columns[:] = sorted(columns.iterfind("{*}col"), key=lambda span: int(span.get("min")))


def _widen_filters(root: Element, tables: Sequence[Element], header: int, new: Placed) -> None:
    """Sorting moves only the cells within a filter or a table, and would part the rows from their labels."""
    for holder in (*root.iterfind("{*}autoFilter[@ref]"), *tables):
        left, top, right, bottom = _bounds(holder.get("ref"))
        fields = holder.find("{*}tableColumns")
        if (
            bottom < header
            or right >= max(new)
            or (fields is not None and (top, right) != (header, min(new) - 1))
        ):
            continue
        for each in (holder, *holder.iterfind("{*}autoFilter[@ref]")):
            each.set("ref", _range(left, top, max(new), _bounds(each.get("ref"))[3]))
        if fields is not None:
            for column in new.values():
                number = max(int(field.get("id")) for field in fields) + 1
                add_child(fields, "tableColumn", id=number, name=column.name)
            fields.set("count", str(len(fields)))


def _bounds(cells: str) -> tuple[int, int, int, int]:
    """Left, top, right and bottom. Whole rows and columns lack two of them."""
    left, top, right, bottom = range_boundaries(cells)
    return left or 1, top or 1, right or 16_384, bottom or 1_048_576


def _range(left: int, top: int, right: int, bottom: int) -> str:
    return f"{get_column_letter(left)}{top}:{get_column_letter(right)}{bottom}"
