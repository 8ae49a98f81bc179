"""The files that a run leaves, and the finished fits that let it resume."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from filelock import FileLock

from reqclass.data.requirements import Dataset
from reqclass.data.tables import write_table
from reqclass.errors import UserError
from reqclass.models.llm.usage import Bill, ModelRole, Usage, add_bills
from reqclass.scenarios.splits import Split
from reqclass.storage import atomically, read_json, write_json

FORMAT = 1
SWEEP_FILE = "sweep.json"  # marks the folder of a sweep
Stored = TypeVar("Stored")


@dataclass
class FitResult:
    """What one fold gave for one target."""

    probabilities: list[list[float]] = field(default_factory=list)  # of its test rows
    curves: dict[str, list[float]] = field(default_factory=dict)
    seconds: float = 0
    finished_at: float = 0
    usage: dict[ModelRole, dict[str, Any]] = field(default_factory=dict)
    incidents: dict[str, list[str]] = field(default_factory=dict)  # a digest of each subject, by kind
    # Of a search.
    initial_probabilities: list[list[float]] = field(default_factory=list)
    trace: list[dict[str, Any]] = field(default_factory=list)
    best_prompt: dict[str, Any] = field(default_factory=dict)

    @property
    def bill(self) -> Bill:
        return {role: Usage(**counts) for role, counts in self.usage.items()}

    def charge(self, bill: Bill) -> None:
        self.usage = {role: asdict(usage) for role, usage in add_bills(self.bill, bill).items()}


@dataclass
class Preparation:
    """What was done before the first fold."""

    seconds: float = 0
    chosen: list[list[str]] = field(default_factory=list)  # with select=active: each fold's internal rows


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.splits = path / "splits.csv"
        self.predictions = path / "predictions.csv"
        self.metrics = path / "metrics.json"
        self.classifier = path / "classifier"
        self.initial_predictions = path / "initial_predictions.csv"
        self.trace = path / "trace.jsonl"
        self.best_prompts = path / "best_prompts"
        self._fits = path / "fits"
        self._preparation = self._fits / "preparation.json"
        self.own_answers = self._fits / "answers.sqlite"
        self.unfinished_classifier = self._fits / "classifier"

    @property
    def files(self) -> list[Path]:
        """Those of the run's files that exist."""
        named = (self.config, self.splits, self.predictions, self.metrics, self.classifier)
        of_search = (self.initial_predictions, self.trace, self.best_prompts)
        return [path for path in (*named, *of_search) if path.exists()]

    def check_free_for(self, run_hash: str) -> None:
        if self.path.is_file():
            raise UserError(f"output_dir={self.path} is a file, not a folder.")
        # Looked at first, as the same run may be starting in another process.
        is_taken = self.files or self._fits.exists() or (self.path / SWEEP_FILE).exists()
        with suppress(OSError, ValueError, yaml.YAMLError, KeyError, TypeError):
            if yaml.safe_load(self.config.read_text("utf-8"))["run"]["hash"] == run_hash:
                return
        if is_taken:
            raise UserError(f"output_dir={self.path} holds a different run. Choose another folder.")

    def check_holds_no_run(self) -> None:
        """For a folder that is to hold several."""
        if self.config.exists() and self._fits.exists():
            raise UserError(f"output_dir={self.path} holds a different run. Choose another folder.")

    @contextmanager
    def claimed(self, config: Mapping[str, Any]) -> Iterator[None]:
        """Make the folder this run's. A second process with the same run waits, then finds the work done."""
        self.path.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path / ".lock"):
            self.check_free_for(config["run"]["hash"])
            with atomically(self.config) as draft:
                draft.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), "utf-8")
            self._fits.mkdir(exist_ok=True)
            yield

    def write_splits(self, dataset: Dataset, splits: Sequence[Split]) -> None:
        rows = (
            (fold, row, dataset.by_id[row].project, role)
            for fold, split in enumerate(splits)
            for role, ids in split.roles.items()
            for row in ids
        )
        write_table(self.splits, ("fold", "id", "project", "role"), rows)

    def read_fit(self, fold: int, target: str) -> FitResult | None:
        return _read(FitResult, self._fit_file(fold, target))

    def write_fit(self, fold: int, target: str, result: FitResult) -> None:
        write_json(self._fit_file(fold, target), asdict(result))

    def read_preparation(self) -> Preparation | None:
        return _read(Preparation, self._preparation)

    def write_preparation(self, preparation: Preparation) -> None:
        write_json(self._preparation, asdict(preparation))

    def append_trace(self, line: Mapping[str, Any]) -> None:
        with self.trace.open("a", encoding="utf-8") as file:
            file.write(_json_line(line))

    def write_best_prompt(self, fold: int, target: str, prompt: Mapping[str, Any]) -> None:
        self.best_prompts.mkdir(exist_ok=True)
        write_json(self.best_prompts / f"{fold}-{target}.json", prompt)

    def write_searches(self, results: Mapping[tuple[int, str], FitResult]) -> None:
        """The traces and best prompts of finished fits, by fold and target, in place of any other lines."""
        searches = {key: result for key, result in sorted(results.items()) if result.trace}
        for (fold, target), result in searches.items():
            self.write_best_prompt(fold, target, result.best_prompt)
        if searches or self.trace.exists():
            with atomically(self.trace) as draft:
                lines = (_json_line(line) for result in searches.values() for line in result.trace)
                draft.write_text("".join(lines), "utf-8")

    def _fit_file(self, fold: int, target: str) -> Path:
        return self._fits / f"{fold}-{target}.json"


def _read(kind: type[Stored], path: Path) -> Stored | None:
    try:
        return kind(**read_json(path))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _json_line(value: Any) -> str:
    return json.dumps(value) + "\n"
