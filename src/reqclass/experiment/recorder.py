"""Keep what a method reports, hold it to the budget, and pass on what the user should see."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from reqclass.experiment.run_folder import FitResult, RunFolder
from reqclass.methods.observer import AllowanceSpentError, Incident, Observer, Step
from reqclass.models.llm.usage import ROLES, Bill, Budget, add_bills, overall
from reqclass.storage import digest

Advance = Callable[[float], None]  # told of finished work, in the seconds that it was estimated at
ShowStep = Callable[[Mapping[str, Any]], None]  # told of each new line of the trace


@dataclass
class Ledger:
    """One for each run."""

    folder: RunFolder
    budget: Budget
    advance: Advance
    show_step: ShowStep
    spent: Bill = field(default_factory=dict)

    @contextmanager
    def recording(
        self, result: FitResult, fold: int, target: str, seconds: float, allowance: float = float("inf")
    ) -> Iterator[Observer]:
        """`seconds` is the work's estimate, and `allowance` its share of the budget."""
        recorder, start = _Recorder(self, result, fold, target, seconds, allowance), time.perf_counter()
        yield recorder
        recorder.progress(1)
        result.seconds += time.perf_counter() - start


@dataclass
class _Recorder(Observer):
    ledger: Ledger
    result: FitResult
    fold: int
    target: str
    seconds: float
    allowance: float
    done: float = 0
    noted: set[tuple[Incident, str]] = field(default_factory=set)

    def progress(self, done: float) -> None:
        self.ledger.advance(max(0, done - self.done) * self.seconds)
        self.done = max(done, self.done)

    def loss(self, curve: str, value: float) -> None:
        self.result.curves.setdefault(curve, []).append(round(value, 6))

    def admit(self, bill: Bill) -> None:
        if self.ledger.budget.cost(add_bills(self.result.bill, bill)) > self.allowance:
            raise AllowanceSpentError
        self.ledger.budget.check(add_bills(self.ledger.spent, bill))

    def spend(self, bill: Bill) -> None:
        self.result.charge(bill)
        self.ledger.spent = add_bills(self.ledger.spent, bill)
        if (usage := overall(bill)).reused_calls:  # like a cached fit, it counts with the time it once took
            self.result.seconds += usage.seconds

    def incident(self, kind: Incident, subject: str) -> None:
        if (kind, subject) not in self.noted:
            self.noted.add((kind, subject))
            self.result.incidents.setdefault(kind, []).append(digest(subject)[:16])

    def step(self, step: Step, best_prompt: Mapping[str, Any]) -> None:
        usage, line = overall(step.bill), {"fold": self.fold, "target": self.target, **vars(step)}
        del line["bill"]
        line |= {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        line |= {f"{role}_tokens": step.bill[role].tokens if role in step.bill else 0 for role in ROLES}
        line["seconds"] = round(usage.seconds, 3)
        self.result.trace.append(line)
        self.result.best_prompt = dict(best_prompt)
        self.ledger.folder.append_trace(line)
        self.ledger.folder.write_best_prompt(self.fold, self.target, best_prompt)
        self.ledger.show_step(line)
