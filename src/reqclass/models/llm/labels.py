"""Labels as a tree of tokens, cut where each label differs from all others."""

import os
from collections.abc import Sequence

import torch
from torch import Tensor

from reqclass.models.packing import Tokens


def shared_length(rows: Sequence[Tokens]) -> int:
    return len(os.path.commonprefix([list(row) for row in rows]))  # noqa: RUF071


class LabelTree:
    """A label counts only up to the token that tells it from the others, so a long name does not lose.

    >>> tree = LabelTree([[7, 8, 0], [5, 1, 2, 0], [5, 3, 0]])
    >>> tree.paths, tree.stems, tree.tokens
    ([(7,), (5, 1), (5, 3)], [(), (5,)], [1, 3, 5, 7])
    """

    def __init__(self, labels: Sequence[Tokens]) -> None:
        """Each label ends with the end-of-answer token, and no two are equal."""
        self.paths = []
        for at, label in enumerate(labels):
            others = [*labels[:at], *labels[at + 1 :]]
            shared = max((shared_length([label, other]) for other in others), default=0)
            self.paths.append(tuple(label[: shared + 1]))
        # The starts of the answer after which the next token is needed. A stem follows its own starts.
        self.stems = sorted({path[:length] for path in self.paths for length in range(len(path))})
        self.tokens = sorted({token for path in self.paths for token in path})

    @property
    def branch_tokens(self) -> list[int]:
        """The last token of each stem but the empty one."""
        return [stem[-1] for stem in self.stems[1:]]

    @property
    def depths(self) -> Tensor:
        return torch.tensor([len(stem) for stem in self.stems])

    @property
    def visible(self) -> Tensor:
        """Which stems may attend to which."""
        return torch.tensor([[stem[: len(other)] == other for other in self.stems] for stem in self.stems])

    def token_scores(self, states: Tensor, head: Tensor) -> Tensor:
        """From final states (row, stem, width) and the output matrix to scores (row, stem, token)."""
        if len(self.stems) == 1:  # the softmax over the labels cancels the one over the vocabulary
            return states.float() @ head[self.tokens].float().T
        return (states @ head.T).float().log_softmax(-1)[..., self.tokens]

    def probabilities(self, token_scores: Tensor) -> list[list[float]]:
        """From log-probabilities (row, stem, token) to each row's softmax over the labels."""
        scores = token_scores.cpu().double()
        likelihoods = [
            sum(
                scores[:, self.stems.index(path[:at]), self.tokens.index(path[at])] for at in range(len(path))
            )
            for path in self.paths
        ]
        return torch.stack([torch.as_tensor(each) for each in likelihoods], 1).softmax(1).tolist()
