"""How much a method's score depends on the dataset, and on the model."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from reqclass.analysis.document.blocks import (
    READING,
    SCORE,
    TEXT,
    WHOLE,
    Block,
    Missing,
    P,
    Table,
    Text,
    Value,
)
from reqclass.analysis.grids import Cell, Grid
from reqclass.analysis.sections.remedies import PAPER_GRID
from reqclass.analysis.statistics import LEVEL, TooLittleDataError
from reqclass.analysis.statistics.factors import (
    FEWEST_BLOCKS,
    FEWEST_LEVELS,
    Friedman,
    friedman,
    friedman_power,
    normality,
)
from reqclass.metrics.intervals import Scores

_CONCORDANCES = (0.1, 0.3, 0.5, 0.7)
_METHOD = (
    "Friedman's test of the datasets takes the models as blocks, and the reverse. Kendall's W is 1 where all "
    "blocks rank alike. Power is the share of 10,000 simulated studies of this size that find an effect as "
    "large as the observed one; few blocks overstate W, and the power with it. "
    "The p-values are not corrected."
)


def factors(grids: Sequence[Grid]) -> Iterator[Block]:
    tests: list[Sequence[Value]] = []
    shapes: list[Sequence[Value]] = []
    designs: dict[tuple[int, int], None] = {}
    lacking: dict[str, list[str]] = {}
    for grid, method in ((each, method) for each in grids for method in each.values):
        name = f"{method}, {grid.title}" if len(grids) > 1 else method
        scores, incomplete = _complete(grid.means(method))
        if not _is_testable(scores.shape):
            continue
        if incomplete:
            sentence = f"Left out, as they lack some combinations: {', '.join(incomplete)}."
            lacking.setdefault(sentence, []).append(name)
        try:
            shapes.append((name, scores.size, *normality(scores)))
        except TooLittleDataError as error:
            lacking.setdefault(str(error), []).append(name)
        for factor, own in (("dataset", scores), ("model", scores.T)):
            try:
                found = friedman(own)
            except TooLittleDataError as error:
                lacking.setdefault(f"The {factor}s were not tested. {error}", []).append(name)
                continue
            blocks, levels = own.shape
            designs[blocks, levels] = None
            power = friedman_power(blocks, levels, round(found.concordance, 2))
            tests.append(
                (name, factor, levels, blocks, *found, power, _reading(factor, found, blocks, levels))
            )
    if not tests:
        yield Missing(
            f"These tests take one method on {FEWEST_LEVELS} datasets with {FEWEST_BLOCKS} models, or on "
            f"{FEWEST_BLOCKS} with {FEWEST_LEVELS}, in every combination.",
            PAPER_GRID,
        )
        return
    yield Text(_METHOD)
    columns = {
        "Method": TEXT,
        "Factor": TEXT,
        "Levels": WHOLE,
        "Blocks": WHOLE,
        "χ²": ".2f",
        "p": P,
        "Kendall's W": ".2f",
        "Power": ".2f",
        "Reading": READING,
    }
    yield Table("friedman", "Friedman's tests.", columns, tests)
    yield Table(
        "power",
        "The power of those tests, by the true W.",
        {"Levels": WHOLE, "Blocks": WHOLE} | {f"W = {each}": ".2f" for each in _CONCORDANCES},
        [
            (levels, blocks, *(friedman_power(blocks, levels, each) for each in _CONCORDANCES))
            for blocks, levels in designs
        ],
    )
    caption = (
        "Shapiro and Wilk's test. A small p says that the cells' scores are not normal; "
        "the rank tests do not need them to be."
    )
    yield Table("normality", caption, {"Method": TEXT, "Cells": WHOLE, "W": SCORE, "p": P}, shapes)
    yield from (Missing(f"{'; '.join(names)}: {sentence}") for sentence, names in lacking.items())


def _complete(means: dict[Cell, float]) -> tuple[Scores, list[str]]:
    """A large table without gaps, with a row per model and a column per dataset, and the names left out."""
    datasets, models = (Counter(names) for names in zip(*means, strict=True))
    ranked = [dataset for dataset, _ in datasets.most_common()]
    scores = np.array([[means.get(Cell(dataset, model), np.nan) for dataset in ranked] for model in models])
    has_all = np.isfinite(scores).cumprod(1).astype(bool)  # up to each dataset
    shapes = zip(has_all.sum(0).tolist(), range(1, len(ranked) + 1), strict=True)
    _, kept = max(shapes, key=lambda shape: (_is_testable(shape), shape[0] * shape[1]))
    whole = has_all[:, kept - 1]
    return scores[whole, :kept], [*ranked[kept:], *itertools.compress(models, ~whole)]


def _is_testable(shape: Sequence[int]) -> bool:
    return min(shape) >= FEWEST_BLOCKS and max(shape) >= FEWEST_LEVELS


def _reading(factor: str, found: Friedman, blocks: int, levels: int) -> str:
    if found.p < LEVEL:
        return f"The {factor} matters by more than noise; the test does not say which {factor}s differ."
    power = friedman_power(blocks, levels, 0.5)
    return (
        f"No effect of the {factor} was found, which does not show that there is none: "
        f"a large one (W = 0.5) would be found {power:.0%} of the time."
    )
