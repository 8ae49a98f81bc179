"""Read a proposer's answer, and say why a proposal may not be scored."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reqclass.data.requirements import one_line, words_in
from reqclass.data.tasks import spelling_key

_QUOTED_WORDS = 6


@dataclass(frozen=True)
class Proposal:
    definitions: tuple[str, ...]
    flaw: str | None = None


def read_all(text: str, names: Sequence[str], parent: Sequence[str]) -> Proposal:
    """From lines of the form NAME: TEXT between the answer's last pair of tags.

    >>> answer = "<definitions>- **Fast**: is quick,\\n or soon\\nslow: not</definitions>"
    >>> read_all(answer, ["fast", "slow"], ["", ""])
    Proposal(definitions=('is quick, or soon', 'not'), flaw=None)
    """
    blocks = re.findall(r"<definitions>((?:(?!<definitions>).)*?)</definitions>", text, re.DOTALL | re.I)
    if not blocks or not blocks[-1].strip():
        return Proposal(tuple(parent), "empty")
    number = {spelling_key(name): at for at, name in enumerate(names)}
    texts, at = [""] * len(names), None
    for line in blocks[-1].splitlines():
        for colon in re.finditer(":", line):  # a name may hold one too
            head = line[: colon.start()]
            keys = map(spelling_key, [head, re.sub(r"^[\s*#\"-]*(\d+[.)])?[\s*\"]*|[\s*\"]+$", "", head)])
            if (named := next((number[key] for key in keys if key in number), None)) is not None:
                at, texts[named], line = named, "", line[colon.end() :].lstrip("* ")
                break
        if at is not None:
            texts[at] += f" {line}"
    definitions = tuple(map(one_line, texts))
    return Proposal(definitions, None if all(definitions) else "missing a class")


def flaw_of(new: Sequence[str], parent: Sequence[str], shown: Sequence[str], max_words: int) -> str | None:
    changed = [text for text, old in zip(new, parent, strict=True) if words_in(text) != words_in(old)]
    if not changed:
        return "unchanged"
    if not all(map(words_in, changed)):
        return "empty"
    if any(len(text.split()) > max_words for text in changed):
        return "too long"
    added, known = (
        f" {' | '.join(' '.join(words_in(text)) for text in texts)} " for texts in (changed, parent)
    )
    if any(run in added and run not in known for text in shown for run in _runs(text)):
        return "quotes a feedback row"
    return None


def _runs(text: str) -> list[str]:
    """Each run of words that would count as a quotation. A row of one or two words is just a term."""
    words = words_in(text)
    starts = range(max(1, len(words) - _QUOTED_WORDS + 1) if len(words) > 2 else 0)
    return [f" {' '.join(words[start : start + _QUOTED_WORDS])} " for start in starts]
