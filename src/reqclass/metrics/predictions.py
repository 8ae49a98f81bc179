"""The rows of predictions.csv, from which every metric is computed."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from reqclass.data.requirements import Requirement
from reqclass.data.tables import read_table, write_table
from reqclass.data.tasks import Task

NO_ANSWER = ""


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


def predictions_for(
    task: Task, row: Requirement, fold: int, probabilities: Mapping[str, Sequence[float]]
) -> Iterator[Prediction]:
    """One for each target, derived ones included, given the class probabilities of the learned ones."""
    chances = {t.name: dict(zip(t.classes, probabilities[t.name], strict=True)) for t in task.targets}
    positions = {target: chosen_class(probabilities[target]) for target in chances}
    chosen = {name: NO_ANSWER if at is None else list(chances[name])[at] for name, at in positions.items()}
    answers = [(name, row.labels[name], label, chances[name].get(label, 0)) for name, label in chosen.items()]
    for derived in task.derived:
        label = NO_ANSWER if NO_ANSWER in map(chosen.get, derived.requires) else derived.class_given(chosen)
        yes = math.prod(chances[target][needed] for target, needed in derived.requires.items())
        confidence = {"yes": yes, "no": 1 - yes}.get(label, 0)
        answers.append((derived.name, derived.class_given(row.labels), label, confidence))
    for target, gold, label, confidence in answers:
        yield Prediction(row.id, row.project, row.text, target, fold, gold, label, round(confidence, 6))


def write_predictions(path: Path, predictions: Sequence[Prediction]) -> None:
    write_table(path, Prediction._fields, predictions)


def read_predictions(path: Path) -> list[Prediction]:
    return [
        Prediction(**{**row, "fold": int(row["fold"]), "confidence": float(row["confidence"] or 0)})  # type: ignore[arg-type]
        for row in read_table(path)
    ]
