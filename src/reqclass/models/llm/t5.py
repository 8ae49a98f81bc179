"""Score labels with T5. Its encoder reads both ways, so prompts cannot share their start."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from reqclass.models.llm.labels import LabelTree
from reqclass.models.packing import Tokens
from reqclass.models.t5 import PackedT5


class T5Scorer:
    def __init__(self, model: Any) -> None:
        self._model, self._packed = model, PackedT5(model)

    def token_scores(self, rows: Sequence[Tokens], tree: LabelTree) -> tuple[Tensor, int]:
        """Scores by (row, stem, token), and how many tokens of a row were shared."""
        *_, last = self._packed.decode(self._packed.encode(rows), tree.branch_tokens, tree.visible)
        return tree.token_scores(self._packed.final(last), self._model.lm_head.weight), 0
