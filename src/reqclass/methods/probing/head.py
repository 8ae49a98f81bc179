"""The probe's head, from raw features to probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from reqclass.methods.probing.calibration import fit_sharpness
from reqclass.methods.probing.kernel import Kernel, Matrix, Scorer
from reqclass.methods.probing.process import Process
from reqclass.methods.probing.space import Layout, Points, Space


@dataclass(frozen=True)
class Predictor:
    space: Space
    scorer: Scorer
    sharpness: float

    def __call__(self, raw: Points) -> Matrix:
        probabilities: Matrix = softmax(self.sharpness * self.scorer(self.space.place(raw)), axis=1)
        return probabilities

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {**vars(self.space), **vars(self.scorer), "sharpness": np.array([self.sharpness])}
        if not len(self.scorer.hashes):  # no word counts, so which ones the rows held need not be told
            arrays["idf"] = np.ones_like(self.space.idf)
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        space, scorer = ([arrays[field.name] for field in fields(kind)] for kind in (Space, Scorer))
        return cls(Space(*space), Scorer(*scorer), arrays["sharpness"].item())


@dataclass(frozen=True)
class Head:
    """All that learning more takes. The space and the sharpness stay those of the first fit."""

    space: Space
    process: Process
    sharpness: float

    @classmethod
    def fit(
        cls,
        kernel: Kernel,
        layout: Layout,
        raw: Points,
        codes: Matrix,
        seed: int,
        sharpness: float | None = None,
    ) -> Self:
        space = Space.of(raw, layout)
        process = Process.fit(kernel, space.place(raw), codes)
        return cls(space, process, sharpness or fit_sharpness(process, seed))

    def with_rows(self, raw: Points, codes: Matrix) -> Self:
        return replace(self, process=self.process.with_rows(self.space.place(raw), codes))

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.space, self.process.scorer, self.sharpness)
