"""Compare bt_race with BT-APE and the gepa package: test macro-F1 against the tokens of the search.

    python benchmarks/optimisers.py [FIGURE.svg] [KEY=VALUE ...]

BT-APE makes ten proposals, and gepa gets half the tokens that those took. bt_race runs twice: on half of
BT-APE's tokens, and on half of gepa's. The settings are those of optimize.py, for models and back ends.
Unless they name a model or a server, SmolLM2-360M proposes. Answers are cached, so the same command resumes.
"""

import statistics
import sys
from pathlib import Path
from typing import NamedTuple

from reqclass.app.terminal import silence_libraries

silence_libraries()

from scipy.stats import ttest_rel  # noqa: E402
from searches import with_gepa  # noqa: E402
from searches.cell import Cell, Spending  # noqa: E402

from reqclass.analysis.document.drawing import add_legend, drawn, look, panels  # noqa: E402

DATASETS, SEEDS, ITERATIONS = ("secreq", "promise_nfr"), (0, 1, 2), 10
RACES = ("bt_race", "bt_race, short")
PROPOSER = "proposer=smollm2_360m"  # the default proposer would double the time


class Result(NamedTuple):
    tokens: int
    proposals: int
    macro_f1: float


def compare(cell):
    """Each optimiser with and without a threshold, so that its share of the gain shows."""
    ape, gepa, threshold = Spending(), Spending(), Spending()
    found = {"bt_ape": (ape, cell.search("bt_ape", ITERATIONS, ape))}
    found["gepa"] = gepa, with_gepa.search(cell, ape.tokens // 2, gepa)
    initial, moved = cell.scores(cell.search("bt_race", 0, threshold))
    results = {"initial prompt": Result(0, 0, initial), "threshold alone": Result(threshold.tokens, 0, moved)}
    for name, rival in zip(RACES, (ape, gepa), strict=True):
        race = Spending(limit=rival.tokens // 2)
        plain, fitted = cell.scores(cell.search("bt_race", 1000, race))
        results[name] = Result(race.tokens, race.proposals, fitted)
        results[f"{name}, no threshold"] = Result(race.tokens, race.proposals, plain)
    for name, (spent, classifier) in found.items():
        for ending, score in zip(("", " + threshold"), cell.scores(classifier), strict=True):
            results[name + ending] = Result(spent.tokens, spent.proposals, score)
    return results


def show(cells):
    for dataset in DATASETS:
        print(f"\n{dataset:30} {'tokens':>8} {'proposals':>9} {'macro-F1':>9}  by seed")
        for name in cells[dataset, SEEDS[0]]:
            own = [cells[dataset, seed][name] for seed in SEEDS]
            tokens, proposals, score = map(statistics.fmean, zip(*own, strict=True))
            by_seed = " ".join(f"{each.macro_f1:.3f}" for each in own)
            print(f"{name:30} {tokens:8,.0f} {proposals:9.1f} {score:9.3f}  {by_seed}")
    for race in RACES:
        print(f"\nThe lead of {race} over all {len(cells)} cells, with a paired 95% interval")
        for name in ("bt_ape", "gepa", "initial prompt", "threshold alone"):
            ours, theirs = ([cell[side].macro_f1 for cell in cells.values()] for side in (race, name))
            low, high = ttest_rel(ours, theirs).confidence_interval()
            print(f"{name:30} {(low + high) / 2:+.3f} ({low:+.3f} to {high:+.3f})")


@drawn
def chart(cells):
    figure, axes = panels(len(DATASETS), 4.4, 3.2, sharex=True, sharey=True)
    lines = {}
    for own, dataset in zip(axes, DATASETS, strict=True):
        for at, name in enumerate((*RACES, "bt_ape", "gepa", "threshold alone", "initial prompt")):
            results = [cells[dataset, seed][name] for seed in SEEDS]
            points = [each.tokens / 1000 for each in results], [each.macro_f1 for each in results]
            own.plot(*points, linestyle="", alpha=0.4, **look(at))
            (lines[name],) = own.plot(*map(statistics.fmean, points), linestyle="", markersize=9, **look(at))
        own.set(title=dataset, xlabel="thousands of tokens for the search")
        own.grid(axis="y")
    axes[0].set_ylabel("test macro-F1")
    add_legend(figure, lines)
    return figure


def main(arguments):
    settings, cells = [each for each in arguments if "=" in each], {}
    figure = Path(next((each for each in arguments if "=" not in each), "optimisers.svg"))
    if not any(each.startswith(("model", "proposer", "backend.base_url")) for each in settings):
        settings.append(PROPOSER)
    for dataset in DATASETS:
        for seed in SEEDS:
            print(f"{dataset}, seed {seed}", file=sys.stderr, flush=True)
            cells[dataset, seed] = compare(Cell([*settings, f"dataset={dataset}", f"seed={seed}"]))
    show(cells)
    figure.write_bytes(chart(cells))
    print(f"\nThe figure is {figure}")


if __name__ == "__main__":
    main(sys.argv[1:])
