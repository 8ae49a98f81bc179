"""A report as Markdown, beside its figures' files."""

import html
import re
from collections.abc import Iterable, Iterator

from reqclass.analysis.document.blocks import (
    Block,
    Changes,
    Details,
    Figure,
    Heading,
    Missing,
    Report,
    Table,
    printable,
)

# Besides CommonMark's own marks: GitHub's tables, maths and strike-through, and the addresses that it links.
_MARKS = re.compile(
    r"[\\`*\[\]|~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+=](?!\d)", re.IGNORECASE
)
_WORDS = {"kept": "{}", "removed": "~~{}~~", "added": "**{}**"}


def as_markdown(report: Report) -> str:
    parts = [f"# {_escaped(report.title)}"]
    for title, blocks in report.sections.items():
        parts += [f"## {title}", *(part for block in blocks for part in _paragraphs(block))]
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    r"""
    >>> print(_escaped("1. bt_ape <b> [a](b) _c_ | http://d"))
    1\. bt_ape &lt;b&gt; \[a\](b) \_c\_ \| http\://d
    """
    marked = _MARKS.sub(r"\\\g<0>", html.escape(printable(text), quote=False))
    return re.sub(r"^(\d+)([.)](?: |$))", r"\1\\\2", marked)


def _paragraphs(block: Block) -> Iterator[str]:
    if isinstance(block, Table):
        yield f"{_escaped(block.caption)} ([CSV](tables/{block.name}.csv))"
        if not block.is_appendix:
            yield "\n".join(_table(block))
            yield from ["The table goes on in its file."] * block.is_cut
    elif isinstance(block, Figure):
        yield f"![{block.name}](figures/{block.name}.svg)"
        yield _escaped(block.caption)
    elif isinstance(block, Details):
        yield f"### {_escaped(block.title)}"
        yield from (part for inner in block.blocks for part in _paragraphs(inner))
    elif isinstance(block, Changes):
        yield f"#### {_escaped(block.title)}"
        yield "\n".join(_steps(block))
    elif isinstance(block, Missing):
        yield f"> {_escaped(block.text)}"
        yield from [f"    {printable(block.command)}"] * bool(block.command)
    else:
        yield "### " * isinstance(block, Heading) + _escaped(block.text)


def _table(table: Table) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    yield line(map(_escaped, table.columns))
    yield line("--:" if is_number else "---" for is_number in table.is_number)
    for row in table.cells():
        yield line(f"**{_escaped(cell.text)}**" if cell.is_best else _escaped(cell.text) for cell in row)


def _steps(changes: Changes) -> Iterator[str]:
    for step in changes.steps:
        yield f"- {_escaped(step.summary)}"
        for name, parts in step.definitions.items():
            yield (
                f"  - {_escaped(name)}: "
                f"{' '.join(_WORDS[how].format(_escaped(words)) for how, words in parts)}"
            )
