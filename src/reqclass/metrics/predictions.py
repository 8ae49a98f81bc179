"""The rows of predictions.csv, from which every metric is computed."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reqclass.data.requirements import Requirement
from reqclass.data.tables import read_table, write_table
from reqclass.data.tasks import Task

NO_ANSWER = ""
CALIBRATION_BINS = 10  # of the confidence


class Prediction(NamedTuple):
    id: str
    project: str
    text: str
    target: str
    fold: int
    gold: str
    predicted: str  # or NO_ANSWER
    confidence: float


def chosen_class(probabilities: Sequence[float]) -> int | None:
    """The position of the likeliest class. None for all zeros, which stand for no answer."""
    return max(range(len(probabilities)), key=probabilities.__getitem__) if any(probabilities) else None


def chosen_classes(probabilities: NDArray[np.float64]) -> NDArray[np.intp]:
    """`chosen_class` for each row, with -1 for no answer."""
    return np.where(probabilities.any(1), probabilities.argmax(1), -1)


def predictions_for(
    task: Task, row: Requirement, fold: int, probabilities: Mapping[str, Sequence[float]]
) -> Iterator[Prediction]:
    """One for each target, derived ones included, given the class probabilities of the learned ones."""
    gold = {**row.labels, **{derived.name: derived.class_given(row.labels) for derived in task.derived}}
    answers = answers_for(
        task, {target: np.array([own], dtype=float) for target, own in probabilities.items()}
    )
    for target, ((label,), (confidence,)) in answers.items():
        yield Prediction(
            row.id, row.project, row.text, target, fold, gold[target], label, round(float(confidence), 6)
        )


class Answers(NamedTuple):
    predicted: NDArray[np.object_]  # each row's class, or NO_ANSWER
    confidence: NDArray[np.float64]


def answers_for(task: Task, probabilities: Mapping[str, NDArray[np.float64]]) -> dict[str, Answers]:
    """By target, derived ones included. The learned ones' probabilities have a row per text."""
    answers = {}
    for target in task.targets:
        own, names = probabilities[target.name], np.array([*target.classes, NO_ANSWER], dtype=object)
        answers[target.name] = Answers(names[chosen_classes(own)], own.max(1))
    for derived in task.derived:
        parts = [(answers[name].predicted, name, needed) for name, needed in derived.requires.items()]
        is_yes = np.all([predicted == needed for predicted, _, needed in parts], axis=0)
        is_answered = np.all([predicted != NO_ANSWER for predicted, _, _ in parts], axis=0)
        yes = np.prod(
            [probabilities[name][:, task.classes[name].index(needed)] for _, name, needed in parts], 0
        )
        labels = np.where(is_answered, np.where(is_yes, "yes", "no"), NO_ANSWER).astype(object)
        answers[derived.name] = Answers(labels, np.where(is_yes, yes, 1 - yes) * is_answered)
    return answers


def write_predictions(path: Path, predictions: Sequence[Prediction]) -> None:
    write_table(path, Prediction._fields, predictions)


def read_predictions(path: Path) -> list[Prediction]:
    return [
        Prediction(**{**row, "fold": int(row["fold"]), "confidence": float(row["confidence"] or 0)})  # type: ignore[arg-type]
        for row in read_table(path)
    ]
