"""A Gaussian process on what frozen models compute when they are asked the task's question."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from safetensors.numpy import load_file, save_file

from reqclass.errors import UserError
from reqclass.methods.contract import Chooser, Example, Method, Probabilities
from reqclass.methods.observer import UNOBSERVED, Observer, Stage
from reqclass.methods.probing.belief import Belief
from reqclass.methods.probing.head import Head, Predictor
from reqclass.methods.probing.kernel import Kernel, Matrix
from reqclass.methods.probing.process import ROWS_AT_ONCE, class_codes
from reqclass.methods.probing.questions import Question, questions_for
from reqclass.methods.probing.space import OWN, Layout, Points, Space, count_words
from reqclass.models.checkpoint import Checkpoint, find_checkpoint
from reqclass.models.features.readers import YES
from reqclass.models.features.source import FeatureSource
from reqclass.storage import read_json, write_json

MOST_ROWS = 25_000  # the covariance of so many takes 5 GB


class ProbeSettings(Kernel):
    question: str | None = Field(min_length=1)
    definitions: str | None
    max_length: int = Field(ge=1)
    embedder: str | None
    embedder_weight: float = Field(gt=0)
    answer_weight: float = Field(ge=0)


class Probe(Method[ProbeSettings]):
    settings_type = ProbeSettings
    shares_features = True
    chooses = True

    _head: Head | None = None
    _predictor: Predictor

    def fit(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        raw, layout, codes = self._labelled(examples, seed, observer, already=0)
        return self._with(Head.fit(self.settings, layout, raw, codes, seed))

    def continue_on(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        head, own = self._learning_head, [replace(example, project=None) for example in examples]
        raw, _, codes = self._labelled(own, seed, observer, already=len(head.raw))
        return self._with(head.with_rows(raw, codes))

    def predict_proba(self, texts: Sequence[str], observer: Observer = UNOBSERVED) -> Probabilities:
        probabilities = np.zeros((len(texts), len(self.setup.classes)))
        for start in range(0, len(texts), ROWS_AT_ONCE):
            end = min(start + ROWS_AT_ONCE, len(texts))
            raw, _ = self._read(texts[start:end], Stage(observer, start / len(texts), end / len(texts)))
            probabilities[start:end] = self._predictor(raw)
        return probabilities

    def chooser(self, texts: Sequence[str]) -> Chooser:
        raw, layout = self._read(texts, UNOBSERVED)
        if hasattr(self, "_predictor"):
            points, process = self._predictor.space.place(raw), self._learning_head.process
            scores, covariance = process.scorer(points), process.covariance(points)
        else:  # with no label yet, the candidates supply the statistics
            points = Space.of(raw, layout).place(raw)
            scores = np.zeros((len(texts), len(self.setup.classes)))
            covariance = self.settings.covariance(points, points)
        return Belief(self.setup.classes, scores, covariance, self.settings.internal_noise)

    def save(self, folder: Path) -> None:
        save_file(self._predictor.to_arrays(), folder / "probe.safetensors")
        models = [{"name": each.name, "revision": each.revision} for each in self._checkpoints]
        write_json(folder / "probe.json", {"questions": self._questions, "models": models})

    def save_for_continuing(self, folder: Path) -> None:
        self.save(folder)
        save_file(self._learning_head.to_arrays(), folder / "rows.safetensors")

    def load(self, folder: Path) -> Self:
        stored, loaded = read_json(folder / "probe.json"), type(self)(self.settings, self.setup)
        models = stored["models"]
        model = self.setup.checkpoint or find_checkpoint(models[0]["name"], models[0]["revision"])
        embedder = [self._find_embedder(each["revision"]) for each in models[1:]]
        loaded._questions = [Question(*each) for each in stored["questions"]]
        loaded._checkpoints = [model, *embedder]
        for found, made_with in zip(loaded._checkpoints, models, strict=True):
            if found.revision != made_with["revision"]:
                raise UserError(
                    f"{found.name} is not the model that the classifier was made with, or it has changed."
                )
        if (folder / "rows.safetensors").exists():
            return loaded._with(Head.from_arrays(self.settings, load_file(folder / "rows.safetensors")))
        loaded._predictor = Predictor.from_arrays(load_file(folder / "probe.safetensors"))
        return loaded

    @cached_property
    def sources(self) -> Sequence[FeatureSource]:
        model, *embedder = self._checkpoints
        asked = [*((model, each.text) for each in self._questions), *((each, "") for each in embedder)]
        together = frozenset(each.folder for each in self._checkpoints)
        return [
            FeatureSource(checkpoint, self.setup.hardware, question, self.settings.max_length, together)
            for checkpoint, question in asked
        ]

    def file_contents(self) -> Any:
        return [self._questions, [each.revision for each in self._checkpoints]]

    def ignored_keys(self) -> set[str]:
        used = {
            "definitions": not self.settings.question,
            "embedder_weight": self.settings.embedder,
            "answer_weight": any(question.yes_means for question in self._questions),
        }
        return {f"method.{key}" for key, is_used in used.items() if not is_used}

    def fit_seconds(self, examples: Sequence[Example]) -> float:
        """Without the features, which the runner computes beforehand. Measured on a CPU."""
        rows = len(self._as_trained_on(examples, seed=0))
        _check_size(rows)
        return 0.01 + 3e-4 * rows + 1e-7 * rows**2 + 6e-12 * rows**3

    def predict_seconds(self, texts: Sequence[str]) -> float:
        return 0.005 + 3e-4 * len(texts)

    def count_truncated(self, texts: Sequence[str]) -> int:
        return self.sources[0].count_truncated(texts)

    def _with(self, head: Head) -> Self:
        fitted = copy.copy(self)
        fitted._head, fitted._predictor = head, head.predictor
        return fitted

    def _labelled(
        self, examples: Sequence[Example], seed: int, observer: Observer, already: int
    ) -> tuple[Points, Layout, Matrix]:
        rows = self._as_trained_on(examples, seed)
        _check_size(already + len(rows))
        raw, layout = self._read([row.text for row in rows], observer)
        numbers: dict[str | None, int] = {None: OWN}
        projects = np.array([numbers.setdefault(row.project, len(numbers)) for row in rows])
        codes = class_codes(self._class_numbers(rows), len(self.setup.classes))
        return replace(raw, projects=projects), layout, codes

    def _read(self, texts: Sequence[str], observer: Observer) -> tuple[Points, Layout]:
        """The raw features, as texts of the own project."""
        parts: list[NDArray[np.float32]] = []
        layout, asked, classes = [], len(self._questions), self.setup.classes
        leanings = np.zeros((len(texts), len(classes)))
        for at, (source, question) in enumerate(zip_longest(self.sources, self._questions)):
            stage = Stage(observer, min(at / asked, 1), min((at + 1) / asked, 1))  # the embedder is quick
            vectors = source.vectors(texts, stage.progress)
            if (odds := vectors.pop(YES, None)) is not None and question and question.yes_means:
                code = class_codes([classes.index(question.yes_means)], len(classes))
                leanings += self.settings.answer_weight * np.tanh(odds / 2) * code
            weight = (1 / asked if question else self.settings.embedder_weight) / len(vectors)
            parts += vectors.values()
            layout += [(part.shape[1], weight) for part in vectors.values()]
        return Points(np.hstack(parts), count_words(texts), leanings, np.full(len(texts), OWN)), layout

    def _find_embedder(self, revision: str | None = None) -> Checkpoint:
        return find_checkpoint(str(self.settings.embedder), revision, "method.embedder")

    @property
    def _learning_head(self) -> Head:
        if not self._head:
            raise UserError("A saved probe cannot learn more. Train it again with the new rows.")
        return self._head

    @cached_property
    def _questions(self) -> list[Question]:
        if self.settings.question:
            return [Question(self.settings.question)]
        return questions_for(self.setup.target, self.setup.classes, self.settings.definitions)

    @cached_property
    def _checkpoints(self) -> list[Checkpoint]:
        """The model, then any embedder."""
        assert self.setup.checkpoint, "only a loaded classifier does without one"
        return [self.setup.checkpoint, *([self._find_embedder()] if self.settings.embedder else [])]


def _check_size(rows: int) -> None:
    if rows > MOST_ROWS:
        raise UserError(f"The probe learns from at most {MOST_ROWS:,} rows, not {rows:,}. Set n_train.")


METHOD = Probe
