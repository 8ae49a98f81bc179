"""The memorisation probe of Zadenoori et al. (2026): can a model finish a requirement from its first half?"""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import Template

from pydantic import model_validator

from reqclass.analysis.continuations import Continuation
from reqclass.data.loading import load_dataset
from reqclass.errors import Settings, UserError, checked, explaining_shortage
from reqclass.experiment.config import choices, compose_request, with_values
from reqclass.experiment.keys import Evaluation
from reqclass.experiment.prompted import Prompted
from reqclass.experiment.resources import method_resources
from reqclass.methods.observer import UNOBSERVED, Observer, Stage
from reqclass.methods.prompts.files import check_fields, read_templates
from reqclass.models.llm.answer_cache import AnswerCache
from reqclass.models.llm.backend import Chat, Sampling, asking
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.usage import Usage
from reqclass.storage import derive_seed
from reqclass.workflows.probe_choice import refuse_unused
from reqclass.workflows.references import datasets

# Shorter texts can be guessed, and longer ones would not fit a small model's window.
FEWEST_WORDS, MOST_WORDS = 8, 80
_SAMPLING = Sampling(max_tokens=128)


class _Request(Settings):
    request: str

    @model_validator(mode="after")
    def _has_fields(self) -> "_Request":
        check_fields(self, "request", allowed="words", required="beginning")
        return self


@dataclass(frozen=True)
class _Halves:
    dataset: str
    id: str
    beginning: str
    rest: str


@dataclass(frozen=True)
class Leakage:
    """A probe that has been checked. No text has gone to a model yet."""

    models: Mapping[str, LanguageModel]
    prompted: Sequence[Prompted]
    halves: Sequence[_Halves]
    request: Template

    @classmethod
    def of(
        cls,
        models: Sequence[str],
        dataset_names: Sequence[str],
        rows: int,
        seed: int,
        prompt: str,
        settings: Sequence[str],
    ) -> "Leakage":
        if rows < 2:
            raise UserError("--rows must be at least 2.")
        keys = {setting.partition("=")[0] for setting in settings}
        if named := keys & {"model", "model.name", "dataset", "seed"}:
            raise UserError(f"Use --{min(named).removesuffix('.name')} in place of {min(named)}=.")
        request = Template(read_templates(_Request, "--prompt", prompt, "leakage").request)
        halves = [each for name in dict.fromkeys(dataset_names) for each in _drawn(name, rows, seed)]
        found = {name: _model(name, settings) for name in dict.fromkeys(models)}
        used = {key for _, prompted in found.values() for key in prompted.keys_used}
        refuse_unused(
            {key for key in keys if key not in used or key.startswith("budget") or key.endswith("_price")}
        )
        return cls(
            {name: model for name, (model, _) in found.items()},
            [each for _, each in found.values()],
            halves,
            request,
        )

    @property
    def addresses(self) -> list[str]:
        return list(dict.fromkeys(address for each in self.prompted for address in each.addresses))

    def forecast(self) -> Usage:
        """About the most that it takes."""
        own = (
            model.backend.forecast(self._chats(model), _SAMPLING.max_tokens) for model in self.models.values()
        )
        return sum(own, Usage())

    def continuations(self, observer: Observer = UNOBSERVED) -> list[Continuation]:
        found = []
        for at, (name, model) in enumerate(self.models.items()):
            stage = Stage(observer, at / len(self.models), (at + 1) / len(self.models))
            with explaining_shortage():
                answers = model.generate(self._chats(model), _SAMPLING, meter=stage)
            found += [
                Continuation(name, each.dataset, each.id, each.beginning, each.rest, answer.text)
                for each, answer in zip(self.halves, answers, strict=True)
            ]
        return found

    def _chats(self, model: LanguageModel) -> list[Chat]:
        return [
            asking(
                self.request.substitute(beginning=model.as_text(each.beginning), words=len(each.rest.split()))
            )
            for each in self.halves
        ]


def _drawn(name: str, rows: int, seed: int) -> list[_Halves]:
    """Copies of a text count once, and a smaller sample is part of a larger one."""
    if name not in datasets():
        raise UserError(f"There is no --dataset {name}. Choose from: {', '.join(datasets())}.")
    values = compose_request("train", [f"dataset={name}"]).values
    distinct = {row.text_key: row for row in load_dataset(values["dataset"], values["task"]["name"]).rows}
    fitting = [row for row in distinct.values() if FEWEST_WORDS <= len(row.text.split()) <= MOST_WORDS]
    random.Random(derive_seed(seed, "leakage")).shuffle(fitting)
    return [
        _Halves(name, row.id, " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :]))
        for row in fitting[:rows]
        for words in [row.text.split()]
    ]


def _model(name: str, settings: Sequence[str]) -> tuple[LanguageModel, Prompted]:
    is_bundled = name in choices("model")
    request = compose_request("evaluate", ["method=zero_shot", *[f"model={name}"] * is_bundled, *settings])
    asked = checked(
        Evaluation, (request if is_bundled else with_values(request, {"model.name": name})).values
    )
    assert asked.method
    prompted = method_resources(asked, asked.method).prompted
    return prompted.models(AnswerCache.shared() if asked.cache_answers else None)["model"], prompted
