import errno
import json
import os
import shutil
import time
from pathlib import Path

import pytest
import yaml
from sklearn.metrics import f1_score

from reqclass.data.tables import read_table
from reqclass.data.tasks import TASK_NAMES
from reqclass.errors import UserError
from reqclass.experiment.config import compose_request
from reqclass.experiment.estimate import estimate
from reqclass.experiment.fit_cache import FitCache
from reqclass.experiment.planning import plan_jobs
from reqclass.experiment.runner import run_job
from reqclass.methods.tfidf import Tfidf

SCENARIOS = ["mixed", "cross", "intra", "intra_cross", "holdout", "final"]
pytestmark = pytest.mark.usefixtures("store")


@pytest.fixture
def calls(monkeypatch):
    """The examples of each call to Tfidf's fit and continue_on."""
    seen = {"fit": [], "continue_on": []}
    for name in seen:

        def spy(self, examples, *rest, name=name, real=getattr(Tfidf, name)):  # noqa: B008
            seen[name].append(examples)
            return real(self, examples, *rest)

        monkeypatch.setattr(Tfidf, name, spy)
    return seen


def runs_in(store):
    return store.search_runs([store.get_experiment_by_name("reqclass").experiment_id])


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_methods_get_exactly_the_rows_in_splits_csv(plan, calls, scenario):
    job = plan(f"method=tfidf scenario={scenario}")
    run_job(job)
    listed, predicted = read_table(job.folder.splits), read_table(job.folder.predictions)
    assert list(listed[0]) == ["fold", "id", "project", "role"]
    assert {(r["fold"], r["id"]) for r in predicted} == {
        (r["fold"], r["id"]) for r in listed if r["role"] == "test"
    }

    given = calls["fit"]
    if scenario == "intra_cross":
        given = [calls["fit"][s.outer] + own for s, own in zip(job.splits, calls["continue_on"], strict=True)]
    assert len(given) == len(job.splits)
    for fold, examples in enumerate(given):
        rows = [r for r in listed if r["fold"] == str(fold) and r["role"] != "test"]
        assert [(e.text, e.role) for e in examples] == [
            (job.dataset.by_id[r["id"]].text, r["role"]) for r in rows
        ]
    assert job.folder.classifier.exists() == (scenario in ("holdout", "final"))


@pytest.mark.parametrize("task", TASK_NAMES)
def test_every_task_is_scored_from_predictions_csv(plan, task):
    job = plan(f"method=tfidf task={task}")
    run_job(job)
    rows, targets = read_table(job.folder.predictions), json.loads(job.folder.metrics.read_text())["targets"]
    assert list(rows[0]) == ["id", "project", "text", "target", "fold", "gold", "predicted", "confidence"]
    assert list(targets) == list(job.dataset.task.classes)
    for target, scores in targets.items():
        gold, said = zip(*[(r["gold"], r["predicted"]) for r in rows if r["target"] == target], strict=True)
        assert len(gold) == len(job.dataset.rows)
        assert scores["macro_f1"] == pytest.approx(f1_score(gold, said, average="macro"), abs=1e-5)


def test_a_class_of_one_row_and_folds_of_one_class(plan, write_csv, store):
    rows = [(f"print page {n}", "=A+B [x]", "a") for n in range(4)] + [("log in", r"$\rare$", "b")]
    job = plan(f"method=tfidf dataset=file dataset.path={write_csv(rows)}")
    assert run_job(job)["targets"]["label"]["accuracy"] == 0
    assert runs_in(store)[0].info.status == "FINISHED"


def test_a_file_with_one_project_defaults_to_mixed(plan, write_csv):
    path = write_csv([(f"row {n}", "ab"[n % 2]) for n in range(20)], header=("text", "label"))
    assert plan(f"method=tfidf dataset=file dataset.path={path}").scenario.name == "mixed"
    with pytest.raises(UserError, match="needs two projects"):
        plan(f"method=tfidf dataset=file dataset.path={path} scenario=cross")


