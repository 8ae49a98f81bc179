"""What a user can say about a file, and the words for it in messages."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from reqclass.data.requirements import one_line
from reqclass.errors import Settings, UserError


def _as_list(given: Any) -> Any:
    return [] if given is None else [given] if isinstance(given, str | int | float) else given


OneOrMore = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class Selection(Settings):
    """What is left out is found from the file's content."""

    text_column: OneOrMore = ()
    sheet: OneOrMore = ()
    where: OneOrMore = ()  # COLUMN=VALUE or COLUMN!=VALUE
    label_column: str | None = None
    label_map: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    no_labels: bool = False
    classes: OneOrMore = ()  # of a custom task, besides those in the file


def parse_label_map(entries: Iterable[str]) -> dict[str, str]:
    """
    >>> parse_label_map(["Business=functional", "NF07: a, b=security, *=ignore"])
    {'Business': 'functional', 'NF07: a, b': 'security', '*': 'ignore'}
    """
    pairs = {}
    for entry in entries:
        for pair in re.sub(r"(=[^=,]*),(?=.*=)", "\\1\n", entry).split("\n"):
            word, _, meaning = pair.rpartition("=")
            if not (word.strip() and meaning.strip()):
                raise UserError(f"Cannot read {entry!r}. Write --label-map YOURS=CLASS.")
            pairs[word.strip()] = meaning.strip()
    return pairs


def parse_classes(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(one_line, text.split(","))))


def reworded(message: str, names: Mapping[str, str]) -> str:
    """Messages name options as the command line does. Other interfaces put in their own names."""
    return re.sub("|".join(map(re.escape, names)), lambda found: names[found[0]], message)
