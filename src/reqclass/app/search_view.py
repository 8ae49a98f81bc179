"""Show a prompt search as it goes."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any

from reqclass.app.terminal import say


def changes(old: str, new: str) -> str:
    """The new text, with removed and added words marked if most of it stayed.

    >>> changes("says how fast it is", "says how safe it is")
    'says how [-fast-] {+safe+} it is'
    """
    marks = {"kept": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
    parts = list(differences(old, new))
    is_revised = any(kind == "kept" for kind, _ in parts)
    return " ".join(marks[kind].format(words) for kind, words in parts) if is_revised else new


def differences(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Runs of words that were kept, removed or added. Of a text that is mostly new, none count as kept."""
    before, after = old.split(), new.split()
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
    whole = [("replace", 0, len(before), 0, len(after))]
    for kind, start, end, new_start, new_end in matcher.get_opcodes() if matcher.ratio() >= 0.5 else whole:
        if kind != "equal" and end > start:
            yield "removed", " ".join(before[start:end])
        if new_end > new_start:
            yield "kept" if kind == "equal" else "added", " ".join(after[new_start:new_end])


def event_of(line: Mapping[str, Any]) -> str:
    event = f"backtrack to {line['current']}" if line["event"] == "backtrack" else line["event"]
    return f"{event} ({line['reason']})" if line["reason"] else str(event)


class SearchView:
    def __init__(self) -> None:
        self._definitions: dict[int | None, Mapping[str, str]] = {}

    def __call__(self, line: Mapping[str, Any]) -> None:
        if line["event"] == "initial":
            self._definitions = {None: dict.fromkeys(line["definitions"], "")}
            say(f"Search for {line['target']}, fold {line['fold']}: iteration, validation score, event")
        self._definitions[line["iteration"]] = line["definitions"]
        score = "-" if line["score"] is None else f"{line['score']:.3f}"
        say(f"{line['iteration']:>3}  {score:>5}  {event_of(line)}")
        for name, text in line["definitions"].items():
            if text != (old := self._definitions[line["parent"]][name]):
                say(f"{'':12}{name}: {changes(old, text)}")
