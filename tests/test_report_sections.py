"""What is averaged, paired and said, on runs whose outcomes were chosen."""

import itertools
import random
import shutil
import statistics
from pathlib import Path

import pytest
from made_runs import answers, macro_f1, made_conditions, make_run, rows_of, trace_of, words_of

from reqclass.analysis import mistakes
from reqclass.analysis.found_runs import folders_under, read_runs
from reqclass.analysis.grids import comparable, grid_of
from reqclass.analysis.prompt_features import DRIFT, has_parser, wording_features
from reqclass.analysis.published import HASHES, published_for
from reqclass.analysis.sections.across_cells import across_cells, initial_definitions
from reqclass.analysis.sections.cost import cost
from reqclass.analysis.sections.factors import factors
from reqclass.analysis.sections.features import features
from reqclass.analysis.sections.learning import learning
from reqclass.analysis.sections.search import search
from reqclass.analysis.sections.within_dataset import within_dataset
from reqclass.analysis.trajectories import trajectories_of

needs_parser = pytest.mark.skipif(not has_parser(), reason="install spaCy's English model: make parser")
HOLDOUT, SHORT = {"scenario": {"name": "holdout"}}, trace_of([("One.", 0.5), ("Two.", 0.6)])


def compared():
    return list(within_dataset(made_conditions(), None))


def test_only_seeds_are_averaged():
    seeds = [answers(range(wrong)) for wrong in (2, 4, 9)]
    for seed, own in enumerate(seeds):
        make_run(own, seed=seed, experiment=f"any {seed}")
    make_run(answers(()), seed=3, settings={"c": 1})
    make_run(answers(()), seed=4, versions={"method_code": "f" * 12})
    make_run(answers(()), seed=5, oversample=True)
    make_run(answers(()), seed=6, keep_duplicates_together=False)
    make_run(answers(()), seed=7, dataset={"name": "secreq", "hash": "2" * 64})
    found = {(each.place.title(), each.method): each for each in made_conditions()}
    assert {key: len(each.runs) for key, each in found.items()} == {
        ("secreq #11111111, mixed", "tfidf"): 3,
        ("secreq #11111111, mixed", "tfidf versions.method_code=ffffffff"): 1,
        ("secreq #11111111, mixed", "tfidf c=1"): 1,
        ("secreq #11111111, mixed", "tfidf oversample"): 1,
        ("secreq #11111111, mixed (keep_duplicates_together=false)", "tfidf"): 1,
        ("secreq #22222222, mixed", "tfidf"): 1,
    }
    (averaged,) = (each for each in found.values() if len(each.runs) == 3)
    known = list(map(macro_f1, seeds))
    assert averaged.overall == pytest.approx((statistics.mean(known), statistics.stdev(known)))


def test_a_repeated_run_counts_once():
    folder = make_run(answers([1]), scenario={"name": "cross", "folds": "project"})
    shutil.copytree(folder, "runs/deeper/copy")
    make_run(
        answers([1]), scenario={"name": "intra_cross", "folds": "project", "inner_folds": 10}, n_internal=0
    )
    make_run(answers([1]), selection=0)
    (make_run(answers([1]), seed=1) / "metrics.json").unlink()
    found = read_runs(folders_under([Path("runs"), folder]))
    assert len(found.runs) == 1
    assert sorted(found.left_out.values()) == [1, 1, 3]


def test_only_runs_with_the_same_test_rows_are_paired():
    first, second, third = (range(start, start + 40) for start in (0, 20, 40))
    make_run(answers((), first), seed=0, **HOLDOUT)
    make_run(answers(range(20, 24), second), seed=1, **HOLDOUT)
    make_run(answers(range(20, 40), second), "probe", seed=1, **HOLDOUT)
    make_run(answers(range(40, 50), third), "setfit", seed=2, **HOLDOUT)
    (row,) = rows_of(compared(), "bootstrap")
    assert (row["Method"], row["Against"]) == ("tfidf", "probe")
    assert row["Difference"] == pytest.approx(0.9 - 0.5)
    assert row["Reading"].startswith("tfidf scores higher than probe on rows like these")
    assert "same seeds: tfidf and setfit" in words_of(compared())


