"""Find the folders of an MLflow experiment's runs."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from mlflow.utils.file_utils import local_file_uri_to_path
from mlflow.utils.uri import is_local_uri

from reqclass.errors import OutageError, UserError
from reqclass.experiment.mlflow_store import LOCAL_STORE, configured_store, open_store, without_password
from reqclass.experiment.run_folder import RunFolder
from reqclass.wording import listed

_DOWNLOADS_AT_ONCE = 8


def experiment_folders(name: str, downloads: Path) -> tuple[list[Path], int]:
    """Of the finished runs, and how many others there are. A server's files are copied into `downloads`."""
    if not (os.environ.get("MLFLOW_TRACKING_URI") or Path(LOCAL_STORE).exists()):
        raise UserError(
            f"There is no {LOCAL_STORE} in this folder. Go to the runs' working folder, "
            "or set MLFLOW_TRACKING_URI."
        )
    try:
        client = open_store()
        runs = list(_runs(client, name))
        finished = [run for run in runs if run.info.status == "FINISHED"]
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            folders = list(pool.map(lambda run: _folder(client, run, downloads), finished))
        return folders, len(runs) - len(finished)
    except MlflowException as error:
        raise OutageError(f"MLflow: {without_password(error.message)}") from error


def _runs(client: MlflowClient, name: str) -> Iterator[Run]:
    experiment = client.get_experiment_by_name(name)
    if not experiment or experiment.lifecycle_stage == "deleted":
        names = listed(each.name for each in client.search_experiments())
        raise UserError(f"{configured_store() or LOCAL_STORE} has no experiment {name!r}. It has: {names}.")
    token = None
    while True:
        # A sweep's own runs have no rows, and so no such parameter.
        page = client.search_runs([experiment.experiment_id], "params.`dataset.hash` != ''", page_token=token)
        yield from page
        if not (token := page.token):
            return


def _folder(client: MlflowClient, run: Run, downloads: Path) -> Path:
    if is_local_uri(run.info.artifact_uri):
        path = Path(local_file_uri_to_path(run.info.artifact_uri))
        if not RunFolder(path).config.exists():
            raise UserError(
                f"MLflow expects the run {run.info.run_name} in {path}. If it has moved, "
                "name the run folders instead."
            )
        return path
    folder = RunFolder(downloads / run.info.run_id)
    wanted = [folder.config, folder.metrics, folder.predictions, folder.splits]
    if "search/proposals" in run.data.metrics:
        wanted += [folder.trace, folder.initial_predictions]
    folder.path.mkdir()
    for path in wanted:
        client.download_artifacts(run.info.run_id, path.name, str(folder.path))
    return folder.path
