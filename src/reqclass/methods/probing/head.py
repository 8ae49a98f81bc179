"""The probe's head, from raw features to probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax

from reqclass.methods.probing.calibration import fit_sharpness
from reqclass.methods.probing.kernel import Kernel, Matrix, Scorer
from reqclass.methods.probing.process import Process
from reqclass.methods.probing.space import HASHES, Layout, Points, Space

Arrays = Mapping[str, NDArray[Any]]

_SETTLED_ROWS = 100  # fewer give statistics that are not worth keeping, and a refit takes no longer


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
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        space, scorer = ([arrays[field.name] for field in fields(kind)] for kind in (Space, Scorer))
        return cls(Space(*space), Scorer(*scorer), arrays["sharpness"].item())


@dataclass(frozen=True)
class Head:
    """All that learning more takes."""

    layout: Layout
    raw: Points
    seed: int
    space: Space
    process: Process
    sharpness: float

    @classmethod
    def fit(cls, kernel: Kernel, layout: Layout, raw: Points, codes: Matrix, seed: int) -> "Head":
        space = Space.of(raw, layout)
        process = Process.fit(kernel, space.place(raw), codes)
        return cls(layout, raw, seed, space, process, fit_sharpness(process, seed))

    def with_rows(self, raw: Points, codes: Matrix) -> "Head":
        if len(self.raw) < _SETTLED_ROWS:
            codes = np.vstack([self.process.codes, codes])
            return Head.fit(self.process.kernel, self.layout, self.raw + raw, codes, self.seed)
        return replace(self, raw=self.raw + raw, process=self.process.with_rows(self.space.place(raw), codes))

    @property
    def predictor(self) -> Predictor:
        return Predictor(self.space, self.process.scorer, self.sharpness)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """The rows, from which the rest follows. Their words give the texts away."""
        raw, numbers = self.raw, np.array([self.seed, len(self.process.first)])
        arrays = {"layout": np.array(self.layout), "codes": self.process.codes, "numbers": numbers}
        words = {name: getattr(raw.words, name) for name in ("data", "indices", "indptr")}
        return arrays | words | {"states": raw.states, "leanings": raw.leanings, "projects": raw.projects}

    @classmethod
    def from_arrays(cls, kernel: Kernel, arrays: Arrays) -> "Head":
        codes, (seed, first) = arrays["codes"], arrays["numbers"].tolist()
        words = sparse.csr_matrix((arrays["data"], arrays["indices"], arrays["indptr"]), (len(codes), HASHES))
        raw = Points(arrays["states"], words, arrays["leanings"], arrays["projects"])
        layout = [(int(width), weight) for width, weight in arrays["layout"].tolist()]
        head = cls.fit(kernel, layout, raw[:first], codes[:first], seed)
        return head.with_rows(raw[first:], codes[first:]) if first < len(raw) else head
