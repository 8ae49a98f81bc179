"""What goes wrong in a long study gives one line, and costs no finished work."""

import hashlib
import json
import os
import resource
import shutil
import subprocess
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
import torch
from processes import Command, fail, query, succeed
from scripted import by_the_rule

from reqclass.errors import OutageError, UserError, explaining_shortage
from reqclass.experiment.fit_cache import FitCache
from reqclass.experiment.runner import run_job
from reqclass.methods.tfidf import Tfidf
from reqclass.storage import atomically


def fits(folder="outputs"):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("fits/[0-9]*.json")}


def test_eight_jobs_start_at_once_in_an_empty_folder():
    lines = [
        f"train method=tfidf scenario=intra_cross n_internal={n} n_train=40" for n in (1, 2, 3, 4, 5, 6, 6, 6)
    ]
    started = [Command(line) for line in lines]
    assert [(done.returncode, done.stderr) for done in map(Command.wait, started)] == [(0, "")] * 8
    assert query(Path("mlflow.db"), "SELECT status FROM runs") == [("FINISHED",)] * 6
    assert (len(fits()), len(FitCache().entries())) == (6 * 4, 2)


@pytest.mark.usefixtures("store")
def test_parallel_jobs_pay_once_for_the_search_that_they_share(served, server):
    line = f"optimize {served} method.iterations=2 scenario=intra_cross scenario.inner_folds=2"
    started = [Command(f"{line} n_internal={n}") for n in (2, 4)]
    assert [done.returncode for done in map(Command.wait, started)] == [0, 0]
    assert sum("<definitions>" in request["messages"][0]["content"] for request in server.requests) == 2 * 2


class TestFullDisk:
    @pytest.fixture
    def disk(self):
        """Gives a real file system a size."""
        (folder := Path("disk").resolve()).mkdir()
        if (
            not shutil.which("mount")
            or subprocess.run(["mount", "-t", "tmpfs", "none", folder], check=False).returncode
        ):
            pytest.skip("mounting a small disk needs root on Linux")
        yield lambda size: subprocess.run(["mount", "-o", f"remount,size={size}", folder], check=True)
        subprocess.run(["umount", "--lazy", folder], check=True)

    @pytest.mark.parametrize("spare", [60, 400])
    def test_a_run_resumes_once_there_is_room(self, disk, empty_store, spare):
        shutil.copy(empty_store, "disk")
        disk(empty_store.stat().st_size + 1024 * spare)
        line = "train method=tfidf scenario=mixed scenario.n_folds=4"
        assert "The disk is full" in fail(line, folder="disk")
        kept = fits("disk")
        assert len(kept) == (4 if spare > 100 else 0)
        assert not list(Path("disk").rglob("*.draft"))
        disk("50m")
        succeed(line, folder="disk")
        assert kept.items() <= fits("disk").items()
        assert query(Path("disk/mlflow.db"), "SELECT status FROM runs") == [("FINISHED",)]

    def test_a_file_that_is_classified_in_place_stays_whole(self, disk, tiny_models, write_csv, load):
        before = Path(
            shutil.copy(write_csv([[row.text] for row in load().rows[:99]], ["text"]), "disk")
        ).read_bytes()
        disk(len(before) + 4096)
        line = f"classify spec.csv --in-place --task fr_nfr --fast model.name={tiny_models['bert']}"
        assert "The disk is full" in fail(line, folder="disk")
        assert [path.read_bytes() for path in Path("disk").iterdir()] == [before]

    def test_is_an_outage_so_that_a_sweep_blames_no_trial(self):
        with pytest.raises(OutageError, match="The disk is full"), explaining_shortage():
            Path("/dev/full").write_text("x")


