"""BT-APE's five steps as ordinary runs: the data, the prompt, the baselines, the search and the results."""

import hashlib
import io
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import yaml

from reqclass.data.documents.document import Document
from reqclass.data.requirements import one_line
from reqclass.data.specification.selection import Selection
from reqclass.data.tables import write_table
from reqclass.data.tasks import TASKS
from reqclass.errors import UserError
from reqclass.experiment.config import OUTPUTS, choices, compose_request, with_values
from reqclass.experiment.job import Job
from reqclass.experiment.planning import plan_job
from reqclass.methods.prompting import Prompting
from reqclass.methods.prompts.prompt import Prompt
from reqclass.storage import atomically

BASELINES = ("zero_shot", "few_shot", "cot", "cot_few_shot")
OPTIMISERS = ("bt_ape", "bt_race")
_NEEDS_THRESHOLD = (
    b"# Without the threshold in the classifier folder, these can do worse than the first ones.\n"
)
STUDY_TASKS = (*(name for name, task in TASKS.items() if len(task.targets) == 1), "custom")


class Finished(NamedTuple):
    job: Job
    metrics: Mapping[str, Any]

    @property
    def scores(self) -> Mapping[str, Any]:
        (scores,) = self.metrics["targets"].values()
        return dict(scores)

    @property
    def tokens(self) -> int:
        return int(self.metrics["cost"]["input_tokens"] + self.metrics["cost"]["output_tokens"])

    def trace(self) -> list[Any]:
        return [json.loads(line) for line in self.job.folder.trace.read_text("utf-8").splitlines()]


@dataclass(frozen=True)
class PromptStudy:
    """All its runs share their rows, their model and the definitions that they start from."""

    dataset: str
    task: str
    backend: str
    model: str  # a choice of `model`, or any other name
    proposer: str  # likewise; empty: the default
    optimiser: str
    values: Mapping[str, Any]  # by key of optimize.py, for all runs
    search_values: Mapping[str, Any] = field(default_factory=dict)

    def on_file(self, document: Document, selection: Selection) -> "PromptStudy":
        keys = {
            f"dataset.{key}": value
            for key, value in selection.model_dump(mode="json", exclude_defaults=True).items()
        }
        path = _kept(document.path.name, document.content)
        return replace(self, dataset="file", values={**self.values, **keys, "dataset.path": path})

    def with_definitions(self, definitions: Mapping[str, str]) -> "PromptStudy":
        texts = {name: one_line(text) for name, text in definitions.items()}
        if tuple(texts.values()) == self.prompt().definitions:
            return self
        path = _kept("definitions.yaml", _as_yaml(texts))
        return replace(self, values={**self.values, "method.definitions": path})

    def job(self, method: str, iterations: int | None = None) -> Job:
        if self.task not in STUDY_TASKS:
            raise UserError(
                f"The page takes the tasks {', '.join(STUDY_TASKS)}. For others, use reqclass optimize."
            )
        overrides = [
            f"method={method}",
            f"dataset={self.dataset}",
            f"task={self.task}",
            f"backend={self.backend}",
        ]
        overrides += ["dataset.path=later"] * (self.dataset == "file")
        values = dict(self.values)
        if method == self.optimiser:
            values |= {
                **self.search_values,
                **({} if iterations is None else {"method.iterations": iterations}),
            }
        for role, name in (
            ("model", self.model),
            ("proposer", self.proposer if method == self.optimiser else ""),
        ):
            if name in choices(role):
                overrides.append(f"{role}={name}")
            elif name:
                values[f"{role}.name"] = name
        return plan_job(with_values(compose_request("optimize", overrides), values))

    def prompt(self) -> Prompt:
        job = self.job(BASELINES[0])
        method = job.method(job.dataset.task.targets[0].name)
        assert isinstance(method, Prompting)
        return method.classifier.prompt


def class_counts(job: Job) -> dict[str, Counter[str]]:
    """By class, then role."""
    (target,), (split,) = job.dataset.task.targets, job.splits
    counts: dict[str, Counter[str]] = {name: Counter() for name in target.classes}
    for role, rows in split.roles.items():
        for row in rows:
            counts[job.dataset.by_id[row].labels[target.name]][role] += 1
    return counts


def search_among(results: Mapping[str, Finished]) -> Finished | None:
    return next((run for run in results.values() if run.job.searches), None)


def export(results: Mapping[str, Finished]) -> bytes:
    """A ZIP archive: the scores, and of a search its classifier, best definitions and trace."""
    out = io.BytesIO()
    with ZipFile(out, "w", ZIP_DEFLATED) as archive, TemporaryDirectory() as folder:
        classes = list(next(iter(results.values())).scores["per_class"])
        rows = [
            [
                name,
                run.scores["macro_f1"],
                *(own["f1"] for own in run.scores["per_class"].values()),
                run.tokens,
            ]
            for name, run in results.items()
        ]
        write_table(
            Path(folder) / "results.csv",
            ["method", "macro_f1", *(f"f1 {each}" for each in classes), "tokens"],
            rows,
        )
        archive.write(Path(folder) / "results.csv", "results.csv")
        if search := search_among(results):
            files, trace = search.job.folder, search.trace()
            for path in (files.config, files.trace, *files.classifier.rglob("*")):
                archive.write(path, path.relative_to(files.path))
            best = trace[trace[-1]["best"]]
            caveat = _NEEDS_THRESHOLD * (best["measure"] == "auc")
            archive.writestr("definitions.yaml", caveat + _as_yaml(best["definitions"]))
    return out.getvalue()


def _as_yaml(definitions: Mapping[str, str]) -> bytes:
    return yaml.safe_dump(dict(definitions), allow_unicode=True, sort_keys=False).encode()


def _kept(name: str, content: bytes) -> str:
    """Beside the runs, whose config.yaml names it, so that they can be repeated."""
    path = Path(OUTPUTS) / "inputs" / hashlib.sha256(content).hexdigest()[:12] / name
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomically(path) as draft:
        draft.write_bytes(content)
    return str(path)
