"""Let a method choose each fold's internal rows, seeing a label only after choosing its row."""

import itertools
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from reqclass.experiment.fitting import FoldGroup
from reqclass.experiment.job import Job
from reqclass.methods.contract import Chooser

Annotator = Callable[[int], Mapping[str, str]]  # gives a candidate's class by target


def choose(choosers: Mapping[str, Chooser], annotate: Annotator, count: int, batch: int) -> list[int]:
    """The positions of `count` candidates, in the order of choosing. All targets share them."""
    chosen: list[int] = []
    while len(chosen) < count:
        start = len(chosen)
        for _ in range(min(batch, count - start)):
            usefulness = np.sum([chooser.usefulness() for chooser in choosers.values()], axis=0)
            usefulness[chosen] = -np.inf
            chosen.append(int(usefulness.argmax()))
            for chooser in choosers.values():
                chooser.expect(chosen[-1])
        for at in chosen[start:]:
            labels = annotate(at)
            for target, chooser in choosers.items():
                chooser.learn(labels[target])
    return chosen


def chosen_rows(job: Job) -> Iterator[list[str]]:
    """Each fold's internal rows."""
    assert job.chooser
    assert job.scenario
    rows, targets = job.dataset.by_id, [target.name for target in job.dataset.task.targets]
    for _, group in itertools.groupby(enumerate(job.splits), key=lambda numbered: numbered[1].outer):
        folds, methods = list(group), {}
        for target in targets:
            method, shared = job.chooser(target), FoldGroup(job, target, folds)
            methods[target] = method.fit(shared.outside, shared.outer_seed) if shared.outside else method
        for _, split in folds:
            candidates = [rows[row] for row in split.candidates]
            texts = [row.text for row in candidates]
            chosen = choose(
                {target: method.chooser(texts) for target, method in methods.items()},
                [row.labels for row in candidates].__getitem__,
                len(split.ids("internal")),
                job.scenario.select_batch,
            )
            yield [candidates[at].id for at in chosen]
