"""The report on how well models continued the requirements of each dataset."""

import itertools
import statistics
from collections.abc import Iterator, Mapping, Sequence

from scipy import stats

from reqclass.analysis.conditions import Mean, grouped
from reqclass.analysis.continuations import Continuation, chance_overlap
from reqclass.analysis.document.blocks import (
    READING,
    SCORE,
    SIGNED,
    TEXT,
    WHOLE,
    Block,
    Finding,
    Missing,
    P,
    Report,
    Table,
    Text,
    Value,
)
from reqclass.analysis.statistics import LEVEL
from reqclass.analysis.statistics.paired import holm

_NEARLY_VERBATIM = 0.8
_CLOSEST = 10


Groups = Mapping[tuple[str, str], Sequence[Continuation]]  # by model and dataset


def memorisation_report(continuations: Sequence[Continuation]) -> Report:
    groups = grouped(continuations, lambda each: (each.model, each.dataset))
    report = Report("Memorisation probe")
    report.add("Overlap", _overlaps(groups))
    report.add("Between datasets", _between_datasets(groups))
    report.add("Between models", _between_models(groups))
    report.add("Continuations", _listed(continuations))
    return report


def _overlaps(groups: Groups) -> Iterator[Block]:
    yield Text(
        "A model got the first half of a requirement and the length of the rest. The overlap is Jaccard's, "
        "between the words of its continuation and of the real one. Chance is its overlap with other "
        "requirements' second halves."
    )
    rows = [
        (
            *key,
            len(own),
            *Mean.of(each.overlap for each in own),
            chance_overlap(own),
            sum(each.overlap >= _NEARLY_VERBATIM for each in own),
            sum(not each.guess for each in own),
        )
        for key, own in groups.items()
    ]
    columns = {
        "Model": TEXT,
        "Dataset": TEXT,
        "Rows": WHOLE,
        "Overlap": SCORE,
        "SD": SCORE,
        "Chance": SCORE,
        f"At least {_NEARLY_VERBATIM}": WHOLE,
        "No new word": WHOLE,
    }
    yield Table("overlap", "Mean overlap with the real second half.", columns, rows)
    yield Finding(
        "Many nearly verbatim continuations suggest memorisation. A low overlap does not rule it out, and "
        "says nothing of the labels; a model beats chance just by keeping to the topic."
    )


def _values(groups: Groups, keys: Sequence[tuple[str, str]]) -> list[list[float]]:
    return [[each.overlap for each in groups[key]] for key in keys]


def _varies(samples: Sequence[Sequence[float]]) -> bool:
    return any(len(set(sample)) > 1 for sample in samples)


def _between_datasets(groups: Groups) -> Iterator[Block]:
    pairs = [
        pair
        for keys in grouped(groups, lambda key: key[0]).values()
        for pair in itertools.combinations(keys, 2)
    ]
    samples = {pair: _values(groups, pair) for pair in pairs}
    tests = {pair: stats.ttest_ind(*own, equal_var=False) for pair, own in samples.items() if _varies(own)}
    rows: list[Sequence[Value]] = []
    for pair, p_holm in holm({pair: test.pvalue for pair, test in tests.items()}).items():
        (model, first), (_, second) = pair
        difference = statistics.fmean(samples[pair][0]) - statistics.fmean(samples[pair][1])
        sentence = "Noise could explain this, which does not show that the model knows both equally."
        if p_holm < LEVEL:
            sentence = (
                f"It continues {first if difference > 0 else second} better; "
                "plainer wording would do that as well as memory."
            )
        rows.append((model, first, second, difference, *map(float, tests[pair]), p_holm, sentence))
    columns = {
        "Model": TEXT,
        "Dataset": TEXT,
        "Against": TEXT,
        "Difference": SIGNED,
        "t": "+.2f",
        "p": P,
        "Holm": P,
        "Reading": READING,
    }
    yield Table("between-datasets", "Welch's t-test, two-sided.", columns, rows)
    if not pairs or len(tests) < len(pairs):
        yield Missing("A t-test between datasets takes two of them, and overlaps that vary.")


def _between_models(groups: Groups) -> Iterator[Block]:
    by_dataset = {
        dataset: _values(groups, keys) for dataset, keys in grouped(groups, lambda key: key[1]).items()
    }
    tests = {
        dataset: stats.f_oneway(*own) for dataset, own in by_dataset.items() if len(own) > 1 and _varies(own)
    }
    rows: list[Sequence[Value]] = []
    for dataset, p_holm in holm({dataset: test.pvalue for dataset, test in tests.items()}).items():
        sentence = "Noise could explain this, which does not show that the models know it equally."
        if p_holm < LEVEL:
            sentence = "The models differ; a better writer would do that as well as a better memory."
        rows.append((dataset, len(by_dataset[dataset]), *map(float, tests[dataset]), p_holm, sentence))
    columns = {"Dataset": TEXT, "Models": WHOLE, "F": ".2f", "p": P, "Holm": P, "Reading": READING}
    yield Table(
        "between-models",
        "One-way ANOVA. It ignores that the models got the same rows, and so is cautious.",
        columns,
        rows,
    )
    if len(tests) < len(by_dataset):
        yield Missing("An ANOVA between models takes two of them, and overlaps that vary.")


def _listed(continuations: Sequence[Continuation]) -> Iterator[Block]:
    columns = {
        "Model": TEXT,
        "Dataset": TEXT,
        "Id": TEXT,
        "Overlap": SCORE,
        "Beginning": TEXT,
        "Real rest": TEXT,
        "Answer": TEXT,
    }
    ranked = sorted(continuations, key=lambda each: -each.overlap)
    rows = [
        (each.model, each.dataset, each.id, each.overlap, each.beginning, each.truth, each.answer)
        for each in ranked
    ]
    yield Table("closest", "The closest continuations.", columns, rows[:_CLOSEST])
    yield Table("continuations", "All of them:", columns, rows, is_appendix=True)
