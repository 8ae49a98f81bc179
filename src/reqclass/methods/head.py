"""Train a linear head on a frozen encoder."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from reqclass.methods.contract import Example
from reqclass.methods.neural import Network, NeuralMethod, NeuralSettings
from reqclass.methods.observer import Observer, Stage
from reqclass.methods.training import train
from reqclass.models.encoder import Encoder, Pooling
from reqclass.models.frozen import FrozenEncoder, shared_frozen_encoder

# For time estimates, measured on a CPU.
_SECONDS_PER_STEP = 0.002
_TOKENS_PER_LONE_ROW = 20


class _OnVectors(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.dropout, self.head = network.dropout, network.head

    def forward(self, vectors: list[Tensor]) -> Tensor:
        logits: Tensor = self.head(self.dropout(torch.stack(vectors).to(self.head.weight.device)))
        return logits


class Head(NeuralMethod[NeuralSettings]):
    settings_type = NeuralSettings

    def save_for_continuing(self, folder: Path) -> None:
        self._save_learned(folder)

    def fit_seconds(self, examples: Sequence[Example]) -> float:
        training = 0.1 + _SECONDS_PER_STEP * self.settings.steps(len(examples))
        return training + self.predict_seconds([example.text for example in examples])

    def predict_seconds(self, texts: Sequence[str]) -> float:
        seconds = super().predict_seconds(texts) + self._forward_seconds(_TOKENS_PER_LONE_ROW * len(texts))
        return seconds / self.setup.uses_per_text

    def _new_encoder(self, folder: Path, pooling: Pooling) -> Encoder:
        pretrained = self.setup.checkpoint and folder == self.setup.checkpoint.folder
        return (shared_frozen_encoder if pretrained else FrozenEncoder)(folder, pooling, self.setup.hardware)

    def _train(self, examples: Sequence[Example], seed: int, observer: Observer, first: bool) -> None:
        rows = self._as_trained_on(examples, seed)
        encoding, training = Stage(observer, 0, 0.5), Stage(observer, 0.5, 1)
        vectors = self.network.encoder.vectors(self._tokens([e.text for e in rows]), encoding.progress)
        batches = self._batches(list(vectors), rows, seed)
        train(_OnVectors(self.network), self.settings, batches, None, self.setup.hardware.device, training)


METHOD = Head
