"""Where a configuration's predictions go wrong, over all its seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reqclass.analysis.runs import Predicted
from reqclass.metrics.intervals import macro_f1_by_unit
from reqclass.metrics.predictions import CALIBRATION_BINS


class Bin(NamedTuple):
    confidence: float
    accuracy: float
    predictions: int


class Project(NamedTuple):
    rows: int
    macro_f1: float


class Error(NamedTuple):
    id: str
    project: str
    gold: str
    predicted: str
    confidence: float
    wrong: int  # how many of the row's predictions
    tested: int
    seed: int  # the position of a run that has its text


def confusion(seeds: Sequence[Predicted]) -> NDArray[np.int64]:
    """Gold classes as rows. If a model ever named no class, a last column counts that."""
    classes = len(seeds[0].classes)
    counts = np.zeros((classes, classes + 1), dtype=np.int64)
    for each in seeds:
        np.add.at(counts, (each.gold, each.predicted), 1)
    return counts if counts[:, -1].any() else counts[:, :-1]


def calibration(seeds: Sequence[Predicted]) -> list[Bin]:
    """Of the predictions that name a class, in the bins of the calibration error."""
    confidence = np.concatenate([each.confidence[each.predicted >= 0] for each in seeds])
    is_right = np.concatenate([(each.gold == each.predicted)[each.predicted >= 0] for each in seeds])
    bins = (confidence * CALIBRATION_BINS).astype(int).clip(max=CALIBRATION_BINS - 1)
    members = (bins == number for number in np.unique(bins))
    return [
        Bin(float(confidence[own].mean()), float(is_right[own].mean()), int(own.sum())) for own in members
    ]


def by_project(seeds: Sequence[Predicted]) -> dict[str, Project]:
    """The mean over the seeds that tested a project."""
    found: dict[str, list[tuple[int, float]]] = {}
    for each in seeds:
        names, codes = each.projects.categories.tolist(), each.projects.codes
        scores = macro_f1_by_unit(each.by(codes), len(each.classes))
        _, first = np.unique(each.ids.codes, return_index=True)
        for name, rows, score in zip(names, np.bincount(codes[first]).tolist(), scores.tolist(), strict=True):
            found.setdefault(name, []).append((rows, score))
    means = {name: np.mean(own, 0).tolist() for name, own in found.items()}
    return {name: Project(round(rows), score) for name, (rows, score) in means.items()}


def confident_errors(seeds: Sequence[Predicted], most: int) -> list[Error]:
    """Each row once, with its most confident wrong prediction."""
    worst = []
    for seed, each in enumerate(seeds):
        (wrong,) = np.nonzero((each.gold != each.predicted) & (each.predicted >= 0))
        worst += [(-each.confidence[at], seed, at) for at in wrong]
    errors: dict[str, Error] = {}
    for _, seed, at in sorted(worst):
        each = seeds[seed]
        if len(errors) < most and (row := str(each.ids[at])) not in errors:
            outcomes = np.concatenate(
                [(own.gold != own.predicted)[np.asarray(own.ids == row)] for own in seeds]
            )
            gold, predicted = each.classes[each.gold[at]], each.classes[each.predicted[at]]
            project, confidence = str(each.projects[at]), float(each.confidence[at])
            errors[row] = Error(
                row, project, gold, predicted, confidence, int(outcomes.sum()), len(outcomes), seed
            )
    return list(errors.values())
