"""Choose the probe's models by the texts' language and the user's patience."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from reqclass.data.tasks import Task
from reqclass.errors import UserError, checked
from reqclass.experiment.config import compose_request
from reqclass.experiment.keys import Training
from reqclass.experiment.resources import method_resources
from reqclass.methods.contract import Method, build_method

Effort = Literal["fast", "usual", "thorough"]

_ALONE = "method.embedder=null"
_ENGLISH: dict[Effort, list[str]] = {
    "fast": ["model=minilm", _ALONE],
    "usual": ["model=flan_t5_base"],
    "thorough": ["model=flan_t5_large"],
}
_MULTILINGUAL: dict[Effort, list[str]] = {
    "fast": ["model=multilingual_minilm", _ALONE],
    "usual": ["model=multilingual_minilm", _ALONE],
    "thorough": ["model=multilingual_mpnet", _ALONE],
}


@dataclass(frozen=True)
class Probes:
    methods: Mapping[str, Method[Any]]  # by target, unfitted
    method: dict[str, Any]
    model: dict[str, str]


def choose_probes(task: Task, effort: Effort, is_english: bool, settings: Sequence[str]) -> Probes:
    """`settings` are overrides, as train.py takes them."""
    if effort not in _ENGLISH:
        raise UserError(f"There is no effort {effort!r}. Choose from: {', '.join(_ENGLISH)}.")
    usual = (_ENGLISH if is_english else _MULTILINGUAL)[effort]
    request = compose_request("train", ["method=probe", *usual, *settings])
    asked = checked(Training, request.values)
    given = {setting.partition("=")[0] for setting in settings}
    if "method" in given:
        raise UserError(
            "Only the probe learns here. Train another method first, and name it as --classifier."
        )
    resources = method_resources(asked, asked.method)
    methods = {t.name: build_method(asked.method, resources.setup_for(task, t.name)) for t in task.targets}
    used = resources.keys_used | {f"method.{key}" for key in asked.method}
    refuse_unused(given - (used - set.intersection(*(each.ignored_keys() for each in methods.values()))))
    return Probes(methods, asked.method, resources.config["model"])


def refuse_unused(keys: set[str]) -> None:
    if keys:
        raise UserError(f"{', '.join(sorted(keys))} would have no effect here. Remove it.")