def test_testing_each_row_twice_or_with_more_seeds_does_not_narrow_an_interval():
    def interval(folds, seeds):
        shutil.rmtree("runs", ignore_errors=True)
        for seed in range(seeds):
            make_run(answers(range(4), folds=folds), seed=seed)
            make_run(answers(range(2, 12), folds=folds), "probe", seed=seed)
        (row,) = rows_of(compared(), "bootstrap")
        return row["95% from"], row["95% to"], row["p"]

    assert interval(2, 3) == pytest.approx(interval(1, 1))


def test_a_lead_that_one_project_gives_is_not_certain():
    rows = range(400)
    make_run(answers((), rows, projects=10))
    make_run(answers([row for row in rows if row // 2 % 10 == 0], rows, projects=10), "probe")
    (row,) = rows_of(compared(), "bootstrap")
    assert row["95% from"] < 0 < row["Difference"] == pytest.approx(0.1)
    assert row["Reading"].startswith("Noise could explain")


def test_too_few_rows_or_cells_give_a_sentence():
    for method in ("tfidf", "probe"):
        make_run(answers([1], range(8)), method)
    assert "8 test rows are too few" in words_of(compared())
    assert "share here is 1" in words_of(
        across_cells([grid_of(*each) for each in comparable(made_conditions())], None)
    )


def test_the_break_even_lies_where_the_curve_crosses_the_best_prompt():
    folds = {"folds": "project"}
    make_run(answers(range(16)), scenario={"name": "cross", **folds})
    for size, wrong in ((20, 12), (40, 4)):
        make_run(
            answers(range(wrong)),
            scenario={"name": "intra_cross", "inner_folds": 10, **folds},
            n_internal=size,
        )
    make_run(answers(range(6)), "zero_shot", scenario={"name": "cross", **folds})
    make_run(
        answers(range(10)),
        "few_shot",
        scenario={"name": "intra", "inner_folds": 10, **folds},
        n_internal=None,
    )
    make_run(answers(()), "few_shot")  # under mixed, which flatters
    blocks = list(learning(made_conditions()))
    assert [(row["labels"], round(row["macro_f1"], 3)) for row in rows_of(blocks, "learning-curves")] == [
        (0, 0.6),
        (20, 0.7),
        (40, 0.9),
    ]
    (row,) = rows_of(blocks, "break-even")
    assert (row["Best prompting"], round(row["Break-even"])) == ("zero_shot", 35)


@pytest.mark.parametrize(
    ("changes", "figure"),
    [
        ({}, 0.865),
        ({"n_train": 100}, None),
        ({"keep_duplicates_together": True}, None),
        ({"settings": {"epochs": 3}}, None),
        ({"settings": {"added": 3}}, None),
        ({"model": {"name": "FacebookAI/roberta-base"}}, None),
        ({"model": {"name": "own/bert_base"}}, None),
        ({"dataset": {"name": "promise_nfr", "hash": "1" * 64}}, None),
        ({"scenario": {"name": "mixed", "n_folds": 5}}, None),
        (
            {
                "scenario": {"name": "cross", "folds": "dalpiaz"},
                "n_train": None,
                "oversample": True,
                "method": "eltahier",
            },
            "some",
        ),
        ({"scenario": {"name": "cross", "folds": "balanced"}, "n_train": None}, None),
    ],
)
def test_a_published_figure_needs_the_published_protocol(changes, figure):
    supp = {
        "method": "norbert",
        "model": {"name": "google-bert/bert-base-uncased"},
        "n_train": 128,
        "keep_duplicates_together": False,
        "dataset": {"name": "promise_nfr", "hash": HASHES["promise_nfr"]},
    }
    make_run(answers(()), task={"name": "fr_nfr"}, **supp | changes)
    found = published_for(made_conditions()[0], "fr_nfr")
    assert found if figure == "some" else (found and round(found.mean, 3)) == figure


@pytest.mark.parametrize("dataset", HASHES)
def test_the_catalogue_gives_the_rows_as_published(dataset, public_data, plan):
    assert plan(f"dataset={dataset} method=tfidf").config["dataset"]["hash"].startswith(HASHES[dataset])


def test_a_proposer_of_its_own_is_named():
    for proposer in ("big", "small"):
        make_run(answers(()), "pe2", SHORT, model={"name": "small"}, proposer={"name": proposer})
    assert [each.variant for each in made_conditions()] == ["pe2 (small)", "pe2 proposer=big (small)"]


def test_gaps_in_a_grid_leave_the_rest_tested():
    for model, dataset in itertools.product(range(3), repeat=2):
        cell = {"model": {"name": f"m{model}"}, "dataset": {"name": f"d{dataset}", "hash": "1"}}
        make_run(answers(range(2 + dataset)), "probe", **cell)
        make_run(answers(range(9 + model)), "head", **cell)
    make_run(answers(()), "dora", **cell)  # the leader, in one cell
    make_run(answers(()), "probe", **cell | {"dataset": {"name": "extra", "hash": "1"}})
    make_run(answers(()), "probe", **cell, scenario={"name": "mixed", "n_folds": 5})
    grids = [grid_of(*each) for each in comparable(made_conditions())]
    assert [grid.title for grid in grids] == ["mixed", "mixed (n_folds=5)"]
    blocks = [*across_cells(grids, None), *factors(grids)]
    assert [(row["Method"], row["Against"], row["Cells"]) for row in rows_of(blocks, "wilcoxon")] == [
        ("probe", "head", 9)
    ]
    assert [(row["Levels"], row["Blocks"]) for row in rows_of(blocks, "friedman")] == [(3, 3)] * 4
    assert "not tested: dora" in words_of(blocks)
    assert "combinations: extra" in words_of(blocks)


def test_starts_and_costs_are_compared_across_cells():
    for at in range(6):
        cell = {"model": {"name": f"model{at}"}, **HOLDOUT}
        make_run(answers(range(8)), "bt_ape", SHORT, answers(range(20 + at)), tokens=1000 + at, **cell)
        make_run(
            answers(range(7 - at)),
            "bt_ape",
            SHORT,
            answers(range(8)),
            settings={"definitions": "informed"},
            **cell,
        )
        make_run(answers(range(8)), "pe2", SHORT, tokens=4000 + 2 * at, **cell)
    conditions = made_conditions()
    starts = list(initial_definitions(conditions))
    assert "bt_ape definitions=informed scores higher than bt_ape across" in words_of(starts)
    assert "bt_ape gains more than bt_ape definitions=informed across" in words_of(starts)

    blocks = list(cost(conditions, trajectories_of(conditions), "bt_ape"))
    rows = {row["Measure"]: row for row in rows_of(blocks, "efficiency") if row["Against"] == "pe2"}
    tokens = rows["proposer tokens in"]
    assert (tokens["Difference"], round(tokens["Change"], 2)) == (-3002.5, -0.75)
    assert -3005 <= tokens["95% from"] < -3002.5 < tokens["95% to"] <= -3000
    assert tokens["Holm"] == pytest.approx(5 * 2 / 2**6)
    assert rows["seconds in all"]["Holm"] == 1


def test_a_search_is_told_step_by_step():
    prompts = [
        ("Says how fast it is.", 0.5),
        ("Says how safe it is.", 0.7),
        ("", None),
        ("Other.", 0.4),
        ("More.", 0.4),
    ]
    make_run(answers(()), "bt_ape", trace_of(prompts), answers(range(20)), settings={"patience": 5})
    conditions = made_conditions()
    blocks = list(search(conditions, trajectories_of(conditions)))
    (changes,) = (block for block in blocks if hasattr(block, "steps"))
    assert changes.steps[1].summary == "Iteration 1, from 0: accept, 0.700, the best"
    assert changes.steps[1].definitions == {
        "a": [("kept", "Says how"), ("removed", "fast"), ("added", "safe"), ("kept", "it is.")]
    }
    (row,) = rows_of(blocks, "search-dynamics")
    assert [
        row[key] for key in ("Patience", "Downward step", "Flat steps", "Accepted", "Rejected")
    ] == pytest.approx([5, 0.1, 1, 1, 1])
    assert rows_of(blocks, "search-gains")[0]["Difference"] == pytest.approx(0.5)
    growth = rows_of(
        [b for b in cost(conditions, trajectories_of(conditions), None) if hasattr(b, "rows")], "token-growth"
    )
    assert [row["Growth an iteration"] for row in growth] == pytest.approx([7, 0])


def test_confusion_calibration_projects_and_errors():
    first, second = answers([0, 1, 4], folds=2), answers([0], folds=2)
    second[0], second[2] = second[0]._replace(confidence=0.99), second[2]._replace(confidence=0.55)
    for seed, own in enumerate((first, second)):
        make_run(own, seed=seed)
    seeds = [run.predicted["label"] for run in made_conditions()[0].runs]
    assert mistakes.confusion(seeds).tolist() == [[74, 6], [2, 78]]
    assert [(each.predictions, round(each.accuracy, 3)) for each in mistakes.calibration(seeds)] == [
        (1, 1),
        (159, round(151 / 159, 3)),
    ]
    in_first = statistics.mean(macro_f1([p for p in own if p.project == "p0"]) for own in (first, second))
    assert mistakes.by_project(seeds) == {"p0": (20, pytest.approx(in_first)), "p1": (20, 1)}
    errors = mistakes.confident_errors(seeds, 2)
    assert [(each.id, each.confidence, each.wrong, each.tested) for each in errors] == [
        ("0", 0.99, 4, 4),
        ("1", 0.9, 2, 4),
    ]


@needs_parser
def test_prompts_are_measured_by_a_real_parser():
    found = wording_features([("The system stores data. Users often read it.", "Speed, perhaps.")])
    assert {name: value for name, (value,) in found.items() if name != "mean parse depth"} == {
        "sentences": 3,
        "words": 10,
        "punctuation": 4,
        "lexical diversity": 1,
        "verbs": pytest.approx(1.5, abs=0.5),  # "stores" may be read as a noun
        "share of vague words": 0.2,
    }
    flat, nested = wording_features(
        [("Cats sleep.",), ("The cat that ate the rat that ate the malt sleeps.",)]
    )["mean parse depth"]
    assert nested > flat == pytest.approx(2 / 3)


@needs_parser
def test_an_effect_planted_in_the_prompts_words_is_found():
    generator = random.Random(0)
    for seed in range(16):
        prompts = []
        for _ in range(12):
            vague, plain = generator.randrange(3) + seed % 3, generator.randrange(4, 9)
            words = generator.sample(["some", "various", "many", "several"], vague)
            words += generator.choices(["data", "users", "stores", "reports", "shows", "keys"], k=plain)
            score = 0.8 + generator.gauss(0, 0.005) + seed % 2 * 0.01 - 0.5 * vague / (len(words) + 2)
            prompts.append((f"{' '.join(words)}.", score))
        make_run(answers(()), "bt_ape", trace_of(prompts), seed=seed)
        make_run(answers(()), "bt_ape", trace_of(prompts[:6]), seed=seed, settings={"iterations": 5})
    blocks = list(features(trajectories_of(made_conditions()), all_searches=False))
    effects = {
        row["Feature"]: row for row in rows_of([b for b in blocks if hasattr(b, "rows")], "feature-effects")
    }
    assert [name for name, row in effects.items() if row["Holm"] < 0.05] == ["share of vague words"]
    assert "lower score, and the final prompts agree" in effects["share of vague words"]["Reading"]
    measured = rows_of(blocks, "prompt-features")
    assert len(measured) == 16 * 12  # the short searches are the long ones' starts
    assert measured[0][DRIFT] == 0 < measured[1][DRIFT]
    spread = statistics.pstdev(row["share of vague words"] for row in measured)
    assert effects["share of vague words"]["Per SD"] == pytest.approx(-0.5 * spread, abs=0.003)


def test_without_the_parser_the_report_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("reqclass.analysis.prompt_features.PARSER", "no_such_model")
    for seed in range(3):
        make_run(answers(()), "pe2", trace_of([(f"Text {at}.", at / 20) for at in range(10)]), seed=seed)
    (note,) = features(trajectories_of(made_conditions()), all_searches=False)
    assert "spacy download" in note.command
