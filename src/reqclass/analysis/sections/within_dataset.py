"""Method against method on one dataset, and each search against its initial prompt."""

import itertools
from collections.abc import Iterator, Sequence

from reqclass.analysis.bootstrap import Bootstrap, Difference, Side
from reqclass.analysis.conditions import Condition, Mean, Place, by_place, grouped, rivals_from_prompting
from reqclass.analysis.document.blocks import (
    READING,
    SCORE,
    SIGNED,
    TEXT,
    WHOLE,
    Block,
    Missing,
    P,
    Table,
    Text,
    Value,
)
from reqclass.analysis.sections.readings import reading
from reqclass.analysis.statistics import TooLittleDataError
from reqclass.analysis.statistics.paired import holm
from reqclass.metrics.intervals import FEWEST_PROJECTS, RESAMPLES

_RESULT = {"Difference": SIGNED, "95% from": SIGNED, "95% to": SIGNED, "p": P, "Holm": P}
_METHOD = (
    f"A paired bootstrap of macro-F1 with {RESAMPLES:,} draws, between methods that had as many labels and "
    f"the same test rows. It draws whole projects where there are {FEWEST_PROJECTS}, and otherwise rows, "
    "each with all its predictions. Seeds are averaged. Interval and p are Student's, on the draws' standard "
    "error; only p is corrected. Holm's correction covers every pair with that many labels, since the leader "
    "is picked by these scores; with --focus, that method's pairs. Prompting without a set number of labels "
    "takes part at every size."
)


def within_dataset(conditions: Sequence[Condition], focus: str | None) -> Iterator[Block]:
    blocks = [
        block
        for place, own in by_place(conditions).items()
        for target in place.targets
        for block in _at(place, target, own, rivals_from_prompting(place, conditions), focus)
    ]
    yield from (
        (Text(_METHOD), *blocks)
        if blocks
        else [Missing("No two methods were run in one setting with as many labels.")]
    )


def _at(
    place: Place, target: str, own: Sequence[Condition], prompting: Sequence[Condition], focus: str | None
) -> Iterator[Block]:
    always = [each for each in prompting if each.size is None and not each.searches]
    groups = {
        size: list(dict.fromkeys([*alike, *always]))
        for size, alike in grouped(own, lambda each: each.size).items()
    }
    groups = {
        size: groups[size]
        for size in sorted(groups, key=lambda size: (size is None, size))
        if len(groups[size]) > 1
    }
    if None in groups and len(groups) > 1 and {*groups[None]} <= {*always}:  # those pairs are no news
        del groups[None]
    everyone = list(dict.fromkeys(each for group in groups.values() for each in group))
    if not everyone:
        return
    try:
        bootstrap = Bootstrap(run.predicted[target] for each in everyone for run in each.runs)
    except TooLittleDataError as error:
        yield Missing(f"{place.title(target)}: {error}")
        return
    sides = {each: bootstrap.side([run.predicted[target] for run in each.runs]) for each in everyone}
    sized = {each.variant for each in everyone if each.size is not None}
    names = {
        each: each.variant
        + f" under {each.place.scenario}" * (each.place != place)
        + " with all labels" * (each in always and each.variant in sized)
        for each in everyone
    }
    rows: list[Sequence[Value]] = []
    unpaired = []
    for size, group in groups.items():
        for (first, second), found, p_holm in _compared(
            bootstrap, {each: sides[each] for each in group}, target, focus
        ):
            if found is None:
                unpaired.append(f"{names[first]} and {names[second]}")
                continue
            sentence = _reading(names[first], names[second], found, p_holm, bootstrap)
            rows.append(
                ("all" if size is None else size, names[first], names[second], *found, p_holm, sentence)
            )
    columns = {"Labels": WHOLE, "Method": TEXT, "Against": TEXT, **_RESULT, "Reading": READING}
    yield Table(
        f"bootstrap-{place.title(target)}",
        f"{place.title(target)}: resampling {bootstrap.resampled}.",
        columns,
        rows,
    )
    if unpaired and target == place.targets[0]:
        yield Missing(
            f"{place.title()}: these have no test rows in common, so run them with the same seeds: "
            f"{'; '.join(unpaired[:10])}."
        )


def _compared(
    bootstrap: Bootstrap, sides: dict[Condition, Side], target: str, focus: str | None
) -> Iterator[tuple[tuple[Condition, Condition], Difference | None, float]]:
    ranked = sorted(sides, key=lambda each: -each.scores[target].mean)
    shown = [each for each in ranked if each.method == focus] or ranked[:1]
    pairs = itertools.combinations([*shown, *(each for each in ranked if each not in shown)], 2)
    family = [pair for pair in pairs if pair[0] in shown or shown[0].method != focus]
    found = {pair: own for pair in family if (own := bootstrap.difference(sides[pair[0]], sides[pair[1]]))}
    corrected = holm({pair: each.p for pair, each in found.items()})
    return ((pair, found.get(pair), corrected.get(pair, 1)) for pair in family if pair[0] in shown)


def _reading(first: str, second: str, found: Difference, p_holm: float, bootstrap: Bootstrap) -> str:
    where, limit = (
        ("on projects like these", "of other seeds")
        if bootstrap.by_project
        else ("on rows like these", "of other projects or seeds")
    )
    return reading(first, second, found.difference, p_holm, where, limit)


def search_gains(searches: Sequence[Condition]) -> Iterator[Block]:
    rows: list[Sequence[Value]] = []
    for place, own in by_place(searches).items():
        for target in place.targets:
            try:
                bootstrap = Bootstrap(
                    part[target] for each in own for run in each.runs for part in (run.predicted, run.initial)
                )
            except TooLittleDataError as error:
                yield Missing(f"{place.title(target)}: {error}")
                continue
            gains = {each: gain for each in own if (gain := _gain(bootstrap, each, target))}
            for each, p_holm in holm({each: gain.p for each, gain in gains.items()}).items():
                initial = Mean.of(run.initial[target].macro_f1 for run in each.runs)
                scores = initial.mean, each.scores[target].mean, *gains[each], p_holm
                sentence = _reading("the best prompt", "the initial one", gains[each], p_holm, bootstrap)
                rows.append((place.title(target), each.name, *scores, sentence[0].upper() + sentence[1:]))
    columns = {
        "Setting": TEXT,
        "Search": TEXT,
        "Initial": SCORE,
        "Best": SCORE,
        **_RESULT,
        "Reading": READING,
    }
    yield Table(
        "search-gains",
        "Test macro-F1 of each search's best prompt and its initial one, by the paired bootstrap. "
        "Holm's correction covers a setting's searches.",
        columns,
        rows,
    )


def _gain(bootstrap: Bootstrap, search: Condition, target: str) -> Difference | None:
    best = bootstrap.side([run.predicted[target] for run in search.runs])
    return bootstrap.difference(best, bootstrap.side([run.initial[target] for run in search.runs]))