def test_mlflow_gets_parameters_metrics_curves_and_files(plan, store, small_bert):
    line = f"model.name={small_bert} scenario=intra_cross n_train=8 n_internal=4 task=nfr_top4"
    job = plan(f"{line} method.epochs=2 method.batch_size=4 method.max_length=24")
    seconds, advanced = estimate([job]).seconds, []
    metrics = run_job(job, advanced.append)
    assert sum(advanced) == pytest.approx(seconds)
    assert 0 < metrics["rows"]["truncated"] < metrics["rows"]["used"]

    run_job(job)
    (run,) = runs_in(store)
    assert run.info.status == "FINISHED"
    assert {"method": "norbert", "method.epochs": "2", "n_internal": "4"}.items() <= run.data.params.items()
    assert run.data.metrics["nfr_top4/macro_f1"] == metrics["targets"]["nfr_top4"]["macro_f1"]
    keys = ["nfr_top4/fold_macro_f1", "external_train_loss/nfr_top4/fold_2", "train_loss/nfr_top4/fold_3"]
    assert [len(store.get_metric_history(run.info.run_id, key)) for key in keys] == [4, 4, 2]
    files = {"config.yaml", "splits.csv", "predictions.csv", "metrics.json", "confusion_nfr_top4.png"}
    assert {artifact.path for artifact in store.list_artifacts(run.info.run_id)} == files
    config = yaml.safe_load(job.folder.config.read_text())
    assert config["dataset"]["hash"] == job.dataset.hash
    assert len(config["model"]["revision"]) == 40
    assert "torch" in config["versions"]


def test_an_interrupted_run_resumes_and_ends_like_an_unbroken_one(plan, calls, store):
    job, unbroken = (
        plan(f"method=tfidf scenario=mixed {more}") for more in ("", "output_dir=b experiment=b")
    )

    def interrupt(seconds):
        if len(calls["fit"]) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job(job, interrupt)
    assert [run.info.status for run in runs_in(store)] == ["KILLED"]
    run_job(job)
    assert len(calls["fit"]) == 4 + 7
    assert [run.info.status for run in runs_in(store)] == ["FINISHED"]
    assert estimate([job]).seconds == 0
    run_job(unbroken)
    assert job.folder.predictions.read_bytes() == unbroken.folder.predictions.read_bytes()


