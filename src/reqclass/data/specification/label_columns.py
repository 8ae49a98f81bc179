"""Find the columns in which a file already has labels."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from reqclass.data.labelling import MAX_CUSTOM_CLASSES
from reqclass.data.specification import names
from reqclass.data.specification.label_words import LabelMap, Reader
from reqclass.data.specification.own_columns import is_own, label_column, predicted_column
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.table import Row, name_key
from reqclass.data.tasks import Target, Task, is_yes_or_no, spelling_key
from reqclass.errors import UserError
from reqclass.wording import counted, listed

_MOST_WORDS = 2 * MAX_CUSTOM_CLASSES  # distinct ones in a column of labels
_LONGEST_WORD, _FEWEST_IDS = 200, 5


@dataclass
class LabelColumns:
    targets: dict[str, tuple[Target, ...]] = field(default_factory=dict)  # by column: those that it labels
    passed_over: dict[str, Counter[str]] = field(default_factory=dict)  # by column: its unknown words


def find_label_columns(
    rows: Sequence[Row], text_columns: Collection[str], task: Task, selection: Selection
) -> LabelColumns:
    """A custom task that has no classes yet takes any word."""
    headers = {name_key(name): name for table in dict.fromkeys(r.table for r in rows) for name in table.names}
    if selection.no_labels:
        if selection.label_column:
            raise UserError("--no-labels and --label-column contradict each other.")
        return LabelColumns()
    if selection.label_column:
        return LabelColumns({_named(selection.label_column, headers, task): task.targets})
    skipped = {"", *map(name_key, text_columns)}
    words = {
        name: _words(rows, name) for key, name in headers.items() if key not in skipped and not is_own(name)
    }
    words = {name: counts for name, counts in words.items() if counts}
    label_map = LabelMap(selection.label_map)
    if not task.has_classes:
        return _for_new_classes(rows, words, task, label_map)
    found = LabelColumns()
    if len(task.targets) > 1:
        for target in task.targets:
            own = {name: counts for name, counts in words.items() if _is_named_after(name, target)}
            found.targets |= _choose(rows, own, task, (target,), label_map).targets
    if found.targets or task.derived:
        return found
    return _choose(rows, words, task, task.targets, label_map)


def _named(name: str, headers: dict[str, str], task: Task) -> str:
    if task.derived:
        columns = listed(target.name for target in task.targets)
        raise UserError(f"The task {task.name} reads the columns {columns}, not --label-column.")
    if is_own(name) and not name_key(name).endswith("_label"):
        raise UserError(f"{name} was written by reqclass, and its own output is never taken for labels.")
    if name_key(name) not in headers:
        raise UserError(
            f"There is no column {name!r}. Set --label-column to one of: {listed(headers.values())}."
        )
    return headers[name_key(name)]


def _words(rows: Sequence[Row], column: str) -> Counter[str]:
    """None of a column with too many or too long ones, such as ids and remarks."""
    first: dict[tuple[str, ...], Row] = {}
    counts: Counter[tuple[str, ...]] = Counter()
    for row in rows:
        if cells := tuple(row.cells(column)):
            first.setdefault(cells, row)
            counts[cells] += 1
            if len(counts) > _MOST_WORDS or len(cells[0]) > _LONGEST_WORD:
                return Counter()
    words: Counter[str] = Counter()
    for cells, count in counts.items():
        words[first[cells].cell(column)] += count
    return words


def _is_named_after(name: str, target: Target) -> bool:
    forms = ("{}", "is {}", "{} label", "{} relevant", "{} related")
    return name_key(name).rstrip("?") in {spelling_key(form.format(target.name)) for form in forms}


def _choose(
    rows: Sequence[Row],
    words: dict[str, Counter[str]],
    task: Task,
    targets: tuple[Target, ...],
    label_map: LabelMap,
) -> LabelColumns:
    read, found, clear = Reader(task, targets), LabelColumns(), {}
    for name, counts in words.items():
        is_label = name_key(name) in names.LABEL and not _holds_ids(counts, read)
        is_named = is_label or (len(targets) == 1 and _is_named_after(name, targets[0]))
        # Yes and no could answer any question, and a lone F may stand for "fully compliant".
        known = {
            w: count for w, count in counts.items() if read.knows(w) and (is_named or not is_yes_or_no(w))
        }
        meanings = {tuple(read(word).values()) for word in known} - {(None,)}
        mapped = sum(count for word, count in counts.items() if label_map.names(word))
        is_mostly_known = sum(known.values()) >= counts.total() / 2
        is_likely = is_mostly_known and (len(meanings) > 1 or is_named) and names.kind_of(name) != "remark"
        if is_label or mapped or is_likely:
            clear[name] = (mapped, is_named, sum(known.values()))
        elif name_key(name) in names.LIKELY_LABEL or any(len(word) > 3 for word in known):
            found.passed_over[name] = Counter({w: count for w, count in counts.items() if w not in known})
    if not clear and label_map.pairs and len(found.passed_over) == 1:
        return LabelColumns(dict.fromkeys(found.passed_over, targets))
    if not clear:
        return found
    best, *others = sorted(clear, key=clear.__getitem__, reverse=True)
    if rivals := [n for n in others if clear[n][:2] == clear[best][:2] and _disagree(rows, best, n, read)]:
        raise UserError(
            f"The columns {listed([best, *rivals])} hold labels that disagree. "
            "Choose one with --label-column, or none with --no-labels."
        )
    return LabelColumns({best: targets})


def _holds_ids(words: Counter[str], read: Reader) -> bool:
    return len(words) == words.total() > _FEWEST_IDS and not any(map(read.knows, words))


def _disagree(rows: Sequence[Row], first: str, second: str, read: Reader) -> bool:
    pairs = {(row.cell(first), row.cell(second)) for row in rows}
    return any(read(a) != read(b) for a, b in pairs if a and b and read.knows(a) and read.knows(b))


def _for_new_classes(
    rows: Sequence[Row], words: dict[str, Counter[str]], task: Task, label_map: LabelMap
) -> LabelColumns:
    """Any column could hold a team's classes, so only its name tells."""
    earlier = (make(task.targets[0].name) for make in (label_column, predicted_column))
    typed = {spelling_key(word) for column in earlier for word in _words(rows, column)}
    fitting = {
        name: counts
        for name, counts in words.items()
        if not typed or label_map.pairs or not typed.isdisjoint(map(spelling_key, counts))
    }
    for likely in (
        [name for name, counts in fitting.items() if any(map(label_map.names, counts))],
        [name for name in words if name_key(name) in names.LABEL],
        [name for name in fitting if name_key(name) in names.LIKELY_LABEL],
    ):
        if len(likely) == 1:
            return LabelColumns({likely[0]: task.targets})
    repeated = {name: counts for name, counts in fitting.items() if 1 < len(counts) < counts.total()}
    return LabelColumns(passed_over={} if typed else repeated)


def hints(columns: LabelColumns) -> list[str]:
    return [
        f"The column {name!r} was not taken for labels{f': it holds {counted(words, 10)}' if words else ''}. "
        "--label-column and --label-map would make it count."
        for name, words in list(columns.passed_over.items())[:5]
    ]
