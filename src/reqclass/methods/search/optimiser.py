"""A prompting method that searches for its definitions when it is fitted."""

import itertools
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self, TypeVar

from pydantic import Field

from reqclass.data.requirements import text_key
from reqclass.methods.contract import Example
from reqclass.methods.observer import UNOBSERVED, Observer
from reqclass.methods.prompting import Prompting, PromptSettings
from reqclass.methods.prompts.classifier import PromptClassifier
from reqclass.methods.prompts.examples import Row
from reqclass.methods.prompts.files import read_definitions, read_templates
from reqclass.methods.search.judge import Judge
from reqclass.methods.search.loop import Search
from reqclass.methods.search.proposer import Instructions, Proposer
from reqclass.methods.search.strategy import Candidate, Feedback, Outcome, Strategy
from reqclass.models.llm.usage import Bill
from reqclass.scenarios.sampling import deal
from reqclass.storage import derive_seed

# A small model reads every definition again for every row, on a CPU, and gains nothing from long ones.
_MAX_WORDS = {"small": 25, "capable": 120}
_WINDOW_TOKENS_PER_WORD = 16  # the proposer reads several sets of definitions, and writes one
# For time estimates.
_ITERATIONS_PER_POOL_PASS, _LIKELY_SHARE_OF_LONGEST = 4, 0.75


class OptimiserSettings(PromptSettings):
    internal_shots: int = Field(ge=0)
    iterations: int = Field(ge=0)
    objective: Literal["macro_f1", "weighted_f1", "macro_f2", "weighted_f2", "accuracy", "mcc"]
    instructions: str
    proposal: Literal["auto", "all_classes", "one_class"]
    max_words: int | None = Field(ge=3)
    temperature: float = Field(gt=0, le=2)


O = TypeVar("O", bound=OptimiserSettings)  # noqa: E741


class Optimiser(Prompting[O]):
    searches = True

    @abstractmethod
    def strategy(self) -> Strategy:
        """A new one."""

    def judge(self, initial: PromptClassifier, validation: Sequence[Row], seed: int) -> Judge:
        return Judge(initial, validation, self.settings.objective)

    @property
    def needs_examples(self) -> bool:
        return True

    def file_contents(self) -> Any:
        return [super().file_contents(), self.proposer.instructions.model_dump()]

    def fit(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        pool, validation = _divided(examples, seed)
        initial = self._showing(pool, seed)
        if not (pool and validation):  # a single text cannot both suggest and judge
            return self._with(initial)
        # A row that the prompt shows with its class says nothing about the definitions.
        shown = {text_key(text) for text, _ in initial.examples.for_text("")}
        unseen = [example for example in pool if text_key(example.text) not in shown] or pool
        judge = self.judge(initial, self._rows(validation), seed)
        search = Search(judge, self.proposer, self.strategy(), self._rows(unseen), seed, self._exported)
        return self._with(search.run(self.settings.iterations, observer))

    def initial(self) -> Self:
        definitions = read_definitions(self.settings.definitions, self.setup.target, self.setup.classes)
        return self._with(self.classifier.with_definitions(definitions))

    def fit_bill(self, examples: Sequence[Example]) -> Bill:
        pool, validation = ([example.text for example in part] for part in _divided(examples, 0))
        longest = self._typical(pool + validation)
        iterations = self.settings.iterations
        strategy = self.strategy()
        pool.sort(key=len, reverse=True)  # any of its rows may be read or shown
        feedback = Feedback(
            [Outcome(text, 0, 0 if at % 2 else None) for at, text in enumerate(pool[: strategy.rows])],
            [Candidate(0, longest.prompt.definitions, 0)] * strategy.history,
        )
        self.proposer.check_fits(self.classifier.prompt, feedback)
        scoring = longest.forecast(validation) * (iterations + 1)
        feeding = longest.forecast(pool[: strategy.most_pool_rows]) * iterations  # each time a new prompt
        likely = _LIKELY_SHARE_OF_LONGEST * (
            scoring.seconds * (1 + iterations * strategy.likely_share_of_validation) / (iterations + 1)
            + feeding.seconds / _ITERATIONS_PER_POOL_PASS
        )
        return {
            "classifier": replace(scoring + feeding, seconds=likely),
            "proposer": self.proposer.forecast(longest.prompt, feedback) * iterations,
        }

    def predict_bill(self, texts: Sequence[str]) -> Bill:
        """With the initial prompt too."""
        if not self.setup.proposer:  # a saved classifier is just its prompt
            return {"classifier": self.classifier.forecast(texts)}
        return {"classifier": self._at_its_longest(texts).forecast(texts) * 2}

    def _at_its_longest(self, texts: Sequence[str]) -> PromptClassifier:
        """With examples if the fit will be continued."""
        typical = self._typical(texts)
        if self.setup.continues and self.settings.internal_shots > typical.examples.count:
            return replace(typical, examples=replace(typical.examples, count=self.settings.internal_shots))
        return typical

    @property
    def _most_internal_shots(self) -> int:
        return self.settings.internal_shots

    @cached_property
    def proposer(self) -> Proposer:
        settings, model = self.settings, self.setup.proposer
        assert model
        size = "small" if self._model.backend.is_small else "capable"
        own = max(len(text.split()) for text in self.classifier.prompt.definitions)
        room = model.backend.window // _WINDOW_TOKENS_PER_WORD // len(self.setup.classes)
        usual = max(_MAX_WORDS["small"], min(_MAX_WORDS[size], room))
        return Proposer(
            model,
            read_templates(Instructions, "method.instructions", settings.instructions, "instructions"),
            model.backend.is_small if settings.proposal == "auto" else settings.proposal == "one_class",
            settings.max_words or max(usual, own),
            settings.temperature,
        )

    def _typical(self, texts: Sequence[str]) -> PromptClassifier:
        """With definitions as long as the search allows."""
        words = itertools.cycle(" ".join(texts[:50]).split() or ["word"])
        filled = [
            " ".join([text, *itertools.islice(words, max(0, self.proposer.max_words - len(text.split())))])
            for text in self.classifier.prompt.definitions
        ]
        return super()._typical(texts).with_definitions(filled)


def _divided(examples: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """Pool and validation: the scenario's own, or else two stratified halves with copies on one side."""
    parts = [int(example.role == "validation") for example in examples]
    if len(set(parts)) < 2:
        labels, groups = [e.label for e in examples], [text_key(e.text) for e in examples]
        parts = deal(labels, groups, 2, derive_seed(seed, "pool"))
    pool, validation = ([e for e, own in zip(examples, parts, strict=True) if own == part] for part in (0, 1))
    return pool, validation
