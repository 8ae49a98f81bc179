"""Fit and predict the folds of a job, and estimate how long that takes."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from safetensors import SafetensorError

from reqclass.errors import UserError
from reqclass.experiment.fit_cache import FitCache
from reqclass.experiment.job import Job
from reqclass.experiment.run_folder import FitResult
from reqclass.methods.contract import Example, Method, Observer
from reqclass.methods.saved import DAMAGE, target_folder
from reqclass.scenarios.splits import OUTSIDE, Role, Split
from reqclass.storage import atomically, derive_seed, digest, read_json, write_json

Advance = Callable[[float], None]  # told of finished work, in the seconds that it was estimated at

_SECONDS_PER_SAVED_ROW = 0.05  # a saved classifier is not loaded just to estimate, so any constant serves


@dataclass
class _Recorder(Observer):
    result: FitResult
    advance: Advance
    seconds: float
    done: float = 0

    def progress(self, done: float) -> None:
        self.advance((done - self.done) * self.seconds)
        self.done = done

    def loss(self, curve: str, value: float) -> None:
        self.result.curves.setdefault(curve, []).append(round(value, 6))


@contextmanager
def _recorded(result: FitResult, advance: Advance, seconds: float) -> Iterator[Observer]:
    start, recorder = time.perf_counter(), _Recorder(result, advance, seconds)
    yield recorder
    recorder.progress(1)
    result.seconds += time.perf_counter() - start


@dataclass
class FoldGroup:
    """The unfinished folds of one target that share their outside rows.

    Methods are handed examples to learn from and bare texts to classify, so none sees a test row's label.
    """

    job: Job
    target: str
    folds: Sequence[tuple[int, Split]]

    def seconds(self, counted: set[str]) -> float:
        """Adds the shared fit to `counted`, so that a later job does not count it again."""
        seconds = sum(self._fit_seconds(split) + self._predict_seconds(split) for _, split in self.folds)
        if self._shares_fit and self._key not in counted and self._key not in FitCache():
            counted.add(self._key)
            seconds += self._method.fit_seconds(self._outside)
        return seconds

    def run(self, advance: Advance) -> Iterator[tuple[int, FitResult]]:
        """Yield each fold's result as soon as it is safe on disk."""
        start, shared = self._shared_fit(advance) if self._shares_fit else (None, FitResult())
        for fold, split in self.folds:
            result = FitResult()
            if fold == 0 or self.job.splits[fold - 1].outer != split.outer:  # book the shared fit once
                result = FitResult([], {f"external_{k}": v for k, v in shared.curves.items()}, shared.seconds)
            self._run_fold(fold, split, start, result, advance)
            result.finished_at = time.time()
            self.job.folder.write_fit(fold, self.target, result)
            yield fold, result

    def _run_fold(
        self, fold: int, split: Split, start: Method[Any] | None, result: FitResult, advance: Advance
    ) -> None:
        fitted = start or self._method
        if examples := self._own_examples(split):
            learn = fitted.continue_on if start else fitted.fit
            seed = (
                self._seed("inner", fold) if "internal" in split.roles else self._seed("outer", split.outer)
            )
            with _recorded(result, advance, self._fit_seconds(split)) as observer:
                fitted = learn(examples, seed, observer)
        with _recorded(result, advance, self._predict_seconds(split)) as observer:
            result.probabilities = fitted.predict_proba(self._test_texts(split), observer).tolist()
        if self.job.saves_classifier:
            folder = target_folder(self.job.folder.unfinished_classifier, self.job.dataset.task, self.target)
            with atomically(folder) as draft:
                draft.mkdir(parents=True)
                fitted.save(draft)

    def _shared_fit(self, advance: Advance) -> tuple[Method[Any], FitResult]:
        cache = FitCache()
        with cache.locked(self._key) as folder:
            if folder.is_dir():
                with suppress(UserError, *DAMAGE):  # a damaged entry is fitted again
                    return self._method.load(folder), FitResult(**read_json(folder / "result.json"))
            result = FitResult()
            with _recorded(result, advance, self._method.fit_seconds(self._outside)) as observer:
                fitted = self._method.fit(self._outside, self._seed("outer", self._outer), observer)
            parts = [self.job.dataset.name, self.target, self.job.config["method"]["name"]]
            description = f"{' '.join(parts)} seed={self.job.config['seed']} project fold {self._outer}"
            # A full disk must not cost the fit just made.
            with suppress(OSError, SafetensorError), cache.adding(self._key, description) as draft:
                fitted.save_for_continuing(draft)
                write_json(draft / "result.json", asdict(result))
        return fitted, result

    @property
    def _shares_fit(self) -> bool:
        return self.job.scenario is not None and self.job.scenario.name == "intra_cross"

    @property
    def _outer(self) -> int:
        return self.folds[0][1].outer

    @cached_property
    def _method(self) -> Method[Any]:
        return self.job.method(self.target)

    @cached_property
    def _outside(self) -> list[Example]:
        return self._examples(self.folds[0][1], OUTSIDE)

    @cached_property
    def _key(self) -> str:
        """Covers all that the shared fit depends on, and nothing of the inner folds."""
        settings = ("method", "model", "device", "precision", "oversample", "versions")
        rows = [(example.text, example.label) for example in self._outside]
        seed = self._seed("outer", self._outer)
        return digest(
            [[self.job.config.get(key) for key in settings], self._method.setup.classes, rows, seed]
        )

    def _seed(self, level: str, number: int) -> int:
        return derive_seed(self.job.config["seed"], self.target, level, number)

    def _examples(self, split: Split, roles: Sequence[Role]) -> list[Example]:
        by_id = self.job.dataset.by_id
        return [Example(by_id[i].text, by_id[i].labels[self.target], r) for r in roles for i in split.ids(r)]

    def _own_examples(self, split: Split) -> list[Example]:
        return self._examples(split, ("internal",) if self._shares_fit else (*OUTSIDE, "internal"))

    def _test_texts(self, split: Split) -> list[str]:
        return [self.job.dataset.by_id[row].text for row in split.ids("test")]

    def _fit_seconds(self, split: Split) -> float:
        examples = self._own_examples(split)
        return self._method.fit_seconds(examples) if examples else 0

    def _predict_seconds(self, split: Split) -> float:
        texts = self._test_texts(split)
        return (
            _SECONDS_PER_SAVED_ROW * len(texts)
            if self.job.classifier
            else self._method.predict_seconds(texts)
        )


def unfinished(job: Job) -> Iterator[FoldGroup]:
    for _, group in itertools.groupby(enumerate(job.splits), key=lambda numbered: numbered[1].outer):
        folds = list(group)
        for target in job.dataset.task.targets:
            if left := [(fold, split) for fold, split in folds if not _is_finished(job, fold, target.name)]:
                yield FoldGroup(job, target.name, left)


def _is_finished(job: Job, fold: int, target: str) -> bool:
    if job.saves_classifier and not job.folder.classifier.exists():
        saved = target_folder(job.folder.unfinished_classifier, job.dataset.task, target)
        if not saved.exists():
            return False
    return job.folder.read_fit(fold, target) is not None


def estimate_seconds(jobs: Sequence[Job]) -> float:
    """The time that the jobs' unfinished work would take, one after the other, on this machine."""
    counted: set[str] = set()
    distinct = {job.folder.path: job for job in jobs}.values()
    return sum(group.seconds(counted) for job in distinct for group in unfinished(job))
