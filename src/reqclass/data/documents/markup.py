"""The text of XHTML in ReqIF, and of the HTML or wiki markup that trackers export into cells."""

import re

import lxml.html

from reqclass.data.documents.archive import Element, local_name

_BLOCKS = frozenset(["p", "div", "br", "li", "tr", "td", "th", "dt", "dd", "pre", "blockquote"])
_HTML = re.compile(r"</(p|div|span|li|td|b|i|u|em|strong)>|<br\s*/?>", re.IGNORECASE)
_JIRA = re.compile(
    r"^h[1-6]\. |\{(code|color|noformat|panel|quote)(:[^}\n]{0,200})?\}"
    r"|![^!\n|]{1,200}\.(png|jpe?g|gif)[^!\n]{0,200}!",
    re.MULTILINE,
)


def text_of(element: Element) -> str:
    """With a line for each paragraph, list item and cell."""
    lines = (" ".join(line.split()) for line in _marked(element).split("\0"))
    return "\n".join(filter(None, lines))


def without_markup(cell: str) -> str:
    """
    >>> without_markup("<p>Fast &amp; safe.</p><p>Always.</p>"), without_markup("Greet <name> in < 2 s.")
    ('Fast & safe.\\nAlways.', 'Greet <name> in < 2 s.')
    >>> without_markup("h2. Goal\\n{color:red}Print{color} it. !shot.png|width=20!").split()
    ['Goal', 'Print', 'it.']
    """
    if _HTML.search(cell):
        return text_of(lxml.html.fromstring(f"<div>{cell}</div>"))
    return _JIRA.sub(" ", cell)


def _marked(element: Element) -> str:
    name = local_name(element)
    if name in ("", "script", "style", "del"):
        return ""
    gap = "\0" if name in _BLOCKS or re.fullmatch(r"h\d", name) else ""
    return (
        gap
        + "^" * (name == "sup")
        + (element.text or "")
        + "".join(_marked(each) + (each.tail or "") for each in element)
        + gap
    )
