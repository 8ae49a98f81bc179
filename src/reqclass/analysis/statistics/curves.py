"""Read learning curves and search trajectories."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from reqclass.metrics.intervals import Scores

# The error is taken to fall as floor + scale * (labels + head start) ** -exponent.
_HEAD_START, _EXPONENT = 20, 0.5
_USUALLY_ABOVE_FLOOR = 0.6  # of the error, on the public datasets


class BreakEven(NamedTuple):
    labels: float
    after: int | None  # the last measured size below the line. None: the curve starts at or above it
    by: int  # the first size from which it stays there


def break_even(sizes: Sequence[int], scores: Sequence[float], line: float) -> BreakEven | None:
    """Where a curve, drawn straight between its points, reaches the line for good. None if it ends below.

    >>> break_even([20, 40, 60], [0.5, 0.75, 1.0], line=0.875)
    BreakEven(labels=50.0, after=40, by=60)
    """
    below = [at for at, score in enumerate(scores) if score < line]
    if not below:
        return BreakEven(sizes[0], None, sizes[0])
    if (last := below[-1]) == len(sizes) - 1:
        return None
    around = slice(last, last + 2)
    return BreakEven(float(np.interp(line, scores[around], sizes[around])), sizes[last], sizes[last + 1])


def extrapolate(sizes: Sequence[float], curves: Scores, to: Sequence[float]) -> Scores:
    """Continue each row of scores from its last point along a power law.

    A few noisy points say little about its scale, so that lies halfway between theirs and the usual one.
    """
    known, wanted = ((np.array(each) + _HEAD_START) ** -_EXPONENT for each in (sizes, to))
    largest = (1 - curves[:, -1]).clip(min=0) / known[-1]  # which would end at a score of 1
    fitted = (-np.polyfit(known, curves.T, 1)[0]).clip(0, largest)
    gains: Scores = np.outer((fitted + _USUALLY_ABOVE_FLOOR * largest) / 2, known[-1] - wanted)
    return curves[:, -1:] + gains


class Dynamics(NamedTuple):
    downward: float  # the sum of all falls, over the number of steps
    flat: int


def dynamics(scores: Sequence[float]) -> Dynamics:
    """
    >>> dynamics([0.5, 0.75, 0.75, 0.25, 0.5])
    Dynamics(downward=0.125, flat=1)
    """
    steps = np.diff(scores)
    return Dynamics(float(abs(steps[steps < 0].sum()) / max(len(steps), 1)), int((steps == 0).sum()))


def growth(tokens: Sequence[int]) -> float | None:
    """Per iteration, by least squares. None for fewer than three."""
    return float(stats.linregress(range(len(tokens)), tokens).slope) if len(tokens) > 2 else None
