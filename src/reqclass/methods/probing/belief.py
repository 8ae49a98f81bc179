"""Follow some texts as they are labelled, and choose those whose labels would teach the probe most."""

import copy
from collections.abc import Sequence
from itertools import takewhile
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, softmax

from reqclass.methods.contract import Chooser
from reqclass.methods.probing.calibration import USUAL_SHARPNESS
from reqclass.methods.probing.kernel import Kernel, Matrix
from reqclass.methods.probing.process import ROWS_AT_ONCE, Process, class_codes
from reqclass.methods.probing.space import Points

_LEAST_LEAD = 1e-3  # before the first label all classes tie, and the least known text should win


class Belief(Chooser):
    """The exact posterior. A label adds a row to an inverse Cholesky factor, and can be undone."""

    def __init__(
        self,
        classes: Sequence[str],
        kernel: Kernel,
        points: Points,
        process: Process | None = None,
        sharpness: float = USUAL_SHARPNESS,
    ) -> None:
        self._classes, self._kernel, self._points, self._sharpness = classes, kernel, points, sharpness
        blocks = [points[start : start + ROWS_AT_ONCE] for start in range(0, len(points), ROWS_AT_ONCE)]
        self._first_scores = np.vstack([process.scorer(b) for b in blocks]) if process else points.leanings
        self._known = np.zeros((0, len(points)), np.float32)  # what the fitted rows explain, whitened
        if process:
            self._known = np.hstack([process.explained(block).astype(np.float32) for block in blocks])
        self._first_variances = kernel.variances(points) - _squares(self._known)
        self._begin()

    def among(self, rows: NDArray[np.int64]) -> Self:
        """A new belief about some of the texts."""
        part = copy.copy(self)
        part._points, part._known = self._points[rows], self._known[:, rows]
        part._first_scores, part._first_variances = self._first_scores[rows], self._first_variances[rows]
        part._begin()
        return part

    def _begin(self) -> None:
        self._rows: list[int] = []  # expected or labelled
        self._labels: list[str] = []  # of the first of them
        self._gains, self._factor = np.zeros((0, len(self._points))), np.zeros((0, 0))  # a row for each
        self.scores = self._first_scores

    def probabilities(self) -> Matrix:
        probabilities: Matrix = softmax(self._sharpness * self.scores, axis=1)
        return probabilities

    def usefulness(self) -> NDArray[np.float64]:
        """The chance that a text's runner-up is really its better class."""
        second, best = np.sort(self.scores, axis=1)[:, -2:].T
        spread = np.sqrt(np.maximum(self._first_variances - _squares(self._gains), 1e-9))
        chance: NDArray[np.float64] = ndtr((second - best - _LEAST_LEAD) / 2 / spread)
        return chance

    def expect(self, at: int) -> None:
        """The covariance does not depend on the label, so the rows of a batch differ before any has one."""
        self._extend([at])

    def learn(self, label: str) -> None:
        self._labels.append(label)
        self._rescore()

    def assume(self, labelled: Sequence[tuple[int, str]]) -> None:
        rows = [at for at, _ in labelled]
        kept = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(rows, self._rows, strict=False))))
        self._rows, self._gains, self._factor = rows[:kept], self._gains[:kept], self._factor[:kept, :kept]
        if rows[kept:]:
            self._extend(rows[kept:])
        self._labels = [label for _, label in labelled]
        self._rescore()

    def _extend(self, rows: list[int]) -> None:
        covariance = self._kernel.covariance(self._points, self._points[np.array(rows)]).T
        beside = self._gains[:, rows]
        covariance -= self._known[:, rows].T @ self._known + beside.T @ self._gains
        # NumPy's routines, not SciPy's: each has threads of its own, and taking turns costs milliseconds.
        noise = self._kernel.internal_noise * np.eye(len(rows))
        corner = np.linalg.inv(np.linalg.cholesky(covariance[:, rows] + noise))
        below = -corner @ beside.T @ self._factor
        self._factor = np.block([[self._factor, np.zeros_like(beside)], [below, corner]])
        self._gains = np.vstack([self._gains, corner @ covariance])
        self._rows += rows

    def _rescore(self) -> None:
        count = len(self._labels)
        codes = class_codes([self._classes.index(label) for label in self._labels], len(self._classes))
        surprises = codes - self._first_scores[self._rows[:count]]
        weights = self._factor[:count, :count] @ surprises
        self.scores = self._first_scores + self._gains[:count].T @ weights


def _squares(rows: NDArray[np.floating]) -> NDArray[np.float64]:
    squares: NDArray[np.float64] = np.einsum("rt,rt->t", rows, rows)
    return squares
