"""Find the class that a generated answer names."""

import re
from collections.abc import Sequence

_GAP = r"[\s_\-\u2010-\u2015]*"
_VERDICT = re.compile(r"\b(?:answer|class|classification|category|label)[\s*_]*(?::|is\b[\s*_]*:?)", re.I)
_DENIED = re.compile(rf"(?:\bnon{_GAP}|(?:\bnot|n['\u2019]t|\bno|\brather than)\s+(?:an?\s+)?[\"'*]*)$", re.I)


def parse_answer(text: str, names: Sequence[str], labels: Sequence[str]) -> int | None:
    """The position of the one class that the answer settles on, else None. It never guesses.

    `labels` is what the model was told to answer: the names, or their numbers or letters.

    >>> classes = ["functional", "non-functional"]
    >>> [parse_answer(text, classes, classes) for text in ("Non functional.", "functional", "Hard to say")]
    [1, 0, None]
    >>> parse_answer("It sounds functional, but sets a limit. Answer: 2", classes, ["1", "2"])
    1
    """
    *reasoning, conclusion = _VERDICT.split(text)
    sentences = [each for each in re.split(r"(?<=[.!?])\s+|\n", conclusion) if re.search(r"\w", each)]
    if not sentences:
        return None
    # A stated verdict comes first and may be explained after. Otherwise the conclusion comes last.
    for part in sentences[:1] if reasoning else [sentences[-1], conclusion]:
        named = _named(part, names) | (set() if labels == names else _numbered(part, labels))
        if named:
            return named.pop() if len(named) == 1 else None
    if not reasoning and labels != names and len(named := _numbered(sentences[0], labels, alone=True)) == 1:
        return named.pop()
    return None


def _named(text: str, names: Sequence[str]) -> set[int]:
    longest_first = sorted(range(len(names)), key=lambda at: -len(names[at]))
    choices = "|".join(f"(?P<c{at}>{_loosely(names[at])})" for at in longest_first)
    named = set()
    for found in re.finditer(rf"(?<![^\W_])(?:{choices})(?![^\W_])", text, re.I):
        at = int(str(found.lastgroup)[1:])
        if not _DENIED.search(text[max(0, found.start() - 24) : found.start()]):
            named.add(at)
        elif len(names) == 2:
            named.add(1 - at)
    return named


def _loosely(name: str) -> str:
    """Matches the name whatever its spaces and hyphens."""
    words = [re.escape(word) for word in re.split(r"[\s_\-]+", name) if word]
    return _GAP.join("(?:and|&)" if word == "and" else word for word in words) or re.escape(name)


def _numbered(text: str, labels: Sequence[str], alone: bool = False) -> set[int]:
    """A number counts where it stands alone or heads the text, not within "2 seconds"."""
    end = r"\W*$" if alone else r"(?:\W*$|\s*[:(\-\u2013]\s*\D|[.)]\s)"
    found = re.match(rf"\W*(?:[Cc]lass\s+)?(\w+){end}", text)
    return {at for at, label in enumerate(labels) if found and found[1] == label.strip("()")}
