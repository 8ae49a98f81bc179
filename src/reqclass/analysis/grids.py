"""Scores by method, dataset and model: what the tests across cells work on."""

import itertools
import statistics
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reqclass.analysis.conditions import Condition, by_place, grouped, overall_score, rows_of
from reqclass.analysis.runs import Run


class Cell(NamedTuple):
    dataset: str
    model: str


@dataclass
class Grid:
    title: str
    # By method, cell and test rows. Only values on the same test rows are ever subtracted.
    values: dict[str, dict[Cell, dict[Hashable, float]]] = field(default_factory=dict)

    def means(self, method: str) -> dict[Cell, float]:
        return {cell: statistics.fmean(own.values()) for cell, own in self.values[method].items()}

    def pairs(self, first: str, second: str) -> dict[Cell, list[tuple[float, float]]]:
        theirs = self.values[second]
        pairs = {
            cell: [(value, theirs[cell][rows]) for rows, value in own.items() if rows in theirs.get(cell, ())]
            for cell, own in self.values[first].items()
        }
        return {cell: own for cell, own in pairs.items() if own}

    def differences(self, first: str, second: str) -> list[float]:
        """One for each cell that both have."""
        return [statistics.fmean(a - b for a, b in own) for own in self.pairs(first, second).values()]

    def leader(self, among: Collection[str] = ()) -> str:
        """By its lead in the cells that it shares with others, so that having only easy ones cannot win."""

        def lead(method: str) -> float:
            means = (self.differences(method, other) for other in among or self.values)
            return sum(statistics.fmean(each) * len(each) for each in means if each)

        return max(among or self.values, key=lead)


def comparable(conditions: Sequence[Condition]) -> Iterator[tuple[str, list[Condition]]]:
    """By scenario and number of labels. A dataset that was split in several ways takes part in each once."""
    for (scenario, together, size), own in grouped(
        conditions,
        lambda each: (each.place.scenario, each.settings.get("keep_duplicates_together"), each.size),
    ).items():
        is_marked = together is False and "keep_duplicates" in own[0].place.options
        details = [f"{size} labels"] * (size is not None) + ["keep_duplicates_together=false"] * is_marked
        datasets = grouped(own, lambda each: each.place.dataset).values()
        ways = (sorted(by_place(on_one).values(), key=len, reverse=True) for on_one in datasets)
        for number, places in enumerate(itertools.zip_longest(*ways, fillvalue=[])):
            chosen = [each for place in places for each in place]
            protocols = " and ".join(dict.fromkeys(each.place.protocol for each in chosen))
            yield ", ".join([protocols if number else scenario, *details]), chosen


def grid_of(
    title: str, conditions: Sequence[Condition], value: Callable[[Run], float] = overall_score
) -> Grid:
    grid = Grid(title)
    for each in conditions:
        grid.values.setdefault(each.method, {})[Cell(each.place.dataset, each.model)] = {
            rows: statistics.fmean(map(value, runs)) for rows, runs in grouped(each.runs, rows_of).items()
        }
    return grid
