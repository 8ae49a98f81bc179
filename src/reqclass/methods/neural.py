"""What the methods that put a linear head on a pretrained encoder have in common."""

import copy
import re
import unicodedata
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self, TypeVar

import numpy as np
import torch
from pydantic import Field
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from reqclass.methods.contract import Example, Method, Probabilities
from reqclass.methods.observer import UNOBSERVED, Observer
from reqclass.methods.training import Batches, Recipe
from reqclass.models.checkpoint import Checkpoint, refuse_pickles
from reqclass.models.encoder import Encoder, Pooling
from reqclass.models.hardware import flops_per_second
from reqclass.models.packing import Tokens
from reqclass.models.pretrained import Tokenizer, matrix_weights, pretrained_tokenizer
from reqclass.storage import read_json, write_json

_FASTEST_STEP = 0.02  # seconds; on a GPU, issuing the operations takes longer than their arithmetic


class NeuralSettings(Recipe):
    max_length: int = Field(ge=3)
    pooling: Pooling
    dropout: float = Field(ge=0, lt=1)
    normalise_text: bool = False


N = TypeVar("N", bound=NeuralSettings)


def normalise(text: str) -> str:
    """Lower-case words and numbers, without punctuation.

    >>> normalise("The (new) UI shall be 99.9% up, always.")
    'the new ui shall be 99.9% up always'
    """
    return " ".join(
        re.findall(r"\d+(?:[.,]\d+)*%|\d+(?:[.,]\d+)+|\w+", unicodedata.normalize("NFKC", text).lower())
    )


class Network(nn.Module):
    def __init__(self, encoder: Encoder, dropout: float, n_classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(encoder.width, n_classes)
        nn.init.normal_(self.head.weight, std=0.02)  # as BERT initialises its own layers
        nn.init.zeros_(self.head.bias)

    def forward(self, rows: Sequence[Tokens]) -> Tensor:
        return self.head(self.dropout(self.encoder(rows)))  # type: ignore[no-any-return]


class NeuralMethod(Method[N]):
    # For time estimates, measured on a CPU: a step's cost in forward passes, and its fixed cost in tokens.
    _PASSES: ClassVar[float] = 2.9
    _TOKENS_PER_STEP: ClassVar[float] = 110

    network: Network
    _saved_tokenizer: Tokenizer | None = None

    @abstractmethod
    def _train(self, examples: Sequence[Example], seed: int, observer: Observer, first: bool) -> None:
        """Train `self.network` in place, for the first time or not."""

    def fit(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        torch.manual_seed(seed)  # before the network is built, which draws its new weights
        fitted = copy.copy(self)
        pooling = "mean" if self._checkpoint.is_sentence_encoder else self.settings.pooling
        fitted.network = self._new_network(self._checkpoint.folder, pooling)
        fitted._train(examples, seed, observer, first=True)
        return fitted

    def continue_on(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        torch.manual_seed(seed)
        continued = copy.copy(self)
        # Frozen weights never change, so the copies can share them.
        frozen = {id(weight): weight for weight in self.network.parameters() if not weight.requires_grad}
        continued.network = copy.deepcopy(self.network, frozen)
        continued._train(examples, seed, observer, first=False)
        return continued

    def predict_proba(self, texts: Sequence[str], observer: Observer = UNOBSERVED) -> Probabilities:
        if not texts:
            return np.zeros((0, len(self.setup.classes)))
        vectors = self._encoder_for_inference().vectors(self._tokens(texts), observer.progress)
        probabilities: Probabilities = self._logits(vectors).double().softmax(-1).numpy()
        return probabilities

    def save(self, folder: Path) -> None:
        self._encoder_to_save().backbone.save_pretrained(folder / "encoder")
        self._tokenizer.save(folder / "encoder")
        self._save_learned(folder)

    def load(self, folder: Path) -> Self:
        loaded = copy.copy(self)
        head = read_json(folder / "head.json")
        if self.setup.checkpoint and not head["own_encoder"]:
            encoder = self.setup.checkpoint.folder
        else:
            encoder = folder / "encoder"
            refuse_pickles(encoder)
            loaded._saved_tokenizer = Tokenizer(encoder, self.settings.max_length)
        loaded.network = self._new_network(encoder, head["pooling"])
        loaded.network.head.load_state_dict(load_file(folder / "head.safetensors"))
        return loaded

    def predict_seconds(self, texts: Sequence[str]) -> float:
        return self._forward_seconds(sum(map(len, self._tokens(texts))))

    def count_truncated(self, texts: Sequence[str]) -> int:
        return self._tokenizer.count_truncated(self._prepared(texts))

    def _logits(self, vectors: Tensor) -> Tensor:
        with torch.no_grad():
            logits: Tensor = self.network.head.cpu()(vectors)
        return logits

    def _new_network(self, folder: Path, pooling: Pooling) -> Network:
        return Network(self._new_encoder(folder, pooling), self.settings.dropout, len(self.setup.classes))

    def _new_encoder(self, folder: Path, pooling: Pooling) -> Encoder:
        return Encoder(folder, pooling, self.setup.hardware)

    def _encoder_for_inference(self) -> Encoder:
        return self.network.encoder

    def _encoder_to_save(self) -> Encoder:
        return self.network.encoder

    def _save_learned(self, folder: Path) -> None:
        """Save all that lies outside the encoder's own weights."""
        save_file(self.network.head.state_dict(), folder / "head.safetensors")
        head = {"pooling": self.network.encoder.pooling, "own_encoder": (folder / "encoder").is_dir()}
        write_json(folder / "head.json", head)

    def _batches(self, inputs: Sequence[object], examples: Sequence[Example], seed: int | None) -> Batches:
        shuffler = None if seed is None else torch.Generator().manual_seed(seed)
        return Batches(inputs, self._class_numbers(examples), self.settings.batch_size, shuffler)

    def _training_seconds(self, n_inputs: int, tokens_per_epoch: float) -> float:
        steps = self.settings.steps(n_inputs)
        tokens = self._PASSES * self.settings.epochs * tokens_per_epoch + self._TOKENS_PER_STEP * steps
        return 0.5 + max(self._forward_seconds(tokens), _FASTEST_STEP * steps)

    def _forward_seconds(self, n_tokens: float) -> float:
        flops = 2 * n_tokens * matrix_weights(self._checkpoint.folder)
        return 1.1 * flops / flops_per_second(self.setup.hardware)  # a tenth goes on all but the products

    def _tokens(self, texts: Sequence[str]) -> list[Tokens]:
        return self._tokenizer(self._prepared(texts))

    def _prepared(self, texts: Sequence[str]) -> Sequence[str]:
        return [normalise(text) for text in texts] if self.settings.normalise_text else texts

    @property
    def _tokenizer(self) -> Tokenizer:
        return self._saved_tokenizer or pretrained_tokenizer(
            self._checkpoint.folder, self.settings.max_length
        )

    @property
    def _checkpoint(self) -> Checkpoint:
        assert self.setup.checkpoint, "only a loaded classifier does without one"
        return self.setup.checkpoint
