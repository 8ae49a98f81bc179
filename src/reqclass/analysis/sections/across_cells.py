"""Method against method, over the pairs of dataset and model that both were run on."""

import itertools
import statistics
from collections.abc import Iterator, Sequence

from reqclass.analysis.conditions import Condition
from reqclass.analysis.document.blocks import (
    SIGNED,
    TEXT,
    WHOLE,
    Block,
    Figure,
    Finding,
    Missing,
    P,
    Table,
    Text,
)
from reqclass.analysis.document.drawing import intervals_chart
from reqclass.analysis.grids import Grid, comparable, grid_of
from reqclass.analysis.runs import Run
from reqclass.analysis.sections.readings import reading
from reqclass.analysis.sections.remedies import PAPER_GRID
from reqclass.analysis.statistics.paired import FEWEST_PAIRS, SignedRank, holm, signed_rank
from reqclass.wording import count

Pair = tuple[str, str]
_COLUMNS = {
    "Method": TEXT,
    "Against": TEXT,
    "Cells": WHOLE,
    "Mean difference": "+.4f",
    "95% from": SIGNED,
    "95% to": SIGNED,
    "Ranks above": "g",
    "Ranks below": "g",
    "p, two-sided": P,
    "Holm, two-sided": P,
    "p, one-sided": P,
    "Holm, one-sided": P,
    "r": "+.2f",
    "Effect": TEXT,
}
_METHOD = (
    "Wilcoxon's signed-rank test over cells, each a dataset with a model. "
    "A cell's difference is the mean over the "
    "seeds that were tested on the same rows. The interval is the mean's t-interval, "
    "without correction, and r is "
    "Z over the root of the number of cells. Cells that share a dataset or a model are not quite independent."
)
_WHERE, _LIMIT = "across these cells", "of a single cell, or of other datasets and models"


def across_cells(grids: Sequence[Grid], focus: str | None) -> Iterator[Block]:
    blocks = [block for grid in grids for block in _against_one(grid, focus)]
    if blocks:
        yield from (Text(_METHOD), *blocks)
        return
    most = max(
        (len(grid.pairs(*pair)) for grid in grids for pair in itertools.combinations(grid.values, 2)),
        default=0,
    )
    yield Missing(
        f"This test takes two methods on the same {FEWEST_PAIRS} cells, each a dataset with a model. "
        "The most that two "
        f"share here is {most}. Add models or datasets, as the paper's grid does.",
        PAPER_GRID,
    )


def _against_one(grid: Grid, focus: str | None) -> Iterator[Block]:
    own = focus if focus in grid.values else grid.leader()
    assert own is not None
    pairs = [(own, other) for other in grid.values if other != own]
    # The leader was picked by these very scores, so every pair that could have been shown counts.
    others = [] if own == focus else list(itertools.combinations([other for _, other in pairs], 2))
    differences = {pair: grid.differences(*pair) for pair in [*pairs, *others]}
    tests = {pair: signed_rank(each) for pair, each in differences.items() if len(each) >= FEWEST_PAIRS}
    if not (shown := [pair for pair in pairs if pair in tests]):
        return
    family = f"Holm's correction covers these {count(len(tests), 'comparison')}."
    if own != focus:
        family = (
            f"It leads on these scores, so Holm's correction covers all {count(len(tests), 'pair')} of "
            "methods; the one-sided p holds only if it was expected to lead beforehand."
        )
    yield from _results(
        f"wilcoxon-{grid.title}", f"{grid.title}: {own} against the others. {family}", tests, shown
    )
    intervals = {pair[1]: (tests[pair].mean, tests[pair].low, tests[pair].high) for pair in shown}
    chart = intervals_chart(intervals, f"lead of {own} in macro-F1")
    yield Figure(f"wilcoxon-{grid.title}", f"{grid.title}: mean differences, with 95% intervals.", chart)
    if few := [f"{pair[1]} ({len(differences[pair])})" for pair in pairs if pair not in tests]:
        yield Missing(
            f"Not tested, as they share fewer than {FEWEST_PAIRS} cells with {own}: {'; '.join(few)}."
        )


def _results(
    name: str,
    caption: str,
    tests: dict[Pair, SignedRank],
    shown: Sequence[Pair],
    verb: str = "scores higher than",
) -> Iterator[Block]:
    two_sided = dict(zip(tests, holm([each.p for each in tests.values()]), strict=True))
    one_sided = dict(zip(tests, holm([each.p_greater for each in tests.values()]), strict=True))
    rows = [
        (*pair, *test[:6], test.p, two_sided[pair], test.p_greater, one_sided[pair], test.r, test.effect)
        for pair in shown
        for test in [tests[pair]]
    ]
    yield Table(name, caption, _COLUMNS, rows)
    for pair in shown:
        yield Finding(reading(*pair, tests[pair].r, two_sided[pair], _WHERE, _LIMIT, verb))


def initial_definitions(conditions: Sequence[Condition]) -> Iterator[Block]:
    """Searches that differ in their start alone: by their final scores, and by their gains."""
    is_empty = True
    for title, own in comparable([each for each in conditions if each.searches]):
        plain = {
            each.method: " ".join(word for word in each.method.split() if not word.startswith("definitions="))
            for each in own
        }
        pairs = [(method, other) for method, other in plain.items() if other != method and other in plain]
        for what, grid, verb in (
            ("final macro-F1", grid_of(title, own), "scores higher than"),
            ("gain over its own initial prompt", grid_of(title, own, _gain), "gains more than"),
        ):
            differences = {pair: found for pair in pairs if (found := grid.differences(*pair))}
            tests = {
                pair: signed_rank(each) for pair, each in differences.items() if len(each) >= FEWEST_PAIRS
            }
            is_empty &= not differences
            yield from _results(
                f"definitions-{title}-{what[:5]}",
                f"{title}: two starts, by {what}.",
                tests,
                list(tests),
                verb,
            )
            for (first, second), each in differences.items():
                if len(each) < FEWEST_PAIRS:
                    yield Missing(
                        f"In {what}, {first} differs from {second} by {statistics.fmean(each):+.3f} over "
                        f"{count(len(each), 'cell')}. "
                        f"A test takes {FEWEST_PAIRS}, so that may be noise."
                    )
    if is_empty:
        yield Missing(
            "No two searches differ in their initial definitions alone.",
            "reqclass optimize -m method.definitions=simple,informed",
        )


def _gain(run: Run) -> float:
    return statistics.fmean(
        run.predicted[target].macro_f1 - first.macro_f1 for target, first in run.initial.items()
    )
