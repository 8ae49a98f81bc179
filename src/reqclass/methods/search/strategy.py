"""The two things in which optimisers differ: what the proposer is shown, and where the search goes next."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from reqclass.methods.prompts.examples import Row


@dataclass(frozen=True)
class Candidate:
    iteration: int
    definitions: tuple[str, ...]
    score: float


@dataclass(frozen=True)
class Outcome:
    """What a prompt made of a pool row."""

    text: str
    gold: int
    predicted: int | None

    @property
    def is_right(self) -> bool:
        return self.gold == self.predicted


@dataclass(frozen=True)
class Feedback:
    outcomes: Sequence[Outcome]
    history: Sequence[Candidate] = ()


@dataclass
class State:
    current: Candidate
    ranking: list[Candidate] = field(default_factory=list)  # best first; of equals, the newer first

    @property
    def best(self) -> Candidate:
        return self.ranking[0]

    def rank(self, candidate: Candidate) -> None:
        self.ranking = sorted([candidate, *self.ranking], key=lambda each: -each.score)


Classify = Callable[[Sequence[Row]], list[Outcome]]  # with the current prompt


class Strategy(ABC):
    """One for each search, as it may keep count."""

    # The most that the proposer sees, for forecasts.
    rows: int
    history = 0  # earlier prompts

    @abstractmethod
    def feedback(
        self, state: State, pool: Sequence[Row], classify: Classify, generator: random.Random
    ) -> Feedback:
        """What the proposer sees besides the current definitions."""

    def accepted(self) -> None:  # noqa: B027
        """The candidate is now best and current."""

    def missed(self, state: State) -> Candidate | None:
        """The prompt to backtrack to, if it is time."""
        return None
