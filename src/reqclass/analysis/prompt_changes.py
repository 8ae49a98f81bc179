"""What a step of a prompt search did, in words."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any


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
