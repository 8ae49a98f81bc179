"""The probe and select=active, through the runner."""

import shutil
from collections import defaultdict
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from reqclass.data.tables import read_table
from reqclass.errors import UserError
from reqclass.experiment.choosing import choose, chosen_rows
from reqclass.experiment.estimate import estimate
from reqclass.experiment.runner import run_job
from reqclass.methods.contract import Chooser, Example
from reqclass.methods.probing.process import Process
from reqclass.models.shelf import feature_cache
from reqclass.storage import remove

pytestmark = pytest.mark.usefixtures("store")
ACTIVE = "scenario=intra_cross select=active n_internal=8"


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    return tmp_path_factory.mktemp("features")


@pytest.fixture
def probe(small_bert, features, tmp_path):
    """A quick probe. The tests share its features, but for those that count them."""
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/features").symlink_to(features)
    return f"method=probe model.name={small_bert} method.embedder=null"


@pytest.fixture
def spec(load, write_csv):
    rows = load().rows[::16]
    path = write_csv([(row.text, row.labels["fr_nfr"], "pqr"[at % 3]) for at, row in enumerate(rows)])
    return f"dataset=file dataset.path={path}"


def internal_rows(job):
    run_job(job)
    by_fold = defaultdict(list)
    for row in read_table(job.folder.splits):
        if row["role"] == "internal":
            by_fold[row["fold"]].append(row["id"])
    return list(by_fold.values())


@pytest.mark.parametrize("is_fitted", [True, False])
def test_choosers_that_share_work_equal_separate_ones(plan, probe, load, is_fitted):
    method, rows = plan(probe).method("fr_nfr"), load().rows[::20]
    if is_fitted:
        method = method.fit([Example(row.text, row.labels["fr_nfr"], project="p") for row in rows[12:]], 0)
    texts = [row.text for row in rows[:12]]
    candidates = [texts[:8], [*texts[:3:-1], texts[5]]]
    for own, shared in zip(candidates, method.choosers(candidates), strict=True):
        alone = method.chooser(own)
        for chooser in (alone, shared):
            chooser.expect(2)
            chooser.learn("functional")
        np.testing.assert_allclose(shared.usefulness(), alone.usefulness(), atol=1e-5)


def test_a_label_is_seen_only_once_its_batch_is_chosen():
    events = []

    class Scripted(Chooser):
        def usefulness(self):
            return np.array([1.0, 5, 3, 4, 2, 0])

        def expect(self, at):
            events.append(at)

        def learn(self, label):
            events.append(label)

    chosen = choose({"target": Scripted()}, lambda at: {"target": "abcdef"[at]}, count=5, batch=2)
    assert chosen == [1, 3, 2, 4, 0]
    assert events == [1, 3, "b", "d", 2, 4, "c", "e", 0, "a"]


@pytest.mark.parametrize("scenario", ["intra", "intra_cross"])
def test_no_other_label_or_test_text_affects_the_choice(plan, probe, scenario):
    job = plan(f"{probe} {ACTIVE} scenario={scenario}")
    split, chosen = job.splits[0], next(chosen_rows(job))
    assert len(set(chosen) & set(split.candidates)) == 8
    assert not set(split.candidates) & set(split.ids("train", "test"))

    def changed(row):
        if row.id in (*chosen, *split.ids("train")):
            return row
        text = row.text if row.id in split.candidates else "Another text."
        return replace(row, text=text, labels={"fr_nfr": "functional"})

    other = replace(job.dataset, rows=tuple(map(changed, job.dataset.rows)))
    assert next(chosen_rows(replace(job, dataset=other))) == chosen


def test_other_methods_get_the_probes_rows_and_fewer_are_a_prefix(plan, probe, small_bert, spec):
    own = internal_rows(plan(f"{spec} method=probe model.name={small_bert} {ACTIVE}"))
    handed = plan(f"{spec} method=tfidf chooser.model={small_bert} {ACTIVE} n_internal=3 device=cpu")
    assert internal_rows(handed) == [rows[:3] for rows in own]
    assert own != internal_rows(plan(f"{spec} method=tfidf scenario=intra_cross n_internal=8"))
    remove(feature_cache().path)
    assert estimate([handed]).seconds == 0
    assert internal_rows(handed) == [rows[:3] for rows in own]
    assert len(feature_cache()) == 0


@pytest.mark.parametrize("batch", [1, 10])
def test_chosen_labels_teach_more_than_random_ones(plan, probe, batch):
    common = f"{probe} task=security scenario=intra_cross n_train=30 n_internal=30"
    chosen, drawn = (
        run_job(plan(f"{common} {select}"))["targets"]["security"]["macro_f1"]
        for select in (f"select=active select_batch={batch}", "select=random")
    )
    assert chosen > drawn + 0.03


