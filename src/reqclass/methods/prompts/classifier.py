"""Classify texts with one prompt and one language model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reqclass.data.requirements import one_line
from reqclass.errors import UserError
from reqclass.methods.contract import Probabilities
from reqclass.methods.observer import UNOBSERVED, Observer, Stage
from reqclass.methods.prompts.examples import Examples
from reqclass.methods.prompts.parsing import parse_answer
from reqclass.methods.prompts.prompt import Prompt, longest_that_fits, shorten
from reqclass.methods.prompts.threshold import Threshold
from reqclass.methods.prompts.voting import majority
from reqclass.models.llm.backend import Chat, Sampling, asking
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.usage import Usage

_TOKENS_KEPT_FOR_THE_REQUIREMENT = 128
_TOKENS_OF_A_SCORED_LABEL = 24
_FEWEST_CHARACTERS = 24  # a definition or an example says nothing in fewer
_MOST_CHARACTERS_PER_TOKEN = 16  # spares tokenising a whole book to learn that it is too long


@dataclass(frozen=True)
class PromptClassifier:
    model: LanguageModel
    prompt: Prompt  # without its examples
    examples: Examples
    max_tokens: int | None  # of a generated answer; None: the labels are scored
    votes: int
    threshold: Threshold | None = None

    def with_definitions(self, definitions: Sequence[str]) -> "PromptClassifier":
        """Without a threshold, which holds for one prompt only."""
        return replace(self, prompt=replace(self.prompt, definitions=tuple(definitions)), threshold=None)

    def classify(self, texts: Sequence[str], observer: Observer = UNOBSERVED) -> Probabilities:
        """A row of zeros stands for an answer that names no class."""
        is_readable = [self.model.backend.can_read(text) for text in texts]
        chats, votes = [], self._votes
        for text, readable in zip(texts, is_readable, strict=True):
            if readable:
                chats.append(self._chat(text, observer))
            else:  # any answer would be a guess
                observer.incident("unreadable", text)

        def ask(rows: Sequence[int], sample: int) -> list[Sequence[float]]:
            stage = Stage(observer, sample / votes, (sample + 1) / votes)
            return self._answers([chats[at] for at in rows], sample, stage)

        probabilities = np.zeros((len(texts), len(self.prompt.names)))
        if chats:
            probabilities[is_readable] = majority(ask, len(chats), votes)
        return self.threshold.applied(probabilities) if self.threshold else probabilities

    def forecast(self, texts: Sequence[str]) -> Usage:
        if not texts:
            return Usage()
        chats = [self._chat(text, UNOBSERVED) for text in texts]
        return self.model.backend.forecast(chats, self.max_tokens) * self._votes

    @property
    def capped_definitions(self) -> set[str]:
        """Those that the window has no room for."""
        return set(self.prompt.definitions) - set(self._usual_prompt.definitions)

    def exported(self) -> dict[str, Any]:
        """All that another program needs to ask as we do."""
        placeholder, frame = "{requirement}", self._usual_prompt.text("")
        while placeholder in frame:
            placeholder = f"{{{placeholder}}}"
        return {
            "messages": self._messages(self._usual_prompt, placeholder),
            "placeholder": placeholder,
            "labels": list(self.prompt.labels),
            "answer": "generate" if self.max_tokens else "score",
            "max_tokens": self.max_tokens,
            "threshold": self.threshold and self.threshold.model_dump(mode="json"),
        }

    @property
    def _votes(self) -> int:
        return self.votes if self.model.backend.answers_vary(self.max_tokens is not None) else 1

    @property
    def _room(self) -> int:
        return self.model.backend.room(self.max_tokens or _TOKENS_OF_A_SCORED_LABEL)

    def _answers(self, chats: Sequence[Chat], sample: int, observer: Observer) -> list[Sequence[float]]:
        names, labels = self.prompt.names, self.prompt.labels
        if self.max_tokens is None:
            return [answer.probabilities for answer in self.model.score(chats, labels, sample, observer)]
        answers = self.model.generate(chats, Sampling(self.max_tokens), sample, observer)
        named = [parse_answer(each.text, names, labels) if each.complete else None for each in answers]
        return [[float(at == chosen) for at in range(len(names))] for chosen in named]

    def _messages(self, prompt: Prompt, requirement: str) -> Chat:
        return asking(self.model.as_text(prompt.text(requirement)))

    def _fits(self, prompt: Prompt, requirement: str, spare: int = 0) -> bool:
        return self.model.backend.count_tokens(self._messages(prompt, requirement)) + spare <= self._room

    def _chat(self, text: str, observer: Observer) -> Chat:
        whole = replace(self.prompt, examples=self.examples.for_text(text))
        prompt = self._within_window(whole) if self.examples.nearest else self._usual_prompt
        for before, after in zip(whole.variable_texts, prompt.variable_texts, strict=True):
            if before != after:
                observer.incident("capped", before)
        line = one_line(text)
        most = min(len(line), self._room * _MOST_CHARACTERS_PER_TOKEN)
        length = longest_that_fits(most, lambda length: self._fits(prompt, shorten(line, length)))
        if length < len(line):
            observer.incident("truncated", text)
        return self._messages(prompt, shorten(line, max(length, 0)))

    @cached_property
    def _usual_prompt(self) -> Prompt:
        """The prompt for every text; with nearest examples, a typical one."""
        return self._within_window(replace(self.prompt, examples=self.examples.for_text("")))

    def _within_window(self, prompt: Prompt) -> Prompt:
        longest = max(map(len, prompt.variable_texts))
        spare = min(_TOKENS_KEPT_FOR_THE_REQUIREMENT, self._room // 4)
        most = min(longest, self._room * _MOST_CHARACTERS_PER_TOKEN)
        length = longest_that_fits(most, lambda length: self._fits(prompt.capped(length), "", spare))
        if length < min(longest, _FEWEST_CHARACTERS):
            raise UserError(
                f"A prompt with {len(prompt.names)} classes and {len(prompt.examples)} examples does not fit "
                f"the model's window of {self.model.backend.window} tokens. Lower method.shots or "
                "method.max_tokens, or raise backend.window."
            )
        return prompt.capped(length)
