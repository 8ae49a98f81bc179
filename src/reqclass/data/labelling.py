"""Turn label cells into the classes of a task."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from reqclass.data.requirements import Dataset, Requirement
from reqclass.data.tasks import SUBCLASSES, TASKS, Target, Task, custom_task, spelling_key, subclasses_in
from reqclass.errors import UserError
from reqclass.wording import counted

MAIN_CLASS = "class"  # a row's one main class, from which most tasks follow
SUBCLASS_LIST = "aspects"  # all the subclasses that a row touches
MAX_CUSTOM_CLASSES = 200


@dataclass(frozen=True)
class Record:
    """A row as read. `cells` is keyed by a target's name, MAIN_CLASS or SUBCLASS_LIST."""

    id: str
    project: str
    text: str
    cells: Mapping[str, str]


def label_records(name: str, records: Sequence[Record], task: Task | str, credit: str = "") -> Dataset:
    """Keep the records that belong to the task. The task named "custom" takes its classes from them."""
    if not records:
        raise UserError(f"{name} holds no requirements.")
    columns = set(records[0].cells)
    if isinstance(task, str):
        task = TASKS.get(task) or _task_from_labels(name, records)
    sources = {target.name: _source(task, target, columns) for target in task.targets}
    if None in sources.values():
        possible = [
            t.name for t in TASKS.values() if all(_source(t, target, columns) for target in t.targets)
        ]
        raise UserError(f"{name} has no labels for task={task.name}. It has them for: {', '.join(possible)}.")
    readers = {
        t.name: (column, cell_reader(task, t, own_column=column == t.name))
        for t in task.targets
        if (column := sources[t.name])
    }

    rows, incomplete = [], 0
    unknown: Counter[str] = Counter()
    for record in records:
        if not record.text or any(not record.cells[c] and c != SUBCLASS_LIST for c, _ in readers.values()):
            incomplete += 1
            continue
        labels = {}
        for target, (column, read) in readers.items():
            try:
                label = read(record.cells[column])
            except KeyError:
                unknown[record.cells[column]] += 1
                break
            if label is not None:
                labels[target] = label
        if len(labels) == len(readers):
            rows.append(Requirement(record.id, record.project, record.text, labels))
    if unknown:
        raise UserError(unknown_labels(name, task, unknown))
    if not rows:
        raise UserError(f"{name} holds no row with a text and a label for task={task.name}.")
    return Dataset(name, task, tuple(rows), credit, incomplete)


def _source(task: Task, target: Target, columns: set[str]) -> str | None:
    """The column that says most directly what a target's class is."""
    fallbacks = {"functional_quality": [], "nfr_multilabel": [SUBCLASS_LIST, MAIN_CLASS]}
    choices = [target.name, *fallbacks.get(task.name, [MAIN_CLASS])]
    return next((column for column in choices if column in columns), None)


def cell_reader(task: Task, target: Target, own_column: bool) -> Callable[[str], str | None]:
    """It gives None for a row outside the task, and raises KeyError for a word that it does not know."""
    if task.name == "nfr_multilabel" and not own_column:
        return cache(lambda cell: "yes" if target.name in subclasses_in(cell) else "no")
    return cache(target.class_of)


def _task_from_labels(name: str, records: Sequence[Record]) -> Task:
    classes = distinct_classes(Counter(record.cells.get(MAIN_CLASS, "") for record in records if record.text))
    if not 2 <= len(classes) <= MAX_CUSTOM_CLASSES:
        raise UserError(
            f"task=custom needs a label column with 2 to {MAX_CUSTOM_CLASSES} classes, "
            f"and {name} has {len(classes)}."
        )
    return custom_task(classes)


def distinct_classes(spellings: Counter[str], preferred: Sequence[str] = ()) -> list[str]:
    """Each in its preferred spelling, or else its commonest."""
    classes: dict[str, str] = {}
    for label in filter(None, [*preferred, *dict(spellings.most_common())]):
        classes.setdefault(spelling_key(label), label)
    return [classes[key] for key in sorted(classes)]


def unknown_labels(name: str, task: Task, unknown: Counter[str]) -> str:
    if task.name == "nfr_multilabel":
        classes = f"{', '.join(SUBCLASSES)} and functional (or yes and no, in a column per subclass)"
    else:
        classes = ", ".join(dict.fromkeys(label for target in task.targets for label in target.classes))
    return (
        f"{name} has labels that the task {task.name} does not know: {counted(unknown)}. "
        f"Its classes are {classes}."
    )
