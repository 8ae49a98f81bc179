"""Show a prompt search as it goes."""

import difflib
from collections.abc import Mapping
from typing import Any

from reqclass.app.terminal import say


def changes(old: str, new: str) -> str:
    """The new text, with removed and added words marked if most of it stayed.

    >>> changes("says how fast it is", "says how safe it is")
    'says how [-fast-] {+safe+} it is'
    """
    before, after = old.split(), new.split()
    matcher, parts = difflib.SequenceMatcher(None, before, after, autojunk=False), []
    if matcher.ratio() < 0.5:
        return new
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        if kind in ("replace", "delete"):
            parts.append(f"[-{' '.join(before[start:end])}-]")
        if words := " ".join(after[new_start:new_end]):
            parts.append(words if kind == "equal" else f"{{+{words}+}}")
    return " ".join(parts)


class SearchView:
    def __init__(self) -> None:
        self._definitions: dict[int | None, Mapping[str, str]] = {}

    def __call__(self, line: Mapping[str, Any]) -> None:
        if line["event"] == "initial":
            self._definitions = {None: dict.fromkeys(line["definitions"], "")}
            say(f"Search for {line['target']}, fold {line['fold']}: iteration, validation score, event")
        self._definitions[line["iteration"]] = line["definitions"]
        score = "-" if line["score"] is None else f"{line['score']:.3f}"
        event = f"backtrack to {line['current']}" if line["event"] == "backtrack" else line["event"]
        reason = f" ({line['reason']})" if line["reason"] else ""
        say(f"{line['iteration']:>3}  {score:>5}  {event}{reason}")
        for name, text in line["definitions"].items():
            if text != (old := self._definitions[line["parent"]][name]):
                say(f"{'':12}{name}: {changes(old, text)}")
