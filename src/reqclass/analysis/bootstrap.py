"""Compare runs on one dataset by resampling the rows that they were tested on."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from reqclass.analysis.conditions import grouped
from reqclass.analysis.runs import Predicted
from reqclass.analysis.statistics import TooLittleDataError
from reqclass.metrics.intervals import Scores, paired_test, resampled_macro_f1, resamples_projects

_FEWEST_ROWS = 20


class Drawn(NamedTuple):
    """Macro-F1, as the mean of the seeds that were tested on the same rows."""

    score: float
    draws: Scores


Side = Mapping[str, Drawn]  # by test rows


class Difference(NamedTuple):
    difference: float
    low: float
    high: float
    p: float


class Bootstrap:
    """A project or row is drawn with all its predictions: those of both Dalpiaz folds, and of every seed."""

    def __init__(self, everyone: Iterable[Predicted]) -> None:
        tested = list(dict.fromkeys(everyone))
        self.by_project = all(resamples_projects(each.projects.categories) for each in tested)
        names = [each.projects if self.by_project else each.ids for each in tested]
        units = pd.Index(sorted({name for each in names for name in each.categories.tolist()}))
        self.units = len(units)
        if not self.by_project and self.units < _FEWEST_ROWS:
            raise TooLittleDataError(
                f"{self.units} test rows are too few to resample; it takes {_FEWEST_ROWS}."
            )
        numbers = [units.get_indexer(each.categories)[each.codes] for each in names]
        draws = resampled_macro_f1(list(map(Predicted.by, tested, numbers)), len(tested[0].classes))
        self._draws = dict(zip(tested, draws.T, strict=True))

    @property
    def resampled(self) -> str:
        return f"{self.units:,} {'projects' if self.by_project else 'rows'}"

    def side(self, seeds: Sequence[Predicted]) -> Side:
        return {
            rows: Drawn(
                statistics.fmean(each.macro_f1 for each in own),
                np.mean([self._draws[each] for each in own], 0),
            )
            for rows, own in grouped(seeds, lambda each: each.rows).items()
        }

    def difference(self, first: Side, second: Side) -> Difference | None:
        """None if the two were never tested on the same rows."""
        if not (shared := [rows for rows in first if rows in second]):
            return None
        difference = statistics.fmean(first[rows].score - second[rows].score for rows in shared)
        draws = np.add.reduce([first[rows].draws - second[rows].draws for rows in shared]) / len(shared)
        return Difference(difference, *paired_test(difference, draws, self.units))
