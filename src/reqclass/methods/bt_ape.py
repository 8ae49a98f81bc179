"""BT-APE (Zadenoori et al. 2026): balanced feedback, and a step back after several misses."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from reqclass.methods.prompts.examples import Row
from reqclass.methods.search.optimiser import Optimiser, OptimiserSettings
from reqclass.methods.search.strategy import Candidate, Classify, Feedback, Outcome, State, Strategy


class BtApeSettings(OptimiserSettings):
    patience: int = Field(ge=1)
    backtrack: Literal["ranked", "pointer"]
    feedback_classes: int = Field(ge=2)


class Backtracking(Strategy):
    def __init__(self, settings: BtApeSettings, classes: int) -> None:
        self.rows = 2 * min(classes, settings.feedback_classes)
        self._settings, self._is_first, self._misses = settings, True, 0
        self._pointer = 1
        self._abandoned: set[Candidate] = set()

    def feedback(
        self, state: State, pool: Sequence[Row], classify: Classify, generator: random.Random
    ) -> Feedback:
        shuffled = generator.sample(pool, len(pool))
        if self._is_first:
            self._is_first = False
            classes = list(dict.fromkeys(gold for _, gold in shuffled))[: self._settings.feedback_classes]
            by_class = ([row for row in shuffled if row[1] == at] for at in sorted(classes))
            return Feedback(classify([row for rows in by_class for row in rows[:2]]))
        return Feedback(self._batch(classify(shuffled)))

    def accepted(self) -> None:
        self._misses, self._pointer = 0, self._pointer + 1

    def missed(self, state: State) -> Candidate | None:
        self._misses = (self._misses + 1) % self._settings.patience
        if self._misses:
            return None
        if self._settings.backtrack == "pointer":
            position, self._pointer = self._pointer, self._pointer - 1
            return state.ranking[min(max(position, 0), len(state.ranking) - 1)]
        self._abandoned.add(state.current)
        if self._abandoned.issuperset(state.ranking):
            self._abandoned = {state.current}
        return next((each for each in state.ranking if each not in self._abandoned), state.current)

    def _batch(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """About the most confused classes. Earlier outcomes are preferred."""
        confused = Counter(at for each in outcomes if not each.is_right for at in (each.gold, each.predicted))
        classes = sorted(dict.fromkeys(each.gold for each in outcomes), key=lambda at: -confused[at])
        return _balanced(outcomes, sorted(classes[: self._settings.feedback_classes]))


def _balanced(outcomes: Sequence[Outcome], classes: Sequence[int]) -> list[Outcome]:
    """One right and one wrong row of each class. An empty cell is filled from its class, then from any."""
    left, batch = list(outcomes), []
    empty = [(at, right) for at in classes for right in (True, False)]
    for strictness in (2, 1, 0):
        for cell in list(empty):
            fitting = (each for each in left if (each.gold, each.is_right)[:strictness] == cell[:strictness])
            if found := next(fitting, None):
                batch.append(found)
                left.remove(found)
                empty.remove(cell)
    return batch


class BtApe(Optimiser[BtApeSettings]):
    settings_type = BtApeSettings

    def strategy(self) -> Strategy:
        return Backtracking(self.settings, len(self.setup.classes))


METHOD = BtApe
