"""The jobs of one command, as the user follows them: the estimate, one progress bar, and the results."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from reqclass.app.results import Result, show_results
from reqclass.app.search_view import SearchView
from reqclass.app.terminal import console, say
from reqclass.app.wording import count, duration, money
from reqclass.experiment.config import Request
from reqclass.experiment.estimate import Estimate, estimate
from reqclass.experiment.job import Job
from reqclass.experiment.planning import plan_job, plan_jobs
from reqclass.experiment.runner import run_job
from reqclass.experiment.tracking import configured_store

_SECONDS_BETWEEN_LOG_LINES = 60


class Study(ABC):
    def __init__(self, jobs: Sequence[Job], work: str, expected: Estimate) -> None:
        self._results: dict[tuple[Path, str], Result] = {}
        self.dry_run = all(job.dry_run for job in jobs)
        self._seconds, self._done = expected.seconds, 0.0
        _announce(jobs, work, expected)
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=console,
            transient=True,
            refresh_per_second=1,
            speed_estimate_period=600,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("", total=self._seconds)
        self._started = self._last_line = time.monotonic()

    @abstractmethod
    def run(self, request: Request) -> None:
        """One of the requests that the study was made with."""

    def close(self) -> None:
        """Show the results of the jobs that finished."""
        if self._bar.live.is_started:
            self._bar.stop()
        show_results(list(self._results.values()))
        self._results.clear()

    def _run_job(self, job: Job, request: Request, parent: str | None = None) -> dict[str, Any]:
        self._bar.start()
        try:
            metrics = run_job(job, self._advance, SearchView(), parent)
        except BaseException:
            if job.folder.best_prompts.exists():
                say(f"The best prompt so far is in {job.folder.best_prompts}")
            raise
        if request.selection is None:
            self._results[_key(job)] = Result(job, request, metrics)
        return metrics

    def _advance(self, seconds: float) -> None:
        self._bar.advance(self._task, seconds)
        self._done += seconds
        now = time.monotonic()
        if not console.is_terminal and now - self._last_line > _SECONDS_BETWEEN_LOG_LINES and self._done:
            self._last_line, share = now, self._done / max(self._seconds, self._done)
            say(f"{share:.0%} done, about {duration((now - self._started) * (1 / share - 1))} left.")


class JobStudy(Study):
    def __init__(self, requests: Sequence[Request]) -> None:
        self._requests, self._jobs = list(requests), plan_jobs(requests)
        jobs = {job.folder.path: job for job in self._jobs}.values()
        work = f"{count(len(jobs), 'run')}, {count(sum(len(job.splits) for job in jobs), 'fold')}"
        if not self._jobs[0].scenario:
            work = f"Scoring {count(sum(len(job.splits[0].ids('test')) for job in jobs), 'row')}"
        super().__init__(self._jobs, work, estimate(self._jobs))
        first = self._jobs[0]
        if (
            first.scenario
            and first.config["method"]["name"] == "norbert"
            and "method" not in requests[0].given
        ):
            say("This is NoRBERT, the published baseline. method=probe is faster and mostly more accurate.")

    def run(self, request: Request) -> None:
        job = self._jobs[self._requests.index(request)] if request in self._requests else plan_job(request)
        if not job.dry_run and _key(job) not in self._results:
            self._run_job(job, request)


def _key(job: Job) -> tuple[Path, str]:
    """Jobs that differ only in an unused setting share it."""
    return job.folder.path, job.config["experiment"]


def _announce(jobs: Sequence[Job], work: str, expected: Estimate) -> None:
    with_model = [job.config for job in jobs if "device" in job.config]
    where = " on {device} in {precision}".format_map(with_model[0]) if with_model else ""
    if not expected.seconds:
        say(f"{work}: already finished.")
    elif jobs[0].classifier and jobs[0].trains:  # saved weights are not loaded for an estimate
        say(f"{work}{where}.")
    else:
        say(f"{work}: about {duration(expected.seconds)}{where}.")
    for role, usage in expected.bill.items():
        say(
            f"  The {role} takes up to {count(usage.calls, 'call')}, {usage.input_tokens:,} tokens in and "
            f"{usage.output_tokens:,} out."
        )
    if expected.money is not None:
        say(f"  At the given prices that costs up to {money(expected.money)}.")
    for address in dict.fromkeys(address for job in jobs for address in job.prompted.addresses):
        say(f"The requirements' text goes to {address}")
    if store := configured_store():
        say(f"Run files, with the requirements' text, go to MLFLOW_TRACKING_URI: {store}")
