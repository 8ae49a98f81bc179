"""How alike the probe expects two texts' labels to be.

A label is the sum of a rule that all projects share, a rule of the text's own project, and noise. Outside
projects have their own rules too, which keeps their habits and their jargon out of the shared one.
The own project's rule starts from the model's answer, where that is worth hearing.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from reqclass.errors import Settings
from reqclass.methods.probing.space import OWN, Points

Matrix = NDArray[np.float64]

_SHARED_OFFSET, _PROJECT_OFFSET = 0.1, 0.05  # the variance of a class's share of the rows


class Kernel(Settings):
    """Variances, for labels of +1 and -1."""

    shared_weight: float = Field(ge=0)
    project_weight: float = Field(ge=0)
    word_weight: float = Field(ge=0)
    external_noise: float = Field(ge=0.01)
    internal_noise: float = Field(ge=0.01)

    def covariance(self, these: Points, those: Points) -> Matrix:
        alike = likeness(these.states, those.states)
        covariance: Matrix = (self.shared_weight * alike + _SHARED_OFFSET).astype(np.float64)
        if (same_project := these.projects[:, None] == those.projects).any():
            words = (these.words @ those.words.T).toarray()
            covariance += same_project * (
                self.project_weight * alike + self.word_weight * words + _PROJECT_OFFSET
            )
        return covariance

    def variances(self, points: Points) -> NDArray[np.float64]:
        """The diagonal of `covariance(points, points)`."""
        alike = np.expm1(np.einsum("rw,rw->r", points.states, points.states)) / (np.e - 1)
        lengths = np.asarray(points.words.power(2).sum(1)).ravel()
        own = self.project_weight * alike + self.word_weight * lengths + _PROJECT_OFFSET
        variances: NDArray[np.float64] = self.shared_weight * alike + _SHARED_OFFSET + own
        return variances

    def noise(self, points: Points, codes: Matrix) -> NDArray[np.float64]:
        """Every class of the outside rows gets the same say: their shares are no guide to a new project's."""
        outside, noise = points.projects != OWN, np.full(len(points), self.internal_noise)
        if outside.any():
            _, classes, sizes = np.unique(codes[outside].argmax(1), return_inverse=True, return_counts=True)
            noise[outside] = self.external_noise * sizes[classes] / sizes.mean()
        return noise

    def scorer(self, points: Points, weights: Matrix) -> "Scorer":
        """The function `covariance(own texts, points) @ weights`, plus those texts' leanings."""
        own = points.projects == OWN
        hashes = np.unique(points.words[own].indices)
        return Scorer(
            points.states,
            weights * (self.shared_weight + self.project_weight * own)[:, None],
            hashes,
            self.word_weight * (points.words[own][:, hashes].T @ weights[own]),
            (_SHARED_OFFSET + _PROJECT_OFFSET * own) @ weights,
        )


def likeness(these: NDArray[np.float32], those: NDArray[np.float32]) -> NDArray[np.float32]:
    """A Gaussian kernel, from 1 for equal states to 0 for unrelated ones."""
    alike: NDArray[np.float32] = np.expm1(these @ those.T) / np.float32(np.e - 1)
    return alike


@dataclass(frozen=True)
class Scorer:
    """All that predicting needs. The rows' words are summed into one linear model."""

    states: NDArray[np.float32]
    state_weights: Matrix
    hashes: NDArray[Any]
    word_weights: Matrix
    offsets: NDArray[np.float64]

    def __call__(self, points: Points) -> Matrix:
        """A row per text and a column per class."""
        by_states = likeness(points.states, self.states) @ self.state_weights
        scores: Matrix = by_states + points.words[:, self.hashes] @ self.word_weights
        return scores + self.offsets + points.leanings
