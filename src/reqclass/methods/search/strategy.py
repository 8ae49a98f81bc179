"""What an optimiser decides: what the proposer is shown, and where the search goes next."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from reqclass.methods.prompts.examples import Row
from reqclass.methods.prompts.threshold import Threshold


@dataclass(frozen=True)
class Candidate:
    iteration: int
    definitions: tuple[str, ...]
    score: float
    threshold: Threshold | None = None


@dataclass(frozen=True)
class Outcome:
    """What a prompt made of a pool row."""

    text: str
    gold: int
    predicted: int | None
    confidence: float = 1

    @property
    def is_right(self) -> bool:
        return self.gold == self.predicted


@dataclass(frozen=True)
class Feedback:
    outcomes: Sequence[Outcome]
    history: Sequence[Candidate] = ()
    cues: Sequence[Sequence[str]] = ()  # typical words, by class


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

    # For forecasts.
    rows: int  # the most that the proposer sees
    history = 0  # likewise, of earlier prompts
    most_pool_rows: int | None = None  # that one prompt classifies
    likely_share_of_validation = 1.0  # that a proposal classifies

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
