"""A user's file, read: its requirements and whatever labels they have."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reqclass.data.documents.delimited import Delimited
from reqclass.data.documents.document import Document
from reqclass.data.documents.formats import drops_parts, open_document
from reqclass.data.documents.markup import without_markup
from reqclass.data.specification.filters import matching
from reqclass.data.specification.headings import is_marked_heading, seeming_headings
from reqclass.data.specification.label_columns import LabelColumns, find_label_columns
from reqclass.data.specification.labels import FoundLabels, read_labels
from reqclass.data.specification.own_columns import is_own, label_column
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.sheets import choose_text_columns, find_tables
from reqclass.data.specification.table import Row, Table, cleaned, name_key
from reqclass.data.tasks import TASK_NAMES, TASKS, Task, custom_task
from reqclass.errors import UserError
from reqclass.wording import listed

FILTERED, EMPTY, HEADINGS = "filtered out", "without text", "taken for headings"


@dataclass(frozen=True)
class Specification:
    document: Document
    tables: Sequence[Table]
    text_columns: Sequence[str]
    label_columns: LabelColumns
    texts: Mapping[Row, str]  # of the requirements, in the file's order
    labels: FoundLabels
    left_out: Mapping[str, Sequence[Row]]  # by reason

    @property
    def task(self) -> Task:
        return self.labels.task

    @cached_property
    def positions(self) -> dict[Row, int]:
        """Among the requirements."""
        return {row: at for at, row in enumerate(self.texts)}

    @cached_property
    def distinct_texts(self) -> list[str]:
        return list(dict.fromkeys(self.texts.values()))

    @cached_property
    def text_numbers(self) -> NDArray[np.int64]:
        """Of each requirement, among the distinct texts."""
        numbers = {text: at for at, text in enumerate(self.distinct_texts)}
        return np.array([numbers[text] for text in self.texts.values()])

    def loses_parts_as(self, suffix: str) -> bool:
        return drops_parts(self.document, {table.number: table.header for table in self.tables}, suffix)

    @property
    def skipped_sheets(self) -> list[str]:
        used = {table.number for table in self.tables}
        return [sheet.name for at, sheet in enumerate(self.document.sheets) if at not in used]


def task_named(name: str) -> Task:
    """A custom one has no classes yet."""
    if name not in TASK_NAMES:
        raise UserError(f"There is no task {name!r}. Choose from: {', '.join(TASK_NAMES)}.")
    return TASKS.get(name) or custom_task(())


def read_specification(file: Path | Document, task: Task, selection: Selection) -> Specification:
    document = open_document(file) if isinstance(file, Path) else file
    if selection.classes and task.has_classes:
        raise UserError("--classes is for the task custom, when it is learned.")
    by_table = choose_text_columns(document, find_tables(document, selection), selection)
    tables = list(by_table)
    text_columns = list({name_key(name): name for own in by_table.values() for name in own}.values())
    for table in tables:
        _check_shape(document, table)
    used = {table.sheet.name.strip().casefold() for table in tables}
    if lacking := [name for name in selection.sheet if name.strip().casefold() not in used]:
        raise UserError(
            f"The sheet {listed(lacking)} has no column {listed(text_columns)}. Add a --text-column."
        )

    rows = [row for table in tables for row in table.rows()]
    wanted = matching(rows, tables, selection.where)
    texts = {row: _text(row, by_table[row.table]) for row in wanted}
    empty = {row for row, text in texts.items() if not any(map(str.isalpha, text))}
    typed = [label_column(target.name) for target in task.targets]
    headings = {row for row in wanted if is_marked_heading(row) and not any(map(row.cells, typed))} - empty
    kept = [row for row in wanted if row not in empty and row not in headings]
    if not kept:
        raise UserError(f"{document.path} holds no requirements under {listed(text_columns)}.")
    columns = find_label_columns(kept, text_columns, task, selection)
    labels = read_labels(kept, columns, task, selection)
    seeming = seeming_headings({row: texts[row] for row in kept}, [*text_columns, *columns.targets])
    headings |= seeming - labels.by_row.keys()
    left_out = {
        FILTERED: [row for row in rows if row not in texts],
        EMPTY: [row for row in wanted if row in empty],
        HEADINGS: [row for row in wanted if row in headings],
    }
    requirements = {row: texts[row] for row in kept if row not in headings}
    return Specification(document, tables, text_columns, columns, requirements, labels, left_out)


def _text(row: Row, columns: Sequence[str]) -> str:
    cells = (cleaned(without_markup(cell)) for name in columns for cell in row.cells(name))
    *first, last = [*dict.fromkeys(filter(None, cells))] or [""]
    return " ".join([*(part + "." * part[-1].isalnum() for part in first), last])


def _check_shape(document: Document, table: Table) -> None:
    own = Counter(name.casefold() for name in table.names if is_own(name))
    if twice := [name for name, count in own.items() if count > 1]:
        raise UserError(f"{document.path} has several columns named {listed(twice)}. Keep one.")
    if isinstance(document, Delimited):
        width = len(table.names)
        for at, row in enumerate(table.sheet.rows[table.header :], table.header + 1):
            if any(map(str.strip, row[width:])):
                raise UserError(
                    f"{document.path}, row {at}: {len(row)} cells under a header of {width}. "
                    "Put text that holds the separator in double quotes."
                )
