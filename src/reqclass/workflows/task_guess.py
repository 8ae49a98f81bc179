"""Tell a file's task from its labels."""

from contextlib import suppress

from reqclass.data.documents.document import Document
from reqclass.data.specification.own_columns import next_column
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.sheets import find_tables
from reqclass.data.specification.specification import read_specification, task_named
from reqclass.data.tasks import TASK_NAMES, TASKS, Target
from reqclass.errors import UserError


def task_of(document: Document, selection: Selection) -> str:
    """The one that the file was classified for; else the one whose classes its labels are; else custom."""
    names = {name.strip().casefold() for table in find_tables(document, selection) for name in table.names}
    if len(classified := [task for task in TASK_NAMES if next_column(task) in names]) > 1:
        raise UserError(f"{document.path.name} was classified for {' and '.join(classified)}. Name a --task.")
    if classified:
        return classified[0]
    labels = read_specification(document, task_named("custom"), selection).task.targets[0].classes
    if len(labels) < 2:
        raise UserError(
            f"Found no labels of two classes in {document.path.name}. Name their --label-column or the "
            "--task, or label some rows first: reqclass classify numbers the most useful."
        )
    single = [task for task in TASKS.values() if len(task.targets) == 1 and not selection.classes]
    for task in sorted(single, key=lambda task: len(task.targets[0].classes)):
        with suppress(KeyError):
            plain = Target(task.name, task.targets[0].classes)  # without the classes that others imply
            # A few of the subclasses are better taken as they are, or the others would be predicted too.
            if {*map(plain.class_of, labels)} == {*plain.classes}:
                return task.name
    return "custom"
