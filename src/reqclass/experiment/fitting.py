"""Fit and predict the folds of a job."""

import itertools
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from safetensors import SafetensorError

from reqclass.errors import UserError
from reqclass.experiment.fit_cache import FitCache
from reqclass.experiment.job import Job
from reqclass.experiment.recorder import Ledger
from reqclass.experiment.run_folder import FitResult
from reqclass.methods.contract import Example, Method
from reqclass.methods.observer import Stage
from reqclass.methods.saved import target_folder
from reqclass.models.llm.usage import Bill, add_bills
from reqclass.scenarios.splits import OUTSIDE, Role, Split
from reqclass.storage import atomically, cache_lock, derive_seed, digest, read_json, write_json

_SECONDS_PER_SAVED_ROW = 0.05  # saved weights are not loaded just to estimate, so any constant serves


@dataclass
class FoldGroup:
    """Folds of one target that share their outside rows.

    Methods are handed examples to learn from and bare texts to classify, so none sees a test row's label.
    """

    job: Job
    target: str
    folds: Sequence[tuple[int, Split]]
    allowance: float = float("inf")  # each search's share of the budget

    def estimate(self, counted: set[str]) -> tuple[float, Bill]:
        """Seconds and bill. Adds the shared fit to `counted`, so that a later job does not count it again."""
        seconds = sum(self._fit_seconds(split) + self._predict_seconds(split) for _, split in self.folds)
        fits = [] if self.job.continues else [self._own_examples(split) for _, split in self.folds]
        if self.job.continues and not (self.job.trains and (self._key in counted or self._key in FitCache())):
            counted.add(self._key)
            seconds += self._method.fit_seconds(self.outside)
            fits = [self.outside]
        if not self.job.prompts:
            return seconds, {}
        return seconds, add_bills(self.test_bill(), *(self._method.fit_bill(rows) for rows in fits if rows))

    def test_bill(self) -> Bill:
        """All that follows the fit on outside rows."""
        bills = [self._method.predict_bill(self._test_texts(split)) for _, split in self.folds]
        if self.job.continues:
            bills += [self._method.continue_bill(self._own_examples(split)) for _, split in self.folds]
        return add_bills(*bills)

    def run(self, ledger: Ledger) -> Iterator[tuple[int, FitResult]]:
        """Yield each fold's result as soon as it is safe on disk."""
        start, shared = self._shared_fit(ledger) if self.job.continues else (None, FitResult())
        for fold, split in self.folds:
            result = FitResult()
            if fold == self._first_fold:  # book the shared fit once
                result = shared
                result.curves = {f"external_{name}": curve for name, curve in shared.curves.items()}
            self._run_fold(fold, split, start, result, ledger)
            result.finished_at = time.time()
            self.job.folder.write_fit(fold, self.target, result)
            yield fold, result

    def _run_fold(
        self, fold: int, split: Split, start: Method[Any] | None, result: FitResult, ledger: Ledger
    ) -> None:
        fitted = start or self._method
        if examples := self._own_examples(split):
            learn = fitted.continue_on if start else fitted.fit
            seed = self._seed("inner", fold) if "internal" in split.roles else self.outer_seed
            allowance = float("inf") if start else self.allowance
            with ledger.recording(result, fold, self.target, self._fit_seconds(split), allowance) as observer:
                fitted = learn(examples, seed, observer)
        texts = self._test_texts(split)
        with ledger.recording(result, fold, self.target, self._predict_seconds(split)) as observer:
            share = 0.5 if self.job.searches else 1
            result.probabilities = fitted.predict_proba(texts, Stage(observer, 0, share)).tolist()
            if self.job.searches:
                initial = fitted.initial().predict_proba(texts, Stage(observer, share, 1))
                result.initial_probabilities = initial.tolist()
        if self.job.saves_classifier:
            folder = target_folder(self.job.folder.unfinished_classifier, self.job.dataset.task, self.target)
            with atomically(folder) as draft:
                draft.mkdir(parents=True)
                fitted.save(draft)

    def _shared_fit(self, ledger: Ledger) -> tuple[Method[Any], FitResult]:
        if self.job.trains:
            return self._cached_fit(ledger)
        # An earlier attempt may have booked the answers from which a prompt is found again.
        own = ledger if self.folds[0][0] == self._first_fold else replace(ledger, spent={})
        with cache_lock(self._key) if self.job.prompts else nullcontext():
            return self._fit_outside(own)

    def _fit_outside(self, ledger: Ledger) -> tuple[Method[Any], FitResult]:
        result, seconds = FitResult(), self._method.fit_seconds(self.outside)
        with ledger.recording(result, self._first_fold, self.target, seconds, self.allowance) as observer:
            return self._method.fit(self.outside, self.outer_seed, observer), result

    def _cached_fit(self, ledger: Ledger) -> tuple[Method[Any], FitResult]:
        cache = FitCache()
        with cache.locked(self._key) as folder:
            if cache.is_intact(self._key):
                return self._method.load(folder), FitResult(**read_json(folder / "result.json"))
            fitted, result = self._fit_outside(ledger)
            parts = [self.job.dataset.name, self.target, self.job.config["method"]["name"]]
            description = f"{' '.join(parts)} seed={self.job.config['seed']} project fold {self._outer}"
            # A full disk must not cost the fit just made.
            with suppress(OSError, SafetensorError), cache.adding(self._key, description) as draft:
                fitted.save_for_continuing(draft)
                write_json(draft / "result.json", asdict(result))
        return fitted, result

    @property
    def _outer(self) -> int:
        return self.folds[0][1].outer

    @property
    def outer_seed(self) -> int:
        return self._seed("outer", self._outer)

    @cached_property
    def _first_fold(self) -> int:
        return [split.outer for split in self.job.splits].index(self._outer)

    @cached_property
    def _method(self) -> Method[Any]:
        return self.job.method(self.target)

    @cached_property
    def outside(self) -> list[Example]:
        return self._examples(self.folds[0][1], OUTSIDE)

    @cached_property
    def _key(self) -> str:
        """Covers all that the shared fit depends on, and nothing of the inner folds."""
        keys = ("method", "model", "device", "precision", "oversample", "files", "versions")
        settings = [self.job.config.get(key) for key in keys]
        rows = [(example.text, example.label) for example in self.outside]
        return digest([settings, self._method.setup.classes, rows, self.outer_seed])

    def _seed(self, level: str, number: int) -> int:
        repeat = [self.job.config["selection"]] if "selection" in self.job.config else []
        return derive_seed(self.job.config["seed"], self.target, level, number, *repeat)

    def _examples(self, split: Split, roles: Sequence[Role]) -> list[Example]:
        dataset, scenario = self.job.dataset, self.job.scenario
        apart = scenario and scenario.tests_other_projects and len(dataset.projects) > 1
        return [
            Example(
                row.text, row.labels[self.target], role, row.project if apart and role in OUTSIDE else None
            )
            for role in roles
            for row in map(dataset.by_id.__getitem__, split.ids(role))
        ]

    def _own_examples(self, split: Split) -> list[Example]:
        return self._examples(split, ("internal",) if self.job.continues else (*OUTSIDE, "internal"))

    def _test_texts(self, split: Split) -> list[str]:
        return [self.job.dataset.by_id[row].text for row in split.ids("test")]

    def _fit_seconds(self, split: Split) -> float:
        if not (examples := self._own_examples(split)):
            return 0
        return (self._method.continue_seconds if self.job.continues else self._method.fit_seconds)(examples)

    def _predict_seconds(self, split: Split) -> float:
        texts = self._test_texts(split)
        if self.job.classifier and self.job.trains:
            return _SECONDS_PER_SAVED_ROW * len(texts)
        return self._method.predict_seconds(texts)


