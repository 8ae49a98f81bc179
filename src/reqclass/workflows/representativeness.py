"""Whether a file's labelled rows can stand for the others."""

import random
from collections.abc import Sequence

from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score

_FEWEST, _MOST = 10, 500  # of each kind
_CLEARLY = 0.75  # the area under the ROC curve; random samples of 20 rows rarely reach it


def differ_in_wording(labelled: Sequence[str], others: Sequence[str]) -> bool:
    """True if their words tell them apart, as when only the first chapters are labelled."""
    if min(len(labelled), len(others)) < _FEWEST:
        return False
    first, second = (random.Random(0).sample(texts, min(len(texts), _MOST)) for texts in (labelled, others))
    words = HashingVectorizer(n_features=2**14, binary=True).transform([*first, *second])
    kinds, folds = [0] * len(first) + [1] * len(second), StratifiedKFold(5)
    areas = cross_val_score(LogisticRegression(solver="liblinear"), words, kinds, cv=folds, scoring="roc_auc")
    return bool(areas.mean() > _CLEARLY)
