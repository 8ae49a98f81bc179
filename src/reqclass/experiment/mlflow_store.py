"""Reach MLflow's store: the working folder's, or the one that the user named."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from reqclass.errors import OutageError, UserError, explaining_shortage
from reqclass.storage import atomically, sqlite_address

LOCAL_STORE = "mlflow.db"


def configured_store() -> str | None:
    """The store that the user named in place of the working folder's, fit for showing."""
    uri = os.environ.get("MLFLOW_TRACKING_URI")
    return without_password(uri) if uri else None


def without_password(text: str) -> str:
    """
    >>> without_password("No postgresql://me:a/b@c@host/db?password=d&port=1 here")
    'No postgresql://host/db?password=*&port=1 here'
    """
    return re.sub(r"(?i)(password|pwd|token)=[^&\s]*", r"\1=*", re.sub(r"://\S*@", "://", text))


def open_store() -> MlflowClient:
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "3")  # the default is silent for minutes
    return MlflowClient(os.environ.get("MLFLOW_TRACKING_URI") or sqlite_address(Path(LOCAL_STORE)))


@contextmanager
def opened_experiment(name: str) -> Iterator[tuple[MlflowClient, str]]:
    """A client and the experiment's id, under a lock, as jobs that start together would race."""
    with explaining_outage((MlflowException, SQLAlchemyError)), FileLock(f"{LOCAL_STORE}.lock"):
        if not (configured_store() or Path(LOCAL_STORE).exists()):
            _create_local_store()
        client = open_store()
        if not client.get_experiment_by_name(name):
            _create_experiment(client, name)
        experiment = client.get_experiment_by_name(name)
        assert experiment
        if experiment.lifecycle_stage == "deleted":
            raise UserError(f"experiment={name} was deleted in MLflow. Restore it or choose another name.")
        yield client, experiment.experiment_id


@contextmanager
def explaining_outage(kinds: tuple[type[Exception], ...] = (MlflowException,)) -> Iterator[None]:
    try:
        with explaining_shortage():
            yield
    except kinds as error:
        said = without_password(str(error)).partition("\n")[0]
        is_silent = re.search("Failed to establish|Failed to resolve|timed out|Connection aborted", said)
        cause = "cannot be reached" if is_silent else f"failed: {said[:300]}"
        raise OutageError(
            f"MLflow at {configured_store() or LOCAL_STORE} {cause.rstrip('.')}. "
            "Finished work is kept; the same command resumes."
        ) from error


def _create_local_store() -> None:
    """MLflow makes its tables in many steps, and cannot go on if it was killed between two."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore  # slow, and a server's user needs none

    with atomically(Path.cwd() / LOCAL_STORE) as draft:
        SqlAlchemyStore(sqlite_address(draft), "mlruns").engine.dispose()


def _create_experiment(client: MlflowClient, name: str) -> None:
    # Left to itself, MLflow reads "%20" in a folder's name as a space, and writes the files elsewhere.
    place = None if configured_store() else Path("mlruns").absolute().as_uri()
    try:
        client.create_experiment(name, place)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":  # a job in another working folder was faster
            raise
