"""Turn requests into jobs, refusing before any work whatever cannot be done."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from reqclass.data.loading import load_dataset
from reqclass.data.requirements import Dataset
from reqclass.data.tasks import TASK_NAMES
from reqclass.errors import UserError, checked
from reqclass.experiment.config import Request
from reqclass.experiment.job import Job, identify
from reqclass.experiment.keys import Common, Evaluation, Training
from reqclass.experiment.resources import (
    HARDWARE_KEYS,
    Resources,
    default_chooser,
    method_resources,
    saved_resources,
)
from reqclass.experiment.run_folder import RunFolder
from reqclass.methods.contract import Method, Setup, build_method, method_type
from reqclass.methods.saved import SavedClassifier
from reqclass.scenarios.selection import selection_split
from reqclass.scenarios.splits import OUTSIDE, Scenario, Split, make_splits
from reqclass.storage import digest

# Set at the top level, not under scenario.
_SPLIT_KEYS = ("n_train", "n_internal", "select", "select_batch", "keep_duplicates_together")


def plan_jobs(requests: Sequence[Request]) -> list[Job]:
    jobs = [plan_job(request) for request in requests]
    refuse_unused_keys(jobs)
    return jobs


def refuse_unused_keys(jobs: Sequence[Job]) -> None:
    """A key must matter to one job at least."""
    if unused := frozenset.intersection(*(job.unused for job in jobs)):
        config = jobs[0].config
        run = "a saved classifier" if jobs[0].classifier else f"method={config['method']['name']}"
        if "backend" in config:
            run += f" backend={config['backend']['name']}"
        if scenario := jobs[0].scenario:
            run += f" scenario={scenario.name}"
            if "folds" in scenario.used:
                run += f" scenario.folds={scenario.folds}"
        subject = run if len(jobs) == 1 else "any job of this multirun"
        raise UserError(f"{', '.join(sorted(unused))} would have no effect on {subject}. Remove it.")


def plan_job(request: Request) -> Job:
    values = request.values | {"node_device": request.node_device}
    if "classifier" not in values:
        return _plan_training(request, checked(Training, values))
    asked = checked(Evaluation, values)
    if bool(asked.classifier) == bool(asked.method):
        raise UserError("Set either classifier=FOLDER, or a method that needs no training: method=zero_shot.")
    return (
        _plan_saved(request, asked, asked.classifier) if asked.classifier else _plan_untrained(request, asked)
    )


def _plan_training(request: Request, asked: Training) -> Job:
    dataset = _load(asked)
    settings = (asked.scenario or {}) | {key: getattr(asked, key) for key in _SPLIT_KEYS}
    is_default = not request.given & {"scenario", "scenario.name"}
    if len(dataset.projects) == 1 and settings["name"] == "cross" and is_default:
        settings["name"] = "mixed"
    scenario = checked(Scenario, settings, "scenario.")
    splits = make_splits(dataset, scenario, asked.seed)
    used = scenario.model_dump(include=scenario.used | {"name"})
    ignored = {key if key in _SPLIT_KEYS else f"scenario.{key}" for key in settings.keys() - used.keys()}
    words = [f"{key}{used[key]}" for key in ("n_train", "n_internal") if used.get(key) is not None]
    words += [*["active"] * scenario.chooses, f"seed{asked.seed}"]
    config: dict[str, Any] = {
        "scenario": {key: value for key, value in used.items() if key not in _SPLIT_KEYS},
        **{key: value for key, value in used.items() if key in _SPLIT_KEYS},
        "seed": asked.seed,
        "oversample": asked.oversample and not method_type(asked.method).prompts_model,
    }
    if request.selection is not None:
        splits = [selection_split(dataset, scenario, splits, asked.seed, request.selection)]
        config["selection"] = request.selection
        words.append(f"selection{request.selection}")
    # Finished folds are matched to rows by position.
    config["splits"] = digest([[split.roles, split.candidates] for split in splits])

    resources = method_resources(asked, asked.method)
    resources.setup = replace(
        resources.setup,
        oversample=asked.oversample,
        uses_per_text=len(dataset.task.targets) * _uses_per_row(splits),
        continues=scenario.continues,
    )
    chooser, chooser_keys = None, {key for key in request.given if key.startswith("chooser")}
    if scenario.chooses and method_type(asked.method).chooses:
        chooser, _ = _plan_chooser(asked.method, resources, dataset)
    elif scenario.chooses:
        chooser, config["chooser"] = _plan_chooser(*default_chooser(asked), dataset)
        resources.keys_used |= HARDWARE_KEYS
    if "chooser" not in config:
        ignored |= chooser_keys
    job = _method_job(request, resources, asked.method, dataset, splits, config, [scenario.name, *words])
    return replace(job, scenario=scenario, chooser=chooser, unused=job.unused | (request.given & ignored))


def _plan_chooser(
    method: dict[str, Any], resources: Resources, dataset: Dataset
) -> tuple[Callable[[str], Method[Any]], dict[str, Any]]:
    """The chooser for each target, and all that its choices depend on. `oversample` is not among that."""
    choosers = {
        t.name: build_method(method, replace(resources.setup_for(dataset.task, t.name), oversample=False))
        for t in dataset.task.targets
    }
    files = digest([each.file_contents() for each in choosers.values()])[:12]
    return choosers.__getitem__, {**method, **resources.config, "files": files}


def _plan_untrained(request: Request, asked: Evaluation) -> Job:
    assert asked.method
    if build_method(asked.method, Setup(())).needs_examples:
        raise UserError(
            f"method={asked.method['name']} learns from labelled rows. Run it with train.py or optimize.py."
        )
    dataset = _load(asked)
    splits = [Split(0, {"test": tuple(dataset.by_id)})]
    resources = method_resources(asked, asked.method)
    job = _method_job(request, resources, asked.method, dataset, splits, {}, ["evaluate"])
    ignored = {key for key in request.given if key.startswith(("scenario", "rows"))}
    return replace(job, unused=job.unused | ignored)


def _method_job(
    request: Request,
    resources: Resources,
    method: dict[str, Any],
    dataset: Dataset,
    splits: Sequence[Split],
    config: dict[str, Any],
    words: Sequence[str],
) -> Job:
    config = {**config, "method": method, **resources.config}
    unfitted = [build_method(method, resources.setup_for(dataset.task, t.name)) for t in dataset.task.targets]
    if any(contents := [each.file_contents() for each in unfitted]):
        config["files"] = digest(contents)[:12]
    model = [Path(config["model"]["name"]).name] if "model" in config else []
    config, folder = identify(request, dataset, config, [words[0], method["name"], *model, *words[1:]])
    ignored = resources.unused(request) | set.intersection(*(each.ignored_keys() for each in unfitted))

    def method_for(target: str) -> Method[Any]:
        return build_method(method, resources.setup_for(dataset.task, target, folder))

    return _job(request, resources, config, folder, dataset, splits, method_for, ignored)


def _plan_saved(request: Request, asked: Evaluation, path: str) -> Job:
    classifier = SavedClassifier.open(Path(path).expanduser())
    manifest = classifier.manifest
    if "task" in request.given and asked.task["name"] != manifest.task:
        raise UserError(
            f"task={asked.task['name']}, but the classifier was trained for task={manifest.task}."
        )
    dataset = load_dataset(asked.dataset, classifier.task)
    rows = classifier.test_rows(dataset) if asked.rows == "test" else dataset.rows
    resources = saved_resources(request, asked, classifier)
    config: dict[str, Any] = {
        "classifier": {"hash": classifier.hash()},
        "rows": asked.rows,
        "method": manifest.method,
    }
    config, folder = identify(
        request, dataset, {**config, **resources.config}, ["evaluate", manifest.method["name"]]
    )
    config["classifier"]["path"] = path
    ignored = resources.unused(request) | {key for key in request.given if key.startswith("scenario")}

    def method_for(target: str) -> Method[Any]:
        return classifier.method(resources.setup_for(dataset.task, target, folder))

    splits = [Split(0, {"test": tuple(row.id for row in rows)})]
    job = _job(request, resources, config, folder, dataset, splits, method_for, ignored)
    return replace(job, classifier=classifier)


def _job(
    request: Request,
    resources: Resources,
    config: dict[str, Any],
    folder: RunFolder,
    dataset: Dataset,
    splits: Sequence[Split],
    method: Callable[[str], Method[Any]],
    ignored: set[str],
) -> Job:
    unused = request.given & ignored
    return Job(request, config, folder, dataset, splits, method, unused, resources.prompted)


def _load(asked: Common) -> Dataset:
    if asked.task["name"] not in TASK_NAMES:
        raise UserError(f"task={asked.task['name']} is not one of: {', '.join(TASK_NAMES)}.")
    return load_dataset(asked.dataset, asked.task["name"])


def _uses_per_row(splits: Sequence[Split]) -> float:
    """In how many fits and predictions the average row takes part. Inner folds share their outside fit."""
    outside = {split.outer: split.ids(*OUTSIDE) for split in splits}.values()
    uses = [row for ids in [*outside, *(split.ids("internal", "test") for split in splits)] for row in ids]
    return len(uses) / len(set(uses))
