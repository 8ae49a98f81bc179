"""Train only the embedding rows that the training texts use."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from reqclass.models.packing import Tokens


class _UsedRows(nn.Module):
    def __init__(self, table: Tensor, used: Tensor) -> None:
        super().__init__()
        # The extra row of ones gets no gradient, so it records the weight decay that unused rows are owed.
        self.weight = nn.Parameter(torch.cat([table[used], torch.ones_like(table[:1])]))
        self.used = nn.Buffer(used, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        return nn.functional.embedding(torch.searchsorted(self.used, tokens), self.weight)


@contextmanager
def only_used_embeddings(model: Any, rows: Sequence[Tokens]) -> Iterator[None]:
    """Within this block the model reads only the tokens in `rows`.

    AdamW then ends with the same weights as on the whole table, which is a fifth of BERT-base.
    """
    whole = model.get_input_embeddings()
    table = whole.weight.detach()
    used = torch.tensor(sorted({token for row in rows for token in row}), device=table.device)
    part = _UsedRows(table, used)
    model.set_input_embeddings(part)
    try:
        yield
    finally:
        trained = part.weight.detach().to(table.device)
        table.mul_(trained[-1])
        table[used] = trained[:-1]
        model.set_input_embeddings(whole)
