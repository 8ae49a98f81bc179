"""Do the runs whose tickets standard input names."""

import os
import socket
import sys
import traceback
from pathlib import Path

import torch

from reqclass.errors import OutageError, UserError
from reqclass.experiment.cluster.ticket import Ticket
from reqclass.experiment.config import Request
from reqclass.experiment.mlflow_store import without_password
from reqclass.experiment.planning import plan_job
from reqclass.experiment.runner import run_job


def work(ticket: Ticket) -> None:
    try:
        _run(ticket)
    except Exception as error:  # one run must not cost the others
        print(without_password(traceback.format_exc()), flush=True)
        described = UserError(without_password(f"{type(error).__name__}: {error}"))
        ticket.close(error if isinstance(error, UserError) else described)
    else:
        ticket.close(None)


def _run(ticket: Ticket) -> None:
    fields, run_hash = ticket.read()
    fields["given"] = frozenset(fields["given"])
    job, node = plan_job(Request(**fields)), socket.gethostname()
    if job.config["run"]["hash"] != run_hash:
        raise OutageError(
            f"On {node} this is another run: a library, the code, a model or a file differs there."
        )
    print(f"{job.folder.path} on {node}, threads: {torch.get_num_threads()}", flush=True)
    run_job(job)


if __name__ == "__main__":
    for path in sys.stdin.buffer.read().split(b"\0"):
        work(Ticket(Path(os.fsdecode(path))))
