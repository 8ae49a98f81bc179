"""The work before a job's first fold: the features that all folds share, and the choice of rows to label."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reqclass.experiment.choosing import chosen_rows, seconds_to_choose
from reqclass.experiment.job import Job
from reqclass.experiment.recorder import Ledger
from reqclass.experiment.run_folder import FitResult, Preparation
from reqclass.methods.contract import Method
from reqclass.models.features.source import FeatureSource
from reqclass.models.resident import unload
from reqclass.storage import cache_lock, digest


def seconds_to_prepare(job: Job) -> dict[str, float]:
    """By piece of work, so that what several jobs share counts once."""
    if job.folder.read_preparation():
        return {}
    seconds = {str(job.folder.path): seconds_to_choose(job)}
    for source in _sources(job):
        seconds |= source.missing_seconds(job.texts)
    return seconds


def prepare(job: Job, ledger: Ledger) -> tuple[Job, float]:
    """The job with its chosen rows, and the seconds taken. Cached features count with what they once took."""
    if not (done := job.folder.read_preparation()):
        done, sources = Preparation(), _sources(job)
        for source in sources:
            expected = sum(source.missing_seconds(job.texts).values())
            with (
                cache_lock(digest([source.identity, job.dataset.name])),
                ledger.recording(FitResult(), 0, "", expected) as observer,
            ):
                done.seconds += source.compute(job.texts, observer.progress)
        unload(keep=lambda together, folder: all(folder != source.checkpoint.folder for source in sources))
        if job.chooser:
            start = time.perf_counter()
            done.chosen = list(chosen_rows(job))
            done.seconds += time.perf_counter() - start
            ledger.advance(seconds_to_choose(job))
        job.folder.write_preparation(done)
    if job.chooser:
        splits = [split.with_internal(rows) for split, rows in zip(job.splits, done.chosen, strict=True)]
        job = replace(job, splits=splits)
    return job, done.seconds


def _sources(job: Job) -> Sequence[FeatureSource]:
    makers = [job.method] if job.shares_features else []
    makers += [job.chooser] if job.chooser else []
    methods: list[Method[Any]] = [make(target.name) for make in makers for target in job.dataset.task.targets]
    return list(dict.fromkeys(source for method in methods for source in method.sources))
