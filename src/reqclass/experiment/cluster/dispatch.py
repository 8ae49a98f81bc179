"""Have a launcher's nodes fit some jobs, so that running them here only collects their results."""

import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from reqclass.errors import OutageError, UserError
from reqclass.experiment.cluster.launcher import Launcher
from reqclass.experiment.cluster.ticket import Ticket, ticket
from reqclass.experiment.job import Job
from reqclass.experiment.mlflow_store import opened_experiment
from reqclass.experiment.runner import is_fitted
from reqclass.experiment.tracking import fail_if_running
from reqclass.models.hardware import node_hardware
from reqclass.storage import cache_folder, remove

Report = Callable[[int, int], None]  # told how many runs have ended, and of how many

_SECONDS_BETWEEN_LOOKS = 10


@dataclass
class Cluster:
    launcher: Launcher
    report: Report
    _errors: dict[Path, UserError] = field(default_factory=dict)  # by run folder

    def fit(self, jobs: Iterable[Job]) -> None:
        """In one launch, those that are unfinished and have not failed."""
        distinct = {job.folder.path: job for job in jobs if not self.has_failed(job)}
        if not (left := [job for job in distinct.values() if not is_fitted(job)]):
            return
        # An unreachable store should fail once, here, and not in every job.
        with opened_experiment(left[0].config["experiment"]):
            folder = Path(tempfile.mkdtemp(dir=cache_folder("jobs"))).resolve()
        tickets = [ticket(folder, number) for number in range(len(left))]
        for own, job in zip(tickets, left, strict=True):
            own.issue(self._request_for_node(job), job.config["run"]["hash"])
        lost: UserError | None = None
        try:
            with self._reporting(tickets):
                self.launcher.launch(self.launcher.share(folder, len(left), _key_variables(left)))
        except OutageError as error:
            lost = error
        for written in (folder, *{job.folder.path.parent for job in left}):
            list(written.glob("*"))  # NFS remembers that a file was absent until its folder is listed
        for own, job in zip(tickets, left, strict=True):
            if failure := own.error if own.is_closed else lost:
                self._errors[job.folder.path] = failure
            if failure and own.is_closed and not isinstance(failure, OutageError):
                fail_if_running(job.config)  # a killed process cannot
        if not any(map(self.has_failed, left)):
            remove(folder)

    def has_failed(self, job: Job) -> bool:
        return job.folder.path in self._errors

    def check_fitted(self, job: Job) -> None:
        if error := self._errors.get(job.folder.path):
            raise error
        if not is_fitted(job):
            raise UserError(f"A node wrote {job.folder.path} where this machine cannot see it.")

    def _request_for_node(self, job: Job) -> dict[str, Any]:
        request, values = job.request, job.request.values
        hardware = node_hardware(self.launcher.device, values["device"], values["precision"])
        changes = {"values": values | asdict(hardware), "given": sorted(request.given), "node_device": None}
        return asdict(request) | changes

    @contextmanager
    def _reporting(self, tickets: Sequence[Ticket]) -> Iterator[None]:
        has_ended = threading.Event()

        def watch() -> None:
            reported = 0
            while not has_ended.wait(_SECONDS_BETWEEN_LOOKS):
                if (closed := sum(each.is_closed for each in tickets)) > reported:
                    self.report(reported := closed, len(tickets))

        self.report(0, len(tickets))
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            has_ended.set()


def _key_variables(jobs: Sequence[Job]) -> list[str]:
    asked = [job.request.values for job in jobs if job.prompted.addresses]
    groups = [values.get(group) or {} for values in asked for group in ("backend", "proposer")]
    return [name for group in groups if (name := group.get("key_variable"))]
