"""The sweeps of one command, as the user follows them."""

from collections.abc import Sequence
from typing import Any

from optuna.trial import FrozenTrial, TrialState

from reqclass.app.study import Study
from reqclass.app.terminal import say
from reqclass.experiment.config import Request
from reqclass.experiment.estimate import estimate
from reqclass.experiment.planning import plan_job, refuse_unused_keys
from reqclass.experiment.sweep import Sweep
from reqclass.experiment.sweep_plan import SweepPlan, sweep_plans
from reqclass.wording import count


class SweepStudy(Study):
    def __init__(self, script: str, requests: Sequence[Request]) -> None:
        self._script = script
        plans = [plan for request in requests for plan in sweep_plans(script, request)]
        jobs = [job for plan in plans for job in plan.checked_jobs()]
        refuse_unused_keys(jobs)
        runs = sum(plan.runs for plan in plans)
        work = f"{count(sum(plan.trials for plan in plans), 'trial')}, up to {count(runs, 'run')}"
        super().__init__(jobs, work, estimate(jobs).scaled(runs / len(jobs)))

    def run(self, request: Request) -> None:
        if not request.values["dry_run"]:
            for plan in sweep_plans(self._script, request):
                self._complete(plan)

    def _complete(self, plan: SweepPlan) -> None:
        rows = "selection" if plan.file.select else "test"

        def run(own: Request, parent: str | None) -> dict[str, Any]:
            return self._run_job(plan_job(own), own, parent)

        winner = Sweep(plan, run, lambda trial: say(_describe(trial, rows))).complete()
        if winner:
            say(f"The winner, and the only one scored on test: {_describe(winner, rows)}")
        say(f"All trials: {plan.folder / 'trials.csv'}")


def _describe(trial: FrozenTrial, rows: str) -> str:
    settings = " ".join(f"{key}={value}" for key, value in trial.params.items())
    if trial.state == TrialState.FAIL:
        return f"Trial {trial.number} ({settings}) failed: {trial.user_attrs['error']}"
    repeats = count(len(trial.user_attrs["scores"]), "repeat")
    pruned = ", then pruned" if trial.state == TrialState.PRUNED else ""
    stopped = " The budget ended its search early." if "stopped_by_budget" in trial.user_attrs else ""
    score = f"{rows} macro-F1 {trial.value:.3f} over {repeats}"
    return f"Trial {trial.number} ({settings}): {score}{pruned}.{stopped}"
