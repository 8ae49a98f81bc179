"""The Gaussian process against the textbook formulas, on made-up features."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reqclass.methods.probing.belief import Belief
from reqclass.methods.probing.head import Head
from reqclass.methods.probing.kernel import Kernel
from reqclass.methods.probing.process import Process, class_codes
from reqclass.methods.probing.space import OWN, Points, Space, count_words

KERNEL = Kernel(shared_weight=2, project_weight=0.6, word_weight=2, external_noise=1, internal_noise=0.15)
LAYOUT = [(6, 1.0), (4, 0.5)]
seeds = st.integers(0, 10**6)


def made_up(n_rows, seed, n_classes=3, projects=(1, 2, 3), flipped=0.0):
    """The first dimensions decide the class, except in the `flipped` share of the rows."""
    generator = np.random.default_rng(seed)
    states = generator.normal(size=(n_rows, 10)).astype(np.float32)
    classes = states[:, :n_classes].argmax(1)
    classes = np.where(generator.random(n_rows) < flipped, (classes + 1) % n_classes, classes)
    words = count_words([f"w{a} w{b}" for a, b in generator.integers(30, size=(n_rows, 2))])
    raw = Points(
        states, words, class_codes([0], n_classes) * states[:, -1:] / 20, generator.choice(projects, n_rows)
    )
    return raw, class_codes(classes.tolist(), n_classes)


def placed(*arguments, **options):
    raw, codes = made_up(*arguments, **options)
    return Space.of(made_up(50, 0)[0], LAYOUT).place(raw), codes


def textbook(points, codes, asked, noise=None):
    noise = KERNEL.noise(points, codes) if noise is None else noise
    covariance = KERNEL.covariance(points, points) + np.diag(noise)
    gain = np.linalg.solve(covariance, KERNEL.covariance(points, asked)).T
    prior = points.leanings * (points.projects == OWN)[:, None]
    return asked.leanings + gain @ (codes - prior), KERNEL.covariance(
        asked, asked
    ) - gain @ KERNEL.covariance(points, asked)


@given(seeds, st.integers(1, 30), st.lists(st.integers(1, 4), max_size=3))
def test_added_rows_give_what_a_whole_fit_would(seed, n_first, batches):
    (points, codes), (asked, _) = placed(n_first, seed), placed(5, seed + 1, projects=[OWN])
    process = start = Process.fit(KERNEL, points, codes)
    for at, size in enumerate(batches):
        new, new_codes = placed(size, seed + 2 + at, projects=[OWN])
        process = process.with_rows(new, new_codes)
        points = points + new
        codes = np.vstack([codes, new_codes])
    mean, covariance = textbook(points, codes, asked)
    np.testing.assert_allclose(process.scorer(asked), mean, atol=1e-4)
    known = process.explained(asked)
    np.testing.assert_allclose(KERNEL.covariance(asked, asked) - known.T @ known, covariance, atol=1e-4)
    np.testing.assert_allclose(KERNEL.variances(asked), KERNEL.covariance(asked, asked).diagonal(), atol=1e-4)
    assert process.first is start.first


def test_a_covariance_built_in_blocks_is_whole(monkeypatch):
    monkeypatch.setattr("reqclass.methods.probing.process.ROWS_AT_ONCE", 7)
    (points, codes), (asked, _) = placed(30, 0), placed(5, 1, projects=[OWN])
    scores = Process.fit(KERNEL, points, codes).scorer(asked)
    np.testing.assert_allclose(scores, textbook(points, codes, asked)[0], atol=1e-4)


def test_held_out_scores_are_those_of_a_fit_without_the_group():
    points, codes = placed(40, 0, projects=(OWN, 1, 2))
    groups = np.where(points.projects == OWN, -np.arange(40), points.projects)
    scores = Process.fit(KERNEL, points, codes).held_out_scores(groups)
    for row, group in enumerate(groups):
        kept = np.flatnonzero(groups != group)
        expected, _ = textbook(
            points[kept], codes[kept], points[row : row + 1], KERNEL.noise(points, codes)[kept]
        )
        np.testing.assert_allclose(scores[row], expected[0], atol=1e-4)


@given(seeds, st.lists(st.integers(0, 7), min_size=1, max_size=4, unique=True))
def test_a_belief_learns_a_batch_as_the_process_would(seed, batch):
    process = Process.fit(KERNEL, *placed(20, seed))
    candidates, codes = placed(8, seed + 1, projects=[OWN])
    belief = Belief("abc", KERNEL, candidates, process)
    for at in batch:
        belief.expect(at)
    for at in batch:
        belief.learn("abc"[codes[at].argmax()])
    taught = process.with_rows(candidates[np.array(batch)], codes[batch])
    np.testing.assert_allclose(belief.scores, taught.scorer(candidates), atol=1e-4)


@given(
    seeds, st.lists(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abc")), max_size=4), max_size=4)
)
def test_a_belief_depends_on_its_last_labels_alone(seed, histories):
    process = Process.fit(KERNEL, *placed(20, seed))
    candidates, _ = placed(8, seed + 1, projects=[OWN])
    belief = Belief("abc", KERNEL, candidates, process)
    for labelled in histories:
        belief.expect(7)
        belief.assume(labelled)
        rows, codes = [at for at, _ in labelled], class_codes(["abc".index(c) for _, c in labelled], 3)
        taught = process.with_rows(candidates[np.array(rows)], codes) if rows else process
        np.testing.assert_allclose(belief.scores, taught.scorer(candidates), atol=1e-4)
        fresh = Belief("abc", KERNEL, candidates, taught)
        np.testing.assert_allclose(belief.usefulness(), fresh.usefulness(), atol=1e-3)


def test_a_given_sharpness_is_kept():
    assert Head.fit(KERNEL, LAYOUT, *made_up(30, 0), seed=0, sharpness=1.5).predictor.sharpness == 1.5


def test_outside_classes_get_the_same_say():
    points, _ = placed(5, 0)
    noise = KERNEL.noise(
        replace(points, projects=np.array([1, 1, 2, 2, OWN])), class_codes([0, 0, 0, 1, 1], 3)
    )
    assert sum(1 / noise[:3]) == pytest.approx(1 / noise[3])
    assert noise[4] == KERNEL.internal_noise


def test_an_own_label_outweighs_three_outside_ones():
    point, _ = placed(1, 0, n_classes=2, projects=[OWN])
    copies = point + point + point + point
    labelled = replace(copies, projects=np.array([1, 2, 3, OWN]))
    assert Process.fit(KERNEL, labelled, class_codes([0, 0, 0, 1], 2)).scorer(point).argmax() == 1


@pytest.mark.parametrize(("n_classes", "flipped"), [(2, 0), (2, 0.3), (4, 0), (4, 0.3)])
def test_confidence_matches_accuracy_however_noisy_the_labels(n_classes, flipped, monkeypatch):
    monkeypatch.setattr("reqclass.methods.probing.calibration._MOST_ROWS", 500)
    head = Head.fit(KERNEL, LAYOUT, *made_up(600, 0, n_classes, range(1, 9), flipped), seed=0)
    asked, codes = made_up(3000, 1, n_classes, [OWN], flipped)
    probabilities = head.predictor(asked)
    accuracy = np.mean(probabilities.argmax(1) == codes.argmax(1))
    assert accuracy > 0.85 - flipped
    assert probabilities.max(1).mean() == pytest.approx(accuracy, abs=0.05)


def test_copies_of_own_rows_do_not_make_the_head_surer():
    raw, codes = made_up(150, 0, projects=[OWN], flipped=0.4)
    once = Head.fit(KERNEL, LAYOUT, raw, codes, seed=0)
    twice = Head.fit(KERNEL, LAYOUT, raw + raw, np.vstack([codes, codes]), seed=0)
    assert twice.sharpness < 1.2 * once.sharpness