class _Hub(BaseHTTPRequestHandler):
    """As much of the Hugging Face hub as a download needs."""

    COMMIT = "c" * 40

    def do_GET(self):
        files, path = (
            {each.name: each.read_bytes() for each in self.server.model.iterdir()},
            urlsplit(self.path).path,
        )
        if "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
                for name, content in files.items()
            ]
            body = json.dumps(listed).encode()
        elif path.startswith("/api/"):
            body = json.dumps({"id": "any/model", "sha": self.COMMIT}).encode()
        else:
            body = files[path.rpartition("/")[2]]
        self.send_response(200)
        for name, value in {
            "Content-Length": len(body),
            "ETag": hashlib.sha1(body).hexdigest(),
            "X-Repo-Commit": self.COMMIT,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(b"" if path.endswith(self.server.broken) else body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


def use_hub(url):
    import time

    from huggingface_hub import constants, hf_api

    constants.ENDPOINT = hf_api.api.endpoint = url
    constants.HUGGINGFACE_CO_URL_TEMPLATE = url + "/{repo_id}/resolve/{revision}/{filename}"
    constants.HF_HUB_CACHE = str(Path("hub").resolve())
    time.sleep = lambda seconds: None  # between its attempts


@pytest.mark.parametrize("broken", ["model.safetensors", "tokenizer.json"])
def test_a_broken_download_is_never_used_and_goes_on(tiny_models, broken):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as hub:
        hub.model, hub.broken = tiny_models["bert"], broken
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        line, before = (
            "train model.name=any/model dry_run=true",
            partial(use_hub, f"http://127.0.0.1:{hub.server_port}"),
        )
        for _ in range(2):
            assert "the Hugging Face hub did not supply it" in fail(line, before)
        assert list(Path("hub").rglob("config.json"))
        hub.broken = "nothing"
        assert succeed(line, before).startswith("1 run")
        hub.shutdown()


def test_an_unreachable_tracking_server(free_port):
    uri = f"http://user:secret@127.0.0.1:{free_port}"
    done = Command("train method=tfidf", MLFLOW_TRACKING_URI=uri, MLFLOW_HTTP_REQUEST_MAX_RETRIES="0").wait()
    assert done.stderr.startswith(
        f"Error: MLflow at http://127.0.0.1:{free_port} cannot be reached. Finished"
    )
    assert (done.returncode, done.stderr.count("\n"), "secret" in done.stdout) == (1, 1, False)


@pytest.mark.usefixtures("store")
def test_an_unreachable_sweep_store():
    Path("own.yaml").write_text("{defaults: {method: tfidf, scenario: holdout}, parameters: {method.c: [1]}}")
    assert "Optuna's store" in fail(
        "train sweep=own.yaml", REQCLASS_SWEEP_STORE="sqlite:///no/such/folder.db"
    )


@pytest.mark.usefixtures("store")
def test_a_model_server_that_goes_down_stops_a_multirun_which_then_resumes(served, server):
    line = f"train -m method=zero_shot {served} method.style=plain,question backend.retries=0"
    server.reply = lambda request: by_the_rule(request) if len(server.requests) <= 50 else (503, "down", {})
    done = Command(f"{line} backend.concurrency=1").wait()
    assert (done.returncode, done.stderr.count("\n"), done.stdout.count("Run folder")) == (1, 1, 1)
    assert "answered 503" in done.stderr
    server.reply = by_the_rule
    assert succeed(line).count("Run folder") == 2
    assert len(server.requests) == 2 * 40 + 1


def test_a_nan_loss_costs_a_multirun_one_run(tiny_models, store):
    settings = f"model.name={tiny_models['bert']} n_train=48 method.epochs=1"
    done = Command(f"train -m {settings} method.learning_rate=1e30,1e-4").wait()
    assert done.stderr.startswith("Error: 1 of 2 runs failed. The loss became nan.")
    assert (done.returncode, done.stderr.count("\n"), done.stdout.count("Run folder")) == (1, 1, 1)
    assert sorted(run.info.status for run in store.search_runs(["1"])) == ["FAILED", "FINISHED"]


def limit_memory_after_a_fold():
    def fit(self, *arguments, real=Tfidf.fit):
        if fits():
            resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**27,) * 2)
            bytearray(2**28)
        return real(self, *arguments)

    Tfidf.fit = fit


@pytest.mark.usefixtures("store")
def test_too_little_memory():
    assert "Out of memory" in fail("train method=tfidf", limit_memory_after_a_fold)
    assert len(kept := fits()) == 1
    succeed("train method=tfidf")
    assert kept.items() < fits().items()
    with pytest.raises(UserError, match="Out of memory"), explaining_shortage():
        torch.empty(2**50)


