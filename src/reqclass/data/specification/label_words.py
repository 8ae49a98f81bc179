"""What a team's label words mean."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from reqclass.data.labelling import cell_reader
from reqclass.data.tasks import Target, Task, spelling_key
from reqclass.errors import UserError
from reqclass.wording import listed

# By target. None: the row lies outside the task, as a function does for subclasses.
Labels = dict[str, str | None]

IGNORE = "ignore"
_ALL_OTHERS = ("*", "allothers")


@dataclass(frozen=True)
class LabelMap:
    pairs: Mapping[str, str]

    def names(self, word: str) -> bool:
        """Whether it says what the word means, other than as one of "all others"."""
        return self._meaning(word) is not None

    def exact(self, word: str) -> str:
        """For the columns that reqclass adds, where a pattern would hide a typing mistake. Empty: ignored."""
        return _unless_ignored(self._by_key.get(spelling_key(word), word))

    def renamed(self, word: str, is_known: bool) -> str:
        """Empty: ignored."""
        others = next((self._by_key[key] for key in _ALL_OTHERS if key in self._by_key), word)
        return _unless_ignored(self._meaning(word) or (word if is_known else others))

    def _meaning(self, word: str) -> str | None:
        key = spelling_key(word)
        matches = (meaning for pattern, meaning in self._patterns if pattern.fullmatch(key))
        return self._by_key.get(key) or next(matches, None)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {spelling_key(word): meaning for word, meaning in self.pairs.items()}

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        return [
            (re.compile(".*".join(map(re.escape, key.split("*")))), meaning)
            for key, meaning in self._by_key.items()
            if "*" in key.strip() and key not in _ALL_OTHERS
        ]


def _unless_ignored(word: str) -> str:
    return "" if spelling_key(word) == IGNORE else word


class Reader:
    """Reads a column's words as labels for some of a task's targets."""

    def __init__(self, task: Task, targets: Sequence[Target]) -> None:
        self._readers = {t.name: cell_reader(task, t, own_column=len(targets) == 1) for t in targets}

    def __call__(self, word: str) -> Labels:
        """Raises KeyError for a word that it does not know."""
        return {target: read(word) for target, read in self._readers.items()} if word else {}

    def knows(self, word: str) -> bool:
        try:
            self(word)
        except KeyError:
            return False
        return True


def check_meanings(label_map: LabelMap, task: Task) -> None:
    readers = [Reader(task, task.targets), *(Reader(task, [target]) for target in task.targets)]
    for meaning in label_map.pairs.values():
        if not any(reader.knows(_unless_ignored(meaning)) for reader in readers):
            classes = listed(name for target in task.targets for name in target.classes)
            raise UserError(
                f"--label-map: {meaning!r} is neither {IGNORE!r} nor one of the classes {classes}."
            )
