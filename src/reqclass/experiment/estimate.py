"""What the unfinished work of some jobs will take."""

from collections.abc import Sequence
from dataclasses import dataclass

from reqclass.experiment.fitting import unfinished
from reqclass.experiment.job import Job
from reqclass.experiment.preparation import seconds_to_prepare
from reqclass.models.llm.usage import Bill, add_bills


@dataclass(frozen=True)
class Estimate:
    """Of unfinished work, done one job after the other on this machine. It takes no answer to be cached."""

    seconds: float
    bill: Bill
    money: float | None  # None without prices

    def scaled(self, factor: float) -> "Estimate":
        bill = {role: usage * factor for role, usage in self.bill.items()}
        return Estimate(self.seconds * factor, bill, self.money and self.money * factor)


def estimate(jobs: Sequence[Job]) -> Estimate:
    counted: set[str] = set()
    distinct = {job.folder.path: job for job in jobs}.values()
    parts = [(job.prompted.budget, *group.estimate(counted)) for job in distinct for group in unfinished(job)]
    preparing = {piece: seconds for job in distinct for piece, seconds in seconds_to_prepare(job).items()}
    money = [budget.money(bill) for budget, _, bill in parts if budget.prices]
    return Estimate(
        sum(preparing.values()) + sum(seconds for _, seconds, _ in parts),
        add_bills(*(bill for *_, bill in parts)),
        sum(money) if money else None,
    )
