"""Confusion, calibration, projects and confident errors."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from matplotlib.figure import Figure as Drawing

from reqclass.analysis import mistakes
from reqclass.analysis.conditions import Condition, Place, by_place, grouped
from reqclass.analysis.document.blocks import (
    SCORE,
    TEXT,
    WHOLE,
    Block,
    Details,
    Figure,
    Table,
    Text,
    Value,
    appendix,
    printable,
)
from reqclass.analysis.document.drawing import GREY, add_legend, drawn, label, look, panels
from reqclass.analysis.runs import Predicted, Run
from reqclass.experiment.pictures import draw_confusion

_MOST_METHODS, _MOST_DRAWN, _MOST_CLASSES, _ERRORS = 6, 12, 30, 8
_FEWEST_IN_BIN = 5

Seeds = Mapping[str, Sequence[Predicted]]  # by configuration


def diagnostics(conditions: Sequence[Condition]) -> Iterator[Block]:
    yield Text(
        f"For each setting, the best configuration of up to {_MOST_METHODS} methods. Counts add up all seeds "
        "and folds, so under Dalpiaz's folds a row counts twice in each seed. A project's macro-F1 rests on "
        "few rows, and covers only the classes that occur in it or were predicted. "
        "A confident error is often a doubtful label."
    )
    places = by_place(conditions)
    # Every setting's first target comes before any second one.
    in_turns = sorted(
        ((at, place, target) for place in places for at, target in enumerate(place.targets)),
        key=lambda each: each[0],
    )
    is_drawn = {(place, target) for _, place, target in in_turns[:_MOST_DRAWN]}
    if len(in_turns) > _MOST_DRAWN:
        yield Text(
            f"Figures are drawn for {_MOST_DRAWN} of the {len(in_turns)} settings. "
            "A report on fewer runs shows the others."
        )
    for place, own in places.items():
        for target in place.targets:
            blocks = list(_at(place, target, own, (place, target) in is_drawn))
            yield Details(place.title(target), blocks, is_open=(place, target) == in_turns[0][1:])
    yield from _appendices(conditions)


def _at(place: Place, target: str, conditions: Sequence[Condition], is_drawn: bool) -> Iterator[Block]:
    ranked = sorted(conditions, key=lambda each: -each.scores[target].mean)
    by_method = grouped(ranked, lambda each: each.settings["method.name"])
    shown = [best for best, *_ in by_method.values()][:_MOST_METHODS]
    seeds = {each.name: [run.predicted[target] for run in each.runs] for each in shown}
    title = place.title(target)
    if is_drawn:
        if len(shown[0].runs[0].predicted[target].classes) <= _MOST_CLASSES:
            yield Figure(
                f"confusion-{title}",
                "Confusion matrices, shaded by the share of the gold class.",
                _confusion_chart(seeds),
            )
        caption = (
            f"Calibration, in bins of {_FEWEST_IN_BIN} predictions or more. Below the diagonal, a method is "
            "surer than it is right. A generated answer's confidence is only its share of the votes."
        )
        yield Figure(f"calibration-{title}", caption, _calibration_chart(seeds))
    yield from _projects(title, seeds)
    yield _errors(title, shown[0], target)


def _projects(title: str, seeds: Seeds) -> Iterator[Table]:
    scores = {name: mistakes.by_project(own) for name, own in seeds.items()}
    sizes = {project: found.rows for own in reversed(scores.values()) for project, found in own.items()}
    rows: list[Sequence[Value]] = [
        (
            project,
            sizes[project],
            *(own[project].macro_f1 if project in own else None for own in scores.values()),
        )
        for project in sorted(sizes, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(9), name))
    ]
    if len(rows) > 1:
        yield Table(
            f"projects-{title}",
            "Macro-F1 by project.",
            {"Project": TEXT, "Test rows": WHOLE} | dict.fromkeys(seeds, SCORE),
            rows,
        )


def _errors(title: str, condition: Condition, target: str) -> Table:
    texts = cache(Run.texts)
    rows = [
        (*error[:5], f"{error.wrong} of {error.tested}", texts(condition.runs[error.seed])[error.id])
        for error in mistakes.confident_errors([run.predicted[target] for run in condition.runs], _ERRORS)
    ]
    columns = {
        "Id": TEXT,
        "Project": TEXT,
        "Gold": TEXT,
        "Predicted": TEXT,
        "Confidence": SCORE,
        "Times wrong": WHOLE,
        "Text": TEXT,
    }
    return Table(f"errors-{title}", f"The most confident errors of {condition.name}.", columns, rows)


def _appendices(conditions: Sequence[Condition]) -> Iterator[Table]:
    counts: list[Sequence[Value]] = []
    bins: list[Sequence[Value]] = []
    projects: list[Sequence[Value]] = []
    for each in conditions:
        for target in each.place.targets:
            seeds, whose = [run.predicted[target] for run in each.runs], (each.place.title(target), each.name)
            names, matrix = [*seeds[0].classes, ""], mistakes.confusion(seeds)
            counts += [
                (*whose, names[gold], names[answer], int(matrix[gold, answer]))
                for gold, answer in zip(*matrix.nonzero(), strict=True)
            ]
            bins += [(*whose, *own) for own in mistakes.calibration(seeds)]
            projects += [(*whose, project, *own) for project, own in mistakes.by_project(seeds).items()]
    first = "setting", "method"
    yield appendix("confusion", "Confusion counts:", (*first, "gold", "predicted", "predictions"), counts)
    yield appendix("calibration", "Calibration bins:", (*first, *mistakes.Bin._fields), bins)
    yield appendix("projects", "Scores by project:", (*first, "project", *mistakes.Project._fields), projects)


@drawn
def _confusion_chart(seeds: Seeds) -> Drawing:
    classes = [printable(name) for name in next(iter(seeds.values()))[0].classes]
    side = 2.3 + 0.3 * len(classes)
    figure, axes = panels(len(seeds), side + 0.3, side, across=3 if len(classes) < 6 else 2)
    for own, (name, predicted) in zip(axes, seeds.items(), strict=True):
        draw_confusion(own, label(name, 28), classes, mistakes.confusion(predicted))
    return figure


@drawn
def _calibration_chart(seeds: Seeds) -> Drawing:
    figure, (axes,) = panels(1, 6.6, 3.2)
    axes.axline((0.5, 0.5), slope=1, color=GREY, linewidth=0.8, linestyle="--")
    lines = {}
    for number, (name, predicted) in enumerate(seeds.items()):
        bins = [each for each in mistakes.calibration(predicted) if each.predictions >= _FEWEST_IN_BIN]
        (lines[name],) = axes.plot(
            [each.confidence for each in bins], [each.accuracy for each in bins], **look(number)
        )
    axes.set(xlabel="confidence", ylabel="share right", xlim=(None, 1.02), ylim=(None, 1.02))
    axes.grid()
    add_legend(figure, lines)
    return figure
