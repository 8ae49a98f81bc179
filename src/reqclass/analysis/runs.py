"""Read one run folder."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from reqclass.data.formulas import unescaped
from reqclass.errors import UserError
from reqclass.experiment.run_folder import FORMAT, RunFolder
from reqclass.metrics.intervals import Numbers, Scores, Tested, macro_f1
from reqclass.metrics.predictions import NO_ANSWER
from reqclass.scenarios.splits import OUTSIDE
from reqclass.storage import read_json

_NAMED = ("id", "project", "target", "gold", "predicted")


@dataclass(frozen=True, eq=False)
class Predicted:
    """A run's predictions for one target, without their texts."""

    classes: Sequence[str]
    ids: pd.Categorical
    projects: pd.Categorical
    gold: Numbers
    predicted: Numbers  # -1 for no answer
    confidence: Scores
    macro_f1: float

    @cached_property
    def rows(self) -> str:
        """Equal for runs on one dataset that tested the same rows, equally often."""
        times = sorted(zip(self.ids.categories.tolist(), np.bincount(self.ids.codes).tolist(), strict=True))
        return hashlib.sha256(json.dumps(times).encode()).hexdigest()

    def by(self, units: Numbers) -> Tested:
        return Tested(units, self.gold, self.predicted)


@dataclass(frozen=True)
class Step:
    """A line of a search's trace."""

    iteration: int
    parent: int | None
    definitions: Mapping[str, str]
    score: float | None
    measure: str
    event: str
    reason: str | None
    current: int
    best: int
    classifier_tokens: int
    proposer_tokens: int


@dataclass(frozen=True, eq=False)
class Run:
    folder: RunFolder
    config: Mapping[str, Any]
    metrics: Mapping[str, Any]
    predicted: Mapping[str, Predicted]  # by target
    # Of a search.
    initial: Mapping[str, Predicted]
    searches: Mapping[tuple[int, str], Sequence[Step]]  # by fold and target

    @property
    def seed(self) -> int | None:
        return self.config.get("seed")

    def texts(self) -> dict[str, str]:
        """Of the test rows, by id."""
        with naming_damage(self.folder):
            table = _read_csv(self.folder.predictions, {"id": "str", "text": "str"}).drop_duplicates("id")
        return {unescaped(row): unescaped(text) for row, text in zip(table["id"], table["text"], strict=True)}

    def rows_learned_from(self, internal: bool) -> int:
        """In the average fold."""
        with naming_damage(self.folder):
            table = _read_csv(self.folder.splits, {"fold": "int32", "role": "str"})
            return round(
                table["role"].isin(["internal"] if internal else OUTSIDE).sum() / table["fold"].nunique()
            )


@contextmanager
def naming_damage(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise UserError(
            f"The run in {folder.path} is damaged: {cause}. Run its command again, or leave it out."
        ) from error


def read_config(folder: RunFolder) -> dict[str, Any] | None:
    """None if config.yaml is another program's."""
    with naming_damage(folder):
        content = folder.config.read_bytes()
        if b"method_code:" not in content and not folder.predictions.exists():
            return None
        config: dict[str, Any] = yaml.load(content, yaml.CSafeLoader)
        if (found := config["run"]["format"]) > FORMAT:
            raise UserError(f"The run in {folder.path} has format {found}. It needs a newer reqclass.")
        return config


def read_run(folder: RunFolder, config: Mapping[str, Any], metrics: Mapping[str, Any]) -> Run:
    targets = metrics["targets"]
    predicted = _read_predicted(folder.predictions, targets)
    if "search" not in metrics:
        return Run(folder, config, metrics, predicted, {}, {})
    initial = {target: own | own["initial"] for target, own in targets.items()}
    searches: dict[tuple[int, str], list[Step]] = {}
    for line in map(json.loads, folder.trace.read_bytes().splitlines()):
        step = Step(**{key: line[key] for key in Step.__dataclass_fields__})
        searches.setdefault((line["fold"], line["target"]), []).append(step)
    return Run(
        folder, config, metrics, predicted, _read_predicted(folder.initial_predictions, initial), searches
    )


def read_metrics(folder: RunFolder) -> dict[str, Any] | None:
    """None until the run has finished."""
    return read_json(folder.metrics) if folder.metrics.exists() else None


def _read_predicted(path: Path, targets: Mapping[str, Any]) -> dict[str, Predicted]:
    table = _read_csv(path, dict.fromkeys(_NAMED, "str") | {"confidence": "float64"})
    ids, projects, of_target, gold, answer = (_unescaped(pd.Categorical(table[name])) for name in _NAMED)
    found = {}
    for target, scores in targets.items():
        classes, own = scores["confusion"]["classes"], np.asarray(of_target == target)
        number = {name: at for at, name in enumerate(classes)} | {NO_ANSWER: -1}
        numbers = [
            np.array([number.get(c, -2) for c in each.categories], np.int16)[each.codes[own]]
            for each in (gold, answer)
        ]
        if own.sum() != scores["n"] or numbers[0].min() < 0 or numbers[1].min() < -1:
            raise ValueError(f"{path.name} does not hold the rows that metrics.json counts")
        score = macro_f1(numbers[0], numbers[1], len(classes))
        if abs(score - scores["macro_f1"]) > 1e-4:
            raise ValueError(f"{path.name} does not give the score in metrics.json")
        confidence = table["confidence"].to_numpy()[own]
        found[target] = Predicted(classes, ids[own], projects[own], numbers[0], numbers[1], confidence, score)
    return found


def _unescaped(cells: pd.Categorical) -> pd.Categorical:
    if any(name.startswith("'") for name in cells.categories.tolist()):
        return pd.Categorical(cells.rename_categories(unescaped))
    return cells


def _read_csv(path: Path, types: Mapping[str, Any]) -> pd.DataFrame:
    """Ten times as fast as `read_table`, which counts with a thousand runs."""
    return pd.read_csv(path, usecols=list(types), dtype=dict(types), na_filter=False)
