"""What the user is told before jobs start: the time, the cost, and where their texts will go."""

from collections.abc import Iterator, Sequence

from reqclass.experiment.estimate import Estimate
from reqclass.experiment.job import Job
from reqclass.experiment.mlflow_store import configured_store
from reqclass.wording import count, duration, money


def announcement(jobs: Sequence[Job], work: str, expected: Estimate) -> Iterator[str]:
    with_model = [job.config for job in jobs if "device" in job.config]
    where = " on {device} in {precision}".format_map(with_model[0]) if with_model else ""
    if not expected.seconds:
        yield f"{work}: already finished."
    elif jobs[0].request.node_device or (jobs[0].classifier and jobs[0].trains):
        # The nodes' speed is unknown, and saved weights are not loaded for an estimate.
        yield f"{work}{where}."
    else:
        yield f"{work}: about {duration(expected.seconds)}{where}."
    for role, usage in expected.bill.items():
        yield (
            f"  The {role} takes up to {count(usage.calls, 'call')}, {usage.input_tokens:,} tokens in and "
            f"{usage.output_tokens:,} out."
        )
    if expected.money is not None:
        yield f"  At the given prices that costs up to {money(expected.money)}."
    for address in dict.fromkeys(address for job in jobs for address in job.prompted.addresses):
        yield f"The requirements' text goes to {address}"
    if store := configured_store():
        yield f"Run files, with the requirements' text, go to MLFLOW_TRACKING_URI: {store}"
