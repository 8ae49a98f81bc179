"""What the runs took, and the searches' costs against each other."""

import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure as Drawing
from matplotlib.ticker import MaxNLocator

from reqclass.analysis.conditions import Condition, Mean, grouped
from reqclass.analysis.document.blocks import (
    READING,
    TEXT,
    WHOLE,
    Block,
    Figure,
    Heading,
    Missing,
    P,
    Table,
    Text,
    Value,
)
from reqclass.analysis.document.drawing import add_legend, drawn, look, panels
from reqclass.analysis.grids import Grid, comparable, grid_of
from reqclass.analysis.runs import Run, Step
from reqclass.analysis.sections.readings import reading
from reqclass.analysis.sections.remedies import search_command
from reqclass.analysis.statistics.curves import growth
from reqclass.analysis.statistics.paired import FEWEST_PAIRS, holm, mean_interval, signed_rank
from reqclass.analysis.trajectories import Trajectory

_MOST_LINES = 7
_TOKENS: dict[str, Callable[[Step], int]] = {
    "proposer": lambda step: step.proposer_tokens,
    "classifier": lambda step: step.classifier_tokens,
}


def _spent(run: Run, key: str, role: str | None = None) -> float:
    cost: Mapping[str, Any] = run.metrics["cost"]
    return float((cost.get(role, {}) if role else cost).get(key, 0))


def _tokens(run: Run, role: str | None = None) -> float:
    return _spent(run, "input_tokens", role) + _spent(run, "output_tokens", role)


_MEASURES: dict[str, Callable[[Run], float]] = {
    "proposer tokens in": lambda run: _spent(run, "input_tokens", "proposer"),
    "proposer tokens out": lambda run: _spent(run, "output_tokens", "proposer"),
    "all tokens": _tokens,
    "seconds a proposal": lambda run: (
        _spent(run, "seconds", "proposer") / max(_spent(run, "calls", "proposer"), 1)
    ),
    "seconds in all": lambda run: _spent(run, "seconds"),
}


def cost(
    conditions: Sequence[Condition], trajectories: Sequence[Trajectory], focus: str | None
) -> Iterator[Block]:
    yield Text(
        "Cached fits, features and answers count with what they first took. Seconds compare only between "
        "runs on one machine that did nothing else, and tokens only within one model."
    )
    yield _totals(conditions)
    if not trajectories:
        return
    yield Heading("Search against search")
    searches = [each for each in conditions if each.searches]
    blocks = [block for title, own in comparable(searches) for block in _paired(title, own, focus)]
    yield from blocks or [
        Missing(
            "No two searches share a dataset, a model and test rows.",
            search_command(searches, "method=bt_ape,pe2", "seed=0,1,2,3,4"),
        )
    ]
    yield Heading("Growth per iteration")
    by_method = grouped(trajectories, lambda each: each.condition.variant)
    yield _growth(by_method)
    most_run = sorted(by_method, key=lambda method: -len(by_method[method]))[:_MOST_LINES]
    yield Figure(
        "token-growth",
        "Tokens in and out by iteration, as the mean over searches.",
        _chart({method: by_method[method] for method in most_run}),
    )


def _totals(conditions: Sequence[Condition]) -> Table:
    rows = []
    for each in conditions:
        spent = (
            (_spent(r, "seconds"), _spent(r, "calls"), _tokens(r), _tokens(r, "proposer"), _spent(r, "money"))
            for r in each.runs
        )
        seconds, calls, tokens, proposer, money = map(statistics.fmean, zip(*spent, strict=True))
        amounts = [amount or None for amount in (calls, tokens, proposer, money)]
        points = 100 * each.overall.mean
        per_point = [amount / points if points and amount else None for amount in (seconds, tokens)]
        rows.append((each.place.title(), each.name, seconds, *amounts, *per_point))
    columns = {
        "Setting": TEXT,
        "Method": TEXT,
        "Seconds": ",.1f",
        "Calls": WHOLE,
        "Tokens": WHOLE,
        "Of those, the proposer's": WHOLE,
        "Money": ",.2f",
        "Seconds per F1 point": ",.2f",
        "Tokens per F1 point": WHOLE,
    }
    return Table(
        "cost",
        "The cost of a run with all its folds, as the mean over seeds. A point is 0.01 of macro-F1.",
        columns,
        rows,
    )


