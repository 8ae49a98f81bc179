"""Propose, score on validation, accept or miss. The loop is never given a test row."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from reqclass.methods.observer import AllowanceSpentError, Event, Observer, Stage, Step
from reqclass.methods.prompts.classifier import PromptClassifier
from reqclass.methods.prompts.examples import Row
from reqclass.methods.search.judge import Judge
from reqclass.methods.search.proposals import Proposal
from reqclass.methods.search.proposer import Proposer
from reqclass.methods.search.strategy import State, Strategy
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
    judge: Judge
    proposer: Proposer
    strategy: Strategy
    pool: Sequence[Row]
    seed: int
    export: Callable[[PromptClassifier], Mapping[str, Any]]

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
                observer.step(step, self.export(self.judge.classifier(state.best)))
        except AllowanceSpentError:
            observer.incident("stopped", str(self.seed))
        return self.judge.classifier(state.best) if state else self.judge.initial

    def _begin(self, stage: _Iteration) -> tuple[State, Step]:
        first = self.judge.scored(0, self.judge.initial.prompt.definitions, stage)
        named, measure = self._by_name(first.definitions), self.judge.measure
        step = Step(0, None, named, first.score, measure, "initial", None, 0, 0, stage.bill)
        return State(first, [first]), step

    def _advance(self, state: State, iteration: int, stage: _Iteration) -> Step:
        parent, candidate = state.current, None
        proposal = self._proposal(state, iteration, Stage(stage, 0, 0))
        reason = proposal.flaw or self.judge.objection(proposal.definitions, state.best, stage)
        if not reason:
            candidate = self.judge.scored(iteration, proposal.definitions, stage)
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
            self.judge.measure,
            event,
            reason,
            state.current.iteration,
            state.best.iteration,
            stage.bill,
        )

    def _proposal(self, state: State, iteration: int, observer: Observer) -> Proposal:
        feedback = self.strategy.feedback(
            state,
            self.pool,
            lambda rows: self.judge.outcomes(state.current, rows, observer),
            random.Random(derive_seed(self.seed, "feedback", iteration)),
        )
        current, seed = self.judge.classifier(state.current), derive_seed(self.seed, iteration)
        proposal = self.proposer.propose(current.prompt, feedback, iteration - 1, seed, observer)
        proposed = current.with_definitions(proposal.definitions)
        if proposal.flaw or proposed.capped_definitions <= set(state.current.definitions):
            return proposal
        return Proposal(proposal.definitions, "over the model's window")

    def _by_name(self, definitions: Sequence[str]) -> dict[str, str]:
        return dict(zip(self.judge.initial.prompt.names, definitions, strict=True))
