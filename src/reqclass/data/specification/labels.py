"""Read a file's labels: those typed for reqclass, corrections, and the team's own columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reqclass.data.labelling import MAX_CUSTOM_CLASSES, distinct_classes, unknown_labels
from reqclass.data.specification.corrections import find_corrections
from reqclass.data.specification.label_columns import LabelColumns
from reqclass.data.specification.label_words import LabelMap, Labels, Reader, check_meanings
from reqclass.data.specification.own_columns import label_column, predicted_column
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.table import Row
from reqclass.data.tasks import YES_NO, DerivedTarget, Task, custom_task, spelling_key
from reqclass.errors import UserError
from reqclass.wording import listed

Words = dict[Row, str]  # after the label map; empty where it says to ignore one


@dataclass
class FoundLabels:
    task: Task  # a custom one with its classes
    by_row: dict[Row, Labels] = field(default_factory=dict)
    theirs: set[tuple[Row, str]] = field(default_factory=set)  # row and target: from the team's columns
    ignored: set[Row] = field(default_factory=set)  # by a word typed in place of a label
    corrections: int = 0
    overruled: int = 0  # labels of the team's columns that differ from those typed
    unknown: Counter[str] = field(default_factory=Counter)

    def add_typed(self, target: str, typed: Words, corrected: Words) -> None:
        self.ignored |= {row for row, word in typed.items() if not word}
        for row, _, label in self._read(typed, [target]):
            self.by_row.setdefault(row, {})[target] = label
        for row, _, label in self._read(corrected, [target]):
            own = self.by_row.setdefault(row, {})
            if row in typed and (target, label) not in own.items():
                raise UserError(
                    f"{row.place}: {label_column(target)} says {row.cell(label_column(target))!r}, "
                    f"but {corrected[row]!r} was typed into {predicted_column(target)}. Make them agree."
                )
            own[target] = label
            self.corrections += 1

    def add_theirs(self, targets: Sequence[str], words: Words) -> None:
        for row, target, label in self._read(words, targets):
            own = self.by_row.setdefault(row, {})
            if target not in own:
                self.theirs.add((row, target))
            self.overruled += own.setdefault(target, label) != label

    def _read(self, words: Words, targets: Sequence[str]) -> Iterator[tuple[Row, str, str | None]]:
        read = Reader(self.task, [target for target in self.task.targets if target.name in targets])
        for row, word in words.items():
            if read.knows(word):
                yield from ((row, target, label) for target, label in read(word).items())
            else:
                self.unknown[word] += 1


def read_labels(rows: Sequence[Row], columns: LabelColumns, task: Task, selection: Selection) -> FoundLabels:
    """A custom task without classes gets those of the labels."""
    label_map = LabelMap(selection.label_map)
    given = task if task.has_classes else custom_task([*selection.classes, *selection.label_map.values()])
    theirs = {}
    for name, targets in columns.targets.items():
        knows, cells = Reader(given, targets if task.has_classes else given.targets).knows, _cells(rows, name)
        theirs[name] = _renamed(
            cells, {word: label_map.renamed(word, knows(word)) for word in {*cells.values()}}
        )
    typed = {t.name: _exactly(_cells(rows, label_column(t.name)), label_map) for t in task.targets}
    words = Counter(word for cells in (*theirs.values(), *typed.values()) for word in cells.values())
    corrected = {
        t.name: _exactly(find_corrections(rows, t.name, {*t.classes, *words}), label_map)
        for t in given.targets
    }
    if task.has_classes:
        check_meanings(label_map, task)
    else:
        task = _with_classes(selection.classes, words + Counter(corrected[task.targets[0].name].values()))

    found = FoundLabels(task)
    for target in typed:
        found.add_typed(target, typed[target], corrected[target])
    for name, targets in columns.targets.items():
        found.add_theirs([target.name for target in targets], theirs[name])
    if found.unknown:
        source = f"The file, with its column {listed(columns.targets)}," if columns.targets else "The file"
        raise UserError(
            f"{unknown_labels(source, task, found.unknown)} Map each with --label-map YOURS=CLASS, "
            "where the class may be 'ignore' and '*' stands for all others; "
            "or name another column with --label-column, or none with --no-labels."
        )
    for derived in task.derived:
        _check_derived(rows, derived, found)
    return found


def _cells(rows: Sequence[Row], column: str) -> Words:
    return {row: word for row in rows if (word := row.cell(column))}


def _renamed(cells: Words, meanings: Mapping[str, str]) -> Words:
    return {row: meanings[word] for row, word in cells.items()}


def _exactly(cells: Words, label_map: LabelMap) -> Words:
    return _renamed(cells, {word: label_map.exact(word) for word in {*cells.values()}})


def _with_classes(given: Sequence[str], words: Counter[str]) -> Task:
    classes = distinct_classes(words, given)
    if len(classes) > MAX_CUSTOM_CLASSES:
        raise UserError(f"The labels name {len(classes)} classes, over the limit of {MAX_CUSTOM_CLASSES}.")
    return custom_task(classes)


def _check_derived(rows: Sequence[Row], derived: DerivedTarget, found: FoundLabels) -> None:
    """A correction here would be lost, unless the row's labels say the same."""
    for row, word in find_corrections(rows, derived.name, YES_NO).items():
        labels = found.by_row.get(row, {})
        known = {target: labels.get(target) or "" for target in derived.requires}
        if not all(known.values()) or derived.class_given(known) != spelling_key(word):
            columns = " and ".join(map(label_column, derived.requires))
            raise UserError(
                f"{row.place}: {predicted_column(derived.name)} follows from {columns}. Fill in those."
            )
