"""Methods by scenario and dataset, beside the published figures."""

from collections.abc import Iterator, Sequence

from reqclass.analysis.conditions import Condition, Mean, Place, by_place, grouped
from reqclass.analysis.document.blocks import SCORE, TEXT, WHOLE, Block, Missing, Table, Text, Value, appendix
from reqclass.analysis.grids import Grid
from reqclass.analysis.published import OVERALL, published_beside, published_for
from reqclass.analysis.sections.remedies import train_command
from reqclass.wording import listed

_METRICS = (
    "weighted_f1",
    "macro_precision",
    "macro_recall",
    "macro_f2",
    "accuracy",
    "mcc",
    "calibration_error",
    "unanswered",
)


def scores(conditions: Sequence[Condition]) -> Iterator[Block]:
    yield Text(
        "Macro-F1 on the pooled test rows of all folds, as mean ± SD over seeds. The SD shows how much the "
        "seed matters, not how a score would change on other requirements. "
        "The highest of each column is bold."
    )
    if any(published_beside(each, target) for each in conditions for target in _targets(each.place)):
        yield Text(
            "Published figures are from Supp (2026) and, under holdout, Zadenoori et al. (2026). They follow "
            "the same protocol, but on other random splits and with other wording in the prompts."
        )
    else:
        yield Missing(
            "No run follows a published protocol: promise_nfr, promise_fq or secreq, with their own task and "
            "folds, and keep_duplicates_together=false."
        )
    for own in grouped(conditions, _table_of).values():
        yield from _tables(own)
    yield from _lacking(conditions)
    yield _all_metrics(conditions)


def grid_scores(grid: Grid) -> Table:
    means = {method: grid.means(method) for method in grid.values}
    cells = list(dict.fromkeys(cell for own in means.values() for cell in own))
    rows: list[list[Value]] = []
    best = set()
    for row, cell in enumerate(cells):
        seeds = [grid.values[method].get(cell) for method in means]
        rows.append([*cell, *(_mean_or_number(Mean.of(own.values())) if own else None for own in seeds)])
        highest = max(own[cell] for own in means.values() if cell in own)
        best |= {(row, 2 + at) for at, own in enumerate(means.values()) if own.get(cell) == highest}
    columns = {"Dataset": TEXT, "Model": TEXT}
    columns |= {method + " (method)" * (method in columns): SCORE for method in means}
    return Table("scores", f"Macro-F1: {grid.title}. The highest of each row is bold.", columns, rows, best)


def _mean_or_number(score: Mean) -> Value:
    return score.mean if score.sd is None else str(score)


def _targets(place: Place) -> list[str]:
    return [*place.targets, *[OVERALL] * (len(place.targets) > 1)]


def _score(condition: Condition, target: str) -> Mean:
    return condition.overall if target == OVERALL else condition.scores[target]


def _table_of(condition: Condition) -> tuple[str, str, str]:
    """Datasets share a table, unless their targets fill one."""
    place = condition.place
    return place.scenario, place.options, place.title() if len(place.targets) > 1 else ""


def _tables(conditions: Sequence[Condition]) -> Iterator[Block]:
    by_row = grouped(conditions, lambda each: (each.method, each.model, each.size))
    keys = sorted(by_row, key=lambda key: (*key[:2], key[2] is None, key[2]))
    rows: list[list[Value]] = [
        [*key[:2], "all" if key[2] is None else key[2], _seeds(by_row[key])] for key in keys
    ]
    columns = {"Method": TEXT, "Model": TEXT, "Labels": WHOLE, "Seeds": WHOLE}
    places, best, highest = by_place(conditions), set(), []
    for place, own in places.items():
        there = {keys.index((each.method, each.model, each.size)): each for each in own}
        for target in _targets(place):
            name = (
                target
                if len(place.targets) > 1
                else place.dataset + f", {place.folds} folds" * bool(place.folds)
            )
            ours = {row: _score(each, target) for row, each in there.items()}
            theirs = {row: found for row, each in there.items() if (found := published_for(each, target))}
            best.add((max(ours, key=lambda row: ours[row].mean), len(columns)))
            for title, means in ((name, ours), (f"{name}, published", theirs))[: 1 + bool(theirs)]:
                columns[title] = SCORE
                for at, row in enumerate(rows):
                    row.append(str(means[at]) if at in means else None)
            if top := max(published_beside(own[0], target), key=lambda each: each.score.mean, default=None):
                highest.append(f"{top.score.mean:.3f} on {place.data(target)}, by {top.name}")
    first = conditions[0].place
    where = first.title() if len(first.targets) > 1 else f"{first.scenario} {first.options}".strip()
    yield Table(f"scores-{where}", f"Macro-F1: {where}.", columns, rows, best)
    if highest:
        yield Text(f"The highest published: {'; '.join(highest)}.")


def _seeds(conditions: Sequence[Condition]) -> Value:
    fewest, *more = sorted({len(each.runs) for each in conditions})
    return f"{fewest} to {more[-1]}" if more else fewest


def _lacking(conditions: Sequence[Condition]) -> Iterator[Missing]:
    if single := [each for each in conditions if len(each.runs) == 1 and each.runs[0].seed is not None]:
        methods = listed(each.settings["method.name"] for each in single)
        yield Missing(
            f"{len(single)} of the configurations have one seed, and so no SD: those of {methods}. "
            "Repeat their commands with -m seed=0,1,2,3."
        )
    floorless = [
        own[0]
        for place, own in by_place(conditions).items()
        if place.scenario != "evaluate" and all(each.settings["method.name"] != "tfidf" for each in own)
    ]
    if floorless:
        places = "; ".join(each.place.title() for each in floorless)
        text = f"tfidf, the floor for all methods, was not run in: {places}. For the first:"
        yield Missing(text, train_command(floorless[0], "method=tfidf"))


def _all_metrics(conditions: Sequence[Condition]) -> Table:
    rows = []
    for each in conditions:
        for target in each.place.targets:
            seeds = [run.metrics["targets"][target] for run in each.runs]
            known = ([own[metric] for own in seeds if own.get(metric) is not None] for metric in _METRICS)
            where = each.place.dataset, target, each.place.protocol
            what = each.method, each.model, each.size, len(seeds)
            published = published_for(each, target) or (None, None)
            others = (Mean.of(values).mean if values else None for values in known)
            rows.append([*where, *what, *each.scores[target], *published, *others])
    names = ["dataset", "target", "scenario", "method", "model", "labels", "seeds"]
    names += ["macro_f1", "sd", "published", "published_sd", *_METRICS]
    return appendix("scores", "All metrics as numbers, a row per configuration and target:", names, rows)
