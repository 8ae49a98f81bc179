"""A Gaussian process on what frozen models compute when they are asked the task's question."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from pydantic import Field
from safetensors.numpy import load_file, save_file

from reqclass.errors import UserError
from reqclass.methods.contract import Chooser, Example, Method, Probabilities
from reqclass.methods.observer import UNOBSERVED, Observer, Stage
from reqclass.methods.probing.belief import Belief
from reqclass.methods.probing.head import Head, Predictor
from reqclass.methods.probing.kernel import Kernel, Matrix
from reqclass.methods.probing.process import ROWS_AT_ONCE, class_codes
from reqclass.methods.probing.reading import Reading, ReadingSettings
from reqclass.methods.probing.space import OWN, Space
from reqclass.models.features.source import FeatureSource
from reqclass.storage import read_json, write_json

MOST_ROWS = 25_000  # the covariance of so many takes 5 GB
_SETTLED_ROWS = 100  # fewer give statistics that are not worth keeping, and a refit takes no longer
T = TypeVar("T")


class ProbeSettings(ReadingSettings, Kernel):
    sharpness: float | None = Field(gt=0)


class Probe(Method[ProbeSettings]):
    settings_type = ProbeSettings
    shares_features = True
    chooses = True

    _predictor: Predictor
    # For learning more. A saved probe has none of these.
    _head: Head | None = None
    _rows: list[Example]
    _seed: int

    def fit(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        return self._refitted(self._as_trained_on(examples, seed), seed, observer)

    def continue_on(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        own = [replace(example, project=None) for example in self._as_trained_on(examples, seed)]
        if len(self._learning_head.process.points) < max(_SETTLED_ROWS, len(own)):
            return self._refitted(self._rows + own, seed, observer)
        return self._extended(own, observer)

    def predict_proba(self, texts: Sequence[str], observer: Observer = UNOBSERVED) -> Probabilities:
        blocks = [
            self._predictor(self._reading(some, stage)[0]) for some, stage in _in_blocks(texts, observer)
        ]
        return np.vstack([np.zeros((0, len(self.setup.classes))), *blocks])

    def chooser(self, texts: Sequence[str]) -> Belief:
        raw, layout = self._reading(texts)
        if hasattr(self, "_predictor"):
            head = self._learning_head
            return Belief(
                self.setup.classes, self.settings, head.space.place(raw), head.process, head.sharpness
            )
        # With no label yet, the candidates supply the statistics.
        return Belief(self.setup.classes, self.settings, Space.of(raw, layout).place(raw))

    def choosers(self, candidates: Sequence[Sequence[str]]) -> Sequence[Chooser]:
        if not hasattr(self, "_predictor"):  # statistics from all would include each fold's test rows
            return super().choosers(candidates)
        number = {text: at for at, text in enumerate(dict.fromkeys(chain(*candidates)))}
        whole = self.chooser(list(number))
        return [whole.among(np.array([number[text] for text in texts], int)) for texts in candidates]

    def save(self, folder: Path) -> None:
        save_file(self._predictor.to_arrays(), folder / "probe.safetensors")
        write_json(folder / "probe.json", self._reading.description)

    def save_for_continuing(self, folder: Path) -> None:
        self.save(folder)
        first, rows = len(self._learning_head.process.first), [astuple(row) for row in self._rows]
        write_json(folder / "rows.json", {"seed": self._seed, "first": rows[:first], "added": rows[first:]})

    def load(self, folder: Path) -> Self:
        loaded = copy.copy(self)
        loaded._reading = Reading.as_described(self.settings, self.setup, read_json(folder / "probe.json"))
        if (folder / "rows.json").exists():
            rows = read_json(folder / "rows.json")
            first, added = ([Example(*row) for row in rows[part]] for part in ("first", "added"))
            return loaded._refitted(first, rows["seed"])._extended(added)
        loaded._predictor = Predictor.from_arrays(load_file(folder / "probe.safetensors"))
        return loaded

    @property
    def sources(self) -> Sequence[FeatureSource]:
        return self._reading.sources

    def file_contents(self) -> Any:
        return self._reading.description

    def ignored_keys(self) -> set[str]:
        used = {
            "definitions": not self.settings.question and self._reading.questions[0].text,
            "embedder_weight": self.settings.embedder,
            "answer_weight": any(question.yes_means for question in self._reading.questions),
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

    def _refitted(self, rows: list[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        _check_size(len(rows))
        raw, layout = self._reading([row.text for row in rows], observer)
        numbers: dict[str | None, int] = {None: OWN}
        raw = replace(raw, projects=np.array([numbers.setdefault(row.project, len(numbers)) for row in rows]))
        head = Head.fit(self.settings, layout, raw, self._codes(rows), seed, self.settings.sharpness)
        return self._with(head, rows, seed)

    def _extended(self, own: list[Example], observer: Observer = UNOBSERVED) -> Self:
        _check_size(len(self._rows) + len(own))
        head = self._learning_head
        for some, stage in _in_blocks(own, observer):
            head = head.with_rows(self._reading([row.text for row in some], stage)[0], self._codes(some))
        return self._with(head, self._rows + own, self._seed)

    def _with(self, head: Head, rows: list[Example], seed: int) -> Self:
        fitted = copy.copy(self)
        fitted._head, fitted._predictor, fitted._rows, fitted._seed = head, head.predictor, rows, seed
        return fitted

    def _codes(self, rows: Sequence[Example]) -> Matrix:
        return class_codes(self._class_numbers(rows), len(self.setup.classes))

    @property
    def _learning_head(self) -> Head:
        if not self._head:
            raise UserError("A saved probe cannot learn more. Train it again with the new rows.")
        return self._head

    @cached_property
    def _reading(self) -> Reading:
        return Reading.new(self.settings, self.setup)


def _in_blocks(rows: Sequence[T], observer: Observer) -> Iterator[tuple[Sequence[T], Observer]]:
    for start in range(0, len(rows), ROWS_AT_ONCE):
        end = min(start + ROWS_AT_ONCE, len(rows))
        yield rows[start:end], Stage(observer, start / len(rows), end / len(rows))


def _check_size(rows: int) -> None:
    if rows > MOST_ROWS:
        raise UserError(f"The probe learns from at most {MOST_ROWS:,} rows, not {rows:,}. Set n_train.")


METHOD = Probe
