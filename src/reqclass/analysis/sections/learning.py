"""Learning curves, and the number of labels from which learning beats prompting."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing

from reqclass.analysis import naming
from reqclass.analysis.conditions import (
    Condition,
    Mean,
    Place,
    by_place,
    grouped,
    rivals_from_prompting,
    rows_of,
)
from reqclass.analysis.document.blocks import (
    READING,
    SCORE,
    TEXT,
    WHOLE,
    Block,
    Figure,
    Missing,
    Table,
    Text,
    Value,
    appendix,
)
from reqclass.analysis.document.drawing import GREY, add_legend, drawn, label, look, panels
from reqclass.analysis.published import published_beside
from reqclass.analysis.sections.remedies import train_command
from reqclass.analysis.statistics.curves import break_even
from reqclass.storage import digest

Curve = dict[int, Mean]  # by labels, ascending
_MOST_CURVES, _MOST_FIGURES = 8, 30


def learning(conditions: Sequence[Condition]) -> Iterator[Block]:
    sized = {place: own for place in by_place(conditions) if (own := _by_size(place, conditions))}
    if not sized:
        trained = [each for each in conditions if each.place.scenario in ("mixed", "cross")]
        words = ("-m", "method=tfidf,probe", "n_train=16,32,64")
        command = (
            train_command(trained[0], *words)
            if trained
            else "reqclass train -m method=tfidf,probe scenario=intra_cross n_internal=0,20,40"
        )
        yield Missing("No method that learns was run with two numbers of labels.", command)
        return
    yield Text(
        "The break-even is where a method's mean, drawn straight between the measured sizes, reaches the "
        "best prompting result and stays there. It is no more exact than the two sizes around it, and holds "
        "only for the prompted models that were run."
    )
    colours = list(dict.fromkeys(name for own in sized.values() for name in own))
    rows: list[Sequence[Value]] = []
    points: list[Sequence[Value]] = []
    for number, (place, target) in enumerate((each, target) for each in sized for target in each.targets):
        curves = {
            name: {size: each.scores[target] for size, each in own.items()}
            for name, own in sized[place].items()
        }
        example = [*next(iter(sized[place].values())).values()][-1]
        best = max(
            rivals_from_prompting(place, conditions), key=lambda each: each.scores[target].mean, default=None
        )
        if number < _MOST_FIGURES:
            svg = _chart(place, target, curves, colours, best, _published_curve(example, target))
            cut = f" Of {len(curves)} methods, the {_MOST_CURVES} highest are drawn."
            caption = "Macro-F1 by labels, as mean ± SD over seeds." + cut * (len(curves) > _MOST_CURVES)
            yield Figure(f"learning-{place.title(target)}", caption, svg)
        elif number == _MOST_FIGURES:
            yield Text("The other curves are not drawn. A report on fewer runs shows them.")
        if best:
            line = best.scores[target].mean
            for name, curve in curves.items():
                labels, reading = _crossing(curve, line)
                reading += _caveats(sized[place][name].values(), best)
                rows.append((place.title(target), name, best.name, line, labels, reading))
        elif target == place.targets[0]:
            yield Missing(
                f"{place.title()} has no prompting run, and so no break-even.",
                train_command(example, "method=few_shot"),
            )
        points += [
            (place.title(target), name, size, *score)
            for name, curve in curves.items()
            for size, score in curve.items()
        ]
    columns = {
        "Setting": TEXT,
        "Method": TEXT,
        "Best prompting": TEXT,
        "Its macro-F1": SCORE,
        "Break-even": WHOLE,
        "Reading": READING,
    }
    yield Table("break-even", "The labels that each method needs to match prompting.", columns, rows)
    names = ("setting", "method", "labels", "macro_f1", "sd")
    yield appendix("learning-curves", "The curves' points:", names, points)


def _by_size(place: Place, conditions: Sequence[Condition]) -> dict[str, dict[int, Condition]]:
    """For each method that learns, and was run with two sizes or more."""
    own = [each for each in conditions if each.place == place and not each.prompts]
    outside = (
        {digest(each.settings): each for each in conditions if each.place.scenario == "cross"}
        if place.scenario == "intra_cross"
        else {}
    )
    curves, everything = {}, None
    for name, sizes in grouped(own, lambda each: each.variant).items():
        start = outside.get(digest(naming.without_internal_rows(sizes[0].settings))) if outside else None
        if len(sizes) + bool(start) < 2:
            continue
        if sizes[-1].size is None and everything is None:
            everything = sizes[-1].runs[0].rows_learned_from(internal="n_internal" in sizes[-1].settings)
        points = {each.size or everything or 0: each for each in sizes} | ({0: start} if start else {})
        curves[name] = dict(sorted(points.items()))
    return curves


def _crossing(curve: Curve, line: float) -> tuple[float | None, str]:
    found = break_even(list(curve), [each.mean for each in curve.values()], line)
    if not found:
        return None, f"Still behind with {max(curve)} labels."
    if found.after is None:
        return found.labels, f"Level or ahead from the smallest size, {found.by} labels."
    return found.labels, f"Behind with {found.after} labels, level or ahead from {found.by}."


def _caveats(curve: Iterable[Condition], prompting: Condition) -> str:
    tested = {frozenset(map(rows_of, each.runs)) for each in (*curve, prompting)}
    had_all = " The search learned from all labels." * (prompting.searches and prompting.size is None)
    return had_all + " Their test rows differ; run all with the same seeds." * (len(tested) > 1)


def _published_curve(condition: Condition, target: str) -> dict[int, float]:
    """The best fine-tuning at each size."""
    tuned = [each for each in published_beside(condition, target) if not each.prompts]
    by_size = grouped(tuned, lambda each: each.size)
    return {
        size: max(each.score.mean for each in own)
        for size, own in sorted((s, o) for s, o in by_size.items() if s)
    }


@drawn
def _chart(
    place: Place,
    target: str,
    curves: Mapping[str, Curve],
    colours: Sequence[str],
    prompting: Condition | None,
    published: Mapping[int, float],
) -> Drawing:
    figure, (axes,) = panels(1, 8.6, 3.7)
    lines = {}
    ranked = sorted(curves, key=lambda name: -max(each.mean for each in curves[name].values()))
    highest = ranked[:_MOST_CURVES]
    ticks = sorted({size for name in highest for size in curves[name]})
    if ticks[0] and ticks[-1] > 10 * ticks[0]:
        axes.set_xscale("log")
    for name in highest:
        sizes, style = list(curves[name]), look(colours.index(name))
        means, sds = np.array([(each.mean, each.sd or 0) for each in curves[name].values()]).T
        (lines[name],) = axes.plot(sizes, means, **style)
        axes.fill_between(sizes, means - sds, means + sds, color=style["color"], alpha=0.15, linewidth=0)
        if prompting:
            _mark_break_even(axes, curves[name], prompting.scores[target].mean, style["color"])
    if prompting:
        lines[f"best prompting: {prompting.name}"] = axes.axhline(
            prompting.scores[target].mean, color="black", linestyle="--", linewidth=1
        )
    if published:
        (lines["best published fine-tuning (Supp 2026)"],) = axes.plot(
            list(published), list(published.values()), ":.", color=GREY
        )
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    whose = "labels from the tested projects" if place.scenario.startswith("intra") else "labels"
    axes.set(title=label(place.title(target), 70), xlabel=whose, ylabel="macro-F1")
    axes.grid()
    add_legend(figure, lines)
    return figure


def _mark_break_even(axes: Axes, curve: Curve, line: float, colour: str) -> None:
    found = break_even(list(curve), [each.mean for each in curve.values()], line)
    if found and found.after is not None:
        point = found.labels, line
        axes.plot(*point, "X", color=colour, markersize=8, markeredgecolor="white", zorder=3)
        axes.annotate(f"{found.labels:.0f}", point, (3, -12), textcoords="offset points", color=colour)
