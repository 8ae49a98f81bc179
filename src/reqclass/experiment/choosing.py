"""Let a method choose each fold's internal rows, seeing a label only after choosing its row."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from reqclass.experiment.fitting import FoldGroup, fold_groups
from reqclass.experiment.job import Job
from reqclass.methods.contract import Chooser

_SECONDS_PER_FOLD = 0.1  # for time estimates

Reveal = Callable[[int], Mapping[str, str]]  # gives a candidate's class by target


def choose(choosers: Mapping[str, Chooser], reveal: Reveal, count: int, batch: int) -> list[int]:
    """The positions of `count` candidates, in the order of choosing. All targets share them."""
    chosen: list[int] = []
    while len(chosen) < count:
        start = len(chosen)
        chosen += choose_batch(choosers, min(batch, count - start), chosen)
        for at in chosen[start:]:
            labels = reveal(at)
            for target, chooser in choosers.items():
                chooser.learn(labels[target])
    return chosen


def choose_batch(choosers: Mapping[str, Chooser], count: int, taken: Sequence[int] = ()) -> list[int]:
    """Candidates whose labels the choosers then expect."""
    batch: list[int] = []
    for _ in range(count):
        batch.append(most_useful(choosers, [*taken, *batch]))
        for chooser in choosers.values():
            chooser.expect(batch[-1])
    return batch


def most_useful(choosers: Mapping[str, Chooser], taken: Sequence[int]) -> int:
    usefulness = np.sum([chooser.usefulness() for chooser in choosers.values()], axis=0)
    usefulness[list(taken)] = -np.inf
    return int(usefulness.argmax())


def chosen_rows(job: Job) -> Iterator[list[str]]:
    """Each fold's internal rows."""
    assert job.scenario
    for _, targets in itertools.groupby(fold_groups(job), key=lambda group: group.folds):
        groups = list(targets)
        choosers = {group.target: _choosers(group) for group in groups}
        for at, (_, split) in enumerate(groups[0].folds):
            candidates = [job.dataset.by_id[row] for row in split.candidates]
            chosen = choose(
                {target: by_fold[at] for target, by_fold in choosers.items()},
                [row.labels for row in candidates].__getitem__,
                len(split.ids("internal")),
                job.scenario.select_batch,
            )
            yield [candidates[position].id for position in chosen]


def seconds_to_choose(job: Job) -> float:
    if not job.chooser:
        return 0
    fits = sum(job.chooser(group.target).fit_seconds(group.outside) for group in fold_groups(job))
    return fits + _SECONDS_PER_FOLD * len(job.splits) * len(job.dataset.task.targets)


def _choosers(group: FoldGroup) -> Sequence[Chooser]:
    """For all inner folds at once, so that only one target's fit is in memory at a time."""
    assert group.job.chooser
    method, rows = group.job.chooser(group.target), group.job.dataset.by_id
    if group.outside:
        method = method.fit(group.outside, group.outer_seed)
    return method.choosers([[rows[row].text for row in split.candidates] for _, split in group.folds])
