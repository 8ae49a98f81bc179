"""Outside data to learn from: bundled and public datasets, or other files of the user's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reqclass.data.documents.formats import open_document
from reqclass.data.loading import load_dataset
from reqclass.data.requirements import Dataset
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.specification import read_specification
from reqclass.data.tasks import TASKS, Task
from reqclass.data.user_file import labelled_rows
from reqclass.errors import UserError
from reqclass.experiment.config import choices, compose_request

NONE = "none"


def datasets() -> list[str]:
    return [name for name in choices("dataset") if name != "file"]


def load_references(names: Sequence[str] | None, task: Task, selection: Selection) -> list[Dataset]:
    """By default the starter corpus, which knows nothing of a team's own classes."""
    if names is None:
        names = ["starter"] if task.name in TASKS else []
    return [_load(name, task, selection) for name in dict.fromkeys(names) if name != NONE]


def classes_of(references: Sequence[Dataset]) -> list[str]:
    """For a custom task."""
    return [name for each in references for name in each.task.targets[0].classes]


def _load(name: str, task: Task, selection: Selection) -> Dataset:
    return _catalogued(name, task) if name in datasets() else _file(name, task, selection)


def _catalogued(name: str, task: Task) -> Dataset:
    config = compose_request("train", [f"dataset={name}"]).values["dataset"]
    dataset = load_dataset(config, task.name)
    if (name, task.name) != ("starter", "fr_nfr"):
        return dataset
    # It calls a function with a time limit functional. Teams differ on that, so it is left to their labels.
    qualities = {
        row.id
        for row in load_dataset(config, "functional_quality").rows
        if row.labels["quality"] == "quality"
    }
    plain = (row for row in dataset.rows if row.labels["fr_nfr"] != "functional" or row.id not in qualities)
    return replace(dataset, rows=tuple(plain))


def _file(name: str, task: Task, selection: Selection) -> Dataset:
    if not (path := Path(name).expanduser()).is_file():
        raise UserError(f"--reference {name} is no file, and not one of: {', '.join(datasets())}, {NONE}.")
    document = open_document(path)
    present = {
        cell.strip().casefold() for sheet in document.sheets for row in sheet.rows[:100] for cell in row
    }
    label_column = selection.label_column or ""
    # A team's files tend to be alike, so what was said about one holds for another that has those columns.
    alike = Selection(
        text_column=tuple(name for name in selection.text_column if name.casefold() in present),
        label_column=label_column if label_column and label_column.casefold() in present else None,
        label_map=selection.label_map,
    )
    try:
        return labelled_rows(read_specification(document, task, alike))
    except UserError as error:
        raise UserError(f"--reference {name}: {error}") from error
