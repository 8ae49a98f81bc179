"""Move a prompt's decision threshold to where labelled rows say that it belongs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from reqclass.errors import Settings
from reqclass.methods.contract import Probabilities
from reqclass.metrics.ranking import log_probabilities

# How far rare classes are weighted up: at 0 all rows count the same, at 1 all classes.
_BALANCE = {"macro_f1": 0.5, "mcc": 0.5, "macro_f2": 1.0}
# Standard deviations of the priors, which decide while there are few rows.
_SPREAD_OF_LOG_SCALE, _SPREAD_OF_NEW_OFFSETS, _SPREAD_OF_KNOWN_OFFSETS = 1.0, 2.0, 0.5


class Threshold(Settings):
    """The new probabilities are softmax(scale * log(the model's) + offsets)."""

    scale: float = Field(gt=0)
    offsets: tuple[float, ...]

    def applied(self, probabilities: Probabilities) -> Probabilities:
        """No answer stays none."""
        moved: Probabilities = softmax(self.scale * log_probabilities(probabilities) + self.offsets, axis=1)
        return np.where(probabilities.any(1, keepdims=True), moved, 0)


def fit_threshold(
    probabilities: Probabilities, gold: Sequence[int], objective: str, known: Threshold | None = None
) -> Threshold | None:
    """A logistic fit, which varies far less than the best cut of a sample. `known` is one to adjust.

    A class without rows keeps its offset: few rows do not show that it never occurs.
    """
    answered = probabilities.any(1)
    present, labels, counts = np.unique(np.asarray(gold)[answered], return_inverse=True, return_counts=True)
    if len(present) < 2:
        return known
    logs = log_probabilities(probabilities[answered][:, present])
    weights = counts[labels] ** -_BALANCE.get(objective, 0.0)
    offsets = np.array(known.offsets) if known else np.zeros(probabilities.shape[1])
    start = np.array([np.log(known.scale) if known else 0, *offsets[present]])
    spread = _SPREAD_OF_KNOWN_OFFSETS if known else _SPREAD_OF_NEW_OFFSETS
    spreads = np.array([_SPREAD_OF_LOG_SCALE, *[spread] * len(present)])

    def surprise(values: NDArray[np.float64]) -> float:
        likelihoods = log_softmax(np.exp(values[0]) * logs + values[1:], axis=1)[range(len(labels)), labels]
        return float((((values - start) / spreads) ** 2).sum() / 2 - likelihoods @ weights / weights.mean())

    found = minimize(surprise, start, bounds=[(-6, 6), *[(None, None)] * len(present)]).x
    offsets[present] = found[1:]
    return Threshold(scale=round(np.exp(found[0]), 6), offsets=tuple(offsets.round(4)))
