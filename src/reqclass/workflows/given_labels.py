"""Labels as a Python program has them."""

from collections import Counter
from collections.abc import Iterable, Mapping

from reqclass.data.labelling import unknown_labels
from reqclass.data.specification.label_words import Reader
from reqclass.data.specification.table import cleaned
from reqclass.data.tasks import Task
from reqclass.errors import UserError

Label = str | Mapping[str, str | None] | None  # for a task with several targets: by target


def words_by_target(task: Task, label: Label) -> dict[str, str]:
    names = [target.name for target in task.targets]
    if not isinstance(label, Mapping):
        if len(names) > 1 and _word(label):
            raise UserError(f"A label of the task {task.name} is a dict with the keys: {', '.join(names)}.")
        label = {names[0]: label}
    if unknown := label.keys() - set(names):
        raise UserError(f"{min(unknown)!r} is not one of the targets: {', '.join(names)}.")
    return {target: word for target, each in label.items() if (word := _word(each))}


def classes_by_target(task: Task, rows: Iterable[Mapping[str, str]]) -> list[dict[str, str]]:
    readers = {target.name: Reader(task, [target]) for target in task.targets}
    classes: list[dict[str, str]] = []
    unknown: Counter[str] = Counter()
    for words in rows:
        classes.append({})
        for target, word in words.items():
            if not readers[target].knows(word):
                unknown[word] += 1
            elif name := readers[target](word)[target]:
                classes[-1][target] = name
    if unknown:
        raise UserError(unknown_labels("The list", task, unknown))
    return classes


def _word(label: object) -> str:
    """A pandas column with gaps has NaN or NA in them, and 1.0 for 1."""
    word = cleaned(f"{label:g}" if isinstance(label, float) else str(label))
    return "" if word in ("None", "nan", "<NA>") and not isinstance(label, str) else word
