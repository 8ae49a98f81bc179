"""Whether the dataset or the model matters: Friedman's test, and how likely it was to notice."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

from reqclass.analysis.statistics import LEVEL, TooLittleDataError
from reqclass.metrics.intervals import Scores

FEWEST_LEVELS, FEWEST_BLOCKS = 3, 2
_SIMULATIONS, _AT_ONCE = 10_000, 1000


class Friedman(NamedTuple):
    chi_square: float
    p: float
    concordance: float  # Kendall's W


def friedman(scores: Scores) -> Friedman:
    """With a row per block and a column per level."""
    blocks, levels = scores.shape
    if levels < FEWEST_LEVELS or blocks < FEWEST_BLOCKS:
        raise TooLittleDataError(
            f"Friedman's test takes {FEWEST_LEVELS} levels in {FEWEST_BLOCKS} blocks, "
            f"and there are {levels} in {blocks}."
        )
    if not np.ptp(scores, axis=1).any():
        return Friedman(0, 1, 0)
    chi_square, p = map(float, stats.friedmanchisquare(*scores.T))
    return Friedman(chi_square, p, chi_square / (blocks * (levels - 1)))


@cache
def friedman_power(blocks: int, levels: int, concordance: float) -> float:
    """By simulation, with normal noise on evenly spaced levels for which endless blocks give this W."""
    means, generator = _spacing(levels, concordance) * np.arange(levels), np.random.default_rng(0)
    rejected = 0
    for _ in range(_SIMULATIONS // _AT_ONCE):
        ranks = generator.normal(means, size=(_AT_ONCE, blocks, levels)).argsort(2).argsort(2)
        chi_square = blocks * (levels - 1) * _concordance(ranks.mean(1))
        rejected += int((chi_square > stats.chi2.isf(LEVEL, levels - 1)).sum())
    return rejected / _SIMULATIONS


def _spacing(levels: int, concordance: float) -> float:
    steps = np.subtract.outer(np.arange(levels), np.arange(levels)) / np.sqrt(2)

    def excess(spacing: float) -> float:
        expected_ranks = stats.norm.cdf(spacing * steps).sum(1)
        return float(_concordance(expected_ranks)) - min(concordance, 1 - 1e-6)

    return float(optimize.brentq(excess, 0, 20)) if concordance > 0 else 0


def _concordance(mean_ranks: Scores) -> Scores:
    concordance: Scores = 12 * mean_ranks.var(-1) / (mean_ranks.shape[-1] ** 2 - 1)
    return concordance


def normality(scores: Scores) -> tuple[float, float]:
    """Shapiro and Wilk's W, and its p."""
    if scores.size < 3 or not np.ptp(scores):
        raise TooLittleDataError("Normality cannot be tested on fewer than three scores, or on equal ones.")
    statistic, p = stats.shapiro(scores.ravel())
    return float(statistic), float(p)
