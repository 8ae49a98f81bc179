"""The methods that advice compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reqclass.errors import UserError, checked
from reqclass.experiment.config import choices, compose_request
from reqclass.experiment.keys import Training
from reqclass.experiment.resources import HARDWARE_KEYS, method_resources
from reqclass.methods.contract import Method, build_method
from reqclass.workflows.labelling import Labelling

PROBE, FLOOR = "probe", "tfidf"


@dataclass(frozen=True)
class Candidate:
    methods: Mapping[str, Method[Any]]  # by target, unfitted
    is_cheap: bool


def hardware_settings(settings: Sequence[str]) -> list[str]:
    return [each for each in settings if each.partition("=")[0] in HARDWARE_KEYS]


def candidates_for(labelling: Labelling, others: Sequence[str]) -> dict[str, Candidate]:
    """The probe is the one that classify would use. The others follow their own recipes."""
    if unknown := [name for name in others if name not in choices("method")]:
        raise UserError(f"There is no --method {unknown[0]}. Choose from: {', '.join(choices('method'))}.")
    task, found = labelling.specification.task, {PROBE: Candidate(labelling.probes.methods, is_cheap=True)}
    hardware = hardware_settings(labelling.options.settings)
    for name in (name for name in dict.fromkeys([FLOOR, *others]) if name != PROBE):
        asked = checked(Training, compose_request("train", [f"method={name}", *hardware]).values)
        resources = method_resources(asked, asked.method)
        methods = {
            t.name: build_method(asked.method, resources.setup_for(task, t.name)) for t in task.targets
        }
        found[name] = Candidate(methods, is_cheap=name == FLOOR)
    return found
