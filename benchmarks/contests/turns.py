"""What all contests have in common.

Libraries are imported where they are used, so that a side's memory holds only its own.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

TURNS = 3


class Turn(NamedTuple):
    seconds: float
    share: float  # of the work in the contest's title
    gold: Sequence[str] = ()
    predicted: Sequence[str] = ()


@dataclass(frozen=True)
class Stage:
    folder: Path  # for files that the sides share
    settings: Sequence[str]  # of the hardware

    def job(self, line, script="train"):
        from reqclass.experiment.config import compose_request
        from reqclass.experiment.planning import plan_job

        return plan_job(compose_request(script, [*line.split(), *self.settings]))

    @property
    def hardware(self):
        from reqclass.models.hardware import choose_hardware

        return choose_hardware(**dict(each.split("=") for each in self.settings))

    def hardware_line(self):
        import torch

        from reqclass.models.hardware import flops_per_second

        speed = f"{flops_per_second(self.hardware) / 1e9:.0f} GFLOP/s"
        return (
            f"{self.hardware.device}, {self.hardware.precision}, {torch.get_num_threads()} threads, {speed}"
        )

    def seconds_at_peak(self, folder, tokens):
        """For the forward matrix products of that many tokens in all layers, at the speed of this moment."""
        from reqclass.models.hardware import flops_per_second
        from reqclass.models.pretrained import matrix_weights

        return 2 * tokens * matrix_weights(folder) / flops_per_second.__wrapped__(self.hardware)


class Side(NamedTuple):
    turns: Callable[[Stage], Iterator[Turn]]  # the warm-up, then TURNS more
    package: str = "reqclass"


class Contest(NamedTuple):
    title: str
    sides: Mapping[str, Side]
    prepare: Callable[[Stage], None] = lambda stage: None


LIMIT = "the matrix products alone, at peak speed"


def classifying_turns(classify, parts, rows_in_all):
    """`parts` holds texts with their classes, for the warm-up and for each turn."""
    for part in parts:
        texts, gold = map(list, zip(*part, strict=True))
        start = time.perf_counter()
        predicted = classify(texts)
        yield Turn(
            time.perf_counter() - start, len(texts) / rows_in_all, gold if predicted else (), predicted
        )


def rows_of(job, fold, *roles):
    """Texts with their classes."""
    (target,) = job.dataset.task.targets
    rows = map(job.dataset.by_id.__getitem__, job.splits[fold].ids(*roles))
    return [(row.text, row.labels[target.name]) for row in rows]


def method_of(job):
    return job.method(job.dataset.task.targets[0].name)


def macro_f1(turns):
    from sklearn.metrics import f1_score

    gold, predicted = ([label for turn in turns for label in turn[column]] for column in (2, 3))
    return f"{f1_score(gold, predicted, average='macro'):.3f}" if gold else ""