@pytest.mark.parametrize("task", ["functional_quality", "nfr_subclass", "nfr_multilabel"])
def test_tasks_of_many_classes_or_targets_without_outside_rows(plan, probe, task):
    job = plan(f"{probe} task={task} scenario=intra select=active n_internal=12 select_batch=5")
    assert [len(rows) for rows in internal_rows(job)] == [12] * 4
    assert {row["target"] for row in read_table(job.folder.predictions)} == set(job.dataset.task.classes)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("scenario=intra_cross select=active", "select=active needs n_internal"),
        ("scenario=cross select=active", "select would have no effect"),
        ("scenario=intra n_internal=5 select_batch=2", "select_batch would have no effect"),
        (f"{ACTIVE} chooser.embedder=any", r"chooser\.embedder would have no effect"),
        ("method.question=Why method.definitions=simple", r"method\.definitions would have no effect"),
        ("method.external_noise=0", r"method\.external_noise=0"),
    ],
)
def test_refusals(plan, probe, line, message):
    with pytest.raises(UserError, match=message):
        plan(f"{probe} {line}")


def test_too_many_rows_are_refused_before_any_is_read(plan, small_bert, monkeypatch):
    monkeypatch.setattr("reqclass.methods.probe.MOST_ROWS", 100)
    with pytest.raises(UserError, match="at most 100 rows, not 360"):
        estimate([plan(f"method=probe model.name={small_bert}")])
    assert len(feature_cache()) == 0


def test_features_are_estimated_and_computed_once_for_all_seeds(plan, small_bert, spec):
    jobs = [plan(f"{spec} method=probe model.name={small_bert} seed={seed}") for seed in (0, 1)]
    one, both = estimate(jobs[:1]).seconds, estimate(jobs).seconds
    run_job(jobs[0])
    assert estimate(jobs[1:]).seconds == pytest.approx(both - one)
    assert both - one < one
    run_job(jobs[1])
    assert len(feature_cache()) == 2 * len(jobs[0].dataset.rows)


def test_the_models_own_answer_leans_the_probe_towards_its_class(plan):
    texts = ["Passwords are encrypted.", "Buttons are blue."]
    examples = [Example("Log in.", "security", project="p")]
    line = "method=probe task=security model.name=google/flan-t5-small method.embedder=null"
    heard, unheard = (
        plan(f"{line} method.answer_weight={weight}").method("security").fit(examples, 0).predict_proba(texts)
        for weight in (1, 0)
    )
    shift = np.log(heard / unheard) @ [1, -1]
    assert shift[0] > shift[1] + 0.1


@pytest.mark.parametrize(
    ("n_first", "n_more", "refits"), [(120, 1, False), (120, 9, False), (9, 1, True), (120, 121, True)]
)
def test_new_labels_need_no_refit_unless_the_old_are_few(
    plan, probe, monkeypatch, tmp_path, n_first, n_more, refits
):
    monkeypatch.setattr("reqclass.methods.probe.ROWS_AT_ONCE", 4)
    job = plan(probe)
    examples = [Example(row.text, row.labels["fr_nfr"], project=row.project) for row in job.dataset.rows]
    fitted, own = job.method("fr_nfr").fit(examples[:n_first], 0), examples[-n_more:]
    with mock.patch.object(Process, "fit", wraps=Process.fit) as fit:
        continued = fitted.continue_on(own, 0)
    assert fit.called == refits
    texts, truth = [e.text for e in own], [fitted.setup.classes.index(e.label) for e in own]
    assert continued.predict_proba(texts).argmax(1).tolist() == truth
    continued.save_for_continuing(tmp_path)
    np.testing.assert_array_equal(fitted.load(tmp_path).predict_proba(texts), continued.predict_proba(texts))


def test_a_custom_question_holds_the_classes_and_their_definitions(plan, probe, write_csv, tmp_path):
    path = write_csv([(f"row {n}", ["$pay", "ship"][n % 2], "p") for n in range(12)])
    (tmp_path / "own.yaml").write_text("$pay: Invoices and refunds.\nship: Parcels.\n")
    encoder = f"{probe} dataset=file dataset.path={path}"
    assert plan(encoder).method("label").sources[0].question == ""
    line = f"{encoder} model.name=google/flan-t5-small"
    bare, defined = plan(line), plan(f"{line} method.definitions=own.yaml")
    assert "$pay or ship" in bare.method("label").sources[0].question
    assert "$pay (Invoices and refunds) or ship (Parcels)" in defined.method("label").sources[0].question
    (tmp_path / "own.yaml").write_text("$pay: Invoices.\nship: Parcels.\n")
    assert plan(f"{line} method.definitions=own.yaml").folder.path != defined.folder.path


def test_a_saved_probe_finds_its_model_and_refuses_another(plan, small_bert, minilm, spec, tmp_path):
    shutil.copytree(small_bert, tmp_path / "model")
    trained = plan(f"{spec} method=probe model.name=model scenario=holdout")
    scores = run_job(trained)["targets"]
    (tmp_path / "model").rename(tmp_path / "moved")
    line = f"{spec} classifier={trained.folder.classifier} rows=test"
    saved = plan(f"{line} model.name=moved", "evaluate")
    assert run_job(saved)["targets"] == scores
    with pytest.raises(UserError, match="cannot learn more"):
        saved.method("label").continue_on([Example("Log in.", "functional")], 0)
    with pytest.raises(UserError, match="not the model that the classifier was made with"):
        plan(f"{line} model.name={minilm.folder}", "evaluate").method("label")