@pytest.mark.usefixtures("store")
def test_a_run_and_a_sweep_never_share_a_folder(command):
    Path("own.yaml").write_text("{defaults: {method: tfidf, scenario: holdout}, parameters: {method.c: [1]}}")
    command("train method=tfidf output_dir=run")
    command("train sweep=own.yaml output_dir=sweep")
    before = {path: path.stat().st_mtime_ns for path in Path().glob("[rs]*/**/*")}
    for line in (
        "-m method=tfidf output_dir=run",
        "sweep=own.yaml output_dir=run",
        "method=tfidf output_dir=sweep",
    ):
        with pytest.raises(SystemExit, match="holds a different run"):
            command(f"train {line}")
    assert before == {path: path.stat().st_mtime_ns for path in Path().glob("[rs]*/**/*")}


@pytest.mark.usefixtures("store")
class TestCaches:
    def test_a_changed_file_model_or_recipe_meets_no_earlier_fit(self, plan, tiny_models, write_csv):
        rows = [(f"row {n}", "ab"[n % 2], "pq"[n // 8]) for n in range(16)]
        model = shutil.copytree(tiny_models["bert"], "model")

        def new_fits(more=""):
            before = len(FitCache().entries())
            line = f"dataset=file dataset.path={write_csv(rows)} scenario=intra_cross scenario.inner_folds=2"
            succeed(f"train {line} model.name={model} method.epochs=1 n_internal=0 {more}")
            return len(FitCache().entries()) - before

        assert (new_fits(), new_fits("n_internal=2"), new_fits("method.dropout=0.2")) == (2, 0, 2)
        rows[0] = ("row 0", "b", "p")
        assert new_fits() == 1  # the other project fold learns from unchanged rows
        with Path("model/config.json").open("a") as config:
            config.write("\n")
        assert new_fits() == 2

    def test_an_edited_prompt_file_meets_no_earlier_answer(self, plan, served, server):
        scores = []
        for knows in (0, 20):
            Path("own.yaml").write_text(f"alpha: knows {knows}\nbeta: the rest")
            job = plan(f"method=zero_shot {served} method.definitions=own.yaml")
            scores.append(run_job(job)["targets"]["label"]["accuracy"])
        assert scores == [0, 1]

    @pytest.mark.parametrize("damage", ["a changed byte", "a missing file"])
    def test_a_fit_that_would_still_load_is_made_again(self, plan, damage):
        first, second = (
            plan(f"method=tfidf scenario=intra_cross n_internal=5 output_dir={name}") for name in "ab"
        )
        run_job(first)
        for entry in FitCache().entries():
            rows = entry.folder / "rows.safetensors"
            if damage == "a missing file":
                rows.unlink()
            else:
                rows.write_bytes(rows.read_bytes().replace(b"\xf0?", b"\xf0@"))  # 1.0 becomes 65536.0
        run_job(second)
        assert first.folder.predictions.read_bytes() == second.folder.predictions.read_bytes()


def test_a_folder_that_is_replaced_is_never_half_there(monkeypatch):
    (folder := Path("kept")).mkdir()
    (folder / "old").touch()
    seen = []

    def unlink(*arguments, real=os.unlink, **options):
        real(*arguments, **options)
        seen.append([path.name for path in folder.iterdir()])

    monkeypatch.setattr(os, "unlink", unlink)
    with atomically(folder) as draft:
        draft.mkdir()
        (draft / "new").touch()
    assert seen[-1:] == [["new"]]
    assert [] not in seen


@pytest.mark.usefixtures("store")
def test_a_grid_that_fails_costs_no_other_grid(tiny_models):
    grids = [{"parameters": {"method.learning_rate": rates}} for rates in ([1e30, 1e-4], [1e-5])]
    Path("own.yaml").write_text(json.dumps({"grids": grids}))
    done = Command(f"train sweep=own.yaml model.name={tiny_models['bert']} n_train=48 method.epochs=1").wait()
    assert done.stderr.startswith("Error: 1 of 2 sweeps failed. 1 of 2 trials failed. The loss became nan.")
    assert done.stdout.count("Run folder") == 2


def test_a_damaged_tracking_store():
    Path("mlflow.db").write_text("no database" * 99)
    assert "MLflow at mlflow.db failed" in fail("train method=tfidf")


def test_a_working_folder_whose_name_reads_like_an_address():
    (folder := Path("place/why? a%20b #1")).mkdir(parents=True)
    succeed("train method=tfidf", folder=folder)
    assert list(folder.parent.iterdir()) == [folder]
    assert query(folder / "mlflow.db", "SELECT status FROM runs") == [("FINISHED",)]
