"""PE2 (Ye et al. 2024): always revise the best prompt, knowing the best ones so far and a few errors."""

import random
from collections.abc import Sequence

from pydantic import Field

from reqclass.methods.prompts.examples import Row
from reqclass.methods.search.optimiser import Optimiser, OptimiserSettings
from reqclass.methods.search.strategy import Classify, Feedback, State, Strategy


class Pe2Settings(OptimiserSettings):
    history: int = Field(ge=0)
    errors: int = Field(ge=1)


class HistoryAware(Strategy):
    def __init__(self, history: int, errors: int) -> None:
        self.history, self.rows = history, errors

    def feedback(
        self, state: State, pool: Sequence[Row], classify: Classify, generator: random.Random
    ) -> Feedback:
        errors = [outcome for outcome in classify(pool) if not outcome.is_right]
        batch = generator.sample(errors, min(len(errors), self.rows))
        return Feedback(batch, state.ranking[: self.history])


class Pe2(Optimiser[Pe2Settings]):
    settings_type = Pe2Settings

    def strategy(self) -> Strategy:
        return HistoryAware(self.settings.history, self.settings.errors)


METHOD = Pe2
