"""Labelled requirements."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from reqclass.data.tasks import Task
from reqclass.storage import digest


def one_line(text: str) -> str:
    return " ".join(text.split())


def words_in(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def text_key(text: str) -> str:
    """Equal for copies of a text, which often differ in case, spacing and punctuation.

    >>> text_key("The user's data is kept.") == text_key("the users  data is kept")
    True
    """
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold()) or text


@dataclass(frozen=True, eq=False)
class Requirement:
    id: str
    project: str
    text: str
    labels: Mapping[str, str]  # the class, by target

    @cached_property
    def text_key(self) -> str:
        return text_key(self.text)


@dataclass(frozen=True)
class Dataset:
    """The rows of a source that belong to one task."""

    name: str
    task: Task
    rows: tuple[Requirement, ...]
    credit: str = ""
    incomplete_rows: int = 0  # left out for want of a text or a label

    @cached_property
    def by_id(self) -> dict[str, Requirement]:
        return {row.id: row for row in self.rows}

    @cached_property
    def projects(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(row.project for row in self.rows))

    @cached_property
    def hash(self) -> str:
        return digest([self.task.classes, [(r.id, r.project, r.text, r.labels) for r in self.rows]])
