"""Join what the probe's models and its word counts make of some texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from reqclass.errors import Settings, UserError
from reqclass.methods.contract import Setup
from reqclass.methods.observer import UNOBSERVED, Observer, Stage
from reqclass.methods.probing.process import class_codes
from reqclass.methods.probing.questions import Question, questions_for
from reqclass.methods.probing.space import OWN, Layout, Points, count_words
from reqclass.models.checkpoint import Checkpoint, find_checkpoint, find_recorded_checkpoint
from reqclass.models.features.readers import YES
from reqclass.models.features.source import FeatureSource
from reqclass.models.pretrained import writes_text


class ReadingSettings(Settings):
    question: str | None = Field(min_length=1)
    definitions: str | None
    max_length: int = Field(ge=1)
    embedder: str | None
    embedder_weight: float | None = Field(gt=0)
    answer_weight: float = Field(ge=0)


@dataclass(frozen=True)
class Reading:
    settings: ReadingSettings
    setup: Setup
    questions: Sequence[Question]
    models: Sequence[Checkpoint]  # the one that is asked, then any embedder

    @classmethod
    def new(cls, settings: ReadingSettings, setup: Setup) -> Self:
        assert setup.checkpoint, "only a loaded classifier does without one"
        if settings.question or not writes_text(setup.checkpoint.folder):  # a question blurs an embedding
            questions = [Question(settings.question or "")]
        else:
            questions = questions_for(setup.target, setup.classes, settings.definitions)
        embedder = [find_checkpoint(settings.embedder, None, "method.embedder")] if settings.embedder else []
        return cls(settings, setup, questions, [setup.checkpoint, *embedder])

    @classmethod
    def as_described(cls, settings: ReadingSettings, setup: Setup, description: Any) -> Self:
        name, revisions = description["model"], description["revisions"]
        models = [setup.checkpoint or find_recorded_checkpoint(name, revisions[0])]
        if settings.embedder:
            models.append(find_recorded_checkpoint(settings.embedder, revisions[-1]))
        for model, revision in zip(models, revisions, strict=True):
            if model.revision != revision:
                raise UserError(
                    f"{model.name} is not the model that the classifier was made with, or it has changed."
                )
        return cls(settings, setup, [Question(*each) for each in description["questions"]], models)

    @property
    def description(self) -> dict[str, Any]:
        revisions = [model.revision for model in self.models]
        return {"model": self.models[0].name, "revisions": revisions, "questions": self.questions}

    @cached_property
    def sources(self) -> list[FeatureSource]:
        model, *embedder = self.models
        asked = [*((model, each.text) for each in self.questions), *((each, "") for each in embedder)]
        together = frozenset(each.folder for each in self.models)
        return [
            FeatureSource(checkpoint, self.setup.hardware, question, self.settings.max_length, together)
            for checkpoint, question in asked
        ]

    @property
    def _embedder_weight(self) -> float:
        """A text's subject tells many classes apart, but between two it mostly tells the project."""
        return self.settings.embedder_weight or (0.1 if len(self.setup.classes) == 2 else 0.4)

    def __call__(self, texts: Sequence[str], observer: Observer = UNOBSERVED) -> tuple[Points, Layout]:
        """The raw features, as texts of the own project."""
        parts: list[NDArray[np.float32]] = []
        layout, asked, classes = [], len(self.questions), self.setup.classes
        leanings = np.zeros((len(texts), len(classes)))
        for at, (source, question) in enumerate(zip_longest(self.sources, self.questions)):
            stage = Stage(observer, min(at / asked, 1), min((at + 1) / asked, 1))  # the embedder is quick
            vectors = source.vectors(texts, stage.progress)
            if (odds := vectors.pop(YES, None)) is not None and question and question.yes_means:
                code = class_codes([classes.index(question.yes_means)], len(classes))
                leanings += self.settings.answer_weight * np.tanh(odds / 2) * code
            weight = (1 / asked if question else self._embedder_weight) / len(vectors)
            parts += vectors.values()
            layout += [(part.shape[1], weight) for part in vectors.values()]
        return Points(np.hstack(parts), count_words(texts), leanings, np.full(len(texts), OWN)), layout
