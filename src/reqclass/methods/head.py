"""Train a linear head on a frozen encoder."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from reqclass.methods.contract import Example, Observer, Stage
from reqclass.methods.neural import Network, NeuralMethod, NeuralSettings
from reqclass.methods.training import train
from reqclass.models.encoder import Pooling


class _OnVectors(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.dropout, self.head = network.dropout, network.head

    def forward(self, vectors: list[Tensor]) -> Tensor:
        return self.head(self.dropout(torch.stack(vectors).to(self.head.weight.device)))  # type: ignore[no-any-return]


class Head(NeuralMethod[NeuralSettings]):
    settings_type = NeuralSettings

    def _new_network(self, folder: Path, pooling: Pooling) -> Network:
        network = super()._new_network(folder, pooling)
        network.encoder.requires_grad_(False)
        return network

    def _train(self, examples: Sequence[Example], seed: int, observer: Observer, first: bool) -> None:
        rows = self._as_trained_on(examples, seed)
        encoding, training = Stage(observer, 0, 0.9), Stage(observer, 0.9, 1)
        vectors = self.network.encoder.vectors(self._tokens([e.text for e in rows]), encoding.progress)
        batches = self._batches(list(vectors), rows, seed)
        train(_OnVectors(self.network), self.settings, batches, None, self.setup.hardware.device, training)

    def fit_seconds(self, examples: Sequence[Example]) -> float:
        return 0.5 + self.predict_seconds([example.text for example in examples])


METHOD = Head
