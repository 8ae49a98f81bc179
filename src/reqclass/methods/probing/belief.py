"""Choose the rows whose labels would teach the probe most."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from reqclass.methods.contract import Chooser
from reqclass.methods.probing.kernel import Matrix
from reqclass.methods.probing.process import class_codes

_LEAST_LEAD = 1e-3  # before the first label all classes tie, and the least known text should win


class Belief(Chooser):
    """The process's posterior at the candidates. Each label is an exact update of rank one."""

    def __init__(self, classes: Sequence[str], scores: Matrix, covariance: Matrix, noise: float) -> None:
        self.scores = scores
        self._classes, self._covariance, self._noise = classes, covariance.astype(np.float32), noise
        self._expected: deque[tuple[int, NDArray[np.float32]]] = deque()

    def usefulness(self) -> NDArray[np.float64]:
        """The chance that a text's runner-up is really its better class."""
        second, best = np.sort(self.scores, axis=1)[:, -2:].T
        chance: NDArray[np.float64] = ndtr(
            (second - best - _LEAST_LEAD) / 2 / np.sqrt(self._covariance.diagonal())
        )
        return chance

    def expect(self, at: int) -> None:
        """The covariance does not depend on the label, so the rows of a batch differ before any has one."""
        gain = self._covariance[at] / (self._covariance[at, at] + self._noise)
        self._covariance -= np.outer(gain, self._covariance[at])
        self._expected.append((at, gain))

    def learn(self, label: str) -> None:
        at, gain = self._expected.popleft()
        (code,) = class_codes([self._classes.index(label)], len(self._classes))
        self.scores += np.outer(gain, code - self.scores[at])
