"""What answers cost, and how much a run may spend."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from reqclass.errors import UserError

ModelRole = Literal["classifier", "proposer"]
ROLES: tuple[ModelRole, ...] = ("classifier", "proposer")
Unit = Literal["tokens", "calls", "money"]


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0  # the input tokens that the model did not compute again
    output_tokens: int = 0
    seconds: float = 0
    reused_calls: int = 0  # the calls that the answer cache met

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: value + getattr(other, name) for name, value in vars(self).items()})

    def __mul__(self, times: float) -> "Usage":
        counts = {name: round(value * times) for name, value in vars(self).items() if name != "seconds"}
        return Usage(**counts, seconds=self.seconds * times)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


Bill = Mapping[ModelRole, Usage]


def add_bills(*bills: Bill) -> dict[ModelRole, Usage]:
    total: dict[ModelRole, Usage] = {}
    for bill in bills:
        for role, usage in bill.items():
            total[role] = total.get(role, Usage()) + usage
    return total


def overall(bill: Bill) -> Usage:
    return sum(bill.values(), Usage())


@dataclass(frozen=True)
class Prices:
    """For a million tokens, in any one currency."""

    input: float
    output: float

    def of(self, usage: Usage) -> float:
        return (usage.input_tokens * self.input + usage.output_tokens * self.output) / 1e6


class OverBudgetError(UserError):
    pass


@dataclass(frozen=True)
class Budget:
    """Cached answers count too, so that where a run stops does not depend on what ran before it."""

    limit: float = float("inf")
    unit: Unit = "tokens"
    prices: Mapping[ModelRole, Prices] = field(default_factory=dict)

    def money(self, bill: Bill) -> float:
        return sum(self.prices[role].of(usage) for role, usage in bill.items() if role in self.prices)

    def cost(self, bill: Bill) -> float:
        return self.money(bill) if self.unit == "money" else float(getattr(overall(bill), self.unit))

    def check(self, bill: Bill) -> None:
        if (cost := self.cost(bill)) > self.limit:
            raise OverBudgetError(
                f"Stopped within budget={self.limit:.10g} ({self.unit}): the next step could bring it to "
                f"{cost:.10g}. Cached answers are not paid for again if you raise the budget."
            )


class Meter:
    """Hears what a language model is asked. This one allows everything and keeps nothing."""

    def admit(self, bill: Bill) -> None:
        """Called with the most that the next requests can cost. Raises to stop them."""

    def spend(self, bill: Bill) -> None:
        """Called as answers arrive."""

    def progress(self, done: float) -> None:
        """`done` rises from 0 to 1."""
