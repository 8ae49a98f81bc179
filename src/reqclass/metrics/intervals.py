"""How far a score, or one classifier's gain over another on the same test rows, may be noise."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.stats import binomtest

from reqclass.metrics.predictions import NO_ANSWER, Prediction

RESAMPLES = 2000
FEWEST_PROJECTS = 10  # to resample whole projects; with fewer, the interval comes out too narrow
_AT_ONCE = 100  # draws

Numbers = NDArray[np.integer[Any]]
Scores = NDArray[np.float64]


def accuracy_interval(right: int, rows: int) -> tuple[float, float]:
    """Wilson's, at 95%.

    >>> [round(end, 3) for end in accuracy_interval(27, 30)]
    [0.744, 0.965]
    """
    low, high = binomtest(right, rows).proportion_ci(method="wilson")
    return float(low), float(high)


class Tested(NamedTuple):
    """One classifier's predictions as numbers, one of each for every prediction."""

    units: Numbers  # the row or project that it is drawn with
    gold: Numbers
    predicted: Numbers  # -1 for no answer


def resamples_projects(projects: Iterable[str]) -> bool:
    return len(set(projects)) >= FEWEST_PROJECTS


def macro_f1(gold: Numbers, predicted: Numbers, classes: int) -> float:
    return float(macro_f1_by_unit(Tested(np.zeros_like(gold), gold, predicted), classes)[0])


def macro_f1_by_unit(tested: Tested, classes: int) -> Scores:
    units, columns, values = _counts(tested, classes)
    counts = np.bincount(units * 2 * classes + columns, values, (units.max() + 1) * 2 * classes)
    return _macro_f1(counts.reshape(-1, 2, classes))


def resampled_macro_f1(tested: Sequence[Tested], classes: int) -> Scores:
    """A row per draw of the units, and a column per classifier. All get the same draws, so they pair."""
    generator, size = np.random.default_rng(0), max(int(each.units.max()) for each in tested) + 1
    parts = (_counts(each, classes) for each in tested)
    counts = sparse.hstack(
        [sparse.csc_array((values, tuple(places)), shape=(size, 2 * classes)) for *places, values in parts]
    ).tocsr()
    scores = []
    for _ in range(RESAMPLES // _AT_ONCE):
        times = [np.bincount(generator.integers(size, size=size), minlength=size) for _ in range(_AT_ONCE)]
        scores.append(_macro_f1((np.array(times, dtype=float) @ counts).reshape(_AT_ONCE, -1, 2, classes)))
    return np.vstack(scores)


def percentile_interval(draws: Scores) -> tuple[float, float]:
    low, high = np.quantile(draws, [0.025, 0.975]).round(6).tolist()
    return low, high


def paired_test(difference: float, draws: Scores, units: int) -> tuple[float, float, float]:
    """The 95% interval and two-sided p of a difference, by Student's t on the draws' standard error.

    With a dozen projects, the draws' own percentiles would be too narrow. Nor could they give the small p
    that a correction for many pairs needs.
    """
    freedom = max(units - 1, 1)
    error = max(float(draws.std()) * (units / freedom) ** 0.5, 1e-12)
    margin = float(special.stdtrit(freedom, 0.975)) * error
    p = float(2 * special.stdtr(freedom, -abs(round(difference, 12)) / error))
    return round(max(difference - margin, -1), 6), round(min(difference + margin, 1), 6), p


def paired_gain(
    predictions: Sequence[Prediction], baseline: Sequence[Prediction], classes: Sequence[str]
) -> dict[str, Any]:
    """The gain in macro-F1 with its 95% bootstrap interval. Both list the same rows in one order.

    A row that several folds test is drawn with all its predictions.
    """
    by_project = resamples_projects(p.project for p in predictions)
    _, units = np.unique([p.project if by_project else p.id for p in predictions], return_inverse=True)
    number = {name: at for at, name in enumerate(classes)} | {NO_ANSWER: -1}
    tested = [
        Tested(units, np.array([number[p.gold] for p in rows]), np.array([number[p.predicted] for p in rows]))
        for rows in (predictions, baseline)
    ]
    ours, theirs = (macro_f1(each.gold, each.predicted, len(classes)) for each in tested)
    draws = np.subtract(*resampled_macro_f1(tested, len(classes)).T)
    low, high, _ = paired_test(ours - theirs, draws, int(units.max()) + 1)
    return {
        "gain": round(ours - theirs, 6),
        "gain_low": low,
        "gain_high": high,
        "exceeds_noise": low > 0,
        "resampled": "projects" if by_project else "rows",
    }


def _counts(tested: Tested, classes: int) -> tuple[Numbers, Numbers, Scores]:
    """Unit, column and value. The columns are F1's numerator for every class, then its denominator."""
    unit, gold, predicted = (np.asarray(each, dtype=np.int64) for each in tested)
    values = np.concatenate([2.0 * (gold == predicted), np.ones(len(gold)), predicted >= 0], dtype=np.float64)
    return np.tile(unit, 3), np.concatenate([gold, classes + gold, classes + predicted]), values


def _macro_f1(counts: NDArray[Any]) -> Scores:
    hits, mentions = counts[..., 0, :], counts[..., 1, :]
    scores: Scores = (hits / mentions.clip(min=1)).sum(-1) / (mentions > 0).sum(-1).clip(min=1)
    return scores
