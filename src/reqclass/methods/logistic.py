"""Logistic regression as plain arrays, which can be saved without pickle."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from threadpoolctl import ThreadpoolController


def fit_logistic(
    features: Any, classes: NDArray[np.int64], weights: NDArray[np.float64], n_classes: int, c: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Coefficients and intercepts by class, for a softmax. A class without rows gets no probability."""
    present = np.unique(classes)
    coefficients, intercepts = np.zeros((n_classes, features.shape[1])), np.full(n_classes, -np.inf)
    intercepts[present] = 0
    if len(present) > 1:
        # NumPy's, SciPy's and OpenMP's threads would keep each other waiting.
        with _thread_pools().limit(limits=1):
            solver = LogisticRegression(C=c, max_iter=1000).fit(features, classes, weights)
        solved = present[-len(solver.coef_) :]  # of two classes, only the second has a row
        coefficients[solved], intercepts[solved] = solver.coef_, solver.intercept_
    return coefficients, intercepts


@cache
def _thread_pools() -> ThreadpoolController:
    """Finding them takes as long as a small fit."""
    return ThreadpoolController()
