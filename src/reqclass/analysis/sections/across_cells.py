"""Method against method, over the pairs of dataset and model that both were run on."""

import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from functools import cache

from reqclass.analysis.conditions import Condition, grouped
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
from reqclass.analysis.sections.remedies import PAPER_GRID, search_command
from reqclass.analysis.statistics.paired import FEWEST_PAIRS, SignedRank, holm, signed_rank
from reqclass.storage import digest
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
    "Wilcoxon's signed-rank test over cells, each a dataset with a model. A cell's difference is the mean "
    "over the seeds that were tested on the same rows. The interval is the mean's t-interval, without "
    "correction, and r is Z over the root of the number of cells. "
    "Cells that share a dataset or a model are not quite independent."
)
_OF_START = re.compile(r"definitions$|files$")
_WHERE, _LIMIT = "across these cells", "of a single cell, or of other datasets and models"


def across_cells(grids: Sequence[Grid], focus: str | None) -> Iterator[Block]:
    blocks = [block for grid in grids for block in _in_grid(grid, focus)]
    if blocks:
        yield from (Text(_METHOD), *blocks)
        return
    most = max(
        (len(grid.pairs(*pair)) for grid in grids for pair in itertools.combinations(grid.values, 2)),
        default=0,
    )
    yield Missing(
        f"This test takes two methods on the same {FEWEST_PAIRS} cells, each a dataset with a model. The "
        f"most that two share here is {most}. Add models or datasets, as the paper's grid does.",
        PAPER_GRID,
    )


def _in_grid(grid: Grid, focus: str | None) -> Iterator[Block]:
    """Each leader against all that share enough cells with it, until every such method has been shown."""
    differences = {pair: grid.differences(*pair) for pair in itertools.permutations(grid.values, 2)}
    testable = [pair for pair, each in differences.items() if len(each) >= FEWEST_PAIRS]
    test_of = cache(lambda pair: signed_rank(differences[pair]))  # the leaders share their other pairs
    tested = left = list(dict.fromkeys(method for method, _ in testable))
    while left:
        own = focus if focus and focus in left else grid.leader(left)
        shown = [pair for pair in testable if pair[0] == own]
        # A leader was picked by these very scores, so every pair that could have been shown counts.
        others = [] if own == focus else [(a, b) for a, b in testable if a < b and own not in (a, b)]
        tests = {pair: test_of(pair) for pair in [*shown, *others]}
        yield from _against_others(grid.title, tests, shown, own == focus)
        left = [method for method in left if method != own and (own, method) not in shown]
    if tested and (few := [method for method in grid.values if method not in tested]):
        yield Missing(
            f"{grid.title}: these share fewer than {FEWEST_PAIRS} cells with any other, and were not tested: "
            f"{'; '.join(few)}."
        )


def _against_others(
    title: str, tests: dict[Pair, SignedRank], shown: Sequence[Pair], is_chosen: bool
) -> Iterator[Block]:
    own, family = shown[0][0], f"Holm's correction covers {count(len(tests), 'comparison')}"
    if not is_chosen:
        family = (
            f"It leads on these scores, so {family}, one for each pair of methods. The one-sided p holds "
            "only if it was expected to lead beforehand"
        )
    yield from _results(f"wilcoxon-{title}", f"{title}: {own} against the others. {family}.", tests, shown)
    intervals = {pair[1]: (tests[pair].mean, tests[pair].low, tests[pair].high) for pair in shown}
    chart = intervals_chart(intervals, f"lead of {own} in macro-F1")
    yield Figure(f"wilcoxon-{title}", f"{title}: mean differences, with 95% intervals.", chart)


def _results(
    name: str,
    caption: str,
    tests: dict[Pair, SignedRank],
    shown: Sequence[Pair],
    verb: str = "scores higher than",
) -> Iterator[Block]:
    two_sided = holm({pair: test.p for pair, test in tests.items()})
    one_sided = holm({pair: test.p_greater for pair, test in tests.items()})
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
        pairs = dict.fromkeys(
            (second.method, first.method)
            for alike in grouped(own, _all_but_the_start).values()
            for first, second in itertools.combinations(alike, 2)
        )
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
            search_command(conditions, "method=bt_ape", "method.definitions=simple,informed"),
        )


def _all_but_the_start(search: Condition) -> str:
    return digest({key: value for key, value in search.settings.items() if not _OF_START.search(key)})


def _gain(run: Run) -> float:
    return statistics.fmean(
        run.predicted[target].macro_f1 - first.macro_f1 for target, first in run.initial.items()
    )
