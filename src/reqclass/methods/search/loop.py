"""Propose, score on validation, accept or miss. The loop is never given a test row."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reqclass.methods.observer import AllowanceSpentError, Event, Observer, Stage, Step
from reqclass.methods.prompts.classifier import PromptClassifier
from reqclass.methods.prompts.examples import Row
from reqclass.methods.search.proposals import Proposal
from reqclass.methods.search.proposer import Proposer
from reqclass.methods.search.strategy import Candidate, Outcome, State, Strategy
from reqclass.metrics.predictions import chosen_class
from reqclass.metrics.scores import score_classes
from reqclass.models.llm.usage import Bill, add_bills
from reqclass.storage import derive_seed


@dataclass
class _Iteration(Stage):
    """Adds up what one iteration costs."""

    bill: Bill = field(default_factory=dict)

    def spend(self, bill: Bill) -> None:
        self.bill = add_bills(self.bill, bill)
        super().spend(bill)


@dataclass
class Search:
    initial: PromptClassifier
    proposer: Proposer
    strategy: Strategy
    pool: Sequence[Row]
    validation: Sequence[Row]
    objective: str
    seed: int
    export: Callable[[PromptClassifier], Mapping[str, Any]]
    _outcomes: dict[tuple[tuple[str, ...], Row], Outcome] = field(default_factory=dict)

    def run(self, iterations: int, observer: Observer) -> PromptClassifier:
        """The classifier with the best definitions."""
        state = None
        try:
            for iteration in range(iterations + 1):
                stage = _Iteration(observer, iteration / (iterations + 1), (iteration + 1) / (iterations + 1))
                if state is None:
                    state, step = self._begin(stage)
                else:
                    step = self._advance(state, iteration, stage)
                observer.step(step, self.export(self.initial.with_definitions(state.best.definitions)))
        except AllowanceSpentError:
            observer.incident("stopped", str(self.seed))
        return self.initial.with_definitions(state.best.definitions) if state else self.initial

    def _begin(self, stage: _Iteration) -> tuple[State, Step]:
        first = self._scored(0, self.initial.prompt.definitions, stage)
        named = self._by_name(first.definitions)
        return State(first, [first]), Step(0, None, named, first.score, "initial", None, 0, 0, stage.bill)

    def _advance(self, state: State, iteration: int, stage: _Iteration) -> Step:
        parent, candidate = state.current, None
        proposal = self._proposal(state, iteration, Stage(stage, 0, 0))
        if not proposal.flaw:
            candidate = self._scored(iteration, proposal.definitions, stage)
            state.rank(candidate)
        event: Event = "miss"
        if state.best is candidate:
            state.current, event = candidate, "accept"
            self.strategy.accepted()
        elif earlier := self.strategy.missed(state):
            state.current, event = earlier, "backtrack"
        return Step(
            iteration,
            parent.iteration,
            self._by_name(proposal.definitions),
            candidate.score if candidate else None,
            event,
            proposal.flaw,
            state.current.iteration,
            state.best.iteration,
            stage.bill,
        )

    def _proposal(self, state: State, iteration: int, observer: Observer) -> Proposal:
        definitions = state.current.definitions
        feedback = self.strategy.feedback(
            state,
            self.pool,
            lambda rows: self._classify(definitions, rows, observer),
            random.Random(derive_seed(self.seed, "feedback", iteration)),
        )
        prompt, seed = self.initial.with_definitions(definitions).prompt, derive_seed(self.seed, iteration)
        proposal = self.proposer.propose(prompt, feedback, iteration - 1, seed, observer)
        proposed = self.initial.with_definitions(proposal.definitions)
        if proposal.flaw or proposed.capped_definitions <= set(definitions):
            return proposal
        return Proposal(proposal.definitions, "over the model's window")

    def _scored(self, iteration: int, definitions: tuple[str, ...], observer: Observer) -> Candidate:
        outcomes = self._classify(definitions, self.validation, observer)
        gold, predicted = [each.gold for each in outcomes], [each.predicted for each in outcomes]
        return Candidate(
            iteration, definitions, score_classes(gold, predicted, len(definitions))[self.objective]
        )

    def _classify(
        self, definitions: tuple[str, ...], rows: Sequence[Row], observer: Observer
    ) -> list[Outcome]:
        new = [row for row in dict.fromkeys(rows) if (definitions, row) not in self._outcomes]
        answers = self.initial.with_definitions(definitions).classify([text for text, _ in new], observer)
        for row, probabilities in zip(new, answers.tolist(), strict=True):
            self._outcomes[definitions, row] = Outcome(*row, chosen_class(probabilities))
        return [self._outcomes[definitions, row] for row in rows]

    def _by_name(self, definitions: Sequence[str]) -> dict[str, str]:
        return dict(zip(self.initial.prompt.names, definitions, strict=True))
