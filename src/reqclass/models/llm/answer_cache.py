"""Answers on disk, so that none is paid for twice."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from reqclass.models.llm.backend import Answer
from reqclass.models.llm.usage import Usage
from reqclass.models.shelf import Shelf
from reqclass.storage import cache_folder


class AnswerCache(Shelf):
    """No prompt is stored, but a generated answer can quote one."""

    @classmethod
    def shared(cls) -> "AnswerCache":
        return cls(cache_folder("answers") / "answers.sqlite")

    def find(self, keys: Iterable[str]) -> dict[str, Answer]:
        found = {}
        for key, stored in self.read(keys).items():
            fields = json.loads(stored)
            found[key] = Answer(**fields | {"usage": Usage(**fields["usage"])})
        return found

    def add(self, answers: Mapping[str, Answer]) -> None:
        self.write({key: json.dumps(asdict(answer)).encode() for key, answer in answers.items()})
