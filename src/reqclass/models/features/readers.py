"""Read a model's hidden states instead of its answer.

Saved probes hold these vectors, so changing them needs a new classifier format and a new `VERSION`.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from reqclass.models.encoder import Encoder
from reqclass.models.features.frame import Row
from reqclass.models.hardware import Hardware, prepare
from reqclass.models.pretrained import load_body, load_config, writes_text
from reqclass.models.t5 import PackedT5

VERSION = 1
_BANDS = 3  # of the upper half of the layers; each layer apart is hardly better, and four times the size

Parts = dict[str, Tensor]  # each with a vector per row


class Reader:
    """An encoder has no answer to give, so all that it offers is the mean of its tokens."""

    def __init__(self, folder: Path, hardware: Hardware) -> None:
        self._encoder = Encoder(folder, "mean", hardware)

    def __call__(self, rows: Sequence[Row]) -> Parts:
        return {"text": functional.normalize(self._encoder.vectors([row.tokens for row in rows]))}


class _Answering(Reader):
    """Gives the mean states of the text and of the question, and the states as the answer begins."""

    def __init__(self, folder: Path, hardware: Hardware) -> None:
        prepare(hardware)
        self._hardware = hardware
        self._model = load_body(folder, hardware.dtype).to(hardware.device)
        # Each layer adds to the embeddings, so the sum stays in fp32 although the products are in bf16.
        for module in self._model.modules():
            if isinstance(module, torch.nn.Embedding):
                module.float()

    def __call__(self, rows: Sequence[Row]) -> Parts:
        with torch.inference_mode(), self._hardware.autocast():
            tokens, layers = self._states(rows)
        upper = functional.normalize(torch.stack(layers[len(layers) // 2 :], 1).float(), dim=2)
        bands = upper.tensor_split(min(_BANDS, upper.shape[1]), dim=1)
        pairs = list(zip(rows, tokens, strict=True))
        parts = {
            "text": torch.stack([states[row.text].float().sum(0) for row, states in pairs]),
            "question": torch.stack([states[row.text.stop :].float().sum(0) for row, states in pairs]),
        }
        answer = torch.cat([band.mean(1) for band in bands], 1)
        return {name: functional.normalize(part).cpu() for name, part in parts.items()} | {
            "answer": answer.cpu()
        }

    def _states(self, rows: Sequence[Row]) -> tuple[list[Tensor], list[Tensor]]:
        """By row, its tokens' final states; and by layer, the rows' states at the answer's start."""
        raise NotImplementedError


class _T5(_Answering):
    def _states(self, rows: Sequence[Row]) -> tuple[list[Tensor], list[Tensor]]:
        packed = PackedT5(self._model)
        encoded = packed.encode([row.tokens for row in rows])
        first_step = packed.decode(encoded, [], torch.ones(1, 1, dtype=torch.bool))
        return encoded, [layer[:, 0] for layer in first_step]


class _DecoderOnly(_Answering):
    def _states(self, rows: Sequence[Row]) -> tuple[list[Tensor], list[Tensor]]:
        # No token sees those after it, so padding at the end needs no mask.
        tokens = pad_sequence([torch.tensor(row.tokens) for row in rows], batch_first=True)
        output: Any = self._model(tokens.to(self._model.device), output_hidden_states=True, use_cache=False)
        lengths = [len(row.tokens) for row in rows]
        last = torch.arange(len(rows)), torch.tensor(lengths) - 1
        final = [states[:length] for states, length in zip(output.last_hidden_state, lengths, strict=True)]
        return final, [layer[last] for layer in output.hidden_states[1:]]


def load_reader(folder: Path, hardware: Hardware) -> Reader:
    if not writes_text(folder):
        return Reader(folder, hardware)
    return (_T5 if load_config(folder).model_type == "t5" else _DecoderOnly)(folder, hardware)
