"""Measure prompts after Zadenoori et al. (2026), by their definitions: a search changes nothing else."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from reqclass.metrics.intervals import Scores

PARSER = "en_core_web_sm"
SET_UP_PARSER = f"pip install 'spacy>=3.8,<3.9' && python -m spacy download {PARSER}"
EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DRIFT = "distance from the previous prompt"
_EMBEDDED_TOKENS = 256
_VAGUE = frozenset(
    re.findall(
        r"\w+",
        """about adequate appropriate approximately certain could easy enough etc few generally good many may
        maybe might most normally often perhaps possibly probably reasonable relevant several similar some
        sometimes somewhat such suitable sufficient typically unclear usually various""",
    )
)

Prompt = Sequence[str]  # its definitions


@dataclass(frozen=True)
class _Parsed:
    sentences: int
    words: Sequence[str]
    punctuation: int
    verbs: int
    depths: Sequence[int]  # of each token


def has_parser() -> bool:
    return bool(find_spec("spacy") and find_spec(PARSER))


def wording_features(prompts: Sequence[Prompt]) -> dict[str, list[float]]:
    """By name, a value for each prompt."""
    import spacy  # an extra

    texts = list(dict.fromkeys(text for prompt in prompts for text in prompt))
    documents = spacy.load(PARSER, exclude=["ner", "lemmatizer"]).pipe(texts, batch_size=64)
    parsed = dict(zip(texts, map(_parsed, documents), strict=True))
    rows = [_features([parsed[text] for text in prompt]) for prompt in prompts]
    return {name: [row[name] for row in rows] for name in rows[0]}


def _parsed(document: Any) -> _Parsed:
    return _Parsed(
        len(list(document.sents)),
        [token.lower_ for token in document if not (token.is_punct or token.is_space)],
        sum(token.is_punct for token in document),
        sum(token.pos_ == "VERB" for token in document),
        [len(list(token.ancestors)) for token in document],
    )


def _features(definitions: Sequence[_Parsed]) -> Mapping[str, float]:
    words = [word for each in definitions for word in each.words]
    depths = [depth for each in definitions for depth in each.depths]
    return {
        "sentences": sum(each.sentences for each in definitions),
        "words": len(words),
        "punctuation": sum(each.punctuation for each in definitions),
        "lexical diversity": len(set(words)) / max(len(words), 1),
        "verbs": sum(each.verbs for each in definitions),
        "mean parse depth": sum(depths) / max(len(depths), 1),
        "share of vague words": sum(word in _VAGUE for word in words) / max(len(words), 1),
    }


def embedded(prompts: Iterable[Prompt]) -> Scores:
    """A unit vector for each: the mean of its definitions', so that no long prompt is cut short."""
    # PyTorch takes seconds to import, and only this needs it.
    from reqclass.models.checkpoint import find_checkpoint
    from reqclass.models.features.source import FeatureSource
    from reqclass.models.hardware import Hardware

    known = list(prompts)
    texts = {text: at for at, text in enumerate(dict.fromkeys(text for prompt in known for text in prompt))}
    source = FeatureSource(find_checkpoint(EMBEDDER), Hardware("cpu", "fp32"), "", _EMBEDDED_TOKENS)
    vectors = source.vectors(list(texts))["text"].astype(float)
    sums = np.array([vectors[[texts[text] for text in prompt]].sum(0) for prompt in known])
    units: Scores = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return units
