"""The columns that an outcome adds to the user's file, or refreshes in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from reqclass.data.documents.document import Column, Edit, Edits, Value
from reqclass.data.documents.formats import written
from reqclass.data.specification import own_columns
from reqclass.data.specification.table import Row, Table
from reqclass.data.tasks import OUTSIDE_THE_TASK, TASKS
from reqclass.workflows.audit import mark
from reqclass.workflows.outcome import Outcome


def classified_file(outcome: Outcome, suffix: str) -> bytes:
    rows: dict[Table, list[Row]] = {table: [] for table in outcome.specification.tables}
    for row in outcome.specification.texts:
        rows[row.table].append(row)
    edits: Edits = {
        table.number: Edit(table.header, [*_of_targets(outcome, table, own), *_of_task(outcome, table, own)])
        for table, own in rows.items()
    }
    return written(outcome.specification.document, edits, suffix)


def _of_targets(outcome: Outcome, table: Table, rows: Sequence[Row]) -> Iterator[Column]:
    task, positions = outcome.specification.task, [outcome.specification.positions[row] for row in rows]
    is_open = task.name not in TASKS and outcome.learns  # a team may add a class at any time
    choices = {target.name: target.choices for target in task.targets}
    for target, (predicted, confidence) in outcome.answers.items():
        answers = list(zip(rows, predicted[positions], confidence[positions].tolist(), strict=True))
        classes = {row.at: name or None for row, name, _ in answers}
        column = _column(table, own_columns.predicted_column(target), classes, str)
        yield replace(column, classes=task.classes[target], takes_other_words=is_open)
        seals = {row.at: own_columns.sealed(sure, name) if name else None for row, name, sure in answers}
        yield _column(table, own_columns.confidence_column(target), seals, float)
        if target in choices:
            name = own_columns.label_column(target)
            labels = {row.at: _word(outcome, row, target) for row in rows if not row.cells(name)}
            column = _column(table, name, labels, str)
            yield replace(column, classes=choices[target], drop_down=True, takes_other_words=is_open)


def _of_task(outcome: Outcome, table: Table, rows: Sequence[Row]) -> Iterator[Column]:
    task, left_out = outcome.specification.task, outcome.specification.left_out
    name = own_columns.next_column(task.name)
    stale = [row for each in left_out.values() for row in each if row.table is table and row.cells(name)]
    yield _column(table, name, _numbered(outcome.next_rows, table, [*rows, *stale]), int)
    name = own_columns.audit_column(task.name)
    if outcome.drawn or table.positions(name):
        marks = {
            at: n and mark(n, outcome.specification)
            for at, n in _numbered(outcome.drawn, table, rows).items()
        }
        yield replace(_column(table, name, marks, str), takes_other_words=True)


def _column(table: Table, name: str, cells: Mapping[int, Value], kind: type) -> Column:
    return Column(name, next(iter(table.positions(name)), None), cells, kind)


def _word(outcome: Outcome, row: Row, target: str) -> str | None:
    """A label in the team's own column is not copied, since the copy would overrule a later change there."""
    labels = outcome.labels.get(row, {})
    if target not in labels or (row, target) in outcome.specification.labels.theirs:
        return None
    return labels[target] or OUTSIDE_THE_TASK


def _numbered(chosen: Sequence[Row], table: Table, others: Sequence[Row]) -> dict[int, int | None]:
    cleared: dict[int, int | None] = dict.fromkeys(row.at for row in others)
    return cleared | {row.at: number for number, row in enumerate(chosen, 1) if row.table is table}
