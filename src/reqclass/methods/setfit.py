"""SetFit (Tunstall et al. 2022): pull the vectors of a class together, then fit a linear head on them."""

import itertools
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, Self

import torch
from pydantic import Field
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from reqclass.errors import UserError
from reqclass.methods.contract import Example
from reqclass.methods.logistic import fit_logistic
from reqclass.methods.neural import NeuralMethod, NeuralSettings
from reqclass.methods.observer import Observer, Stage
from reqclass.methods.training import Batches, train
from reqclass.models.encoder import Encoder
from reqclass.models.packing import Tokens

_ROWS = "rows.safetensors"


class SetFitSettings(NeuralSettings):
    pairs: int = Field(ge=2)
    c: float = Field(gt=0)
    internal_weight: float = Field(gt=0)
    pooling: Literal["mean"] = "mean"
    dropout: Literal[0] = 0


def draw_pairs(classes: Sequence[int], seed: int) -> Iterator[tuple[int, int]]:
    """Without end: each row in turn, with a row of its own class and with one of another.

    >>> [(a < 2) == (b < 2) for a, b in itertools.islice(draw_pairs([0, 0, 1, 1], seed=0), 4)]
    [True, False, True, False]
    """
    generator, rows = random.Random(seed), range(len(classes))
    own = {name: [row for row in rows if classes[row] == name] for name in set(classes)}
    for row in itertools.cycle(generator.sample(rows, len(rows))):
        if partners := [other for other in own[classes[row]] if other != row]:
            yield row, generator.choice(partners)
        yield row, generator.choice([other for other in rows if classes[other] != classes[row]])


class _Similarity(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> Tensor:
        vectors = self.encoder([row for pair in pairs for row in pair])
        return functional.cosine_similarity(vectors[::2], vectors[1::2])


def _squared_error(similarity: Tensor, is_same_class: Tensor) -> Tensor:
    return functional.mse_loss(similarity, is_same_class.float())


class SetFit(NeuralMethod[SetFitSettings]):
    """Continuing refits the head alone, on the vectors of all rows. `save` leaves those out."""

    settings_type = SetFitSettings

    _rows: dict[str, Tensor] | None = None

    def save_for_continuing(self, folder: Path) -> None:
        assert self._rows
        self.save(folder)
        save_file(self._rows, folder / _ROWS)

    def load(self, folder: Path) -> Self:
        loaded = super().load(folder)
        loaded.network.encoder.requires_grad_(False)
        loaded._rows = load_file(folder / _ROWS) if (folder / _ROWS).exists() else None
        return loaded

    def fit_seconds(self, examples: Sequence[Example]) -> float:
        rows = self._tokens([example.text for example in self._as_trained_on(examples, seed=0)])
        pairs = self._count_pairs(len(rows))
        tokens = 2 * pairs * sum(map(len, rows)) / len(rows)
        return self._training_seconds(pairs, tokens) + self.continue_seconds(examples)

    def continue_seconds(self, examples: Sequence[Example]) -> float:
        return 0.05 + self.predict_seconds([example.text for example in examples])

    def _train(self, examples: Sequence[Example], seed: int, observer: Observer, first: bool) -> None:
        if not (first or self._rows):
            raise UserError("A saved setfit classifier cannot learn more. Train it again with the new rows.")
        examples = self._as_trained_on(examples, seed)
        tokens, classes = self._tokens([e.text for e in examples]), self._class_numbers(examples)
        share = 0.9 if first and len(set(classes)) > 1 else 0
        if share:
            self._contrast(tokens, classes, seed, Stage(observer, 0, share))
        self.network.encoder.requires_grad_(False)  # so that continued copies share it
        vectors = self.network.encoder.vectors(tokens, Stage(observer, share, 1).progress)
        rows = {
            "vectors": functional.normalize(vectors),
            "classes": torch.tensor(classes),
            "weights": torch.full([len(classes)], 1.0 if first else self.settings.internal_weight),
        }
        if self._rows and not first:
            rows = {name: torch.cat([self._rows[name], new]) for name, new in rows.items()}
        self._rows = rows
        weight, bias = fit_logistic(
            rows["vectors"].double().numpy(),
            rows["classes"].numpy(),
            rows["weights"].double().numpy(),
            len(self.setup.classes),
            self.settings.c,
        )
        self.network.head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(bias)})

    def _contrast(self, tokens: list[Tokens], classes: list[int], seed: int, observer: Observer) -> None:
        pairs = list(itertools.islice(draw_pairs(classes, seed), self._count_pairs(len(tokens))))
        batches = Batches(
            [(tokens[a], tokens[b]) for a, b in pairs],
            [int(classes[a] == classes[b]) for a, b in pairs],
            self.settings.batch_size,
            torch.Generator().manual_seed(seed),
        )
        encoder, device = self.network.encoder, self.setup.hardware.device
        with encoder.training_on(tokens):
            train(_Similarity(encoder), self.settings, batches, None, device, observer, _squared_error)

    def _count_pairs(self, n_rows: int) -> int:
        return min(self.settings.pairs, n_rows * (n_rows - 1) // 2)

    def _logits(self, vectors: Tensor) -> Tensor:
        return super()._logits(functional.normalize(vectors))


METHOD = SetFit
