"""A pretrained model as a function from rows of tokens to one vector each."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn

from reqclass.models.bert import BERT_LIKE, bert_states
from reqclass.models.hardware import Hardware, prepare
from reqclass.models.packing import Pack, Tokens, by_length
from reqclass.models.pretrained import load_backbone
from reqclass.models.vocabulary import only_used_embeddings

Pooling = Literal["pooled", "mean"]

_TOKENS_AT_ONCE = 1024
_TOKENS_PER_MASK = {"cpu": 256, "mps": 512, "cuda": 1024}  # masked attention costs a pack's length squared


class Encoder(nn.Module):
    """`pooled` is BERT's pooled first token. Models that have none take the mean of their tokens."""

    def __init__(self, folder: Path, pooling: Pooling, hardware: Hardware) -> None:
        super().__init__()
        prepare(hardware)
        self.backbone: Any = load_backbone(folder)
        self.pooling: Pooling = pooling if self._is_bert_like else "mean"
        self.hardware = hardware

    @property
    def width(self) -> int:
        return int(self.backbone.config.hidden_size)

    @property
    def _is_bert_like(self) -> bool:
        config = self.backbone.config
        return config.model_type in BERT_LIKE and not config.is_decoder

    def forward(self, rows: Sequence[Tokens]) -> Tensor:
        device = self.hardware.device
        if self._is_bert_like and device == "cpu":
            return self._pack_vectors(Pack.of(rows, device))
        return _in_batches(
            lambda part: self._pack_vectors(Pack.of(part, device)), rows, _TOKENS_PER_MASK[device]
        )

    def vectors(self, rows: Sequence[Tokens], report: Callable[[float], None] = lambda done: None) -> Tensor:
        """The vectors of any number of rows, without dropout or gradients. Reports the share done."""
        total, done = sum(map(len, rows)), 0

        def encode(part: Sequence[Tokens]) -> Tensor:
            nonlocal done
            vectors: Tensor = self(part).cpu()
            done += sum(map(len, part))
            report(done / total)
            return vectors

        self.to(self.hardware.device).eval()
        with torch.no_grad():
            return _in_batches(encode, rows, _TOKENS_AT_ONCE)

    def training_on(self, rows: Sequence[Tokens]) -> AbstractContextManager[None]:
        """A block in which the encoder trains faster, and sees no rows but these."""
        if self._is_bert_like and self.backbone.get_input_embeddings().weight.requires_grad:
            return only_used_embeddings(self.backbone, rows)
        return nullcontext()

    def _pack_vectors(self, pack: Pack) -> Tensor:
        with self.hardware.autocast():
            if self.pooling == "pooled":
                first = bert_states(
                    self.backbone, pack, first_only=True, masked=self.hardware.device != "cpu"
                )
                vectors: Tensor = self.backbone.pooler(first[:, None])
            else:
                vectors = pack.mean(self._token_states(pack))
        return vectors.float()[pack.unsort]

    def _token_states(self, pack: Pack) -> Tensor:
        model, kind = self.backbone, self.backbone.config.model_type
        if self._is_bert_like:
            return bert_states(model, pack, first_only=False, masked=self.hardware.device != "cpu")
        if kind not in ("t5", "mpnet", "distilbert"):
            # Whatever the architecture, a batch of equally long rows needs neither padding nor a mask.
            batches = pack.batches(pack.tokens)
            return torch.cat([model(input_ids=batch).last_hidden_state.flatten(0, 1) for batch in batches])
        inputs = {"attention_mask": torch.where(pack.same_row, 0.0, -1e30)[None, None]}
        if kind != "t5":  # whose positions are all relative
            first_position = model.embeddings.padding_idx + 1 if kind == "mpnet" else 0
            inputs["position_ids"] = pack.positions[None] + first_position
        states: Tensor = model(input_ids=pack.tokens[None], **inputs).last_hidden_state[0]
        return states


def _in_batches(
    encode: Callable[[Sequence[Tokens]], Tensor], rows: Sequence[Tokens], max_tokens: int
) -> Tensor:
    batches = list(by_length(rows, max_tokens))
    vectors = torch.cat([encode([rows[at] for at in batch]) for batch in batches])
    return vectors[torch.tensor([at for batch in batches for at in batch]).argsort()]
