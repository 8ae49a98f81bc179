"""Which features of a prompt go with a higher score within a search."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from statsmodels.regression.linear_model import OLS
from statsmodels.regression.mixed_linear_model import MixedLM

from reqclass.analysis.statistics import TooLittleDataError
from reqclass.analysis.statistics.paired import holm
from reqclass.metrics.intervals import Scores
from reqclass.wording import count

FEWEST_SEARCHES, FEWEST_PROMPTS = 3, 30
_SPARE_PROMPTS = 3  # beyond one for each coefficient, for least squares

Features = Mapping[str, Sequence[float]]  # by name, a value for each prompt


class Effect(NamedTuple):
    """On the score, of one standard deviation more of a feature."""

    coefficient: float
    low: float
    high: float
    p: float
    p_holm: float


class MixedFit(NamedTuple):
    effects: Mapping[str, Effect]  # without the features that do not vary, or that follow from the others
    marginal_r2: float
    conditional_r2: float
    icc: float


def check_enough(prompts: int, searches: int) -> None:
    if searches < FEWEST_SEARCHES or prompts < max(FEWEST_PROMPTS, 2 * searches):
        raise TooLittleDataError(
            f"The model takes {FEWEST_PROMPTS} scored prompts from {FEWEST_SEARCHES} searches, with two or "
            f"more in the average one, and these runs have {count(prompts, 'prompt')} from {searches}."
        )


def fit_mixed_model(features: Features, scores: Sequence[float], searches: Sequence[int]) -> MixedFit:
    """By REML, with an intercept for each search. R² is Nakagawa and Schielzeth's (2013)."""
    check_enough(len(scores), len(set(searches)))
    names, design = _standardised(features)
    if not names or len(set(zip(searches, scores, strict=True))) == len(set(searches)):
        raise TooLittleDataError(
            "Neither the scores nor the features vary enough within a search to be modelled."
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # variances of scores always look like a boundary
            fit = MixedLM(np.array(scores), design, np.array(searches)).fit(
                reml=True, method=["bfgs", "powell"]
            )
            intervals, p_values = fit.conf_int()[1 : len(names) + 1], fit.pvalues[1 : len(names) + 1]
        is_sound = fit.converged and np.isfinite([*intervals.ravel(), *p_values]).all()
    except np.linalg.LinAlgError:
        is_sound = False
    if not is_sound:
        raise TooLittleDataError("The model did not converge on these prompts. More searches may help.")
    fixed, between, within = float(np.var(design @ fit.fe_params)), float(fit.cov_re[0, 0]), float(fit.scale)
    columns = np.column_stack([fit.fe_params[1:], intervals, p_values])
    corrected = holm(dict(zip(names, p_values, strict=True)))
    total = fixed + between + within
    effects = {
        name: Effect._make([*row, corrected[name]]) for name, row in zip(names, columns.tolist(), strict=True)
    }
    return MixedFit(effects, fixed / total, (fixed + between) / total, between / (between + within))


def least_squares(features: Features, scores: Sequence[float]) -> dict[str, float]:
    """Standardised coefficients, for one prompt from each search."""
    if len(scores) < (needed := len(features) + 1 + _SPARE_PROMPTS):
        raise TooLittleDataError(
            f"The sign check takes the final prompts of {needed} searches, and there are {len(scores)}."
        )
    names, design = _standardised(features)
    return dict(zip(names, OLS(np.array(scores), design).fit().params[1:].tolist(), strict=True))


def _standardised(features: Features) -> tuple[list[str], Scores]:
    """After a column of ones."""
    names: list[str] = []
    design = np.ones((len(next(iter(features.values()))), 1))
    for name, given in features.items():
        values = np.array(given, dtype=float)
        if np.ptp(values) > 1e-9:
            wider = np.column_stack([design, (values - values.mean()) / values.std()])
            if np.linalg.matrix_rank(wider, tol=1e-6) == wider.shape[1]:
                names, design = [*names, name], wider
    return names, design
