"""The jobs of one command, as the user follows them: the estimate, the progress, and the results."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from reqclass.app.announcement import announcement
from reqclass.app.progress import Bar
from reqclass.app.results import Result, show_results
from reqclass.app.search_view import SearchView
from reqclass.app.terminal import say
from reqclass.errors import OutageError, UserError
from reqclass.experiment.cluster.dispatch import Cluster
from reqclass.experiment.cluster.launcher import Launcher
from reqclass.experiment.config import Request
from reqclass.experiment.estimate import Estimate, estimate
from reqclass.experiment.job import Job
from reqclass.experiment.planning import plan_jobs
from reqclass.experiment.runner import run_job
from reqclass.wording import count


class Study(ABC):
    def __init__(self, jobs: Sequence[Job], work: str, expected: Estimate, launcher: Launcher | None) -> None:
        self._results: dict[tuple[Path, str], Result] = {}
        for line in announcement(jobs, work, expected):
            say(line)
        self._bar = Bar(expected.seconds)
        self._cluster = Cluster(launcher, _report_launch) if launcher else None

    def complete(self) -> None:
        """Shows the results of the jobs that finished, whatever happens to the others."""
        try:
            self._run()
        finally:
            self._bar.stop()
            show_results(list(self._results.values()))

    @abstractmethod
    def _run(self) -> None: ...

    @staticmethod
    def _do_each(noun: str, parts: Sequence[tuple[Path, Callable[[], object]]]) -> None:
        """Nobody may be watching, so one part's trouble must not idle the others."""
        causes = []
        for folder, do in parts:
            try:
                do()
            except UserError as error:
                if isinstance(error, OutageError) or len(parts) == 1:
                    raise
                causes.append(str(error))
                say(f"Failed: {folder}" + (f": {error}" if causes[-1] != causes[0] else ""))
        if causes:
            raise UserError(f"{len(causes)} of {count(len(parts), noun)} failed. {causes[0]}")

    def _run_job(self, job: Job, parent: str | None = None) -> dict[str, Any]:
        try:
            if self._cluster:
                self._cluster.fit([job])
                self._cluster.check_fitted(job)
            else:
                self._bar.start()
            metrics = run_job(job, self._bar.advance, SearchView(), parent)
        except BaseException:
            if job.folder.best_prompts.exists():
                say(f"The best prompt so far is in {job.folder.best_prompts}")
            raise
        if job.request.selection is None:
            self._results[_key(job)] = Result(job, metrics)
        return metrics


class JobStudy(Study):
    def __init__(self, requests: Sequence[Request], launcher: Launcher | None = None) -> None:
        planned = plan_jobs(requests)
        jobs, first = {job.folder.path: job for job in planned}.values(), planned[0]
        work = f"{count(len(jobs), 'run')}, {count(sum(len(job.splits) for job in jobs), 'fold')}"
        if not first.scenario:
            work = f"Scoring {count(sum(len(job.splits[0].ids('test')) for job in jobs), 'row')}"
        super().__init__(planned, work, estimate(planned), launcher)
        if (
            first.scenario
            and first.config["method"]["name"] == "norbert"
            and "method" not in first.request.given
        ):
            say("This is NoRBERT, the published baseline. method=probe is faster and mostly more accurate.")
        self._jobs = list({_key(job): job for job in planned if not job.request.values["dry_run"]}.values())

    def _run(self) -> None:
        if self._cluster:
            self._cluster.fit(self._jobs)
            self._jobs.sort(key=self._cluster.has_failed)  # so that an outage hides no result
        self._do_each("run", [(job.folder.path, partial(self._run_job, job)) for job in self._jobs])


def _report_launch(ended: int, runs: int) -> None:
    say(f"{ended:,} of {runs:,} runs have ended." if ended else f"Launching {count(runs, 'run')}.")


def _key(job: Job) -> tuple[Path, str]:
    """Jobs that differ only in an unused setting share it."""
    return job.folder.path, job.config["experiment"]
