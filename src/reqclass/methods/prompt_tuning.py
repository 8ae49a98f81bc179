"""After PRCBERT (Luo et al. 2022): put each class's statement before a text, and learn whether it holds."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import Any, ClassVar

from pydantic import model_validator
from torch import Tensor
from torch.nn import functional

from reqclass.errors import UserError
from reqclass.methods.contract import Example
from reqclass.methods.finetune import FineTune, FineTuneSettings
from reqclass.methods.neural import Network
from reqclass.methods.prompts.files import check_fields, shown_names
from reqclass.methods.training import Batches
from reqclass.models.encoder import Pooling


class PromptTuningSettings(FineTuneSettings):
    statement: str

    @model_validator(mode="after")
    def _names_the_class(self) -> "PromptTuningSettings":
        check_fields(self, "statement", "", "name")
        return self


def _own_outputs(logits: Tensor) -> Tensor:
    """Each pair's output for its statement. With one output for all, a short training stays at chance."""
    return logits.view(-1, logits.shape[1], logits.shape[1]).diagonal(dim1=1, dim2=2)


class _Verifier(Network):
    def forward(self, rows: Sequence[Any]) -> Tensor:
        return _own_outputs(super().forward([pair for pairs in rows for pair in pairs]))


class PromptTuning(FineTune[PromptTuningSettings]):
    """Only one statement holds, so the softmax of their log-odds gives the classes' probabilities."""

    settings_type: ClassVar[type[FineTuneSettings]] = PromptTuningSettings

    def count_truncated(self, texts: Sequence[str]) -> int:
        _, longest = max(zip(map(len, self._tokenizer(self._statements)), self._statements, strict=True))
        return self._tokenizer.count_truncated([f"{longest} {text}" for text in super()._prepared(texts)])

    def _new_network(self, folder: Path, pooling: Pooling) -> Network:
        return _Verifier(self._new_encoder(folder, pooling), self.settings.dropout, len(self.setup.classes))

    def _logits(self, vectors: Tensor) -> Tensor:
        return _own_outputs(super()._logits(vectors))

    def _loss(self, logits: Tensor, classes: Tensor) -> Tensor:
        holds = functional.one_hot(classes, logits.shape[1]).float()
        return functional.binary_cross_entropy_with_logits(logits, holds)

    def _prepared(self, texts: Sequence[str]) -> Sequence[str]:
        statements = self._statements
        rows = {tuple(row) for row in self._tokenizer(statements)}
        if len(rows) < len(statements) or max(map(len, rows)) >= self._tokenizer.max_length:
            raise UserError(
                "The model cannot tell the classes' statements apart, or they fill method.max_length. "
                f"Give the classes short English names: {', '.join(self.setup.classes)}."
            )
        return [f"{statement} {text}" for text in super()._prepared(texts) for statement in statements]

    def _batches(self, inputs: Sequence[object], examples: Sequence[Example], seed: int | None) -> Batches:
        """A text's pairs stay together, since one class number gives the truth of them all."""
        each = len(self.setup.classes)
        by_text = [inputs[at : at + each] for at in range(0, len(inputs), each)]
        return replace(
            super()._batches(by_text, examples, seed), size=max(1, self.settings.batch_size // each)
        )

    @property
    def _statements(self) -> list[str]:
        names = shown_names(self.setup.target, self.setup.classes)
        return [Template(self.settings.statement).substitute(name=name) for name in names]


METHOD = PromptTuning
