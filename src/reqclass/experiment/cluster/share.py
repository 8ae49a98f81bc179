"""What one of a launcher's jobs does: it has a worker process do its share of the tickets."""

import os
import signal
import socket
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired
from typing import Any

from hydra.core.hydra_config import HydraConfig

from reqclass.errors import UserError
from reqclass.experiment.cluster.ticket import Ticket, ticket

SETTINGS_IN_THE_ENVIRONMENT = ("REQCLASS_", "MLFLOW_", "HF_")
_THREAD_POOLS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
_ASKED_TO_STOP = (signal.SIGTERM, signal.SIGINT, getattr(signal, "SIGUSR2", None))  # as when pre-empted
_ATTEMPTS = 2  # a worker may be killed for another's use of memory


@dataclass(frozen=True)
class Share:
    """A new process reads the limits before it loads a library, and can be killed at no other's cost."""

    folder: Path
    tickets: int
    jobs: int
    working_folder: Path
    cores: int
    gpus: Sequence[str] | None  # CUDA_VISIBLE_DEVICES by job; None: as the launcher set it
    environment: Mapping[str, str] | None  # the command's settings; None: the job has inherited them
    command_process: int | None = None  # to end with, so that the command can have its cores again

    def __call__(self, config: object) -> None:
        job = int(HydraConfig.get().job.num)
        tickets = [ticket(self.folder, number) for number in range(job, self.tickets, self.jobs)]
        for needed in (tickets[0].path, self.working_folder):
            if not needed.exists():
                raise UserError(
                    f"{socket.gethostname()} does not see {needed}. The working folder and REQCLASS_CACHE "
                    "must be on a file system that all nodes share."
                )
        log, attempts = self.folder / f"job-{job}.log", Counter[Ticket]()
        while left := [each for each in tickets if not each.is_closed]:
            status = self._work(job, left, log)
            stopped_at = next((each for each in left if not each.is_closed), None)
            if stopped_at and -status not in _ASKED_TO_STOP:
                attempts[stopped_at] += 1
                if attempts[stopped_at] == _ATTEMPTS:
                    is_killed = status == -signal.SIGKILL
                    cause = "was killed, probably for lack of memory" if is_killed else f"crashed ({status})"
                    stopped_at.close(UserError(f"Its process on {socket.gethostname()} {cause}. See {log}"))

    def environment_of(self, job: int) -> dict[str, str]:
        own = dict(os.environ)
        if self.environment is not None:  # a node's own could send texts to a store that nobody announced
            own = {
                name: text for name, text in own.items() if not name.startswith(SETTINGS_IN_THE_ENVIRONMENT)
            }
            own |= self.environment
        if self.gpus is not None:
            own["CUDA_VISIBLE_DEVICES"] = self.gpus[job]
        return own | dict.fromkeys(_THREAD_POOLS, str(self.cores))

    def _work(self, job: int, tickets: Sequence[Ticket], log: Path) -> int:
        command = [sys.executable, "-P", "-m", "reqclass.experiment.cluster.worker"]
        options: dict[str, Any] = {"cwd": self.working_folder, "env": self.environment_of(job)}
        with log.open("ab") as out, Popen(command, stdin=PIPE, stdout=out, stderr=out, **options) as worker:
            assert worker.stdin
            with suppress(BrokenPipeError), worker.stdin:
                worker.stdin.write(b"\0".join(bytes(each.path) for each in tickets))
            while self._is_wanted():
                with suppress(TimeoutExpired):
                    return worker.wait(1)
            worker.send_signal(signal.SIGINT)
        raise UserError("The command has ended.")

    def _is_wanted(self) -> bool:
        try:
            if self.command_process:
                os.kill(self.command_process, 0)
        except ProcessLookupError:
            return False
        return True
