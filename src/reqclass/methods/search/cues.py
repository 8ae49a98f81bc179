"""The words that mark each class in the pool. A small proposer cannot find them in four rows."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from reqclass.methods.prompts.examples import Row

_FEWEST_ROWS, _LEAST_EVIDENCE = 3, 1.5  # the latter in standard errors
MOST_CUES = 12


def mine_cues(pool: Sequence[Row], classes: int) -> list[list[str]]:
    """For each class its words, the clearest first: those that a larger share of its rows has than of others.

    >>> rows = [(f"The {thing} is encrypted", 0) for thing in "abc"] + [(f"The {x} loads", 1) for x in "def"]
    >>> mine_cues(rows, 3)
    [['encrypted'], ['loads'], []]
    """
    pool = list(dict.fromkeys(pool))
    counting = CountVectorizer(binary=True, stop_words="english", token_pattern=r"\b[^\W\d_]{3,20}\b")
    if not any(map(counting.build_analyzer(), (text for text, _ in pool))):
        return [[] for _ in range(classes)]
    occurs, gold = counting.fit_transform(text for text, _ in pool), np.array([at for _, at in pool])
    words, share = counting.get_feature_names_out(), np.asarray(occurs.sum(0))[0] / len(pool)
    cues = []
    for at in range(classes):
        own, rows = np.asarray(occurs[gold == at].sum(0))[0], int((gold == at).sum())
        spread = np.sqrt(rows * share * (1 - share) * (1 - rows / len(pool)))
        evidence = (own - rows * share) / np.maximum(spread, 1e-9) * (own >= _FEWEST_ROWS)
        clearest = np.argsort(-evidence, kind="stable")[:MOST_CUES]
        cues.append([str(words[word]) for word in clearest if evidence[word] >= _LEAST_EVIDENCE])
    return cues
