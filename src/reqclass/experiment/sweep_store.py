"""Optuna's record of a sweep: in the sweep's folder, or in a database that several people share."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import optuna
from filelock import FileLock
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from reqclass.data.tables import write_table
from reqclass.errors import OutageError, UserError, explaining_shortage
from reqclass.experiment.mlflow_store import without_password
from reqclass.experiment.run_folder import SWEEP_FILE, RunFolder
from reqclass.experiment.sweep_plan import SweepPlan
from reqclass.storage import atomically, read_json, sqlite_address, write_json

_TRIALS_BEFORE_PRUNING = 3


@contextmanager
def opened_study(plan: SweepPlan) -> Iterator[optuna.Study]:
    """With no trial running. A second process with the same sweep waits."""
    # All trials meet the same selection parts in the same order, so their running means compare.
    # A search's or a fit's own curve says too little about where it ends, and prunes nothing.
    pruner = optuna.pruners.MedianPruner(n_startup_trials=_TRIALS_BEFORE_PRUNING)
    shared = os.environ.get("REQCLASS_SWEEP_STORE")
    with _explaining_outage(shared or "study.db"), _claimed(plan) as name:
        study = optuna.create_study(
            storage=_shared_store(shared) if shared else _own_store(plan.folder / "study.db"),
            study_name=name,
            direction="maximize",
            load_if_exists=True,
            pruner=pruner if plan.file.select else optuna.pruners.NopPruner(),
        )
        for interrupted in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(interrupted.number, state=TrialState.FAIL)
        yield study


def check_free_for_sweep(plan: SweepPlan) -> None:
    mark = plan.folder / SWEEP_FILE
    if RunFolder(plan.folder).files or (mark.exists() and read_json(mark)["hash"] != plan.identity):
        raise UserError(f"output_dir={plan.folder} holds a different run or sweep. Choose another folder.")


def write_trials(plan: SweepPlan, study: optuna.Study) -> Path:
    keys, path = list(plan.distributions), plan.folder / "trials.csv"
    score = "selection_macro_f1" if plan.file.select else "test_macro_f1"
    rows = (
        [
            trial.number,
            _state(trial),
            *(trial.params.get(key) for key in keys),
            trial.value,
            " ".join(map(str, trial.user_attrs.get("scores", ()))),
            *(trial.user_attrs.get(key) for key in ("tokens", "seconds", "error")),
        ]
        for trial in study.trials
    )
    write_table(path, ["trial", "state", *keys, score, "by_repeat", "tokens", "seconds", "error"], rows)
    return path


def _state(trial: FrozenTrial) -> str:
    was_stopped = trial.state == TrialState.FAIL and "error" not in trial.user_attrs
    return "interrupted" if was_stopped else trial.state.name.lower()


@contextmanager
def _claimed(plan: SweepPlan) -> Iterator[str]:
    """Gives the study's name. It is the folder's own, as trials are nothing without the folder's runs."""
    plan.folder.mkdir(parents=True, exist_ok=True)
    with FileLock(plan.folder / ".lock"):
        check_free_for_sweep(plan)
        if not (mark := plan.folder / SWEEP_FILE).exists():
            name = f"{plan.name}-{secrets.token_hex(4)}"
            write_json(mark, {"hash": plan.identity, "study": name, **plan.file.model_dump()})
        yield read_json(mark)["study"]


def _own_store(path: Path) -> RDBStorage:
    if not path.exists():
        with atomically(path) as draft:  # Optuna refuses tables that a kill left without their version
            RDBStorage(sqlite_address(draft)).engine.dispose()
    return RDBStorage(sqlite_address(path))


def _shared_store(url: str) -> RDBStorage:
    try:
        return RDBStorage(url, {"pool_pre_ping": True})  # servers drop connections that idle through a fit
    except ImportError as error:
        raise UserError(f"REQCLASS_SWEEP_STORE needs its database driver: {error.__cause__}.") from error


@contextmanager
def _explaining_outage(store: str) -> Iterator[None]:
    try:
        with explaining_shortage():
            yield
    except (SQLAlchemyError, StorageInternalError) as error:
        cause = without_password(str(error.__cause__ or error)).partition("\n")[0].rstrip(".")
        raise OutageError(
            f"Optuna's store {without_password(store)} failed: {cause}. "
            "Finished work is kept; the same command resumes."
        ) from error
