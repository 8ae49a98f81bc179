"""Record a run in MLflow."""

import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run
from mlflow.exceptions import MlflowException
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from reqclass.experiment.mlflow_store import explaining_outage, opened_experiment
from reqclass.experiment.pictures import confusion_picture
from reqclass.experiment.run_folder import FitResult
from reqclass.models.llm.usage import ROLES

_HASH_TAG = "reqclass.hash"
_MOST_POINTS_OF_A_CURVE = 100  # storing a point takes longer than a step of a small model


class Tracker:
    """Logs nothing: for a run that MLflow already has in full, or is not to have."""

    def __init__(self, run_id: str | None = None) -> None:
        self.run_id = run_id

    def log_value(self, key: str, value: float, step: int = 0) -> None:
        pass

    def log_files(self, files: Sequence[Path]) -> None:
        pass

    def log_fit(self, fold: int, target: str, result: FitResult) -> None:
        pass

    def log_outcome(self, metrics: Mapping[str, Any], files: Sequence[Path]) -> None:
        pass


class _MlflowTracker(Tracker):
    def __init__(self, client: MlflowClient, run_id: str) -> None:
        self._client = client
        self.run_id: str = run_id

    def log_fit(self, fold: int, target: str, result: FitResult) -> None:
        # With the fit's own time, MLflow recognises the points that a resumed run sends again.
        at = int(result.finished_at * 1000)
        points = [
            Metric(_key(curve, target, f"fold_{fold}"), loss, at, step)
            for curve, losses in result.curves.items()
            for step, loss in enumerate(losses)
            if (len(losses) - 1 - step) % math.ceil(len(losses) / _MOST_POINTS_OF_A_CURVE) == 0
        ]
        points += [
            Metric(_key("validation_score", target, f"fold_{fold}"), line["score"], at, line["iteration"])
            for line in result.trace
            if line["score"] is not None
        ]
        if points:
            self._client.log_batch(self.run_id, points)

    def log_value(self, key: str, value: float, step: int = 0) -> None:
        self._client.log_metric(self.run_id, key, value, step=step)

    def log_files(self, files: Sequence[Path]) -> None:
        for path in files:
            self._client.log_artifact(self.run_id, str(path))

    def log_outcome(self, metrics: Mapping[str, Any], files: Sequence[Path]) -> None:
        now = int(time.time() * 1000)
        self._client.log_batch(self.run_id, [Metric(key, v, now, step) for key, v, step in _points(metrics)])
        self.log_files(files)
        for target, scores in metrics["targets"].items():
            picture = confusion_picture(target, **scores["confusion"])
            self._client.log_figure(self.run_id, picture, f"confusion_{_key(target)}.png")


@contextmanager
def tracked(config: Mapping[str, Any], parent: str | None = None, reopen: bool = False) -> Iterator[Tracker]:
    """The MLflow run of this configuration: a new one, or the one that an earlier attempt began."""
    with explaining_outage():
        with opened_experiment(config["experiment"]) as (client, experiment_id):
            run = _find(client, experiment_id, config) or client.create_run(
                experiment_id, tags={_HASH_TAG: config["run"]["hash"]}, run_name=config["run"]["name"]
            )
        run_id = run.info.run_id
        if parent and MLFLOW_PARENT_RUN_ID not in run.data.tags:
            client.set_tag(run_id, MLFLOW_PARENT_RUN_ID, parent)
        if run.info.status == "FINISHED" and not reopen:
            yield Tracker(run_id)
            return
        client.update_run(run_id, "RUNNING")
        client.log_batch(run_id, params=[p for p in _parameters(config) if p.key not in run.data.params])
        try:
            yield _MlflowTracker(client, run_id)
        except BaseException as error:
            with suppress(MlflowException):  # it would hide the cause
                client.set_terminated(run_id, "FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        client.set_terminated(run_id, "FINISHED")


def fail_if_running(config: Mapping[str, Any]) -> None:
    with opened_experiment(config["experiment"]) as (client, experiment_id):
        if (run := _find(client, experiment_id, config)) and run.info.status == "RUNNING":
            client.set_terminated(run.info.run_id, "FAILED")


def _find(client: MlflowClient, experiment_id: str, config: Mapping[str, Any]) -> Run | None:
    query = f"tags.`{_HASH_TAG}` = '{config['run']['hash']}'"
    return next(iter(client.search_runs([experiment_id], query, max_results=1)), None)


def _parameters(config: Mapping[str, Any]) -> Iterator[Param]:
    """Named as on the command line: `method` and `method.epochs`."""
    for group, value in config.items():
        for key, inner in value.items() if isinstance(value, dict) else [("name", value)]:
            yield Param(group if key == "name" else _key(f"{group}.{key}"), str(inner))


def _points(metrics: Mapping[str, Any]) -> Iterator[tuple[str, float, int]]:
    """Key, value and step. A per-fold metric has the fold as its step."""
    for section in ("cost", "rows", "search"):
        yield from _numbers(metrics.get(section, {}), section)
    for role in ROLES:
        yield from _numbers(metrics["cost"].get(role, {}), "cost", role)
    targets = metrics["targets"]
    for target, scores in targets.items():
        yield from _numbers(scores, target)
        yield from _numbers(scores.get("initial", {}), target, "initial")
        for number, (name, values) in enumerate(scores["per_class"].items()):
            yield from _numbers(values, target, f"class_{number}_{name}")
        for fold in scores["folds"]:
            yield from ((_key(target, f"fold_{k}"), v, fold["fold"]) for k, v in fold.items() if k != "fold")
    if targets:  # one column for all tasks in the table of runs
        yield "macro_f1", sum(scores["macro_f1"] for scores in targets.values()) / len(targets), 0


def _numbers(values: Mapping[str, Any], *prefix: str) -> Iterator[tuple[str, float, int]]:
    return ((_key(*prefix, k), float(v), 0) for k, v in values.items() if isinstance(v, int | float))


def _key(*parts: str) -> str:
    """MLflow accepts few characters in a key, and no long ones."""
    return "/".join(re.sub(r"[^\w.-]+", "_", part)[:80] for part in parts)
