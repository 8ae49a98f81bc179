"""Keep a spreadsheet from running a CSV cell as a formula, with an apostrophe in front.

The program's own tables must read back exactly, so `escaped` can be undone whatever the text. A user's file
should come back as it was, so `guarded` changes as few cells as is safe.
"""

import re

# Matching the apostrophes too keeps the escape reversible.
_ESCAPED = re.compile(r"'*[=+\-@\t\r]")
# A spreadsheet takes for a formula whatever starts with one of these signs, unless it is a number.
_FORMULA = re.compile(r"[\t\r]*(=|[+\-@](?![\d.,]*%?$))")
# A list item or a temperature, say. It can call nothing, so a file that held it gets it back.
_INERT = re.compile(r"[+\-@](?![\w.]+[-+*/^&][\w.]+$|.*(\w\(|[|!]))", re.DOTALL)


def escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _ESCAPED.match(cell) else cell


def unescaped(cell: str) -> str:
    return cell.removeprefix("'") if _ESCAPED.match(cell) else cell


def guarded(cell: object, keep_inert: bool) -> object:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not (keep_inert and _INERT.match(cell))
    return f"'{cell}" if is_formula else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell
