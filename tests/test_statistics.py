"""The analyses against the papers' own results, and against effects that were planted."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_runs import rows_of, words_of
from scipy import stats

from reqclass.analysis.published import FOLDER
from reqclass.analysis.reports import report_on_scores
from reqclass.analysis.statistics import TooLittleDataError
from reqclass.analysis.statistics.curves import break_even, extrapolate
from reqclass.analysis.statistics.factors import friedman, friedman_power
from reqclass.analysis.statistics.mixed_model import fit_mixed_model, least_squares
from reqclass.analysis.statistics.paired import holm, signed_rank

scores = st.integers(0, 20).map(lambda twentieths: twentieths / 20)  # with many ties


def rounded(row, *columns, digits=3):
    return [round(row[column], digits) for column in columns]


def test_the_published_effects_of_dataset_and_model():
    blocks = report_on_scores(FOLDER / "zadenoori_definitions.csv").blocks
    datasets, models = (row for row in rows_of(blocks, "friedman") if row["Method"] == "bt_ape_uninformed")
    assert (datasets["Factor"], models["Factor"]) == ("dataset", "model")
    assert rounded(datasets, "χ²", "Kendall's W", digits=2) + rounded(datasets, "p") == [10.0, 1.0, 0.007]
    assert rounded(models, "χ²", "Kendall's W", digits=2) + rounded(models, "p") == [2.92, 0.24, 0.572]
    assert datasets["Power"] > 0.99 > 0.2 > models["Power"]
    (shape,) = (row for row in rows_of(blocks, "normality") if row["Method"] == "bt_ape_uninformed")
    assert rounded(shape, "W", "p") == [0.898, 0.088]


def test_the_published_effect_of_informed_definitions():
    blocks = report_on_scores(FOLDER / "zadenoori_definitions.csv").blocks
    (row,) = rows_of(blocks, "wilcoxon")
    assert (row["Method"], row["Against"]) == ("bt_ape_informed", "bt_ape_uninformed")
    assert rounded(row, "Mean difference", "95% from", "95% to", "p, two-sided") == [
        0.015,
        -0.012,
        0.041,
        0.133,
    ]
    assert (row["Ranks above"], row["Ranks below"]) == (67, 24)
    assert row["p, one-sided"] == pytest.approx(row["p, two-sided"] / 2)
    assert row["r"] == pytest.approx(stats.norm.isf(row["p, one-sided"]) / math.sqrt(15))
    assert "Noise could explain" in words_of(blocks)


def test_the_published_lead_of_bt_ape():
    leading, chosen = (
        {
            row["Against"]: row
            for row in rows_of(report_on_scores(FOLDER / "zadenoori_methods.csv", focus).blocks, "wilcoxon")
        }
        for focus in (None, "bt_ape")
    )
    known = {"pe2": 0.0011, "zero_shot": 0.1779, "few_shot": 0.0970, "cot": 0.1323, "cot_few_shot": 0.0745}
    assert {other: round(row["Mean difference"], 4) for other, row in leading.items()} == known
    corrected = holm({other: row["p, two-sided"] for other, row in chosen.items()})
    assert {other: row["Holm, two-sided"] for other, row in chosen.items()} == corrected
    # A leader that the scores picked pays for all fifteen pairs.
    assert leading["zero_shot"]["Holm, two-sided"] > 2 * chosen["zero_shot"]["Holm, two-sided"]


@given(st.lists(scores.map(lambda score: score - 0.5), min_size=14, max_size=25))
def test_signed_ranks_are_finite_and_symmetric(differences):
    found, mirrored = signed_rank(differences), signed_rank([-each for each in differences])
    ranked = sum(abs(each) > 1e-9 for each in differences)
    assert all(map(math.isfinite, found))
    assert found.above + found.below == ranked * (ranked + 1) / 2
    assert (found.p, found.r, found.low) == pytest.approx((mirrored.p, -mirrored.r, -mirrored.high))


@settings(max_examples=15)
@given(st.lists(st.integers(-4, 4), min_size=5, max_size=8).filter(any))
def test_few_signed_ranks_give_what_scipy_does(differences):
    found, one_sided = signed_rank(differences), {"alternative": "greater"}
    assert (found.p, found.p_greater, found.r * math.sqrt(found.pairs)) == pytest.approx(
        (
            stats.wilcoxon(differences).pvalue,
            stats.wilcoxon(differences, **one_sided).pvalue,
            stats.wilcoxon(differences, **one_sided, method="asymptotic").zstatistic,
        )
    )


def test_equal_scores_are_no_evidence():
    assert (signed_rank([0] * 6).p, signed_rank([0] * 6).r) == (1, 0)
    assert friedman(np.full((3, 4), 0.5)) == (0, 1, 0)


def test_simulated_power_is_that_of_the_test():
    assert friedman_power(40, 4, 0) == pytest.approx(0.05, abs=0.01)
    generator, means = np.random.default_rng(1), np.arange(4) * 0.5
    concordance = friedman(generator.normal(means, size=(20_000, 4))).concordance
    found = np.mean([friedman(generator.normal(means, size=(8, 4))).p < 0.05 for _ in range(600)])
    assert friedman_power(8, 4, concordance) == pytest.approx(found, abs=0.06)


def test_the_mixed_model_recovers_planted_effects():
    generator, searches = np.random.default_rng(0), np.repeat(np.arange(60), 20)
    levels = generator.normal(0, 0.1, 60)
    verbs, words, noise = generator.normal(size=(3, len(searches)))
    # It follows the search's level and has no effect of its own, which would fool least squares.
    echo = levels[searches] * 10 + generator.normal(size=len(searches))
    score = 0.7 + levels[searches] + 0.03 * verbs - 0.02 * words + 0.02 * noise
    features = {
        "verbs": 5 + 2 * verbs,
        "words": 90 + 30 * words,
        "echo": echo,
        "fixed": 0 * echo,
        "copy": 3 * verbs,
    }
    fit = fit_mixed_model(features, score, searches)

    assert list(fit.effects) == ["verbs", "words", "echo"]
    for name, planted in {"verbs": 0.03, "words": -0.02, "echo": 0}.items():
        effect = fit.effects[name]
        assert effect.coefficient == pytest.approx(planted, abs=0.002)
        assert (effect.p_holm < 0.05) == bool(planted)
    assert least_squares(features, score)["echo"] > 0.04
    fixed, between, within = 0.03**2 + 0.02**2, levels.var(ddof=1), 0.02**2
    total = fixed + between + within
    assert fit[1:] == pytest.approx(
        (fixed / total, 1 - within / total, between / (between + within)), abs=0.015
    )


@pytest.mark.parametrize(
    ("searches", "score", "message"),
    [
        ([0, 1] * 20, range(40), "from 2"),
        ([0, 1, 2] * 3, range(9), "9 prompts"),
        ([0, 1, 2] * 20, [1, 2, 3] * 20, "vary"),
    ],
)
def test_too_little_for_the_mixed_model(searches, score, message):
    with pytest.raises(TooLittleDataError, match=message):
        fit_mixed_model({"words": range(len(searches))}, list(score), searches)


@given(st.lists(scores, min_size=2, max_size=6), scores)
def test_a_curve_stays_above_the_line_after_its_break_even(curve, line):
    sizes = [10 * 2**at for at in range(len(curve))]
    if not (found := break_even(sizes, curve, line)):
        assert curve[-1] < line
        return
    assert all(score >= line for size, score in zip(sizes, curve, strict=True) if size >= found.labels)
    assert found.labels == sizes[0] or np.interp(found.labels, sizes, curve) == pytest.approx(line)


def test_extrapolation_follows_a_power_law():
    def law(labels):
        return 0.95 - 1.5 * (np.array(labels) + 20) ** -0.5

    sizes, wanted = [5, 10, 20, 30, 40], [70, 90, 130]
    rising, flat = extrapolate(sizes, np.array([law(sizes), law([40] * 5)]), wanted) - law(40)
    assert rising == pytest.approx(law(wanted) - law(40), rel=0.15)
    assert (flat < rising / 2).all()


@given(st.lists(scores, min_size=4, max_size=4))
def test_extrapolation_never_falls_nor_passes_one(curve):
    continued = extrapolate([4, 8, 16, 32], np.array([curve]), [32, 40, 1000])
    assert (np.diff(continued) >= 0).all()
    assert continued[:, 0] == pytest.approx(curve[-1])
    assert continued.max() <= 1
