"""A prompt: a fixed frame, class definitions and examples, around one requirement."""

import re
import string
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from string import Template
from typing import Literal

from pydantic import model_validator

from reqclass.errors import Settings
from reqclass.methods.prompts.files import check_fields

Labelling = Literal["names", "numbers", "letters"]


class Style(Settings):
    """The contents of a file in data/prompts/styles."""

    labels: Labelling
    frame: str
    definition: str
    example: str
    reasoned_example: str
    steps: str
    reply: str
    reasoned_reply: str

    @model_validator(mode="after")
    def _has_its_fields(self) -> "Style":
        check_fields(self, "frame", "names labels", "requirement definitions examples steps reply")
        check_fields(self, "definition", "name definition")
        for name in ("example", "reasoned_example"):
            check_fields(self, name, "name label", "requirement")
        for name in ("steps", "reply", "reasoned_reply"):
            check_fields(self, name, "names labels")
        return self


def class_labels(names: Sequence[str], labelling: Labelling, one_token: bool) -> tuple[str, ...]:
    """What the model is to answer. Many tokenizers split "10", so where one token counts, letters serve."""
    letters = string.ascii_uppercase[: len(names)]
    if one_token and len(names) > 9:
        return tuple(letters)
    if not one_token and labelling == "names":
        return tuple(names)
    if not one_token and labelling == "letters" and len(letters) == len(names):
        return tuple(f"({letter})" for letter in letters)
    return tuple(str(number) for number in range(1, len(names) + 1))


def shorten(text: str, characters: int) -> str:
    """Cut at a word's end where there is one.

    >>> shorten("one two three", 9), shorten("one two three", 13)
    ('one two', 'one two three')
    """
    return text if len(text) <= characters else text[: characters + 1].rsplit(" ", 1)[0][:characters]


def longest_that_fits(most: int, fits: Callable[[int], bool]) -> int:
    """The greatest length up to `most` that fits, or -1."""
    return most if fits(most) else bisect_left(range(most), True, key=lambda length: not fits(length)) - 1


@dataclass(frozen=True)
class Prompt:
    style: Style
    names: tuple[str, ...]
    labels: tuple[str, ...]
    definitions: tuple[str, ...]
    examples: tuple[tuple[str, int], ...] = ()  # text and class
    steps: bool = False
    reasoned: bool = False  # whether the model has room to reason before it answers

    def text(self, requirement: str) -> str:
        """Filled in one pass, so that nothing in a user's text is taken for a field."""
        return self._frame.substitute(self._parts, requirement=requirement).strip()

    def capped(self, characters: int) -> "Prompt":
        """With no definition or example longer than that."""
        return replace(
            self,
            definitions=tuple(shorten(text, characters) for text in self.definitions),
            examples=tuple((shorten(text, characters), at) for text, at in self.examples),
        )

    @property
    def variable_texts(self) -> list[str]:
        return [*self.definitions, *(text for text, _ in self.examples)]

    @cached_property
    def _frame(self) -> Template:
        """Without the lines of the parts that this prompt lacks."""
        empty = "|".join(name for name, text in self._parts.items() if not text)
        return Template(re.sub(rf"(?m)^\$({empty})\n", "", self.style.frame) if empty else self.style.frame)

    @cached_property
    def _parts(self) -> dict[str, str]:
        style, choices = self.style, {"names": either(self.names), "labels": either(self.labels)}
        example = Template(style.reasoned_example if self.reasoned else style.example)
        return choices | {
            "definitions": "\n".join(map(self._definition, range(len(self.names)))),
            "examples": "\n".join(
                example.substitute(requirement=text, name=self.names[at], label=self.labels[at])
                for text, at in self.examples
            ),
            "steps": Template(style.steps).substitute(choices) if self.steps else "",
            "reply": Template(style.reasoned_reply if self.reasoned else style.reply).substitute(choices),
        }

    def _definition(self, at: int) -> str:
        name, text = self.names[at], self.definitions[at]
        line = Template(self.style.definition).substitute(name=name, definition=text) if text else name
        label = self.labels[at]
        return line if self.labels == self.names else f"{label}{'.' if label.isalnum() else ''} {line}"


def either(words: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