def _paired(title: str, searches: Sequence[Condition], focus: str | None) -> Iterator[Block]:
    scores = grid_of(title, searches)
    own = focus if focus and focus in scores.values else scores.leader()
    grids = {measure: grid_of(title, searches, value) for measure, value in _MEASURES.items()}
    rows = [
        row
        for other in scores.values
        if other != own and scores.pairs(own, other)
        for row in _measures(grids, own, other)
    ]
    columns = {
        "Search": TEXT,
        "Against": TEXT,
        "Measure": TEXT,
        "Its mean": ",.1f",
        "The other's": ",.1f",
        "Change": "+.0%",
        "Difference": "+,.1f",
        "95% from": "+,.1f",
        "95% to": "+,.1f",
        "Holm": P,
        "r": "+.2f",
        "Reading": READING,
    }
    caption = (
        f"{title}: costs on the same dataset, model and test rows. "
        "The interval is a bootstrap over the cells, or over the seeds of a single cell, "
        "and the test is Wilcoxon's, two-sided, over the cells' means, "
        "with Holm's correction over the measures."
    )
    yield from [Table(f"efficiency-{title}", caption, columns, rows)] * bool(rows)


def _measures(grids: Mapping[str, Grid], own: str, other: str) -> Iterator[Sequence[Value]]:
    by_cell = {measure: grid.differences(own, other) for measure, grid in grids.items()}
    tests = {measure: signed_rank(each) for measure, each in by_cell.items() if len(each) >= FEWEST_PAIRS}
    corrected = holm({measure: test.p for measure, test in tests.items()})
    for measure, grid in grids.items():
        cells = list(grid.pairs(own, other).values())
        means = [tuple(map(statistics.fmean, zip(*each, strict=True))) for each in cells]
        pairs = cells[0] if len(cells) == 1 else means  # a cell's seeds are no evidence on other cells
        ours, theirs = map(statistics.fmean, zip(*pairs, strict=True))
        interval = mean_interval([a - b for a, b in pairs]) if len(pairs) >= FEWEST_PAIRS else (None, None)
        if test := tests.get(measure):
            scope = "across these cells", "of other models or machines"
            sentence = reading(own, other, test.r, corrected[measure], *scope, "takes more than")
        else:
            sentence = f"A test takes {FEWEST_PAIRS} cells, not {len(cells)}, so this may be noise."
        change = ours / theirs - 1 if theirs else None
        tested = corrected.get(measure), test.r if test else None
        yield own, other, measure, ours, theirs, change, ours - theirs, *interval, *tested, sentence


def _growth(by_method: Mapping[str, Sequence[Trajectory]]) -> Table:
    rows = []
    for method, own in by_method.items():
        for role, tokens in _TOKENS.items():
            courses = [[tokens(step) for step in each.steps[1:]] for each in own]
            if slopes := [slope for course in courses if (slope := growth(course)) is not None]:
                mean = statistics.fmean(count for course in courses for count in course)
                rows.append((method, role, len(slopes), mean, *Mean.of(slopes)))
    columns = {
        "Search": TEXT,
        "Role": TEXT,
        "Searches": WHOLE,
        "Tokens an iteration": WHOLE,
        "Growth an iteration": "+,.1f",
        "Its SD": ",.1f",
    }
    return Table(
        "token-growth",
        "The slope of a straight line through each search's tokens, over all datasets.",
        columns,
        rows,
    )


@drawn
def _chart(by_method: Mapping[str, Sequence[Trajectory]]) -> Drawing:
    figure, axes = panels(2, 4.7, 2.8)
    lines = {}
    for own, (role, tokens) in zip(axes, _TOKENS.items(), strict=True):
        for number, (method, searches) in enumerate(by_method.items()):
            steps = grouped(
                (step for each in searches for step in each.steps[1:]), lambda step: step.iteration
            )
            (lines[method],) = own.plot(
                list(steps), [statistics.fmean(map(tokens, each)) for each in steps.values()], **look(number)
            )
        own.set(title=role, xlabel="iteration", ylabel="tokens", ylim=(0, None))
        own.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    add_legend(figure, lines)
    return figure
