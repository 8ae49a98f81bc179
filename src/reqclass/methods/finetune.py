"""Fine-tune all weights: NoRBERT (Hey et al. 2020) and Eltahier et al. (2025)."""

from collections.abc import Sequence
from fractions import Fraction
from typing import ClassVar, TypeVar

from pydantic import Field
from torch import Tensor
from torch.nn import functional

from reqclass.data.requirements import text_key
from reqclass.methods.contract import Example
from reqclass.methods.neural import NeuralMethod, NeuralSettings
from reqclass.methods.observer import Observer
from reqclass.methods.training import train
from reqclass.scenarios.sampling import deal

_FEWEST_VALIDATION_ROWS = 5  # fewer cannot tell epochs apart


class FineTuneSettings(NeuralSettings):
    validation_share: float = Field(0, ge=0, le=0.5)


F = TypeVar("F", bound=FineTuneSettings)


class FineTune(NeuralMethod[F]):
    settings_type: ClassVar[type[FineTuneSettings]] = FineTuneSettings

    def _train(self, examples: Sequence[Example], seed: int, observer: Observer, first: bool) -> None:
        learn, check = self._hold_out(examples, seed) if first else (examples, [])
        learn = self._as_trained_on(learn, seed)
        learn_tokens, check_tokens = (self._tokens([e.text for e in part]) for part in (learn, check))
        with self.network.encoder.training_on(learn_tokens + check_tokens):
            train(
                self.network,
                self.settings,
                self._batches(learn_tokens, learn, seed),
                self._batches(check_tokens, check, None) if check else None,
                self.setup.hardware.device,
                observer,
                self._loss,
            )

    def _loss(self, logits: Tensor, classes: Tensor) -> Tensor:
        return functional.cross_entropy(logits, classes)

    def _hold_out(
        self, examples: Sequence[Example], seed: int
    ) -> tuple[Sequence[Example], Sequence[Example]]:
        """Training and validation rows, with copies of a text on one side."""
        share, texts = self.settings.validation_share, [text_key(example.text) for example in examples]
        if share * len(set(texts)) < _FEWEST_VALIDATION_ROWS:
            return examples, []
        held, n_parts = Fraction(share).limit_denominator(100).as_integer_ratio()
        parts = deal([example.label for example in examples], texts, n_parts, seed)
        return (
            [example for example, part in zip(examples, parts, strict=True) if part < n_parts - held],
            [example for example, part in zip(examples, parts, strict=True) if part >= n_parts - held],
        )

    def fit_seconds(self, examples: Sequence[Example]) -> float:
        rows = self._tokens([example.text for example in self._as_trained_on(examples, seed=0)])
        return self._training_seconds(len(rows), sum(map(len, rows)))


METHOD = FineTune
