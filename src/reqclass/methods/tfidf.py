"""Word n-grams weighted by TF-IDF, and logistic regression: the floor for every other method."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from safetensors.numpy import load_file, save_file
from scipy import sparse
from scipy.special import softmax
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from reqclass.errors import Settings
from reqclass.methods.contract import UNOBSERVED, Example, Method, Observer, Probabilities

_HASHES = 2**22


class TfidfSettings(Settings):
    max_ngram: int = Field(ge=1, le=5)
    c: float = Field(gt=0)
    internal_weight: float = Field(gt=0)


class Tfidf(Method[TfidfSettings]):
    """Continuing is a refit, so the training rows are kept: as counts of hashed n-grams, not as text."""

    settings_type = TfidfSettings
    uses_model = False

    _counts: Any
    _seen: NDArray[np.int64]
    _weighting: Any
    _labels: NDArray[np.int64]
    _row_weights: NDArray[np.float64]
    _coefficients: NDArray[np.float64]
    _intercepts: NDArray[np.float64]

    def fit(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        rows = self._as_trained_on(examples, seed)
        counts = self._count([row.text for row in rows])
        return self._with_rows(counts, np.array(self._class_numbers(rows)), np.ones(len(rows)))._solved()

    def continue_on(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        rows = self._as_trained_on(examples, seed)
        return self._with_rows(
            sparse.vstack([self._counts, self._count([row.text for row in rows])], format="csr"),
            np.append(self._labels, self._class_numbers(rows)),
            np.append(self._row_weights, np.full(len(rows), self.settings.internal_weight)),
        )._solved()

    def predict_proba(self, texts: Sequence[str], observer: Observer = UNOBSERVED) -> Probabilities:
        probabilities = np.zeros((len(texts), len(self.setup.classes)))
        if texts:
            scores = self._features(self._count(texts)) @ self._coefficients.T + self._intercepts
            probabilities[:, np.unique(self._labels)] = softmax(scores, axis=1)
        return probabilities

    def save(self, folder: Path) -> None:
        arrays = {
            "counts": self._counts.data,
            "hashes": self._counts.indices,
            "row_starts": self._counts.indptr,
            "labels": self._labels,
            "row_weights": self._row_weights,
            "coefficients": np.ascontiguousarray(self._coefficients),
            "intercepts": self._intercepts,
        }
        save_file(arrays, folder / "tfidf.safetensors")

    def load(self, folder: Path) -> Self:
        arrays = load_file(folder / "tfidf.safetensors")
        parts = (arrays["counts"], arrays["hashes"], arrays["row_starts"])
        counts = sparse.csr_matrix(parts, shape=(len(arrays["labels"]), _HASHES))
        counts.check_format()  # SciPy trusts the indices from here on
        loaded = self._with_rows(counts, arrays["labels"], arrays["row_weights"])
        loaded._coefficients, loaded._intercepts = arrays["coefficients"], arrays["intercepts"]
        return loaded

    def _count(self, texts: Sequence[str]) -> Any:
        vectorizer = HashingVectorizer(
            ngram_range=(1, self.settings.max_ngram), n_features=_HASHES, alternate_sign=False, norm=None
        )
        return vectorizer.transform(texts)

    def _with_rows(self, counts: Any, labels: NDArray[np.int64], row_weights: NDArray[np.float64]) -> Self:
        other = copy.copy(self)
        other._counts, other._labels, other._row_weights = counts, labels, row_weights
        other._seen = np.union1d(counts.indices, [0])  # never empty, even if no text holds a word
        other._weighting = TfidfTransformer(sublinear_tf=True).fit(counts[:, other._seen])
        return other

    def _features(self, counts: Any) -> Any:
        return self._weighting.transform(counts[:, self._seen])

    def _solved(self) -> Self:
        """Find a row of coefficients for each class that has examples."""
        features, n_classes = self._features(self._counts), len(np.unique(self._labels))
        self._coefficients, self._intercepts = np.zeros((n_classes, features.shape[1])), np.zeros(n_classes)
        if n_classes > 1:
            model = LogisticRegression(C=self.settings.c, max_iter=1000)
            model.fit(features, self._labels, self._row_weights)
            solved = len(model.coef_)  # of two classes, only the second has a row
            self._coefficients[-solved:], self._intercepts[-solved:] = model.coef_, model.intercept_
        return self


METHOD = Tfidf
