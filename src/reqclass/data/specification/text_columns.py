"""Weigh a table's columns as holders of its requirements."""

from collections.abc import Iterable
from functools import cached_property

from reqclass.data.specification.names import OF_TRACKERS, Kind, kind_of, names_text
from reqclass.data.specification.own_columns import is_own
from reqclass.data.specification.prose import count_words, demands, is_sentence
from reqclass.data.specification.table import Table, sample_of

_CLEAR_LEAD = 2  # of the best column's evidence over the next
_MOST_WORDS = 30  # that one cell counts for
_WEIGHTS: dict[Kind, float] = {
    "text": 12,
    "requirement": 12,
    "description": 4,
    "title": 4,
    "other": 1,
    "remark": 0.1,
}


class Candidates:
    def __init__(self, table: Table) -> None:
        self._table = table
        rows = sample_of(table.sheet.rows[table.header + 1 :])
        self.cells: dict[str, list[str]] = {}  # by name: a sample of the distinct ones
        for at, name in enumerate(table.names):
            if name and not is_own(name) and (places := table.positions(name))[0] == at:
                firsts = (
                    next((row[p] for p in places if p < len(row) and row[p].strip()), "") for row in rows
                )
                if cells := list(filter(None, dict.fromkeys(firsts))):
                    self.cells[name] = cells
        self._evidence = {name: _evidence(name, cells) for name, cells in self.cells.items()}
        self._ranked = sorted(self.cells, key=lambda name: -self._evidence[name])

    @property
    def weight(self) -> tuple[float, int]:
        return max(self._evidence.values(), default=0), len(self.cells)

    @cached_property
    def choice(self) -> list[str]:
        """Empty where it is not clear."""
        # A ticket's title and description make one text, and either may be missing.
        ticket = self._of_kinds("title", "description")
        if self._of_kinds("title") and any(map(self._table.positions, OF_TRACKERS)):
            return ticket
        best, certain = self._ranked[:1], self._of_kinds("text")[:1]
        if not best or (certain and not (names_text(best[0]) and self._evidence[best[0]])):
            return certain
        if not self._evidence[best[0]]:
            named = [name for name in self.cells if names_text(name)]
            return named if len(named) == 1 else []
        if best == certain:
            return certain
        chosen = best
        if best[0] in ticket:
            partners = self._of_kinds("title", "requirement", "text", "description")
            chosen = [name for name in partners if self._evidence[name]]
        rival = max((self._evidence[name] for name in self.cells if name not in chosen), default=0)
        if len(chosen) == 1 and kind_of(best[0]) == "requirement" and self._is_titled(best[0]):
            return [*best, *self._of_kinds("description")]
        is_clear = sum(map(self._evidence.__getitem__, chosen)) >= _CLEAR_LEAD * rival
        return chosen if is_clear and kind_of(best[0]) != "remark" else []

    @property
    def has_sentences(self) -> bool:
        return any(is_sentence(cell) for name in self.choice for cell in self.cells[name])

    def demands(self, names: Iterable[str]) -> bool:
        """Whether many cells under these names read like requirements."""
        own = {self._table.names[at] for name in names for at in self._table.positions(name)}
        cells = [cell for name in own for cell in self.cells.get(name, ())]
        return sum(map(demands, cells)) > len(cells) / 3

    @property
    def examples(self) -> str:
        names = [name for name in self._ranked if self._evidence[name]] or self._ranked
        return ", ".join(f"{name!r} ({max(self.cells[name], key=count_words)[:50]!r})" for name in names[:8])

    def _of_kinds(self, *kinds: Kind) -> list[str]:
        return [name for kind in kinds for name in self.cells if kind_of(name) == kind]

    def _is_titled(self, name: str) -> bool:
        """Whether it only names the requirements, which a description then spells out."""
        return bool(self._of_kinds("description")) and not self.demands([name])


def _evidence(name: str, cells: Iterable[str]) -> float:
    fewest = 2 if names_text(name) else 4  # words of a cell that counts
    counts = ((count_words(cell), demands(cell)) for cell in cells)
    return _WEIGHTS[kind_of(name)] * sum(
        min(n, _MOST_WORDS) * (1 + is_demand) for n, is_demand in counts if n >= fewest
    )
