"""Put columns into a workbook by changing its sheets' XML.

Loading and saving with openpyxl would lose cached formula values, images, rich text and some drop-downs.
"""

import copy
from collections.abc import Iterator, Mapping, Sequence

from openpyxl.utils.cell import column_index_from_string, get_column_letter, range_boundaries

from reqclass.data.documents.archive import Element, add_child
from reqclass.data.documents.document import Column, Edit, Edits, Sheet, Value
from reqclass.data.documents.workbook_parts import Parts, section, set_value

_LONGEST_INLINE_LIST = 255  # characters; Excel's limit

Placed = Mapping[int, Column]  # by number. Here rows and columns count from 1, as in Excel


def edited_workbook(content: bytes, sheets: Sequence[Sheet], names: Sequence[str], edits: Edits) -> bytes:
    parts = Parts(content)
    for at, edit in edits.items():
        root, header, last_row = parts[names[at]], edit.header + 1, len(sheets[at].rows)
        tables = [parts[table] for table in parts.related(names[at], "table").values()]
        placed = _placed(root, tables, sheets[at], edit)
        _write_cells(parts, root, header, placed)
        _offer_classes(parts, root, placed, header + 1, last_row)
        if new := {number: column for number, column in placed.items() if column.at is None}:
            _show_columns(root, new)
            _widen_filters(root, tables, header, new)
        for dimension in root.iterfind("{*}dimension"):
            width = max(*placed, *map(len, sheets[at].rows))
            dimension.set("ref", f"A1:{get_column_letter(width)}{last_row}")
    return parts.packed()


def _placed(root: Element, tables: Sequence[Element], sheet: Sheet, edit: Edit) -> Placed:
    """New columns go to the right of every value, merged range and table."""
    ranges = [_bounds(each.get("ref")) for each in (*root.iterfind("{*}mergeCells/{*}mergeCell"), *tables)]
    edges = [right for _, _, right, bottom in ranges if bottom > edit.header and right < 1000]
    positions = edit.positions(max(*map(len, sheet.rows), 0, *edges))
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
    for rule in list(root.iter("{*}dataValidation")):  # those of an earlier run
        ranges = (rule.get("sqref") or rule.findtext("{*}sqref") or "").split()
        if all(left == right and left in lists for left, _, right, _ in map(_bounds, ranges)):
            rule.getparent().remove(rule)
    for at, column in lists.items():
        letter, inline = get_column_letter(at), ",".join(column.classes)
        rule = add_child(
            section(root, "dataValidations"),
            "dataValidation",
            type="list",
            allowBlank=1,
            showErrorMessage=int(not column.takes_other_words),
            sqref=f"{letter}{first_row}:{letter}{last_row}",
        )
        is_plain = inline.count(",") < len(column.classes) and '"' not in inline and inline[0].isalnum()
        fits = is_plain and len(inline) <= _LONGEST_INLINE_LIST
        add_child(rule, "formula1").text = f'"{inline}"' if fits else parts.listed(column.classes)
    for rules in list(root.iter("{*}dataValidations")):
        rules.set("count", str(len(rules)))
        while not len(rules):  # Excel takes an empty list, or an empty extension, for damage
            empty, rules = rules, rules.getparent()
            rules.remove(empty)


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
        if top != header or right >= max(new) or (fields is not None and right != min(new) - 1):
            continue
        for each in (holder, *holder.iterfind("{*}autoFilter[@ref]")):
            bottom = _bounds(each.get("ref"))[3]
            each.set("ref", f"{get_column_letter(left)}{top}:{get_column_letter(max(new))}{bottom}")
        if fields is not None:
            for column in new.values():
                number = max(int(field.get("id")) for field in fields) + 1
                add_child(fields, "tableColumn", id=number, name=column.name)
            fields.set("count", str(len(fields)))


def _bounds(cells: str) -> tuple[int, int, int, int]:
    """Left, top, right and bottom. Whole rows and columns lack two of them."""
    left, top, right, bottom = range_boundaries(cells)
    return left or 1, top or 1, right or 16_384, bottom or 1_048_576
