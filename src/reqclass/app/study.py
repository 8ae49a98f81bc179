"""The jobs of one command, as the user follows them: the estimate, one progress bar, and the results."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reqclass.app.announcement import announcement
from reqclass.app.progress import Bar
from reqclass.app.results import Result, show_results
from reqclass.app.search_view import SearchView
from reqclass.app.terminal import say
from reqclass.experiment.config import Request
from reqclass.experiment.estimate import Estimate, estimate
from reqclass.experiment.job import Job
from reqclass.experiment.planning import plan_job, plan_jobs
from reqclass.experiment.runner import run_job
from reqclass.wording import count


class Study(ABC):
    def __init__(self, jobs: Sequence[Job], work: str, expected: Estimate) -> None:
        self._results: dict[tuple[Path, str], Result] = {}
        self.dry_run = all(job.dry_run for job in jobs)
        for line in announcement(jobs, work, expected):
            say(line)
        self._bar = Bar(expected.seconds)

    @abstractmethod
    def run(self, request: Request) -> None:
        """One of the requests that the study was made with."""

    def close(self) -> None:
        """Show the results of the jobs that finished."""
        self._bar.stop()
        show_results(list(self._results.values()))
        self._results.clear()

    def _run_job(self, job: Job, request: Request, parent: str | None = None) -> dict[str, Any]:
        self._bar.start()
        try:
            metrics = run_job(job, self._bar.advance, SearchView(), parent)
        except BaseException:
            if job.folder.best_prompts.exists():
                say(f"The best prompt so far is in {job.folder.best_prompts}")
            raise
        if request.selection is None:
            self._results[_key(job)] = Result(job, request, metrics)
        return metrics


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
