"""The parts of a report. All their text is plain, and each format escapes it."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

Value = str | int | float | None
TEXT, WHOLE, SCORE, SIGNED, P = "", ",.0f", ".3f", "+.3f", "p"  # how a column is shown
READING = "reading"  # of a last column of sentences, which a page puts under their rows

NO_VALUE = "\N{EN DASH}"
_MOST_ROWS, _MOST_CHARACTERS = 200, 600  # of a table and a cell, outside CSV


def printable(text: str) -> str:
    """On one line, and without what XML forbids or what would reorder the text around it."""
    return " ".join(
        re.sub(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]", " ", text).split()
    )


def shown(value: Value, style: str) -> str:
    """
    >>> [shown(0.0004, P), shown(0.25, SIGNED), shown(1234.5, WHOLE), shown(float("nan"), SCORE) == NO_VALUE]
    ['<0.001', '+0.250', '1,234', True]
    """
    if isinstance(value, str):
        return printable(value[:_MOST_CHARACTERS]) + "…" * (len(value) > _MOST_CHARACTERS)
    if value is None or not math.isfinite(value):
        return NO_VALUE
    if style == P:
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return format(value, style).replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Finding(Text):
    """A result in words."""


@dataclass(frozen=True)
class Missing(Text):
    """What the given runs cannot show."""

    command: str = ""  # makes the runs that could


@dataclass(frozen=True)
class Heading(Text):
    pass


class ShownCell(NamedTuple):
    text: str
    is_number: bool
    is_best: bool


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    caption: str
    columns: Mapping[str, str]  # how each is shown
    rows: Sequence[Sequence[Value]]
    best: Collection[tuple[int, int]] = ()  # row and column
    is_appendix: bool = False  # only its files are written

    @property
    def is_cut(self) -> bool:
        return len(self.rows) > _MOST_ROWS

    @property
    def has_readings(self) -> bool:
        return READING in self.columns.values()

    @property
    def is_number(self) -> list[bool]:
        """For each column."""
        return [style not in (TEXT, READING) for style in self.columns.values()]

    def cells(self, whole: bool = False) -> list[list[ShownCell]]:
        is_number = self.is_number
        return [
            [
                ShownCell(shown(value, style), is_number[column], (row, column) in self.best)
                for column, (value, style) in enumerate(zip(values, self.columns.values(), strict=True))
            ]
            for row, values in enumerate(self.rows if whole else self.rows[:_MOST_ROWS])
        ]


def appendix(name: str, caption: str, columns: Iterable[str], rows: Sequence[Sequence[Value]]) -> Table:
    return Table(name, caption, dict.fromkeys(columns, TEXT), rows, is_appendix=True)


@dataclass(frozen=True)
class Figure:
    name: str  # of its file
    caption: str
    svg: bytes


class Change(NamedTuple):
    summary: str
    definitions: Mapping[str, Sequence[tuple[str, str]]]  # by class, runs of words: kept, removed or added


@dataclass(frozen=True)
class Changes:
    """A prompt, step by step."""

    title: str
    steps: Sequence[Change]


@dataclass(frozen=True)
class Details:
    """Blocks that a page shows on a click."""

    title: str
    blocks: Sequence["Block"]
    is_open: bool = False


Block = Text | Table | Figure | Changes | Details


@dataclass(frozen=True)
class Report:
    title: str
    sections: dict[str, list[Block]] = field(default_factory=dict)  # by title
    _file_names: set[tuple[type, str]] = field(default_factory=set)

    def add(self, title: str, blocks: Iterable[Block]) -> None:
        """Empty tables are dropped, and files get safe names of their own."""
        self.sections[title] = self._prepared(blocks)

    @property
    def blocks(self) -> list[Block]:
        outer = (block for blocks in self.sections.values() for block in blocks)
        return [
            inner for block in outer for inner in (block.blocks if isinstance(block, Details) else [block])
        ]

    def _prepared(self, blocks: Iterable[Block]) -> list[Block]:
        return [self._named(block) for block in blocks if not isinstance(block, Table) or block.rows]

    def _named(self, block: Block) -> Block:
        if isinstance(block, Details):
            return replace(block, blocks=self._prepared(block.blocks))
        if not isinstance(block, Table | Figure):
            return block
        name = plain = re.sub(r"[^a-z0-9_]+", "-", block.name.lower())[:100].strip("-")
        copies = 1
        while (type(block), name) in self._file_names:
            name = f"{plain}-{(copies := copies + 1)}"
        self._file_names.add((type(block), name))
        return replace(block, name=name)
