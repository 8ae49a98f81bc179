"""Rows of tokens laid end to end, so that nothing is padded."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

Tokens = Sequence[int]


@dataclass(frozen=True)
class Pack:
    """Rows sorted by length, so that rows of one length can be viewed as a batch."""

    tokens: Tensor
    positions: Tensor  # of each token within its row
    lengths: list[int]
    unsort: Tensor  # indexing per-row results with this restores the caller's order

    @classmethod
    def of(cls, rows: Sequence[Tokens], device: str) -> "Pack":
        order = sorted(range(len(rows)), key=lambda at: len(rows[at]))
        lengths = [len(rows[at]) for at in order]
        return cls(
            torch.tensor([token for at in order for token in rows[at]], device=device),
            torch.tensor([position for length in lengths for position in range(length)], device=device),
            lengths,
            torch.tensor(order).argsort().to(device),
        )

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """(rows, length) for each run of equally long rows."""
        return [(len(list(run)), length) for length, run in itertools.groupby(self.lengths)]

    @cached_property
    def starts(self) -> Tensor:
        """Where each row's first token lies."""
        return torch.tensor([0, *itertools.accumulate(self.lengths[:-1])], device=self.tokens.device)

    @cached_property
    def row_of_token(self) -> Tensor:
        rows = torch.arange(len(self.lengths)).repeat_interleave(torch.tensor(self.lengths))
        return rows.to(self.tokens.device)

    @cached_property
    def same_row(self) -> Tensor:
        """Which tokens may attend to which."""
        return self.row_of_token[:, None] == self.row_of_token

    def batches(self, per_token: Tensor) -> list[Tensor]:
        """View per-token values as one unpadded batch for each length."""
        parts = per_token.split([rows * length for rows, length in self.shapes])
        return [part.unflatten(0, shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def mean(self, states: Tensor) -> Tensor:
        return torch.cat([batch.mean(1) for batch in self.batches(states.float())])


def by_length(rows: Sequence[Tokens], max_tokens: int) -> Iterator[list[int]]:
    """Indices of the rows, shortest first, in batches of at most `max_tokens` (or one row).

    >>> list(by_length([[1, 2, 3], [1], [1, 2]], max_tokens=3))
    [[1, 2], [0]]
    """
    batch: list[int] = []
    tokens = 0
    for at in sorted(range(len(rows)), key=lambda at: len(rows[at])):
        if batch and tokens + len(rows[at]) > max_tokens:
            yield batch
            batch, tokens = [], 0
        batch.append(at)
        tokens += len(rows[at])
    if batch:
        yield batch
