"""Turn the process's scores into probabilities that hold for a new project."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from reqclass.methods.probing.process import Process
from reqclass.methods.probing.space import OWN, Points

_MOST_ROWS = 2000  # one number is found, and holding rows out takes time cubed
USUAL_SHARPNESS, _SPREAD_OF_ITS_LOG = 2.5, 0.5  # the prior, which decides while there are few rows


def fit_sharpness(process: Process, seed: int) -> float:
    """The factor on the scores under which their softmax best predicts held-out training rows."""
    if len(process.points) > _MOST_ROWS:
        rows = np.random.default_rng(seed).choice(len(process.points), _MOST_ROWS, replace=False)
        process = Process.fit(process.kernel, process.points[rows], process.codes[rows])
    groups = _groups(process.points)
    if len(set(groups)) == 1:
        return USUAL_SHARPNESS
    scores, is_true = process.held_out_scores(groups), process.codes > 0

    def surprise(log_ratio: float) -> float:
        likelihood = log_softmax(USUAL_SHARPNESS * np.exp(log_ratio) * scores, axis=1)[is_true].sum()
        return float((log_ratio / _SPREAD_OF_ITS_LOG) ** 2 / 2 - likelihood)

    return float(USUAL_SHARPNESS * np.exp(minimize_scalar(surprise, bounds=(-4, 4)).x))


def _groups(points: Points) -> NDArray[np.int64]:
    """An outside project is held out whole, and an own row together with its copies."""
    _, texts = np.unique(points.states.sum(1), return_inverse=True)
    return np.where(points.projects == OWN, -1 - texts, points.projects)
