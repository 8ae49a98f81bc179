"""Find out whether some requirements are clearly not in English."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from reqclass.data.specification.prose import count_words

_SAMPLE, _READ_CHARACTERS = 200, 500
_FEWEST_WORDS, _FOREIGN_SHARE = 3, 1 / 3
_ODDS = 20  # by which another language must be likelier than English, as jargon and names mislead


def foreign_language(texts: Iterable[str]) -> str | None:
    """The ISO 639 code of the commonest other language, if a third of the texts are in such languages."""
    distinct = sorted(set(texts))
    sample = [text[:_READ_CHARACTERS] for text in distinct[:: 1 + len(distinct) // _SAMPLE]]
    ranks = [_identifier().rank(text) for text in sample if count_words(text) >= _FEWEST_WORDS]
    foreign = Counter(rank[0][0] for rank in ranks if rank[0][1] > _ODDS * dict(rank)["en"])
    return str(foreign.most_common(1)[0][0]) if foreign.total() > _FOREIGN_SHARE * len(ranks) else None


@cache
def _identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
