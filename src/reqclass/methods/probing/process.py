"""Gaussian-process regression on class codes (Rasmussen and Williams 2006), which takes more rows exactly."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, lapack, solve_triangular

from reqclass.methods.probing.kernel import Kernel, Matrix, Scorer
from reqclass.methods.probing.space import OWN, Points

ROWS_AT_ONCE = 1024


def class_codes(classes: list[int], n_classes: int) -> Matrix:
    """A row per label. The codes sum to 0, so that no class is favoured where nothing is known.

    >>> class_codes([0, 1], 2).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    codes: Matrix = 2 * ((np.array(classes, dtype=int)[:, None] == np.arange(n_classes)) - 1 / n_classes)
    return codes


@dataclass(frozen=True)
class Process:
    """The covariance's Cholesky factor is [[first, 0], [link.T, added]]. Later rows never touch `first`."""

    kernel: Kernel
    points: Points
    codes: Matrix
    first: Matrix
    link: Matrix
    added: Matrix

    @classmethod
    def fit(cls, kernel: Kernel, points: Points, codes: Matrix) -> Self:
        covariance = np.zeros((len(points), len(points)), order="F")  # LAPACK's order, to factor it in place
        for start in range(0, len(points), ROWS_AT_ONCE):
            columns = slice(start, start + ROWS_AT_ONCE)
            covariance[start:, columns] = kernel.covariance(points[start:], points[columns])
        covariance[np.diag_indices(len(points))] += kernel.noise(points, codes)
        factor = cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
        return cls(kernel, points, codes, factor, np.zeros((len(points), 0)), np.zeros((0, 0)))

    def with_rows(self, points: Points, codes: Matrix) -> Self:
        """The process that `fit` would give with these rows too, in time squared instead of cubed."""
        known = self.explained(points)
        unexplained = self.kernel.covariance(points, points) - known.T @ known
        corner = cholesky(unexplained + np.diag(self.kernel.noise(points, codes)), lower=True)
        link, beside = np.split(known, [len(self.first)])
        return replace(
            self,
            points=self.points + points,
            codes=np.vstack([self.codes, codes]),
            link=np.hstack([self.link, link]),
            added=np.block([[self.added, np.zeros_like(beside)], [beside.T, corner]]),
        )

    @cached_property
    def scorer(self) -> Scorer:
        """The posterior mean for texts of the own project."""
        upper, lower = np.split(self._whitened(self._surprises), [len(self.first)])
        lower = _solve(self.added, lower, "T")
        weights = np.vstack([_solve(self.first, upper - self.link @ lower, "T"), lower])
        return self.kernel.scorer(self.points, weights)

    def explained(self, points: Points) -> Matrix:
        """What the rows so far explain of these, whitened. Its square is what their covariance loses."""
        return self._whitened(self.kernel.covariance(self.points, points))

    def held_out_scores(self, groups: NDArray[np.int64]) -> Matrix:
        """Of a process without added rows: each row's mean, given the labels of the other groups alone."""
        lower, _ = lapack.dpotri(self.first, lower=True)
        inverse = lower + np.tril(lower, -1).T
        weights = inverse @ self._surprises
        errors: Matrix = weights / inverse.diagonal()[:, None]
        numbers, sizes = np.unique(groups, return_counts=True)
        for group in numbers[sizes > 1]:
            rows = np.flatnonzero(groups == group)
            errors[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], weights[rows])
        return self._surprises - errors + self.points.leanings

    @property
    def _surprises(self) -> Matrix:
        """The codes less their prior mean."""
        surprises: Matrix = self.codes - self.points.leanings * (self.points.projects == OWN)[:, None]
        return surprises

    def _whitened(self, columns: Matrix) -> Matrix:
        upper, lower = np.split(columns, [len(self.first)])
        upper = _solve(self.first, upper)
        return np.vstack([upper, _solve(self.added, lower - self.link.T @ upper)])


def _solve(factor: Matrix, columns: Matrix, transposed: str = "N") -> Matrix:
    solved: Matrix = solve_triangular(factor, columns, transposed, lower=True, check_finite=False)
    return solved
