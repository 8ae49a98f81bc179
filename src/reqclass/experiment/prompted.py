"""Set up the language models that a request names."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import Field

from reqclass.errors import Settings, UserError
from reqclass.models.hardware import Hardware
from reqclass.models.llm.answer_cache import AnswerCache
from reqclass.models.llm.backend import Backend
from reqclass.models.llm.choice import choose_backend
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.usage import Budget, ModelRole, Prices, Unit
from reqclass.models.llm.wanted import BackendSettings, Choice

SMALL_PROPOSER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"  # see docs/results.md


class ModelSettings(Settings):
    name: str | None
    revision: str | None
    input_price: float | None = Field(ge=0)
    output_price: float | None = Field(ge=0)


class ProposerSettings(ModelSettings):
    base_url: str | None
    key_variable: str | None


class PromptingSettings(Settings):
    """The keys of a request that concern language models."""

    model: ModelSettings
    proposer: ProposerSettings | None = None
    backend: dict[str, Any]
    cache_answers: bool
    budget: float | None = Field(gt=0)
    budget_unit: Unit


@dataclass(frozen=True)
class Prompted:
    """The language models of a job; by default, none."""

    backends: Mapping[ModelRole, Backend] = field(default_factory=dict)
    config: Mapping[str, Any] = field(default_factory=dict)  # what affects the result
    keys_used: frozenset[str] = frozenset()
    budget: Budget = field(default_factory=Budget)

    @property
    def addresses(self) -> list[str]:
        """The servers that get the texts."""
        return [each.identity["base_url"] for each in self.backends.values() if "base_url" in each.identity]

    def models(self, cache: AnswerCache | None) -> dict[str, Any]:
        """As fields of a method's Setup."""
        return {
            "model" if role == "classifier" else role: LanguageModel(backend, role, cache)
            for role, backend in self.backends.items()
        }


def is_prompting_key(key: str) -> bool:
    groups = ("proposer", "backend", "cache_answers", "budget", "budget_unit")
    return key.split(".")[0] in groups or key.endswith("_price")


def plan_models(
    asked: PromptingSettings, name: str, revision: str | None, hardware: Hardware, searches: bool
) -> Prompted:
    choices: dict[ModelRole, Choice] = {"classifier": choose_backend(name, revision, asked.backend, hardware)}
    priced: dict[ModelRole, ModelSettings] = {"classifier": asked.model}
    keys = {"cache_answers", "budget", "backend", "backend.name", "model"}
    keys |= {f"model.{key}" for key in ModelSettings.model_fields}
    if searches:
        assert asked.proposer
        proposer = _proposer_name(name, choices["classifier"], asked.proposer)
        choices |= _with_proposer(name, revision, choices["classifier"], proposer, asked, hardware)
        is_unpriced = asked.proposer.input_price is None and asked.proposer.output_price is None
        is_same = choices["proposer"] is choices["classifier"]
        priced["proposer"] = asked.model if is_same and is_unpriced else asked.proposer
        keys |= {"proposer", *(f"proposer.{key}" for key in ProposerSettings.model_fields)}
        if not choices["proposer"].is_remote:
            keys.remove("proposer.key_variable")
    keys |= {f"backend.{key}" for choice in choices.values() for key in choice.keys_used}

    config: dict[str, Any] = {
        "model": {"name": name, "revision": choices["classifier"].revision},
        "backend": choices["classifier"].settings,
    }
    if searches:
        own = {f"backend_{key}": value for key, value in choices["proposer"].settings.items()}
        config["proposer"] = {"name": proposer, "revision": choices["proposer"].revision, **own}
    if not all(choice.is_remote for choice in choices.values()):
        config |= asdict(hardware)
        keys |= {"device", "precision"}
    budget = _budget(asked, priced, choices)
    if asked.budget:
        keys.add("budget_unit")
    if asked.budget and searches:  # other methods end the same under any budget that lets them finish
        config["budget"] = {"limit": budget.limit, "unit": budget.unit}
        if budget.unit == "money":
            config["budget"] |= {role: asdict(prices) for role, prices in budget.prices.items()}
    backends = {role: choice.backend for role, choice in choices.items()}
    return Prompted(backends, config, frozenset(keys), budget)


def _proposer_name(model: str, classifier: Choice, asked: ProposerSettings) -> str:
    """A capable classifier is its own proposer."""
    return asked.name or (SMALL_PROPOSER if classifier.backend.is_small and not asked.base_url else model)


def _with_proposer(
    model: str,
    revision: str | None,
    classifier: Choice,
    name: str,
    asked: PromptingSettings,
    hardware: Hardware,
) -> dict[ModelRole, Choice]:
    own = asked.proposer
    assert own
    if name == model and not own.base_url and own.revision in (None, classifier.revision):
        return {"proposer": classifier}
    values = asked.backend
    if own.base_url:
        shared = {key: value for key, value in values.items() if key in BackendSettings.model_fields}
        values = shared | {"name": "openai", "base_url": own.base_url}
    if own.key_variable or own.base_url:  # one server's key never goes to another
        values = values | {"key_variable": own.key_variable}
    proposer = choose_backend(name, own.revision, values, hardware, classifier.checkpoint, "proposer.")
    if classifier.checkpoint and proposer.checkpoint:
        classifier = choose_backend(model, revision, asked.backend, hardware, proposer.checkpoint)
    return {"classifier": classifier, "proposer": proposer}


def _budget(
    asked: PromptingSettings, priced: Mapping[ModelRole, ModelSettings], choices: Mapping[ModelRole, Choice]
) -> Budget:
    given = {role: (model.input_price, model.output_price) for role, model in priced.items()}
    prices = {role: Prices(a, b) for role, (a, b) in given.items() if a is not None and b is not None}
    begun = [role for role, pair in given.items() if pair != (None, None)]
    if begun or (asked.budget and asked.budget_unit == "money"):
        # Beside a model with prices, one in this process is free.
        needed = [role for role in given if role in begun or choices[role].is_remote] or list(given)
        if missing := [role for role in needed if role not in prices]:
            key = "model" if missing[0] == "classifier" else missing[0]
            raise UserError(
                f"To count money, set {key}.input_price and {key}.output_price, per million tokens."
            )
    return Budget(asked.budget or float("inf"), asked.budget_unit, prices)
