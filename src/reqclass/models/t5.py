"""The forward pass of T5 over packs and a few decoder steps, on transformers' own modules and weights."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from reqclass.models.packing import Pack, Tokens, by_length

_TOKENS_PER_PACK = {"cpu": 1024, "mps": 4096, "cuda": 8192}


class PackedT5:
    def __init__(self, model: Any) -> None:
        self._model, self._heads = model, model.config.num_heads
        if model.config.dense_act_fn == "gelu_new":  # the same function in one operation instead of eight
            for block in (*model.encoder.block, *model.decoder.block):
                block.layer[-1].DenseReluDense.act = torch.nn.GELU("tanh")

    def encode(self, rows: Sequence[Tokens]) -> list[Tensor]:
        """Each row's final encoder states."""
        encoded: dict[int, Tensor] = {}
        for batch in by_length(rows, _TOKENS_PER_PACK[self._model.device.type]):
            pack = Pack.of([rows[at] for at in batch], self._model.device)
            encoded.update(zip(batch, self._encode(pack).split(pack.lengths), strict=True))
        return [encoded[at] for at in range(len(rows))]

    def _encode(self, pack: Pack) -> Tensor:
        encoder = self._model.encoder
        bias = encoder.block[0].layer[0].SelfAttention.compute_bias(pack.lengths[-1], pack.lengths[-1])
        biases = [bias[..., :length, :length].contiguous() for _, length in pack.shapes]
        states = encoder.embed_tokens(pack.tokens)
        for block in encoder.block:
            attention, normed = block.layer[0].SelfAttention, block.layer[0].layer_norm(states)
            parts = [pack.batches(project(normed)) for project in (attention.q, attention.k, attention.v)]
            mixed = [self._attend(*batch).flatten(0, 1) for batch in zip(*parts, biases, strict=True)]
            states = block.layer[1](states + attention.o(torch.cat(mixed)))
        final: Tensor = encoder.final_layer_norm(states)
        return final

    def decode(self, encoded: Sequence[Tensor], branches: Tokens, visible: Tensor) -> Iterator[Tensor]:
        """Each decoder layer's states by (row, step), for the start token and `branches`.

        `visible` says which of those steps may attend to which.
        """
        decoder, device = self._model.decoder, self._model.device
        memory = pad_sequence(list(encoded), batch_first=True)
        lengths = torch.tensor([len(row) for row in encoded], device=device)
        padding = (torch.arange(memory.shape[1], device=device) >= lengths[:, None])[:, None]
        bias = decoder.block[0].layer[0].SelfAttention.compute_bias(len(visible), len(visible))
        depths = visible.sum(1) - 1
        bias = bias[:, :, depths][..., depths].masked_fill(~visible.to(device), -torch.inf)
        tokens = torch.tensor([self._model.config.decoder_start_token_id, *branches], device=device)
        states = decoder.embed_tokens(tokens)[None]  # one row serves all until the first cross-attention
        for block in decoder.block:
            own, normed = block.layer[0].SelfAttention, block.layer[0].layer_norm(states)
            states = states + own.o(self._attend(own.q(normed), own.k(normed), own.v(normed), bias))
            normed = block.layer[1].layer_norm(states).expand(len(memory), -1, -1)
            states = block.layer[2](
                states + self._read(block.layer[1].EncDecAttention, normed, memory, padding)
            )
            yield states

    def final(self, last_layer: Tensor) -> Tensor:
        """The states that the vocabulary head reads."""
        states: Tensor = self._model.decoder.final_layer_norm(last_layer)
        return (
            states * self._model.config.d_model**-0.5 if self._model.config.scale_decoder_outputs else states
        )

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        query, key, value = (x.unflatten(-1, (self._heads, -1)).transpose(1, 2) for x in (query, key, value))
        mixed = functional.scaled_dot_product_attention(query, key, value, bias, scale=1)
        return mixed.transpose(1, 2).flatten(2)

    def _read(self, attention: Any, states: Tensor, memory: Tensor, padding: Tensor) -> Tensor:
        """Cross-attention that applies the key and value matrices to the few queries, not the many tokens."""
        keys, values = (each.weight.unflatten(0, (self._heads, -1)) for each in (attention.k, attention.v))
        queries = torch.einsum("rshd,hdw->rshw", attention.q(states).unflatten(-1, (self._heads, -1)), keys)
        weights = (queries.flatten(1, 2) @ memory.mT).masked_fill(padding, -torch.inf).softmax(-1)
        read = (weights @ memory).unflatten(1, (-1, self._heads))
        mixed: Tensor = attention.o(torch.einsum("rshw,hdw->rshd", read, values).flatten(2))
        return mixed
