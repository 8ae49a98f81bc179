"""The searches in a set of runs: one for each run, fold and target."""

from collections.abc import Sequence
from dataclasses import dataclass

from reqclass.analysis.conditions import Condition
from reqclass.analysis.runs import Run, Step


@dataclass(frozen=True, eq=False)
class Trajectory:
    condition: Condition
    run: Run
    fold: int
    target: str
    steps: Sequence[Step]

    @property
    def setting(self) -> str:
        return self.condition.place.title(self.target)

    @property
    def scored(self) -> list[tuple[Step, float]]:
        """Without the proposals that were rejected unscored."""
        return [(step, step.score) for step in self.steps if step.score is not None]

    @property
    def best(self) -> tuple[Step, float]:
        return next(each for each in self.scored if each[0].iteration == self.steps[-1].best)


def trajectories_of(conditions: Sequence[Condition]) -> list[Trajectory]:
    return [
        Trajectory(condition, run, fold, target, steps)
        for condition in conditions
        for run in condition.runs
        for (fold, target), steps in run.searches.items()
    ]
