"""How well probabilities order the rows, wherever the threshold lies: the AUC of Hand and Till (2001)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_LEAST_PROBABILITY = 1e-12  # a server gives 0 for a label outside its top few


def log_probabilities(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log(np.maximum(probabilities, _LEAST_PROBABILITY))


def auc(probabilities: NDArray[np.float64], gold: Sequence[int]) -> float:
    """The mean over all pairs of the classes that occur. For one class alone, a half.

    >>> auc(np.array([[0.9, 0.1], [0.7, 0.3], [0.8, 0.2], [0.6, 0.4]]), [0, 0, 1, 1])
    0.75
    """
    return float(np.mean([own.mean() for own in _by_class(_placements(probabilities, gold), gold)]))


def auc_lead(
    first: NDArray[np.float64], second: NDArray[np.float64], gold: Sequence[int]
) -> tuple[float, float]:
    """The difference in AUC on the same rows, and its standard error, after DeLong et al. (1988).

    The classes share one variance, as some may have a single row.
    """
    classes = _by_class(_placements(first, gold) - _placements(second, gold), gold)
    lead, freedom = float(np.mean([own.mean() for own in classes])), len(gold) - len(classes)
    if not freedom:
        return lead, float("inf")
    variance = sum(own.var() * len(own) for own in classes) / freedom
    return lead, float(2 / len(classes) * np.sqrt(variance * sum(1 / len(own) for own in classes)))


def _placements(probabilities: NDArray[np.float64], gold: Sequence[int]) -> NDArray[np.float64]:
    """For each row, the share of another class's rows that it is rightly ordered against, on average."""
    logs, labels = log_probabilities(probabilities), np.asarray(gold)
    classes = np.unique(labels)
    if len(classes) == 1:
        return np.full(len(labels), 0.5)
    placements = np.zeros(len(labels))
    for own in classes:
        for other in classes[classes != own]:
            odds = logs[:, own] - logs[:, other]
            mine, theirs = odds[labels == own], np.sort(odds[labels == other])
            beaten = np.searchsorted(theirs, mine, "left") + np.searchsorted(theirs, mine, "right")
            placements[labels == own] += beaten / 2 / len(theirs)
    return placements / (len(classes) - 1)


def _by_class(values: NDArray[np.float64], gold: Sequence[int]) -> list[NDArray[np.float64]]:
    labels = np.asarray(gold)
    return [values[labels == each] for each in np.unique(labels)]
