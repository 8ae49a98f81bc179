"""The sweeps of one command, as the user follows them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from optuna.trial import FrozenTrial, TrialState

from reqclass.app.study import Study
from reqclass.app.terminal import say
from reqclass.errors import UserError
from reqclass.experiment.cluster.launcher import Launcher
from reqclass.experiment.config import Request
from reqclass.experiment.estimate import estimate
from reqclass.experiment.planning import plan_job, refuse_unused_keys
from reqclass.experiment.sweep import Sweep
from reqclass.experiment.sweep_plan import SweepPlan, sweep_plans
from reqclass.experiment.sweep_store import check_free_for_sweep
from reqclass.wording import count


class SweepStudy(Study):
    def __init__(self, script: str, requests: Sequence[Request], launcher: Launcher | None = None) -> None:
        plans = [plan for request in requests for plan in sweep_plans(script, request)]
        for plan in plans:
            check_free_for_sweep(plan)
        jobs = [job for plan in plans for job in plan.checked_jobs()]
        refuse_unused_keys(jobs)
        runs = sum(plan.runs for plan in plans)
        work = f"{count(sum(plan.trials for plan in plans), 'trial')}, up to {count(runs, 'run')}"
        super().__init__(jobs, work, estimate(jobs).scaled(runs / len(jobs)), launcher)
        self._plans = [plan for plan in plans if not plan.request.values["dry_run"]]

    def _run(self) -> None:
        self._run_ahead(run for plan in self._plans for run in plan.foreseen_runs())
        self._do_each("sweep", [(plan.folder, partial(self._complete, plan)) for plan in self._plans])

    def _run_ahead(self, requests: Iterable[Request]) -> None:
        if not self._cluster:
            return
        jobs = []
        for request in requests:
            with suppress(UserError):  # its trial will report it
                jobs.append(plan_job(request))
        self._cluster.fit(jobs)

    def _complete(self, plan: SweepPlan) -> None:
        rows = "selection" if plan.file.select else "test"

        def run(request: Request, parent: str | None) -> dict[str, Any]:
            return self._run_job(plan_job(request), parent)

        winner = Sweep(plan, run, lambda trial: say(_describe(trial, rows)), self._run_ahead).complete()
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