def fold_groups(job: Job) -> Iterator[FoldGroup]:
    """By project fold, then by target."""
    for _, group in itertools.groupby(enumerate(job.splits), key=lambda numbered: numbered[1].outer):
        folds = list(group)
        yield from (FoldGroup(job, target.name, folds) for target in job.dataset.task.targets)


def _allowance(job: Job) -> float:
    """The searches share evenly what the budget leaves once the test rows are paid for."""
    budget = job.prompted.budget
    if not job.searches or budget.limit == float("inf"):
        return float("inf")
    groups = list(fold_groups(job))
    reserved = budget.cost(add_bills(*(group.test_bill() for group in groups)))
    if reserved >= budget.limit:
        raise UserError(
            f"The budget of one run, {budget.limit:.10g} ({budget.unit}), leaves nothing for the search: "
            f"the test rows alone can take {reserved:.10g}."
        )
    return (budget.limit - reserved) / sum(1 if job.continues else len(group.folds) for group in groups)


def unfinished(job: Job) -> Iterator[FoldGroup]:
    allowance = _allowance(job)
    for group in fold_groups(job):
        if left := [
            (fold, split) for fold, split in group.folds if not _is_finished(job, fold, group.target)
        ]:
            yield FoldGroup(job, group.target, left, allowance)


def _is_finished(job: Job, fold: int, target: str) -> bool:
    if job.saves_classifier and not job.folder.classifier.exists():
        saved = target_folder(job.folder.unfinished_classifier, job.dataset.task, target)
        if not saved.exists():
            return False
    return job.folder.read_fit(fold, target) is not None
