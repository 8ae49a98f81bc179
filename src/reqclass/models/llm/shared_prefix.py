"""Score labels with a decoder-only model, computing the prompts' shared start once."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from reqclass.models.llm.labels import LabelTree, shared_length
from reqclass.models.packing import Tokens, by_length

# These mix tokens by attention alone, under any mask, and their logits are a scaled matrix product.
_PACKABLE = {"llama", "mistral", "ministral", "qwen2", "qwen3", "granite", "granitemoe"}
_TOKENS_PER_PACK = {"cpu": 384, "mps": 512, "cuda": 2048}  # masked attention costs a pack's length squared


class PrefixScorer:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._prefix: Tokens = []
        self._cache: Any = None

    def token_scores(self, rows: Sequence[Tokens], tree: LabelTree) -> tuple[Tensor, int]:
        """Scores by (row, stem, token), and how many tokens of a row were shared."""
        config = self._model.config
        reach = getattr(config, "sliding_window", None) or float("inf")
        if config.model_type not in _PACKABLE or max(map(len, rows)) + int(tree.depths.max()) > reach:
            return torch.stack([self._one_by_one(row, tree) for row in rows]), 0
        shared = min(shared_length(rows), min(map(len, rows)) - 1)
        self._compute_prefix(rows[0][:shared])
        own = [row[shared:] for row in rows]
        packs = list(by_length(own, _TOKENS_PER_PACK[self._model.device.type]))
        states = torch.cat([self._states([own[at] for at in pack], tree) for pack in packs])
        states = states[torch.tensor([at for pack in packs for at in pack]).argsort()]
        scaled = states / getattr(config, "logits_scaling", 1)
        return tree.token_scores(scaled, self._model.lm_head.weight), shared

    def _compute_prefix(self, prefix: Tokens) -> None:
        if self._cache is None or prefix != self._prefix:
            self._cache, cache = None, DynamicCache()
            if prefix:
                self._model.model(torch.tensor([prefix], device=self._model.device), past_key_values=cache)
            self._prefix, self._cache = prefix, cache

    def _states(self, own: Sequence[Tokens], tree: LabelTree) -> Tensor:
        """Each row is followed by the tree's branches, which see the row and their own stem."""
        shared, branches = len(self._prefix), len(tree.stems) - 1
        blocks, positions, wanted, end = [], [], [], 0
        for row in own:
            block = torch.ones(len(row) + branches, len(row) + branches, dtype=torch.bool).tril()
            block[-branches - 1 :, -branches - 1 :] = tree.visible
            end += len(block)
            wanted.append(torch.arange(end - branches - 1, end))
            positions += [torch.arange(len(row) - 1), len(row) - 1 + tree.depths]
            blocks.append(block)
        tokens = torch.tensor([token for row in own for token in (*row, *tree.branch_tokens)])
        visible = torch.cat([torch.ones(len(tokens), shared, dtype=torch.bool), torch.block_diag(*blocks)], 1)
        device, cache, self._cache = self._model.device, self._cache, None  # if interrupted, it is spoilt
        states: Tensor = self._model.model(
            tokens[None].to(device),
            position_ids=(torch.cat(positions) + shared)[None].to(device),
            attention_mask=torch.where(visible, 0.0, -1e30)[None, None].to(device, self._model.dtype),
            past_key_values=cache,
        ).last_hidden_state[0]
        cache.crop(-len(tokens))
        self._cache = cache
        return states[torch.stack(wanted)]

    def _one_by_one(self, row: Tokens, tree: LabelTree) -> Tensor:
        inputs = (torch.tensor([[*row, *stem]], device=self._model.device) for stem in tree.stems)
        logits = torch.stack([self._model(tokens).logits[0, -1] for tokens in inputs])
        return logits.float().log_softmax(-1)[:, tree.tokens]
