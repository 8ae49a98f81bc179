"""How far a score, or one classifier's gain over another on the same test rows, may be noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from reqclass.metrics.predictions import NO_ANSWER, Prediction

RESAMPLES = 2000
FEWEST_PROJECTS = 10  # to resample whole projects; with fewer, the interval comes out too narrow


def accuracy_interval(right: int, rows: int) -> tuple[float, float]:
    """Wilson's, at 95%.

    >>> [round(end, 3) for end in accuracy_interval(27, 30)]
    [0.744, 0.965]
    """
    low, high = binomtest(right, rows).proportion_ci(method="wilson")
    return float(low), float(high)


def paired_gain(
    predictions: Sequence[Prediction], baseline: Sequence[Prediction], classes: Sequence[str]
) -> dict[str, Any]:
    """The gain in macro-F1 with its 95% percentile-bootstrap interval. Both list the same rows in one order.

    A row that several folds test is drawn with all its predictions.
    """
    by_project = len({p.project for p in predictions}) >= FEWEST_PROJECTS
    _, units = np.unique([p.project if by_project else p.id for p in predictions], return_inverse=True)
    ours, theirs = (_counts(each, classes, units) for each in (predictions, baseline))
    generator, size = np.random.default_rng(0), len(ours)
    gains = []
    for _ in range(RESAMPLES):
        times = np.bincount(generator.integers(size, size=size), minlength=size).astype(float)
        gains.append(_macro_f1(times @ ours) - _macro_f1(times @ theirs))
    low, high = np.quantile(gains, [0.025, 0.975]).round(6).tolist()
    return {
        "gain": round(_macro_f1(ours.sum(0)) - _macro_f1(theirs.sum(0)), 6),
        "gain_low": low,
        "gain_high": high,
        "exceeds_noise": low > 0,
        "resampled": "projects" if by_project else "rows",
    }


def _counts(predictions: Sequence[Prediction], classes: Sequence[str], units: Any) -> NDArray[np.float64]:
    """For each unit, F1's numerator for every class, then its denominator for every class."""
    number = {name: at for at, name in enumerate(classes)}
    counts = np.zeros((units.max() + 1, 2, len(classes)))
    for unit, prediction in zip(units, predictions, strict=True):
        counts[unit, :, number[prediction.gold]] += 2 * (prediction.gold == prediction.predicted), 1
        if prediction.predicted != NO_ANSWER:
            counts[unit, 1, number[prediction.predicted]] += 1
    return counts.reshape(len(counts), -1)


def _macro_f1(counts: NDArray[np.float64]) -> float:
    hits, mentions = counts.reshape(2, -1)
    return float((hits[mentions > 0] / mentions[mentions > 0]).mean())
