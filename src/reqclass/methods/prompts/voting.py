"""Take the majority of several answers, asking no more often than it needs."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from reqclass.metrics.predictions import chosen_class

Ask = Callable[[Sequence[int], int], Sequence[Sequence[float]]]  # probabilities, given rows and sample number


def majority(ask: Ask, rows: int, votes: int) -> list[NDArray[np.float64]]:
    """With three votes: ask twice, and a third time where those differ. A tie goes to the earlier answer."""
    samples: list[list[Sequence[float]]] = [[] for _ in range(rows)]
    for sample in range(votes):
        undecided = [at for at, own in enumerate(samples) if not own or _leader(own)[1] <= votes // 2]
        for at, probabilities in zip(undecided, ask(undecided, sample), strict=True):
            samples[at].append(probabilities)
    return [_combined(own) for own in samples]


def _leader(samples: Sequence[Sequence[float]]) -> tuple[int | None, int]:
    return Counter(map(chosen_class, samples)).most_common(1)[0]


def _combined(samples: Sequence[Sequence[float]]) -> NDArray[np.float64]:
    """The mean, unless one very sure answer would outweigh the majority."""
    winner, mean = _leader(samples)[0], np.mean(samples, axis=0)
    if chosen_class(mean.tolist()) != winner:
        mean = np.mean([sample for sample in samples if chosen_class(sample) == winner], axis=0)
    return np.asarray(mean, np.float64)
