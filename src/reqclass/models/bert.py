"""The forward pass of BERT-like models over a pack, on transformers' own modules and weights."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from reqclass.models.packing import Pack

BERT_LIKE = ("bert", "roberta", "xlm-roberta")


def bert_states(model: Any, pack: Pack, first_only: bool, masked: bool) -> Tensor:
    """The last hidden state of every token, or of each row's first.

    With `first_only` the last layer skips the other tokens, whose outputs nothing reads. With `masked`
    attention is one masked call, which suits a GPU; otherwise it is one call per length, with no waste.
    """
    embeddings = model.embeddings
    first_position = 0 if model.config.model_type == "bert" else embeddings.padding_idx + 1
    states = embeddings.word_embeddings(pack.tokens) + embeddings.token_type_embeddings.weight[0]
    states = states + embeddings.position_embeddings(pack.positions + first_position)
    states = _dropout(embeddings.LayerNorm(states), embeddings.dropout)

    layers = model.encoder.layer
    for layer in layers:
        narrow = first_only and layer is layers[-1]
        asking = states[pack.starts] if narrow else states
        context = _attention(layer.attention.self, asking, states, pack, narrow, masked)
        states = _add_and_norm(layer.attention.output, context, asking)
        states = _add_and_norm(layer.output, layer.intermediate(states), states)
    return states


def _add_and_norm(block: Any, inputs: Tensor, residual: Tensor) -> Tensor:
    return block.LayerNorm(_dropout(block.dense(inputs), block.dropout) + residual)  # type: ignore[no-any-return]


def _attention(block: Any, asking: Tensor, states: Tensor, pack: Pack, narrow: bool, masked: bool) -> Tensor:
    heads = (block.num_attention_heads, block.attention_head_size)
    query = block.query(asking).unflatten(-1, heads)
    key = block.key(states).unflatten(-1, heads)
    value = block.value(states).unflatten(-1, heads)
    if masked:
        mask = pack.same_row[pack.starts] if narrow else pack.same_row
        return _attend(query[None], key[None], value[None], block.dropout, mask)
    queries = query[:, None].split([rows for rows, _ in pack.shapes]) if narrow else pack.batches(query)
    batches = zip(queries, pack.batches(key), pack.batches(value), strict=True)
    return torch.cat([_attend(*batch, block.dropout) for batch in batches])


def _attend(
    query: Tensor, key: Tensor, value: Tensor, dropout: nn.Dropout, mask: Tensor | None = None
) -> Tensor:
    """Attention from (rows, tokens, heads, size) to (rows * tokens, heads * size)."""
    query, key, value = query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2)
    share = dropout.p if dropout.training else 0.0
    if share and mask is None:  # the fused CPU kernel has no dropout
        weights = (query @ key.transpose(2, 3)).mul_(query.shape[-1] ** -0.5).softmax(-1)
        context = _dropout(weights, dropout) @ value
    else:
        context = functional.scaled_dot_product_attention(query, key, value, mask, share)
    return context.transpose(1, 2).flatten(2).flatten(0, 1)


def _dropout(values: Tensor, dropout: nn.Dropout) -> Tensor:
    """Dropout that takes four decisions from each random 64-bit word: on a CPU, drawing is the slow part."""
    if not dropout.training or dropout.p == 0 or values.device.type != "cpu":
        return dropout(values)  # type: ignore[no-any-return]
    words = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.int16)[: values.numel()].view(values.shape)
    keep = (draws >= round(dropout.p * 2**16) - 2**15).view(torch.uint8)
    return (values * keep.to(values.dtype)).mul_(1 / (1 - dropout.p))
