"""A user's file as a dataset: those of its requirements that have labels."""

from collections import Counter
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from reqclass.data.requirements import Dataset, Requirement
from reqclass.data.specification.label_columns import hints
from reqclass.data.specification.selection import Selection, parse_label_map, reworded
from reqclass.data.specification.specification import EMPTY, Specification, read_specification
from reqclass.data.tasks import Task
from reqclass.errors import UserError
from reqclass.wording import listed

ONLY_PROJECT = "all"
_KEYS = {
    "--label-map YOURS=CLASS": "'dataset.label_map={YOURS:CLASS}'",
    ", or none with --no-labels": "",
    **{f"--{key.replace('_', '-')}": f"dataset.{key}" for key in Selection.model_fields},
}


class UserFile(Selection):
    name: Literal["file"] = "file"
    path: Path
    project_column: str | None = None

    @field_validator("label_map", mode="before")
    @classmethod
    def _as_words(cls, given: Any) -> Any:
        if isinstance(given, dict):  # Hydra reads "true" and "false" as booleans
            return {str(word): str(to) for word, to in given.items()}
        return parse_label_map(map(str, given)) if isinstance(given, list) else given or {}


def read_user_file(file: UserFile, task: Task) -> Dataset:
    try:
        return labelled_rows(read_specification(file.path.expanduser(), task, file), file.project_column)
    except UserError as error:
        raise UserError(reworded(str(error), _KEYS)) from error


def labelled_rows(specification: Specification, project_column: str | None = None) -> Dataset:
    path, task, tables = specification.document.path, specification.task, specification.tables
    headers = listed(name for table in tables for name in table.names)
    if project_column and not any(table.positions(project_column) for table in tables):
        raise UserError(
            f"{path} has no column {project_column!r}. Set dataset.project_column to one of: {headers}."
        )
    project_column = project_column or "project"
    has_ids = any(table.positions("id") for table in tables)
    ids = {row: row.cell("id") if has_ids else str(n) for n, row in enumerate(specification.texts, 1)}
    copies, rows, incomplete = Counter(ids.values()), [], len(specification.left_out[EMPTY])
    projects: dict[str, str] = {}
    for row, text in specification.texts.items():
        labels = specification.labels.by_row.get(row, {})
        incomplete += len(labels) < len(task.targets)
        classes = {target.name: label for target in task.targets if (label := labels.get(target.name))}
        if len(classes) < len(task.targets):
            continue
        project = row.cell(project_column) if row.table.positions(project_column) else ONLY_PROJECT
        if not project:
            raise UserError(f"{row.place}: the project is empty.")
        # "Rail" and "rail" as two projects would put one project on both sides of a split.
        project = projects.setdefault(project.casefold(), project)
        place = row.place if len(tables) > 1 else f"row {row.at + 1}"
        unique_id = ids[row] if ids[row] and copies[ids[row]] == 1 else f"{ids[row]} ({place})".strip()
        rows.append(Requirement(unique_id, project, text, classes))
    if not rows:
        remedy = f"Set --label-column to one of: {headers}."
        if task.derived:
            remedy = (
                f"It needs the columns {listed(target.name for target in task.targets)}, and has: {headers}."
            )
        advice = " ".join([remedy, *hints(specification.label_columns)])
        raise UserError(f"{path} holds no row with a text and a label for the task {task.name}. {advice}")
    if len(task.targets[0].classes) < 2:
        raise UserError(f"The task custom needs 2 classes or more, and {path} has 1.")
    return Dataset(path.name, task, tuple(rows), incomplete_rows=incomplete)
