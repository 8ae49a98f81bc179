"""How the prompt searches went: their scores, their edits, and their dynamics."""

import itertools
import json
import statistics
from collections.abc import Iterator, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from reqclass.analysis.conditions import Condition, grouped
from reqclass.analysis.document.blocks import (
    SCORE,
    TEXT,
    WHOLE,
    Block,
    Change,
    Changes,
    Figure,
    Heading,
    Table,
    Text,
    appendix,
)
from reqclass.analysis.document.drawing import GREY, add_legend, drawn, label, look, panels
from reqclass.analysis.prompt_changes import differences, event_of
from reqclass.analysis.sections.within_dataset import search_gains
from reqclass.analysis.statistics.curves import dynamics
from reqclass.analysis.trajectories import Trajectory

_MOST_FIGURES, _MOST_PANELS, _MOST_OTHERS, _MOST_PROMPTS = 8, 6, 9, 36
_EVENTS = {
    "accept": {"marker": "o", "color": look(2)["color"], "markersize": 6},
    "miss": {"marker": ".", "color": GREY},
    "backtrack": {"marker": "v", "color": look(1)["color"], "markersize": 6},
}


def search(conditions: Sequence[Condition], trajectories: Sequence[Trajectory]) -> Iterator[Block]:
    yield from search_gains(conditions)
    yield Heading("Trajectories")
    yield Text(
        "Validation scores, which steer the search and so overstate its gain. The marks are those of the "
        "first seed and fold; others are faint lines. "
        "A mark on the axis is a proposal that was not scored in full."
    )
    groups = grouped(trajectories, lambda each: (each.setting, each.condition.model))
    shown: list[Trajectory] = []
    for (setting, model), own in itertools.islice(groups.items(), _MOST_FIGURES):
        by_search = dict(itertools.islice(grouped(own, lambda each: each.condition).items(), _MOST_PANELS))
        shown += [first for first, *_ in by_search.values()]
        yield Figure(f"search-{setting}-{model}", f"{setting}, with {model}.", _chart(by_search))
    yield Heading("The prompts, step by step")
    yield Text(
        "Each proposal against the prompt that it revised. Removed words are struck out, and new ones marked."
    )
    yield from map(_changes, shown[:_MOST_PROMPTS])
    if len(shown[:_MOST_PROMPTS]) < len(trajectories):
        yield Text(
            f"The figures mark {len(shown)} of the {len(trajectories):,} searches, "
            f"and the list has {len(shown[:_MOST_PROMPTS])}."
        )
    yield _steps(trajectories)
    yield Heading("Dynamics")
    yield _dynamics(trajectories)


def _changes(trajectory: Trajectory) -> Changes:
    definitions = {step.iteration: step.definitions for step in trajectory.steps}
    steps = []
    for step in trajectory.steps:
        old = definitions.get(step.parent, {}) if step.parent is not None else {}
        parts = {
            name: list(differences(old[name], text)) if name in old else [("kept", text)]
            for name, text in step.definitions.items()
            if text != old.get(name)
        }
        origin = "" if step.parent is None else f", from {step.parent}"
        score = "" if step.score is None else f", {step.score:.3f}"
        final = ", the best" * (step.iteration == trajectory.steps[-1].best)
        steps.append(
            Change(f"Iteration {step.iteration}{origin}: {event_of(vars(step))}{score}{final}", parts)
        )
    return Changes(
        f"{trajectory.condition.name} on {trajectory.setting}; seed {trajectory.run.seed}, "
        f"fold {trajectory.fold}",
        steps,
    )


def _steps(trajectories: Sequence[Trajectory]) -> Table:
    rows = []
    for each in trajectories:
        whose = each.setting, each.condition.name, each.run.seed, each.fold
        for step in each.steps:
            text = json.dumps(step.definitions, ensure_ascii=False)
            rows.append((*whose, step.iteration, step.parent, step.event, step.reason, step.score, text))
    names = "setting", "search", "seed", "fold", "iteration", "parent", "event", "reason", "score"
    return appendix("search-steps", "Every step of every search:", [*names, "definitions"], rows)


def _dynamics(trajectories: Sequence[Trajectory]) -> Table:
    rows = []
    for (condition, target), own in grouped(trajectories, lambda each: (each.condition, each.target)).items():
        measures = [
            (
                *dynamics([score for _, score in each.scored]),
                *(sum(step.event == event for step in each.steps) for event in ("accept", "backtrack")),
                len(each.steps) - len(each.scored),
            )
            for each in own
        ]
        settings = [condition.settings.get(f"method.{key}") for key in ("patience", "iterations")]
        means = map(statistics.fmean, zip(*measures, strict=True))
        rows.append(
            (own[0].setting, condition.name, *settings, len(own), str(condition.scores[target]), *means)
        )
    columns = {
        "Setting": TEXT,
        "Search": TEXT,
        "Patience": WHOLE,
        "Horizon": WHOLE,
        "Searches": WHOLE,
        "Test macro-F1": SCORE,
        "Downward step": SCORE,
    }
    columns |= dict.fromkeys(("Flat steps", "Accepted", "Backtracks", "Rejected"), ".1f")
    caption = (
        "Means over searches. The downward step is the sum of all falls from one scored prompt to the next, "
        "over the number of steps; a flat step changes nothing. They describe, and test nothing."
    )
    return Table("search-dynamics", caption, columns, rows)


@drawn
def _chart(searches: Mapping[Condition, Sequence[Trajectory]]) -> Drawing:
    figure, axes = panels(
        len(searches), 5.5 if len(searches) == 1 else 3.7 if len(searches) == 2 else 3.3, 2.7, sharey=True
    )
    for own, (condition, (first, *others)) in zip(axes, searches.items(), strict=True):
        for other in others[:_MOST_OTHERS]:
            own.plot(*_course(other), color=GREY, linewidth=0.6, alpha=0.25)
        _mark(own, first)
        own.set(
            title=label(condition.method + (f", {condition.size} labels" if condition.size else "")),
            xlabel="iteration",
            ylabel=label(f"validation {first.steps[0].measure}"),
        )
        own.margins(y=0.12)  # room for the rejected
        own.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    lines = {event: Line2D([], [], linestyle="", **style) for event, style in _EVENTS.items()}
    add_legend(figure, lines | {"best so far": Line2D([], [], color=look(0)["color"])})
    return figure


def _course(trajectory: Trajectory) -> tuple[list[int], list[float]]:
    return [step.iteration for step, _ in trajectory.scored], [score for _, score in trajectory.scored]


def _mark(axes: Axes, trajectory: Trajectory) -> None:
    steps, scores = trajectory.steps, dict(zip(*_course(trajectory), strict=True))
    axes.plot(*_course(trajectory), color=GREY, linewidth=0.8)
    axes.step(
        [step.iteration for step in steps],
        [scores[step.best] for step in steps],
        where="post",
        color=look(0)["color"],
    )
    for event, style in _EVENTS.items():
        own = [step.iteration for step in steps if step.event == event]
        scored, rejected = [at for at in own if at in scores], [at for at in own if at not in scores]
        axes.plot(scored, [scores[at] for at in scored], linestyle="", **style)
        if rejected:
            axes.plot(
                rejected, [0.02] * len(rejected), linestyle="", transform=axes.get_xaxis_transform(), **style
            )
