"""Zero-shot, few-shot and chain-of-thought prompting."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from string import Template
from typing import Any, ClassVar, Literal, Self, TypeVar

from pydantic import Field

from reqclass.data.requirements import one_line
from reqclass.errors import Settings, UserError
from reqclass.methods.contract import Example, Method, Probabilities
from reqclass.methods.observer import UNOBSERVED, Observer
from reqclass.methods.prompts.classifier import PromptClassifier
from reqclass.methods.prompts.examples import Examples, Row, drawn
from reqclass.methods.prompts.files import read_definitions, read_templates, shown_names
from reqclass.methods.prompts.prompt import Prompt, Style, class_labels
from reqclass.methods.prompts.threshold import Threshold
from reqclass.models.llm.backend import MOST_ONE_TOKEN_LABELS
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.usage import Bill, overall
from reqclass.storage import read_json, write_json

PROMPT_FILE = "prompt.json"
_SECONDS_PER_EXAMPLE = 1e-5


class PromptSettings(Settings):
    style: str
    definitions: str
    steps: bool
    answer: Literal["auto", "score", "generate"]
    numbered: bool
    votes: int = Field(ge=1, le=15)
    max_tokens: int = Field(ge=1)
    shots: int = Field(0, ge=0)
    examples: Literal["random", "nearest"] = "random"


P = TypeVar("P", bound=PromptSettings)


class _Stored(Settings):
    """The part of prompt.json from which its messages are made."""

    style: Style
    definitions: tuple[str, ...]
    steps: bool
    outside: tuple[Row, ...]
    internal: tuple[Row, ...]
    shots: int
    nearest: bool


class Prompting(Method[P]):
    settings_type: ClassVar[type[Settings]] = PromptSettings
    prompts_model = True

    @property
    def needs_examples(self) -> bool:
        return self.settings.shots > 0

    def ignored_keys(self) -> set[str]:
        ignored = {"oversample"} | (set() if self.classifier.max_tokens else {"method.max_tokens"})
        if not self._model.backend.answers_vary(self.classifier.max_tokens is not None):
            ignored.add("method.votes")
        if not self.setup.continues:
            ignored.add("method.internal_shots")
        if "definition" not in Template(self.classifier.prompt.style.definition).get_identifiers():
            if self.searches:
                raise UserError(f"method.style={self.settings.style} shows no definitions to optimise.")
            ignored.add("method.definitions")
        return ignored if self.settings.shots else ignored | {"method.examples"}

    def file_contents(self) -> Any:
        return [self.classifier.prompt.style.model_dump(), self.classifier.prompt.definitions]

    @cached_property
    def classifier(self) -> PromptClassifier:
        """Until a fit or a load replaces it, the one that the settings describe."""
        settings, backend, setup = self.settings, self._model.backend, self.setup
        usual = "choice" if backend.prefers_multiple_choice else "plain"
        style = read_templates(
            Style, "method.style", usual if settings.style == "auto" else settings.style, "styles"
        )
        names, scores = shown_names(setup.target, setup.classes), self._scores_labels()
        one_token = scores and backend.scores_one_token
        prompt = Prompt(
            style,
            names,
            class_labels(names, "numbers" if settings.numbered else style.labels, one_token),
            read_definitions(settings.definitions, setup.target, setup.classes),
            steps=settings.steps,
            reasoned=settings.steps and not scores,
        )
        for name, definition in zip(names, prompt.definitions, strict=True):
            if not backend.can_read(definition or name):
                raise UserError(
                    f"The model has no tokens for the script of the class {name}. Describe the classes in "
                    "English with method.definitions=FILE, or choose another model."
                )
        examples = Examples(count=settings.shots, nearest=settings.examples == "nearest")
        return PromptClassifier(
            self._model, prompt, examples, None if scores else settings.max_tokens, settings.votes
        )

    def fit(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        usable = [example for example in examples if example.role != "validation"]
        return self._with(self._showing(usable, seed))

    def continue_on(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        old = self.classifier.examples
        internal = (*drawn(self._rows(examples), seed), *old.internal)
        count = max(old.count, min(len(internal), self._most_internal_shots))
        return self._with(replace(self.classifier, examples=replace(old, internal=internal, count=count)))

    def predict_proba(self, texts: Sequence[str], observer: Observer = UNOBSERVED) -> Probabilities:
        return self.classifier.classify(texts, observer)

    def save(self, folder: Path) -> None:
        write_json(folder / PROMPT_FILE, self._exported(self.classifier))

    def load(self, folder: Path) -> Self:
        saved = read_json(folder / PROMPT_FILE)
        stored, labels, backend = _Stored(**saved["parts"]), tuple(saved["labels"]), self._model.backend
        names, scores = shown_names(self.setup.target, self.setup.classes), saved["answer"] == "score"
        is_scorable = not backend.scores_one_token or all(len(label) == 1 for label in labels)
        if scores and not (backend.gives_probabilities and is_scorable):
            raise UserError(
                "This classifier scores its labels in a way that the server cannot. Use the back end that "
                "it was made with."
            )
        reasoned = stored.steps and not scores
        prompt = Prompt(
            stored.style, names, labels, stored.definitions, steps=stored.steps, reasoned=reasoned
        )
        examples = Examples(stored.outside, stored.internal, stored.shots, stored.nearest)
        threshold = saved["threshold"] and Threshold(**saved["threshold"])
        if threshold and len(threshold.offsets) != len(names):
            raise ValueError("its threshold does not have an offset for each class")
        loaded = PromptClassifier(
            self._model, prompt, examples, saved["max_tokens"], self.settings.votes, threshold
        )
        if loaded.exported()["messages"] != saved["messages"]:
            raise ValueError("its messages are not those that its parts give with this model and window")
        return self._with(loaded)

    def predict_bill(self, texts: Sequence[str]) -> Bill:
        return {"classifier": self._typical(texts).forecast(texts)}

    def fit_seconds(self, examples: Sequence[Example]) -> float:
        return _SECONDS_PER_EXAMPLE * len(examples) + overall(self.fit_bill(examples)).seconds

    def continue_seconds(self, examples: Sequence[Example]) -> float:
        return _SECONDS_PER_EXAMPLE * len(examples) + overall(self.continue_bill(examples)).seconds

    def predict_seconds(self, texts: Sequence[str]) -> float:
        return overall(self.predict_bill(texts)).seconds

    @property
    def _model(self) -> LanguageModel:
        assert self.setup.model
        return self.setup.model

    @property
    def _most_internal_shots(self) -> int:
        return self.settings.shots

    def _scores_labels(self) -> bool:
        backend, wanted = self._model.backend, self.settings.answer
        too_many = backend.scores_one_token and len(self.setup.classes) > MOST_ONE_TOKEN_LABELS
        possible = backend.gives_probabilities and not too_many
        if wanted == "score" and not possible:
            cause = f"at most {MOST_ONE_TOKEN_LABELS} classes on a server" if too_many else "backend.logprobs"
            raise UserError(f"method.answer=score needs {cause}. Use method.answer=generate.")
        return possible and wanted != "generate"

    def _rows(self, examples: Sequence[Example]) -> list[Row]:
        return [(one_line(example.text), self.setup.classes.index(example.label)) for example in examples]

    def _showing(self, examples: Sequence[Example], seed: int) -> PromptClassifier:
        """The classifier with examples drawn from these."""
        internal, outside = (
            tuple(drawn(self._rows([e for e in examples if (e.role == "internal") == own]), seed))
            for own in (True, False)
        )
        return replace(
            self.classifier, examples=replace(self.classifier.examples, outside=outside, internal=internal)
        )

    def _typical(self, texts: Sequence[str]) -> PromptClassifier:
        """For forecasts, in which the texts stand in for examples that are not chosen yet."""
        if self.classifier.examples.for_text(""):
            return self.classifier
        rows = tuple((one_line(text), 0) for text in texts)
        return replace(self.classifier, examples=Examples(rows, count=self.settings.shots))

    def _with(self, classifier: PromptClassifier) -> Self:
        changed = copy.copy(self)
        changed.classifier = classifier
        return changed

    def _exported(self, classifier: PromptClassifier) -> dict[str, Any]:
        prompt, examples = classifier.prompt, classifier.examples
        # Rows that no prompt will show stay out of the file.
        kept = None if examples.nearest and examples.count else examples.count
        internal = examples.internal[:kept]
        parts = _Stored(
            style=prompt.style,
            definitions=prompt.definitions,
            steps=prompt.steps,
            internal=internal,
            outside=examples.outside[: kept and kept - len(internal)],
            shots=examples.count,
            nearest=examples.nearest,
        )
        return {"classes": list(self.setup.classes), **classifier.exported(), "parts": parts.model_dump()}


METHOD = Prompting
