"""What every method offers, and all that the runner knows of one."""

import random
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, cast

import numpy as np
from numpy.typing import NDArray

from reqclass.errors import S, Settings, UserError, checked
from reqclass.library import named_module
from reqclass.methods.observer import UNOBSERVED, Observer
from reqclass.models.checkpoint import Checkpoint
from reqclass.models.features.source import FeatureSource
from reqclass.models.hardware import Hardware
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.usage import Bill
from reqclass.scenarios.splits import Role

Probabilities = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    role: Role = "train"
    project: str | None = None  # None: one of those whose texts are to be classified


@dataclass(frozen=True)
class Setup:
    """What a method is given besides its own settings."""

    classes: tuple[str, ...]
    checkpoint: Checkpoint | None = None
    hardware: Hardware = field(default_factory=Hardware)
    oversample: bool = False
    target: str = "label"
    model: LanguageModel | None = None  # in place of the checkpoint, for a method that prompts
    proposer: LanguageModel | None = None
    # For estimates only.
    uses_per_text: float = 1  # in how many fits and predictions of the run
    continues: bool = False  # whether fits are continued on internal rows


class Chooser(ABC):
    """What a classifier believes about some unlabelled texts, as they are labelled one after the other."""

    @abstractmethod
    def usefulness(self) -> NDArray[np.float64]:
        """What each text's label is worth, on a scale that all targets share."""

    @abstractmethod
    def expect(self, at: int) -> None:
        """This text will be labelled, so others like it are worth less."""

    @abstractmethod
    def learn(self, label: str) -> None:
        """The label of the text that has been expected longest."""

    def assume(self, labelled: Sequence[tuple[int, str]]) -> None:
        """For the web page: these texts have these labels, in place of all that was expected or learned."""
        raise NotImplementedError

    def probabilities(self) -> Probabilities:
        """For the web page: given the labels so far."""
        raise NotImplementedError


class Method(ABC, Generic[S]):
    """A classifier for one target. Fitting returns a new object and leaves this one as it was."""

    settings_type: ClassVar[type[Settings]]
    uses_model: ClassVar[bool] = True
    prompts_model: ClassVar[bool] = False  # asks the model, instead of training it
    searches: ClassVar[bool] = False  # has a proposer, and an `initial` classifier
    shares_features: ClassVar[bool] = False  # has `sources`, and names their models instead of saving them
    chooses: ClassVar[bool] = False  # has a `chooser`

    def __init__(self, settings: S, setup: Setup) -> None:
        self.settings = settings
        self.setup = setup

    @abstractmethod
    def fit(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        """Learn from scratch. Any class may be missing from the examples."""

    @abstractmethod
    def continue_on(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        """Adapt a fitted classifier to a project's own rows."""

    @abstractmethod
    def predict_proba(self, texts: Sequence[str], observer: Observer = UNOBSERVED) -> Probabilities:
        """A row per text and a column per class, in the order of `setup.classes`. All zero: no answer."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write all that predicting needs into a folder as JSON and safetensors: no row but examples."""

    def save_for_continuing(self, folder: Path) -> None:
        """Write all that continuing needs besides the checkpoint. Only the user's own cache gets this."""
        self.save(folder)

    @abstractmethod
    def load(self, folder: Path) -> Self:
        """The classifier that either way of saving wrote, given the same settings."""

    @property
    def needs_examples(self) -> bool:
        """False if it can predict without a fit."""
        return True

    def initial(self) -> Self:
        """Of a method that searches: this classifier as it would be without the search."""
        raise NotImplementedError

    @property
    def sources(self) -> Sequence[FeatureSource]:
        """The features that it reads. The runner computes them for all folds at once."""
        return ()

    def chooser(self, texts: Sequence[str]) -> Chooser:
        """Of a method that chooses rows to label, fitted or not."""
        raise NotImplementedError

    def choosers(self, candidates: Sequence[Sequence[str]]) -> Sequence[Chooser]:
        """One for each inner fold. They overlap, so a method may save work."""
        return [self.chooser(texts) for texts in candidates]

    def file_contents(self) -> Any:
        """What the files that the settings name hold, as part of a run's identity."""
        return None

    def ignored_keys(self) -> set[str]:
        """The settings that make no difference here, as the user types them."""
        return set()

    def fit_bill(self, examples: Sequence[Example]) -> Bill:
        """About the most that fitting would ask of language models."""
        return {}

    def continue_bill(self, examples: Sequence[Example]) -> Bill:
        return {}

    def predict_bill(self, texts: Sequence[str]) -> Bill:
        return {}

    def fit_seconds(self, examples: Sequence[Example]) -> float:
        """About how long fitting would take here."""
        return 0.05 + 5e-5 * len(examples)

    def continue_seconds(self, examples: Sequence[Example]) -> float:
        return self.fit_seconds(examples)

    def predict_seconds(self, texts: Sequence[str]) -> float:
        return 3e-5 * len(texts)

    def count_truncated(self, texts: Sequence[str]) -> int:
        """How many of the texts are too long to be read whole."""
        return 0

    def _as_trained_on(self, examples: Sequence[Example], seed: int) -> list[Example]:
        """The examples, with minority classes repeated to parity if the run oversamples."""
        rows = list(examples)
        if self.setup.oversample:
            by_class = defaultdict(list)
            for example in examples:
                by_class[example.label].append(example)
            largest, generator = max(map(len, by_class.values())), random.Random(seed)
            for members in by_class.values():
                copies, rest = divmod(largest, len(members))
                rows += members * (copies - 1) + generator.sample(members, rest)
        return rows

    def _class_numbers(self, examples: Sequence[Example]) -> list[int]:
        return [self.setup.classes.index(example.label) for example in examples]


def method_type(config: Mapping[str, Any]) -> type[Method[Any]]:
    """The class that a config names."""
    name = str(config.get("module"))
    if kind := getattr(named_module("methods", "method", name), "METHOD", None):
        return cast(type[Method[Any]], kind)
    raise UserError(
        f"method.module={name} is not a method of this version of reqclass, nor in REQCLASS_CONFIG."
    )


def build_method(config: Mapping[str, Any], setup: Setup) -> Method[Any]:
    """An unfitted method from the contents of a `conf/method` file."""
    kind = method_type(config)
    settings = {key: value for key, value in config.items() if key not in ("name", "module")}
    return kind(checked(kind.settings_type, settings, "method."), setup)
