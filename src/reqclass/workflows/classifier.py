"""A classifier for all of a task's targets: learned by the probe, or loaded from a folder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from reqclass.data.specification.table import cleaned
from reqclass.data.tasks import Task
from reqclass.errors import UserError, checked
from reqclass.experiment.config import compose_request
from reqclass.experiment.keys import Evaluation
from reqclass.experiment.resources import saved_resources
from reqclass.methods.contract import Method, Probabilities
from reqclass.methods.observer import UNOBSERVED, Observer, Stage
from reqclass.methods.saved import (
    MANIFEST,
    Manifest,
    SavedClassifier,
    target_folder,
    write_manifest,
)
from reqclass.metrics.predictions import NO_ANSWER, answers_for
from reqclass.models.llm.usage import Usage, add_bills, overall
from reqclass.storage import atomically
from reqclass.workflows.probe_choice import refuse_unused


@dataclass(frozen=True)
class Classifier:
    task: Task
    methods: Mapping[str, Method[Any]]  # by target
    manifest: Manifest
    untaught: frozenset[str] = frozenset()  # the targets that lack labels of two classes
    servers: Sequence[str] = ()  # that get the texts

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        """By target, in the order of the columns of `predict_proba`."""
        return self.task.classes

    def predict(self, texts: Iterable[str], target: str | None = None) -> list[str]:
        """Each text's class, or "" where a model named none. `target` is for a task with several."""
        name = self._target(target)
        return list(answers_for(self.task, self.probabilities(checked_texts(texts)))[name].predicted)

    def predict_proba(self, texts: Iterable[str], target: str | None = None) -> Probabilities:
        """A row per text and a column per class."""
        name, probabilities = self._target(target), self.probabilities(checked_texts(texts))
        if name in probabilities:
            return probabilities[name]
        predicted, confidence = answers_for(self.task, probabilities)[name]
        columns = [np.where(predicted == each, confidence, 1 - confidence) for each in self.classes[name]]
        return np.where((predicted == NO_ANSWER)[:, None], 0, np.column_stack(columns))

    def probabilities(
        self, texts: Sequence[str], observer: Observer = UNOBSERVED
    ) -> dict[str, Probabilities]:
        """Of every learned target."""
        count = len(self.methods)
        return {
            target: np.zeros((len(texts), len(self.classes[target])))
            if target in self.untaught or not texts
            else method.predict_proba(texts, Stage(observer, at / count, (at + 1) / count))
            for at, (target, method) in enumerate(self.methods.items())
        }

    def seconds_for(self, texts: Sequence[str]) -> float:
        """About how long predicting would take here. 0 for saved weights, which give no estimate."""
        if not any(method.shares_features or method.prompts_model for method in self.methods.values()):
            return 0
        sources = {source for method in self.methods.values() for source in method.sources}
        reading = sum(sum(source.missing_seconds(texts).values()) for source in sources)
        return reading + sum(method.predict_seconds(texts) for method in self.methods.values())

    def usage_for(self, texts: Sequence[str]) -> Usage:
        """About the most that predicting would ask of a language model."""
        return overall(add_bills(*(method.predict_bill(texts) for method in self.methods.values())))

    def count_truncated(self, texts: Sequence[str]) -> int:
        return next(iter(self.methods.values())).count_truncated(texts)

    def save(self, folder: str | PathLike[str]) -> None:
        """Into a new folder, or over an earlier classifier."""
        path = Path(folder).expanduser().resolve()
        check_free_for_classifier(path)
        if self.untaught:
            raise UserError("There is no classifier to save until two classes have labels.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomically(path) as draft:
            for target, method in self.methods.items():
                target_folder(draft, self.task, target).mkdir(parents=True)
                method.save(target_folder(draft, self.task, target))
            write_manifest(draft, self.manifest)

    def _target(self, target: str | None) -> str:
        if target in self.classes or (target is None and len(self.classes) == 1):
            return target or next(iter(self.classes))
        raise UserError(f"Set target to one of: {', '.join(self.classes)}.")


def checked_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise UserError("Pass a list of texts, not one text.")
    given = list(texts)
    for at, text in enumerate(given):
        if not (isinstance(text, str) and cleaned(text)):
            raise UserError(f"The text at position {at} is {text!r}, and not a requirement.")
    return [cleaned(text) for text in given]


def check_free_for_classifier(folder: Path) -> None:
    """Saving replaces the whole folder."""
    if folder.is_file():
        raise UserError(f"{folder} is a file, not a folder for a classifier.")
    names = {path.name for path in folder.glob("*")}
    own = {name for name in names if name in (MANIFEST, "README.md") or name.startswith("target-")}
    if names and (names != own or MANIFEST not in names):
        raise UserError(f"{folder} holds other files than a classifier's. Name a new folder.")


def open_classifier(folder: Path, settings: Sequence[str] = ()) -> Classifier:
    """`settings` are overrides, as evaluate.py takes them."""
    saved, request = SavedClassifier.open(folder.expanduser()), compose_request("evaluate", settings)
    resources = saved_resources(request, checked(Evaluation, request.values), saved)
    refuse_unused(
        {key for key in request.given if key not in resources.keys_used or key.startswith("budget")}
    )
    methods = {t.name: saved.method(resources.setup_for(saved.task, t.name)) for t in saved.task.targets}
    return Classifier(saved.task, methods, saved.manifest, servers=resources.prompted.addresses)
