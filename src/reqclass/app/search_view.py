"""Show a prompt search as it goes."""

from collections.abc import Mapping
from typing import Any

from reqclass.analysis.prompt_changes import differences, event_of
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


class SearchView:
    def __init__(self) -> None:
        self._definitions: dict[int | None, Mapping[str, str]] = {}

    def __call__(self, line: Mapping[str, Any]) -> None:
        if line["event"] == "initial":
            self._definitions = {None: dict.fromkeys(line["definitions"], "")}
            columns = f"iteration, validation {line['measure']}, event"
            say(f"Search for {line['target']}, fold {line['fold']}: {columns}")
        self._definitions[line["iteration"]] = line["definitions"]
        score = "-" if line["score"] is None else f"{line['score']:.3f}"
        say(f"{line['iteration']:>3}  {score:>5}  {event_of(line)}")
        for name, text in line["definitions"].items():
            if text != (old := self._definitions[line["parent"]][name]):
                say(f"{'':12}{name}: {changes(old, text)}")
