"""The text of XHTML in ReqIF, and of the HTML that trackers export into cells."""

import re

import lxml.html

from reqclass.data.documents.archive import Element, local_name

_BLOCKS = frozenset(["p", "div", "br", "li", "tr", "td", "th", "dt", "dd", "pre", "blockquote"])
_HTML = re.compile(r"</(p|div|span|li|td|b|i|u|em|strong)>|<br\s*/?>", re.IGNORECASE)


def text_of(element: Element) -> str:
    """With a line for each paragraph, list item and cell."""
    lines = (" ".join(line.split()) for line in _marked(element).split("\0"))
    return "\n".join(filter(None, lines))


def without_html(cell: str) -> str:
    """
    >>> without_html("<p>Fast &amp; safe.</p><p>Always.</p>"), without_html("Greet <name> in < 2 s.")
    ('Fast & safe.\\nAlways.', 'Greet <name> in < 2 s.')
    """
    return text_of(lxml.html.fromstring(f"<div>{cell}</div>")) if _HTML.search(cell) else cell


def _marked(element: Element) -> str:
    name = local_name(element)
    if name in ("", "script", "style"):
        return ""
    gap = "\0" if name in _BLOCKS or re.fullmatch(r"h\d", name) else ""
    return gap + (element.text or "") + "".join(_marked(each) + (each.tail or "") for each in element) + gap