def test_the_folder_follows_what_affects_the_result(plan, write_csv):
    def folder(line="", label="a"):
        path = write_csv([(f"row {n}", "ab"[n % 2], "pq"[n // 4]) for n in range(8)] + [("last", label, "p")])
        return plan(f"method=tfidf dataset=file dataset.path={path} {line}").folder.path

    assert folder() == folder("experiment=other")
    assert folder().name.startswith("spec-custom-cross-tfidf-seed0-")
    changes = ["", "seed=1", "method.c=2", "oversample=true", "keep_duplicates_together=false", "n_train=2"]
    assert len({*map(folder, changes), folder(label="b")}) == len(changes) + 1


def test_a_folder_with_another_run_is_refused(plan):
    run_job(plan("method=tfidf output_dir=mine"))
    with pytest.raises(UserError, match="holds a different run"):
        plan("method=tfidf output_dir=mine seed=1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("method=tfidf n_internal=20", "n_internal would have no effect on method=tfidf scenario=cross"),
        ("method=tfidf model=minilm", "model would have no effect"),
        ("method=tfidf scenario=mixed scenario.folds=project", "scenario.folds would have no effect"),
        ("method=tfidf +epochs=3", "epochs is not a setting"),
        ("method=tfidf +method.epochs=3", "method.epochs is not a setting"),
        ("method=tfidf +scenario.fold=project", "scenario.fold is not a setting"),
        ("method.epochs=0", "method.epochs=0"),
        ("method=tfidf n_train=-1", "^n_train=-1"),
        ("method=tfidf method.module=os", "not a method"),
        ("dataset=file", "Set dataset.path"),
    ],
)
def test_mistakes_are_refused_before_any_work(plan, line, message):
    with pytest.raises(UserError, match=message):
        plan(line)
    assert not Path("outputs").exists()


def test_a_multirun_needs_each_key_in_one_job_only():
    grid = [[f"scenario={s}", f"n_internal={n}"] for s in ("cross", "intra_cross") for n in (20, 40)]
    jobs = plan_jobs([compose_request("train", ["method=tfidf", *cell]) for cell in grid])
    assert len({job.folder.path for job in jobs}) == 3


class TestSharedFit:
    LINE = "method=tfidf scenario=intra_cross"

    def test_is_made_once_per_project_fold_across_jobs(self, plan, calls):
        jobs = [plan(f"{self.LINE} n_internal={n}") for n in (20, 40, 0)]
        seconds, advanced = estimate(jobs).seconds, []
        for job in jobs:
            run_job(job, advanced.append)
        assert (len(calls["fit"]), len(calls["continue_on"])) == (2, 8)
        assert sum(advanced) == pytest.approx(seconds)
        run_job(cross := plan("method=tfidf scenario=cross"))
        assert jobs[2].folder.predictions.read_bytes() == cross.folder.predictions.read_bytes()

    def test_is_not_reused_for_other_settings(self, plan, calls):
        changes = ["", "seed=1", "method.c=2", "oversample=true", "n_train=50", "task=security"]
        for change in changes:
            run_job(plan(f"{self.LINE} n_internal=0 {change}"))
        assert len(calls["fit"]) == 2 * len(changes)

    def test_a_damaged_entry_is_fitted_again(self, plan, calls):
        first, second = (plan(f"{self.LINE} n_internal=5 output_dir={name}") for name in "ab")
        run_job(first)
        (FitCache().entries()[0].folder / "tfidf.safetensors").write_bytes(b"cut")
        run_job(second)
        assert len(calls["fit"]) == 3
        assert first.folder.predictions.read_bytes() == second.folder.predictions.read_bytes()

    def test_a_full_cache_drops_old_fits_first_and_still_serves_a_cycle(self, monkeypatch):
        monkeypatch.setenv("REQCLASS_CACHE_GB", "2.5e-6")  # room for two
        cache, made = FitCache(), []
        (cache.folder / "mine").mkdir()
        for name in "0abcabc":
            with cache.locked(key := name * 64) as folder:
                if key not in cache:
                    made.append(name)
                    with cache.adding(key, name) as draft:
                        (draft / "weights").write_bytes(bytes(1000))
            if name == "0":
                os.utime(folder, (0, 0))  # from an earlier command
            time.sleep(0.02)  # file times are coarse
        assert made == list("0abcc")
        with cache.locked("a" * 64):
            assert [entry.description for entry in cache.shrink(-1)] == ["b"]
        assert (cache.folder / "mine").exists()

    def test_a_cache_that_cannot_be_written_costs_no_result(self, plan, monkeypatch):
        def full_disk(*_):
            raise OSError(errno.ENOSPC, "No space left on device")

        monkeypatch.setattr(Tfidf, "save_for_continuing", full_disk)
        assert run_job(plan(f"{self.LINE} n_internal=5"))["targets"]["fr_nfr"]["n"] == 720
        assert FitCache().entries() == []


class TestSavedClassifier:
    @pytest.mark.parametrize("method", ["tfidf", "norbert method.epochs=1 precision=fp32 model.name={}"])
    def test_evaluation_reproduces_the_holdout_predictions(self, plan, small_bert, method):
        job = plan(f"scenario=holdout task=functional_quality n_train=40 method={method.format(small_bert)}")
        run_job(job)
        shutil.move(job.folder.classifier, "moved")
        scoring = plan("classifier=moved" + " precision=fp32" * (method != "tfidf"), "evaluate")
        assert run_job(scoring)["rows"]["trained_on"] == 40
        again = {(r["id"], r["target"]): r for r in read_table(scoring.folder.predictions)}
        for row in read_table(job.folder.predictions):
            twin = again[row["id"], row["target"]]
            assert twin["predicted"] == row["predicted"]
            assert float(twin["confidence"]) == pytest.approx(float(row["confidence"]), abs=1e-5)

    @pytest.fixture
    def classifier(self, plan):
        run_job(plan("method=tfidf scenario=final task=custom output_dir=run"))
        return Path("run/classifier")

    def test_recognises_copies_and_classes_in_another_file(self, plan, load, classifier, write_csv):
        path = write_csv([(load().rows[0].text.upper(), "Functional", "p"), ("Unheard of", "legal", "p")])
        scoring = plan(f"classifier={classifier} dataset=file dataset.path={path}", "evaluate")
        assert run_job(scoring)["rows"]["trained_on"] == 1
        assert [path.name for path in (classifier / "target-0").iterdir()] == ["tfidf.safetensors"]
        assert "model-labelled" in (classifier / "README.md").read_text()

    def test_is_made_again_if_deleted(self, plan, classifier):
        shutil.rmtree(classifier)
        run_job(plan("method=tfidf scenario=final task=custom output_dir=run"))
        assert plan(f"classifier={classifier}", "evaluate").method("label").predict_proba(["x"]).shape == (
            1,
            12,
        )

    @pytest.mark.parametrize(
        ("edit", "message"),
        [
            ({"format": 2}, "has format 2"),
            ({"task": "unknown"}, "is damaged"),
            ({"method": {"name": "x", "module": "subprocess"}}, "not a method"),
        ],
    )
    def test_an_unreadable_one_is_refused(self, plan, classifier, edit, message):
        manifest = classifier / "classifier.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | edit))
        with pytest.raises(UserError, match=message):
            run_job(plan(f"classifier={classifier}", "evaluate"))

    def test_another_task_is_refused(self, plan, classifier):
        with pytest.raises(UserError, match="trained for task=custom"):
            plan(f"classifier={classifier} task=security", "evaluate")
