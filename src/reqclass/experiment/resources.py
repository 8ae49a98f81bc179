"""Find the models and the hardware that a job runs on."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from reqclass.data.tasks import Task
from reqclass.errors import UserError, checked
from reqclass.experiment.config import Request, compose_request
from reqclass.experiment.keys import Common, Evaluation, Training
from reqclass.experiment.prompted import Prompted, is_prompting_key, plan_models
from reqclass.experiment.run_folder import RunFolder
from reqclass.methods.contract import Setup, build_method, method_type
from reqclass.methods.saved import SavedClassifier
from reqclass.models.checkpoint import find_checkpoint, find_recorded_checkpoint
from reqclass.models.llm.answer_cache import AnswerCache
from reqclass.models.llm.openai_backend import HOSTED

_MODEL_KEYS = {"model", "model.name", "model.revision"}
HARDWARE_KEYS = frozenset({"device", "precision"})


@dataclass
class Resources:
    """The model and hardware of a method."""

    asked: Common
    config: Mapping[str, Any] = field(default_factory=dict)
    keys_used: frozenset[str] = frozenset()
    setup: Setup = field(default_factory=lambda: Setup(()))
    prompted: Prompted = field(default_factory=Prompted)

    def unused(self, request: Request) -> set[str]:
        keys = _MODEL_KEYS | HARDWARE_KEYS | set(filter(is_prompting_key, request.given))
        return keys - self.keys_used

    def setup_for(self, task: Task, target: str, folder: RunFolder | None = None) -> Setup:
        setup = replace(self.setup, classes=task.classes[target], target=target)
        cache = None
        if self.prompted.backends and self.asked.cache_answers:
            cache = AnswerCache.shared()
        elif self.prompted.backends and folder:  # a run keeps its own answers until it ends, to resume
            cache = AnswerCache(folder.own_answers)
        return replace(setup, **self.prompted.models(cache))


def method_resources(asked: Common, method: Mapping[str, Any]) -> Resources:
    build_method(method, Setup(()))  # a bad setting is refused before any download
    kind, name = method_type(method), asked.model.name
    if not kind.uses_model:
        return Resources(asked)
    if not name:
        raise UserError(f"method={method['name']} needs a model. Set model or model.name.")
    hardware = asked.hardware
    if kind.prompts_model:
        prompted = plan_models(asked, name, asked.model.revision, hardware, kind.searches)
        return Resources(asked, prompted.config, prompted.keys_used, prompted=prompted)
    if name in HOSTED:
        raise UserError(
            f"method={method['name']} needs the weights, and {name} runs only on a remote server."
        )
    checkpoint = find_checkpoint(name, asked.model.revision)
    config = {"model": {"name": checkpoint.name, "revision": checkpoint.revision}, **asdict(hardware)}
    return Resources(asked, config, HARDWARE_KEYS | _MODEL_KEYS, Setup((), checkpoint, hardware))


def default_chooser(asked: Training) -> tuple[dict[str, Any], Resources]:
    """The probe that chooses rows for a method that cannot: its settings, and its model on this hardware."""
    probe = checked(Training, compose_request("train", ["method=probe"]).values)
    given = asked.chooser.model_dump(exclude_none=True)
    model = probe.model.model_copy(update={"name": given.pop("model", probe.model.name)})
    method = probe.method | given
    return method, method_resources(asked.model_copy(update={"model": model}), method)


def saved_resources(request: Request, asked: Evaluation, classifier: SavedClassifier) -> Resources:
    model, made_with = classifier.manifest.model, classifier.manifest.backend
    if not model:
        return Resources(asked)
    hardware = asked.hardware
    name = asked.model.name or model["name"]  # its folder may have moved, and servers have their own names
    find = find_checkpoint if asked.model.name else find_recorded_checkpoint
    if not made_with:
        config = {"model": model, **asdict(hardware)}
        if not method_type(classifier.manifest.method).shares_features:
            return Resources(asked, config, HARDWARE_KEYS, Setup((), hardware=hardware))
        checkpoint = find(name, model["revision"])
        return Resources(
            asked, config, HARDWARE_KEYS | {"model", "model.name"}, Setup((), checkpoint, hardware)
        )
    # The folder may be a stranger's, so it never decides where the texts go.
    if ("base_url" in made_with or model["name"] in HOSTED) and not asked.backend["base_url"]:
        raise UserError(
            f"The classifier prompts {model['name']} on a server. To send it these texts, name its address: "
            f"backend.base_url={made_with.get('base_url', 'URL')}"
        )
    if not asked.backend["base_url"]:
        find(name, model["revision"])
    inherited = ("window", "sampling", "max_tokens_key", "reasoning_effort", "enable_thinking")
    backend = {
        key: made_with[key] for key in inherited if key in made_with and f"backend.{key}" not in request.given
    }
    asked = asked.model_copy(update={"backend": asked.backend | backend})
    prompted = plan_models(asked, name, model["revision"], hardware, searches=False)
    if prompted.config["model"]["revision"] != model["revision"]:
        raise UserError(f"{name} is not the model that the classifier was made with, or it has changed.")
    return Resources(asked, prompted.config, prompted.keys_used - {"model.revision"}, prompted=prompted)
