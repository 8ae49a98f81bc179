"""Word n-grams weighted by TF-IDF, and logistic regression: the floor for every other method."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from safetensors.numpy import load_file, save_file
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from reqclass.errors import Settings, UserError
from reqclass.methods.contract import Example, Method, Probabilities
from reqclass.methods.logistic import fit_logistic
from reqclass.methods.observer import UNOBSERVED, Observer

_HASHES = 2**22


class TfidfSettings(Settings):
    max_ngram: int = Field(ge=1, le=5)
    c: float = Field(gt=0)
    internal_weight: float = Field(gt=0)


@dataclass(frozen=True)
class _Rows:
    counts: Any  # sparse: a row per text, a column per hashed n-gram
    classes: NDArray[np.int64]
    weights: NDArray[np.float64]


class Tfidf(Method[TfidfSettings]):
    """Continuing refits on all rows. Their counts would give the texts away, so `save` leaves them out."""

    settings_type = TfidfSettings
    uses_model = False

    _model: dict[str, NDArray[Any]]
    _rows: _Rows | None = None

    def fit(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        return self._fitted_to(self._rows_of(examples, seed, weight=1))

    def continue_on(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        if self._rows is None:
            raise UserError("A saved tfidf classifier cannot learn more. Train it again with the new rows.")
        old, new = self._rows, self._rows_of(examples, seed, self.settings.internal_weight)
        counts = sparse.vstack([old.counts, new.counts], format="csr")
        return self._fitted_to(
            _Rows(counts, np.append(old.classes, new.classes), np.append(old.weights, new.weights))
        )

    def predict_proba(self, texts: Sequence[str], observer: Observer = UNOBSERVED) -> Probabilities:
        if not texts:
            return np.zeros((0, len(self.setup.classes)))
        model, weighting = self._model, TfidfTransformer(sublinear_tf=True)
        weighting.idf_ = model["idf"]
        features = weighting.transform(self._count(texts)[:, model["hashes"]])
        probabilities: Probabilities = softmax(
            features @ model["coefficients"].T + model["intercepts"], axis=1
        )
        return probabilities

    def save(self, folder: Path) -> None:
        save_file(self._model, folder / "tfidf.safetensors")

    def save_for_continuing(self, folder: Path) -> None:
        assert self._rows
        self.save(folder)
        counts = self._rows.counts
        arrays = {"data": counts.data, "indices": counts.indices, "indptr": counts.indptr}
        arrays |= {"classes": self._rows.classes, "weights": self._rows.weights}
        save_file(arrays, folder / "rows.safetensors")

    def load(self, folder: Path) -> Self:
        loaded = copy.copy(self)
        loaded._model = load_file(folder / "tfidf.safetensors")
        if (folder / "rows.safetensors").exists():
            rows = load_file(folder / "rows.safetensors")
            parts = (rows["data"], rows["indices"], rows["indptr"])
            counts = sparse.csr_matrix(parts, shape=(len(rows["classes"]), _HASHES))
            loaded._rows = _Rows(counts, rows["classes"], rows["weights"])
        return loaded

    def _count(self, texts: Sequence[str]) -> Any:
        vectorizer = HashingVectorizer(
            ngram_range=(1, self.settings.max_ngram), n_features=_HASHES, alternate_sign=False, norm=None
        )
        return vectorizer.transform(texts)

    def _rows_of(self, examples: Sequence[Example], seed: int, weight: float) -> _Rows:
        rows = self._as_trained_on(examples, seed)
        counts = self._count([row.text for row in rows])
        return _Rows(counts, np.array(self._class_numbers(rows)), np.full(len(rows), float(weight)))

    def _fitted_to(self, rows: _Rows) -> Self:
        hashes = np.union1d(rows.counts.indices, [0])  # never empty, even if no text holds a word
        weighting = TfidfTransformer(sublinear_tf=True)
        features = weighting.fit_transform(rows.counts[:, hashes])
        coefficients, intercepts = fit_logistic(
            features, rows.classes, rows.weights, len(self.setup.classes), self.settings.c
        )
        fitted = copy.copy(self)
        fitted._rows = rows
        fitted._model = {
            "hashes": hashes,
            "idf": weighting.idf_,
            "coefficients": coefficients,
            "intercepts": intercepts,
        }
        return fitted


METHOD = Tfidf
