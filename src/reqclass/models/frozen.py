"""An encoder that never trains, and so computes each row once."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from reqclass.models.encoder import Encoder, Pooling
from reqclass.models.hardware import Hardware
from reqclass.models.packing import Tokens


class FrozenEncoder(Encoder):
    def __init__(self, folder: Path, pooling: Pooling, hardware: Hardware) -> None:
        with torch.random.fork_rng(devices=[]):  # loading draws numbers, and a shared encoder loads only once
            torch.default_generator.manual_seed(0)
            super().__init__(folder, pooling, hardware)
        self.requires_grad_(False)
        self._known: dict[tuple[int, ...], Tensor] = {}

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def vectors(self, rows: Sequence[Tokens], report: Callable[[float], None] = lambda done: None) -> Tensor:
        # One row at a time: in a batch, rounding would depend on which rows an earlier fold had left over,
        # and a resumed run would differ from an unbroken one.
        self.to(self.hardware.device).eval()
        for done, row in enumerate(map(tuple, rows), 1):
            if row not in self._known:
                self._known[row] = self([row])[0].cpu()
                report(done / len(rows))
        return torch.stack([self._known[tuple(row)] for row in rows])


@lru_cache(maxsize=1)
def shared_frozen_encoder(folder: Path, pooling: Pooling, hardware: Hardware) -> FrozenEncoder:
    """One encoder for all the folds, targets and jobs that use a checkpoint in a row."""
    return FrozenEncoder(folder, pooling, hardware)
