"""How a method reports on its work while it runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from reqclass.models.llm.usage import Bill, Meter

Event = Literal["initial", "accept", "miss", "backtrack"]
# A requirement is truncated or unreadable, a definition or example capped, a search stopped.
Incident = Literal["truncated", "unreadable", "capped", "stopped"]


@dataclass(frozen=True)
class Step:
    """One proposal of a prompt search. Prompts are known by the iteration that proposed them."""

    iteration: int
    parent: int | None
    definitions: Mapping[str, str]
    score: float | None  # None if it was rejected unscored
    measure: str  # what the score is: the objective, or auc
    event: Event  # a backtrack is the miss that uses up the patience
    reason: str | None  # why it was rejected
    current: int  # after the event
    best: int
    bill: Bill


class AllowanceSpentError(Exception):
    """Raised by `admit` when a fit has had its share of the budget. A search ends with what it has."""


class Observer(Meter):
    """Hears how a fit or a prediction is going. This one ignores it."""

    def loss(self, curve: str, value: float) -> None:
        """The next point of a loss curve."""

    def step(self, step: Step, best_prompt: Mapping[str, Any]) -> None:
        """The next proposal of a search, and the best prompt so far as it would be saved."""

    def incident(self, kind: Incident, subject: str) -> None:
        """Something was cut short. The run counts the distinct subjects."""


@dataclass
class Stage(Observer):
    """Passes on the progress of one stage of the work as a stretch of the whole."""

    whole: Observer
    start: float
    end: float

    def progress(self, done: float) -> None:
        self.whole.progress(self.start + done * (self.end - self.start))

    def loss(self, curve: str, value: float) -> None:
        self.whole.loss(curve, value)

    def admit(self, bill: Bill) -> None:
        self.whole.admit(bill)

    def spend(self, bill: Bill) -> None:
        self.whole.spend(bill)

    def incident(self, kind: Incident, subject: str) -> None:
        self.whole.incident(kind, subject)


UNOBSERVED = Observer()
