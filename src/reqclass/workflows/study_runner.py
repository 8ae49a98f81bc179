"""Run a prompt study in the background, where it can be held after any step, or stopped."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from reqclass.errors import UserError
from reqclass.experiment.estimate import estimate
from reqclass.experiment.job import Job
from reqclass.experiment.runner import run_job
from reqclass.models.resident import MODELS_IN_USE
from reqclass.workflows.prompt_study import BASELINES, Finished, PromptStudy

_running: set[Path] = set()  # run folders. A held search keeps its lock, for which another would wait forever


class _Stopped(KeyboardInterrupt):
    """As after Ctrl-C, MLflow shows the run as killed, and the same settings resume it."""


@contextmanager
def _others_turn() -> Iterator[None]:
    """Lets other tabs use the models."""
    MODELS_IN_USE.release()
    try:
        time.sleep(0.01)  # or this thread would take the lock again first
        yield
    finally:
        MODELS_IN_USE.acquire()


class StudyRunner:
    def __init__(self, study: PromptStudy) -> None:
        self.study = study
        self.results: dict[str, Finished] = {}  # by method
        self.steps: list[Mapping[str, Any]] = []  # the lines of the search's trace
        self.activity, self.share_done, self.error = "", 0.0, ""
        self.is_held = False
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._hold_after: float = 0  # iteration
        self._is_stopping = self._is_abandoned = False

    @property
    def is_busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def run_baselines(self) -> None:
        self._start(self._baselines)

    def search(self, automatic: bool) -> None:
        """To the end, or for one more step."""
        with self._changed:
            self._hold_after = math.inf if automatic else len(self.steps)
            self.is_held = False
            self._changed.notify_all()
        if self.activity != self.study.optimiser:
            self._start(self._search)

    def stop(self) -> None:
        """A search ends with the steps that it has made."""
        with self._changed:
            self._is_stopping, self.is_held = True, False
            self._changed.notify_all()

    def abandon(self, wait: float = 0) -> None:
        self._is_abandoned = True
        self.stop()
        if self._thread:
            self._thread.join(wait)

    def _start(self, work: Callable[[], None]) -> None:
        if self.is_busy:
            raise UserError(f"Wait for {self.activity or 'the other work'} to end, or stop it.")
        self.error, self._is_stopping = "", False
        self._thread = threading.Thread(target=self._guarded, args=[work], daemon=True)
        self._thread.start()

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            with MODELS_IN_USE, suppress(_Stopped):
                work()
        except (UserError, OSError) as error:
            self.error = str(error)
        except Exception as error:
            self.error = f"reqclass failed with {type(error).__name__}. The terminal has the details."
            raise
        finally:
            self.activity = ""

    def _baselines(self) -> None:
        for method in BASELINES:
            self._run(method, self.study.job(method))
            with _others_turn():
                pass

    def _search(self) -> None:
        method = self.study.optimiser
        self.results.pop(method, None)
        try:
            self._run(method, self.study.job(method))
        except _Stopped:
            if self._is_abandoned or not self.steps:
                raise
            # A shorter search makes the same steps, from the cache, and is a run that can be repeated.
            self._is_stopping, self._hold_after = False, math.inf
            self._run(method, self.study.job(method, iterations=len(self.steps) - 1))
        self.steps = self.results[method].trace()  # a run that was finished before reports none

    def _run(self, method: str, job: Job) -> None:
        if job.folder.path in _running:
            raise UserError("Another tab is running this very search.")
        self.activity, self.share_done, seconds = method, 0, estimate([job]).seconds

        def advance(done: float) -> None:
            self.share_done = min(1, self.share_done + done / (seconds or 1))
            if self._is_stopping:
                raise _Stopped

        _running.add(job.folder.path)
        try:
            last = job.config["method"].get("iterations")
            self.results[method] = Finished(job, run_job(job, advance, lambda line: self._step(line, last)))
        finally:
            _running.remove(job.folder.path)

    def _step(self, line: Mapping[str, Any], last: int) -> None:
        iteration = line["iteration"]
        if iteration == len(self.steps):
            self.steps.append(line)
        with _others_turn(), self._changed:
            while self._hold_after <= iteration < last and not self._is_stopping:
                self.is_held = True
                self._changed.wait()
        if self._is_stopping:
            raise _Stopped
