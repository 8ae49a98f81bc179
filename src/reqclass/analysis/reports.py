"""Which sections a report has."""

from collections.abc import Collection
from pathlib import Path

from reqclass.analysis.conditions import conditions_of
from reqclass.analysis.document.blocks import Missing, Report, Text
from reqclass.analysis.found_runs import Found
from reqclass.analysis.grids import comparable, grid_of
from reqclass.analysis.score_table import read_score_table
from reqclass.analysis.sections.across_cells import across_cells, initial_definitions
from reqclass.analysis.sections.cost import cost
from reqclass.analysis.sections.diagnostics import diagnostics
from reqclass.analysis.sections.factors import factors
from reqclass.analysis.sections.features import features
from reqclass.analysis.sections.learning import learning
from reqclass.analysis.sections.overview import overview
from reqclass.analysis.sections.remedies import search_command
from reqclass.analysis.sections.scores import grid_scores, scores
from reqclass.analysis.sections.search import search
from reqclass.analysis.sections.within_dataset import within_dataset
from reqclass.analysis.trajectories import trajectories_of
from reqclass.errors import UserError
from reqclass.wording import count, listed

_ACROSS, _FACTORS = "Tests across datasets and models", "Dataset and model effects"


def report_on_runs(found: Found, title: str, focus: str | None = None, all_searches: bool = False) -> Report:
    """`focus` is a method that was chosen beforehand, to be tested against all others."""
    conditions = conditions_of(found.runs)
    _check_focus(focus, [each.method for each in conditions])
    grids = [grid_of(*each) for each in comparable(conditions)]
    trajectories = trajectories_of(conditions)
    report = Report(title)
    report.add("Overview", overview(found, conditions))
    report.add("Scores", scores(conditions))
    report.add("Learning curves", learning(conditions))
    report.add("Tests within a dataset", within_dataset(conditions, focus))
    report.add(_ACROSS, across_cells(grids, focus))
    report.add(_FACTORS, factors(grids))
    if trajectories:
        report.add("Prompt searches", search([each for each in conditions if each.searches], trajectories))
        report.add("Initial definitions", initial_definitions(conditions))
        report.add("Prompt features", features(trajectories, all_searches))
    else:
        lack = "Trajectories, prompt changes, prompt features, dynamics and efficiency take runs of a search."
        report.add("Prompt searches", [Missing(lack, search_command(conditions, "method=bt_ape,pe2"))])
    report.add("Cost", cost(conditions, trajectories, focus))
    report.add("Errors and calibration", diagnostics(conditions))
    return report


def report_on_scores(path: Path, focus: str | None = None) -> Report:
    table = read_score_table(path)
    grids = list(table.grids.values())
    _check_focus(focus, methods := dict.fromkeys(method for grid in grids for method in grid.values))
    omissions = f" Left out: {count(table.repeated, 'repeated row')} and {table.empty:,} without a score."
    summary = (
        f"{count(table.scores, 'score')} of {count(len(methods), 'method')}, "
        "taken to be on the same test rows within a cell."
    )
    report = Report(f"Results of {path.name}")
    summary += omissions * bool(table.repeated or table.empty)
    report.add("Scores", [Text(summary), *map(grid_scores, grids)])
    report.add(_ACROSS, across_cells(grids, focus))
    report.add(_FACTORS, factors(grids))
    lack = (
        "Learning curves, tests within a dataset, searches, prompt features, cost, confusion, calibration "
        "and errors take the runs' own folders."
    )
    report.add("Other analyses", [Missing(lack, "reqclass report RUN_FOLDER... --output DIR")])
    return report


def _check_focus(focus: str | None, methods: Collection[str]) -> None:
    if focus is not None and focus not in methods:
        raise UserError(f"--focus {focus} is not one of these methods: {listed(methods)}.")
