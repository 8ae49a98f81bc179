"""Choose the probe's models by the texts' language and the user's patience."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from reqclass.data.tasks import Task
from reqclass.errors import UserError, checked
from reqclass.experiment.config import compose_request
from reqclass.experiment.keys import Training
from reqclass.experiment.resources import method_resources
from reqclass.methods.contract import Method, build_method
from reqclass.models.hardware import Hardware, choose_hardware

Effort = Literal["fast", "usual", "thorough"]


@dataclass(frozen=True)
class Probes:
    methods: Mapping[str, Method[Any]]  # by target, unfitted
    method: dict[str, Any]
    model: dict[str, str]


def choose_probes(task: Task, effort: Effort, is_english: bool, settings: Sequence[str]) -> Probes:
    """`settings` are overrides, as train.py takes them."""
    if effort not in get_args(Effort):
        raise UserError(f"There is no effort {effort!r}. Choose from: {', '.join(get_args(Effort))}.")
    if "method" in (given := {setting.partition("=")[0] for setting in settings}):
        raise UserError(
            "Only the probe learns here. Train another method first, and name it as --classifier."
        )
    plain = _asked(settings)
    model = model_for(effort, is_english, choose_hardware(plain.device, plain.precision))
    # An embedder beside another would add nothing.
    asked = _asked([f"model={model}", *["method.embedder=null"] * ("t5" not in model), *settings])
    resources = method_resources(asked, asked.method)
    methods = {t.name: build_method(asked.method, resources.setup_for(task, t.name)) for t in task.targets}
    used = resources.keys_used | {f"method.{key}" for key in asked.method}
    refuse_unused(given - (used - set.intersection(*(each.ignored_keys() for each in methods.values()))))
    return Probes(methods, asked.method, resources.config["model"])


def model_for(effort: Effort, is_english: bool, hardware: Hardware) -> str:
    """The usual one is the best that reads 2,000 rows in minutes. docs/results.md has their scores."""
    if not is_english:
        return "multilingual_mpnet" if effort == "thorough" else "multilingual_minilm"
    if effort == "fast":
        return "minilm"
    return "flan_t5_base" if effort == "usual" and hardware == Hardware("cpu", "fp32") else "flan_t5_large"


def _asked(settings: Sequence[str]) -> Training:
    return checked(Training, compose_request("train", ["method=probe", *settings]).values)


def refuse_unused(keys: set[str]) -> None:
    if keys:
        raise UserError(f"{', '.join(sorted(keys))} would have no effect here. Remove it.")
