"""Tests on paired differences, and the correction for making several."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests

FEWEST_PAIRS = 5  # with fewer, not even a one-sided signed-rank test can reach 0.05
_RESAMPLES = 10_000
_MOST_ENUMERATED = 13  # pairs, up to which SciPy tries all signs even where differences tie
_EFFECTS = ((0.5, "large"), (0.3, "moderate"), (0.1, "small"), (0, "negligible"))

Key = TypeVar("Key")


class SignedRank(NamedTuple):
    pairs: int
    mean: float
    low: float  # of the mean's 95% t-interval
    high: float
    above: float  # the sum of the positive differences' ranks
    below: float
    p: float  # two-sided
    p_greater: float
    r: float

    @property
    def effect(self) -> str:
        return next(word for least, word in _EFFECTS if abs(self.r) >= least)


def signed_rank(differences: Sequence[float]) -> SignedRank:
    """Wilcoxon's. Zeros get no rank, but count in the N of r = Z / sqrt(N).

    >>> found = signed_rank([0.01, 0.02, 0.03, 0.04, 0.05, 0.06])
    >>> found.above, found.p, found.effect
    (21.0, 0.03125, 'large')
    """
    values = np.round(differences, 10)  # or equal differences would be ranked by their rounding errors
    pairs, mean, nonzero = len(values), float(values.mean()), values[values != 0]
    margin = float(stats.t.ppf(0.975, pairs - 1) * values.std(ddof=1) / np.sqrt(pairs))
    ranks = stats.rankdata(abs(nonzero))
    above, below = float(ranks[nonzero > 0].sum()), float(ranks[nonzero < 0].sum())
    if not len(nonzero):
        return SignedRank(pairs, 0, 0, 0, 0, 0, 1, 1, 0)
    if pairs <= _MOST_ENUMERATED:  # SciPy takes a second for what this does at once
        sums = functools.reduce(lambda sums, rank: np.concatenate([sums, sums + rank]), ranks, np.zeros(1))
        greater, less = float(np.mean(sums >= above)), float(np.mean(sums <= above))
    else:
        greater, less = (float(stats.wilcoxon(values, alternative=way).pvalue) for way in ("greater", "less"))
    r = float((above - below) / np.sqrt(np.square(ranks).sum() * pairs))
    p = min(1.0, 2 * min(greater, less))
    return SignedRank(pairs, mean, mean - margin, mean + margin, above, below, p, greater, r)


def mean_interval(values: Sequence[float]) -> tuple[float, float]:
    """The mean's, at 95%, by the percentile bootstrap."""
    generator = np.random.default_rng(0)
    found = stats.bootstrap(
        [values], np.mean, n_resamples=_RESAMPLES, batch=1000, method="percentile", rng=generator
    )
    return float(found.confidence_interval.low), float(found.confidence_interval.high)


def holm(p_values: Mapping[Key, float]) -> dict[Key, float]:
    """
    >>> holm({"a": 0.01, "b": 0.04, "c": 0.03})
    {'a': 0.03, 'b': 0.06, 'c': 0.06}
    """
    corrected = multipletests(list(p_values.values()), method="holm")[1].tolist() if p_values else []
    return dict(zip(p_values, corrected, strict=True))
