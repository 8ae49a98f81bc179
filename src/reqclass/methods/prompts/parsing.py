"""Find the class that a generated answer names."""

import re
from collections.abc import Sequence

_GAP = r"[\s_\-\u2010-\u2015]*"
_VERDICTS = [  # the surest first
    re.compile(r"\banswer[\s*_]*(?::|is\b[\s*_]*:?)", re.I),
    re.compile(r"\b(?:class|classification|category|label)[\s*_]*:", re.I),
]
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
    verdict = next((pattern.split(text)[-1] for pattern in _VERDICTS if pattern.search(text)), None)
    parts = re.split(r"(?<=[.!?])\s+|\n", text if verdict is None else verdict)
    sentences = [each for each in parts if re.search(r"\w", each)]
    # A stated verdict may be explained after. Otherwise the conclusion comes last.
    for part in sentences[:1] if verdict is not None else [*sentences[-1:], text]:
        named = set() if labels == names else _labelled(part, labels)
        if labels == names or not set(names) & set(labels):  # "1" can be a name and another's number
            named |= _named(part, names)
        if named:
            return named.pop() if len(named) == 1 else None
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


def _labelled(text: str, labels: Sequence[str]) -> set[int]:
    """A number counts alone or before a remark in brackets, but not in "2 seconds"."""
    found = re.match(r"\W*(?:[Cc]lass\s+)?(\w+)(?:[^\w\n]*(?:\n|$)|\s*\(\D)", text)
    return {
        at
        for at, label in enumerate(labels)
        if (found and found[1] == label.strip("()")) or (label.startswith("(") and label in text)
    }
