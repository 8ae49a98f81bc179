"""Turn requests into jobs, refusing before any work whatever cannot be done."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from reqclass.data.loading import load_dataset
from reqclass.data.requirements import Dataset
from reqclass.data.tasks import TASK_NAMES
from reqclass.errors import Settings, UserError, checked
from reqclass.experiment.config import OUTPUTS, Request
from reqclass.experiment.run_folder import FORMAT, RunFolder
from reqclass.methods.contract import Method, Setup, build_method, method_type
from reqclass.methods.saved import SavedClassifier
from reqclass.models.checkpoint import find_checkpoint
from reqclass.models.hardware import Device, Precision, choose_hardware
from reqclass.scenarios.splits import OUTSIDE, Scenario, Split, make_splits
from reqclass.storage import digest, hash_files

_LIBRARIES = (
    "reqclass",
    "torch",
    "transformers",
    "peft",
    "pytorch-lightning",
    "torchmetrics",
    "scikit-learn",
)
# Set at the top level, not under scenario.
_SPLIT_KEYS = ("n_train", "n_internal", "keep_duplicates_together")


class _Common(Settings):
    dataset: dict[str, Any]
    task: dict[Literal["name"], str]
    scenario: dict[str, Any] | None = None
    output_dir: str | None
    experiment: str = Field(min_length=1)
    dry_run: bool
    device: Literal[Device, "auto"]
    precision: Literal[Precision, "auto"]


class _Model(Settings):
    name: str | None
    revision: str | None


class _Training(_Common):
    method: dict[str, Any]
    model: _Model
    seed: int
    oversample: bool
    n_train: int | None = Field(ge=1, strict=True)
    n_internal: int | None = Field(ge=0, strict=True)
    keep_duplicates_together: bool


class _Evaluation(_Common):
    classifier: str


@dataclass(frozen=True)
class Job:
    """A run that is known to be possible."""

    config: dict[str, Any]  # as in config.yaml: only what this job uses
    folder: RunFolder
    dataset: Dataset
    splits: Sequence[Split]
    method: Callable[[str], Method[Any]]  # for a target: unfitted, or loaded from `classifier`
    dry_run: bool
    unused: frozenset[str]  # keys that the user set and this job ignores
    scenario: Scenario | None = None
    classifier: SavedClassifier | None = None

    @property
    def saves_classifier(self) -> bool:
        return self.scenario is not None and self.scenario.saves_classifier


def plan_jobs(requests: Sequence[Request]) -> list[Job]:
    """A job for each request. A key must matter to one of them at least."""
    jobs = [plan_job(request) for request in requests]
    if unused := frozenset.intersection(*(job.unused for job in jobs)):
        config = jobs[0].config
        run = f"method={config['method']['name']}"
        if scenario := jobs[0].scenario:
            run += f" scenario={scenario.name}"
            if "folds" in scenario.used:
                run += f" scenario.folds={scenario.folds}"
        subject = run if len(jobs) == 1 else "any job of this multirun"
        raise UserError(f"{', '.join(sorted(unused))} would have no effect on {subject}. Remove it.")
    return jobs


def plan_job(request: Request) -> Job:
    return _plan_evaluation(request) if "classifier" in request.values else _plan_training(request)


def _plan_training(request: Request) -> Job:
    asked = checked(_Training, request.values)
    if asked.task["name"] not in TASK_NAMES:
        raise UserError(f"task={asked.task['name']} is not one of: {', '.join(TASK_NAMES)}.")
    dataset = load_dataset(asked.dataset, asked.task["name"])

    settings = (asked.scenario or {}) | {key: getattr(asked, key) for key in _SPLIT_KEYS}
    if len(dataset.projects) == 1 and not request.given & {"scenario", "scenario.name"}:
        settings["name"] = "mixed"
    scenario = checked(Scenario, settings, "scenario.")
    splits = make_splits(dataset, scenario, asked.seed)
    used = scenario.model_dump(include=scenario.used | {"name"})
    ignored = {key if key in _SPLIT_KEYS else f"scenario.{key}" for key in settings.keys() - used.keys()}
    config = {
        "scenario": {key: value for key, value in used.items() if key not in _SPLIT_KEYS},
        **{key: value for key, value in used.items() if key in _SPLIT_KEYS},
        "splits": digest([split.roles for split in splits]),  # finished folds are matched to rows by position
        "seed": asked.seed,
        "oversample": asked.oversample,
        "method": asked.method,
    }

    uses_per_text = len(dataset.task.targets) * _uses_per_row(splits)
    shared: dict[str, Any] = {"oversample": asked.oversample, "uses_per_text": uses_per_text}
    build_method(asked.method, Setup(()))  # a bad setting is refused before any download
    if method_type(asked.method).uses_model:
        if not asked.model.name:
            raise UserError(f"method={asked.method['name']} needs a model. Set model or model.name.")
        hardware = choose_hardware(asked.device, asked.precision)
        checkpoint = find_checkpoint(asked.model.name, asked.model.revision)
        shared |= {"checkpoint": checkpoint, "hardware": hardware}
        config |= {"model": {"name": checkpoint.name, "revision": checkpoint.revision}, **asdict(hardware)}
    else:
        ignored |= {"model", "model.name", "model.revision", "device", "precision"}

    def method(target: str) -> Method[Any]:
        return build_method(asked.method, Setup(dataset.task.classes[target], **shared))

    model = [Path(asked.model.name or "").name] if "model" in config else []
    sizes = [f"{key}{used[key]}" for key in ("n_train", "n_internal") if used.get(key) is not None]
    words = [scenario.name, asked.method["name"], *model, *sizes, f"seed{asked.seed}"]
    config, folder = _identify(request, asked, dataset, config, words)
    return Job(config, folder, dataset, splits, method, asked.dry_run, request.given & ignored, scenario)


def _uses_per_row(splits: Sequence[Split]) -> float:
    """In how many fits and predictions the average row takes part. Inner folds share their outside fit."""
    outside = {split.outer: split.ids(*OUTSIDE) for split in splits}.values()
    uses = [row for ids in [*outside, *(split.ids("internal", "test") for split in splits)] for row in ids]
    return len(uses) / len(set(uses))


def _plan_evaluation(request: Request) -> Job:
    asked = checked(_Evaluation, request.values)
    classifier = SavedClassifier.open(Path(asked.classifier).expanduser())
    manifest = classifier.manifest
    if "task" in request.given and asked.task["name"] != manifest.task:
        raise UserError(
            f"task={asked.task['name']}, but the classifier was trained for task={manifest.task}."
        )
    dataset = load_dataset(asked.dataset, classifier.task)
    hardware = choose_hardware(asked.device, asked.precision)
    config: dict[str, Any] = {"classifier": {"hash": classifier.hash()}, "method": manifest.method}
    ignored = {key for key in request.given if key.startswith("scenario")}
    if manifest.model:
        config |= {"model": manifest.model, **asdict(hardware)}
    else:
        ignored |= {"device", "precision"}
    config, folder = _identify(request, asked, dataset, config, ["evaluate", manifest.method["name"]])
    config["classifier"]["path"] = asked.classifier
    return Job(
        config,
        folder,
        dataset,
        [Split(0, {"test": tuple(dataset.by_id)})],
        lambda target: classifier.method(target, hardware),
        asked.dry_run,
        request.given & ignored,
        classifier=classifier,
    )


@cache
def _versions() -> dict[str, str]:
    """With a hash of the code that fits, so that editing a method in a checkout never meets old results."""
    code = hash_files(Path(__file__).parents[1], ["methods/*.py", "models/*.py", "scenarios/sampling.py"])
    return {library: version(library) for library in _LIBRARIES} | {"method_code": code[:12]}


def _identify(
    request: Request, asked: _Common, dataset: Dataset, settings: dict[str, Any], words: Sequence[str]
) -> tuple[dict[str, Any], RunFolder]:
    """Complete the configuration and find the run's folder, by a hash of all that affects its result."""
    config: dict[str, Any] = {
        "dataset": {"name": asked.dataset["name"], "hash": dataset.hash},
        "task": {"name": dataset.task.name},
        **settings,
        "versions": _versions(),
    }
    run_hash = digest([config, FORMAT])[:12]
    name = re.sub(r"[^\w-]+", "_", "-".join([Path(dataset.name).stem[:30], dataset.task.name, *words]))[:150]
    if asked.dataset["name"] == "file":  # where the rows came from; only the rows themselves count above
        config["dataset"] |= asked.dataset
    config |= {"experiment": asked.experiment, "run": {"name": name, "hash": run_hash, "format": FORMAT}}

    path = Path(asked.output_dir or OUTPUTS).expanduser()
    if request.in_multirun or not asked.output_dir:
        path /= f"{name}-{run_hash}"
    folder = RunFolder(path)
    folder.check_free_for(run_hash)
    return config, folder
