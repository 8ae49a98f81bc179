"""Score a model's continuations of requirements against the real ones."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reqclass.data.requirements import words_in

_OTHER_ENDINGS = 20


def jaccard(first: Sequence[str], second: Sequence[str]) -> float:
    """
    >>> jaccard(["a", "b", "b"], ["b", "c"])
    0.3333333333333333
    """
    return len({*first} & {*second}) / max(len({*first, *second}), 1)


@dataclass(frozen=True)
class Continuation:
    model: str
    dataset: str
    id: str
    beginning: str
    truth: str
    answer: str

    @cached_property
    def guess(self) -> list[str]:
        """Less any echo of the beginning, and no longer than the truth, so that chatter costs nothing."""
        answer, beginning = (f" {' '.join(words_in(text))} " for text in (self.answer, self.beginning))
        rest = answer.partition(beginning)[2] if beginning in answer else answer
        return rest.split()[: len(words_in(self.truth))]

    @cached_property
    def overlap(self) -> float:
        return jaccard(self.guess, words_in(self.truth))


def chance_overlap(own: Sequence[Continuation]) -> float:
    """With the second halves of other requirements."""
    truths = [words_in(each.truth) for each in own]
    shifts = range(1, min(len(own), _OTHER_ENDINGS + 1))
    return statistics.fmean(
        jaccard(each.guess, truths[at - shift]) for at, each in enumerate(own) for shift in shifts
    )
