from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from reqclass.data.requirements import Requirement
from reqclass.data.tasks import TASKS
from reqclass.metrics.intervals import paired_gain
from reqclass.metrics.predictions import Prediction, predictions_for, read_predictions, write_predictions
from reqclass.metrics.scores import score, score_targets


def predictions(pairs, confidence=0.8, fold=0):
    return [Prediction("1", "p", "text", "t", fold, gold, said, confidence) for gold, said in pairs]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("classes", [["a", "b"], ["a", "b", "c", "d"]])
@settings(max_examples=30)
@given(data=st.data())
def test_scores_equal_scikit_learns(classes, data):
    pair = st.tuples(st.sampled_from(classes), st.sampled_from([*classes, ""]))
    pairs = data.draw(st.lists(pair, min_size=1, max_size=40))
    gold, said = zip(*pairs, strict=True)
    scores = score(predictions(pairs), classes)

    expected = {
        "accuracy": metrics.accuracy_score(gold, said),
        "mcc": metrics.matthews_corrcoef(gold, said),
        "unanswered": said.count("") / len(said),
    }
    for average in ("macro", "weighted"):
        options = {"labels": sorted({*gold, *said} - {""}), "average": average, "zero_division": 0}
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(gold, said, **options)
        f2 = metrics.fbeta_score(gold, said, beta=2, **options)
        names = [f"{average}_{name}" for name in ("precision", "recall", "f1", "f2")]
        expected |= dict(zip(names, [precision, recall, f1, f2], strict=True))
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-5)

    per_class = metrics.precision_recall_fscore_support(gold, said, labels=classes, zero_division=0)
    for name, column in zip(("precision", "recall", "f1", "support"), per_class, strict=True):
        assert [scores["per_class"][c][name] for c in classes] == pytest.approx(column, abs=1e-5)
    assert np.array_equal(scores["confusion"]["matrix"], metrics.confusion_matrix(gold, said, labels=classes))


def test_calibration_error_weighs_each_bins_gap():
    sure = predictions([("a", "a"), ("a", "a")], 0.92) + predictions([("a", "b"), ("a", "a")], 1.0)
    unsure = predictions([("a", "a")], 0.55)
    expected = 4 / 5 * (0.96 - 0.75) + 1 / 5 * (1 - 0.55)
    assert score(sure + unsure, ["a", "b"])["calibration_error"] == pytest.approx(expected, abs=1e-5)
    assert score(predictions([("a", "")]), ["a", "b"])["calibration_error"] is None


def test_folds_are_pooled_not_averaged():
    rows = predictions([("a", "a")] * 3) + predictions([("b", "a")], fold=1)
    scores = score_targets(rows, {"t": ["a", "b"]})["t"]
    assert scores["accuracy"] == 0.75
    assert [(fold["fold"], fold["accuracy"]) for fold in scores["folds"]] == [(0, 1), (1, 0)]


def test_derived_targets_follow_from_the_two_predictions():
    row = Requirement("1", "p", "text", {"functional": "functional", "quality": "quality"})
    probabilities = {"functional": [0.9, 0.1], "quality": [0.2, 0.8]}
    found = predictions_for(TASKS["functional_quality"], row, 0, probabilities)
    assert [(p.target, p.gold, p.predicted, p.confidence) for p in found] == [
        ("functional", "functional", "functional", 0.9),
        ("quality", "quality", "non-quality", 0.8),
        ("only_functional", "no", "yes", 0.72),
        ("only_quality", "no", "no", 0.98),
    ]


def test_predictions_survive_their_file():
    rows = [Prediction("007", "-p", '=SUM(1,"2")\nü', "label", 3, "+1", "", 0.25)]
    write_predictions(Path("predictions.csv"), rows)
    assert read_predictions(Path("predictions.csv")) == rows


def paired(right, right_before, project=lambda at: "p", copies=1):
    def listed(flags):
        return [
            Prediction(str(at), project(at), "", "t", 0, "ab"[at % 2], "ab"[(at + (not flag)) % 2], 1)
            for at, flag in enumerate(flags)
        ] * copies

    gain = paired_gain(listed(right), listed(right_before), "ab")
    assert gain["gain"] == pytest.approx(
        score(listed(right), "ab")["macro_f1"] - score(listed(right_before), "ab")["macro_f1"], abs=1e-5
    )
    return gain


@settings(max_examples=10)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=30))
def test_a_paired_interval_mirrors_when_the_classifiers_swap(pairs):
    ours, theirs = zip(*pairs, strict=True)
    assert paired(ours, theirs)["gain_low"] == pytest.approx(-paired(theirs, ours)["gain_high"], abs=1e-5)


def test_a_gain_exceeds_noise_only_if_enough_independent_rows_show_it():
    before = [at >= 20 for at in range(200)]
    assert paired([True] * 200, before)["exceeds_noise"]
    assert not paired([True] * 200, before, project=lambda at: str(at // 20))[
        "exceeds_noise"
    ]  # one project's
    assert not paired([True] * 200, [at >= 2 for at in range(200)], copies=10)["exceeds_noise"]
