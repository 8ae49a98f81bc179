"""Read a model's hidden states.

Saved probes hold these vectors, so changing them needs a new classifier format and a new `VERSION`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence

from reqclass.models.encoder import Encoder
from reqclass.models.features.frame import Row
from reqclass.models.hardware import Hardware, prepare
from reqclass.models.llm.in_process import chat_tokenizer
from reqclass.models.pretrained import load_generator, writes_text
from reqclass.models.t5 import PackedT5

VERSION = 2
YES = "yes"  # the part that holds T5's log-odds of "yes" against "no"; small chat models' are no use
_BANDS = 3  # of the upper half of the layers; each layer apart is hardly better, and four times the size

Parts = dict[str, Tensor]  # each with a vector per row
Reader = Callable[[Sequence[Row]], Parts]


def load_reader(folder: Path, hardware: Hardware) -> Reader:
    if not writes_text(folder):
        return partial(_read_encoder, Encoder(folder, "mean", hardware))
    prepare(hardware)
    model = load_generator(folder, hardware.dtype).to(hardware.device)
    # Each layer adds to the embeddings, so the sum stays in fp32 although the products are in bf16.
    for module in model.modules():
        if isinstance(module, torch.nn.Embedding):
            module.float()
    read = partial(_read_decoder, model)
    if model.config.model_type == "t5":
        words = [chat_tokenizer(folder).words(word)[0] for word in ("yes", "Yes", "no", "No")]
        read = partial(_read_t5, PackedT5(model), model.lm_head.weight[words].detach().float())
    reader: Reader = torch.inference_mode()(hardware.autocast()(read))
    return reader


def _read_encoder(encoder: Encoder, rows: Sequence[Row]) -> Parts:
    return {"text": normalize(encoder.vectors([row.tokens for row in rows]))}


def _read_t5(model: PackedT5, yes_and_no: Tensor, rows: Sequence[Row]) -> Parts:
    encoded = model.encode([row.tokens for row in rows])
    layers = [layer[:, 0] for layer in model.decode(encoded, [], torch.ones(1, 1, dtype=torch.bool))]
    logits = (model.final(layers[-1])[:, None] * yes_and_no).sum(2)
    odds = logits[:, :2].logsumexp(1) - logits[:, 2:].logsumexp(1)
    return _parts(rows, encoded, layers) | {YES: odds[:, None]}


def _read_decoder(model: Any, rows: Sequence[Row]) -> Parts:
    # No token sees those after it, so padding at the end needs no mask.
    tokens = pad_sequence([torch.tensor(row.tokens) for row in rows], batch_first=True)
    output = model.base_model(tokens.to(model.device), output_hidden_states=True, use_cache=False)
    lengths = [len(row.tokens) for row in rows]
    last = torch.arange(len(rows)), torch.tensor(lengths) - 1
    final = [states[:length] for states, length in zip(output.last_hidden_state, lengths, strict=True)]
    return _parts(rows, final, [layer[last] for layer in output.hidden_states[1:]])


def _parts(rows: Sequence[Row], tokens: Sequence[Tensor], layers: list[Tensor]) -> Parts:
    """From each row's final token states, and each layer's states as the answers begin."""
    upper = normalize(torch.stack(layers[len(layers) // 2 :], 1).float(), dim=2)
    bands = upper.tensor_split(min(_BANDS, upper.shape[1]), dim=1)
    padded = pad_sequence(list(tokens), batch_first=True).float()
    place = torch.arange(padded.shape[1], device=padded.device)[:, None]
    start, stop = torch.tensor([(row.text.start, row.text.stop) for row in rows]).to(place).T[..., None, None]
    return {
        "text": normalize((padded * ((start <= place) & (place < stop))).sum(1)),
        "question": normalize((padded * (stop <= place)).sum(1)),
        "answer": torch.cat([band.mean(1) for band in bands], 1),
    }
