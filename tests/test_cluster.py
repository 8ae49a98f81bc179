"""Multiruns and sweeps through Hydra's launchers, on real Ray nodes and submitit's local executor."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import optuna
import pytest
import torch
from hydra import initialize_config_dir
from hydra.core.hydra_config import HydraConfig
from mlflow import MlflowClient
from omegaconf import OmegaConf
from processes import fail, query, succeed

from reqclass.errors import UserError
from reqclass.experiment.cluster.dispatch import Cluster
from reqclass.experiment.cluster.launcher import Launcher
from reqclass.experiment.cluster.share import Share
from reqclass.experiment.cluster.ticket import ticket
from reqclass.experiment.cluster.worker import work
from reqclass.experiment.config import CONFIG_DIR
from reqclass.experiment.mlflow_store import opened_experiment

# A method that notes how it is fitted.
WITNESS = """
import json, os, time
import torch
from reqclass.methods.tfidf import Tfidf

if node := os.environ.get("RAY_RAYLET_PID"):
    print(node, file=open("nodes.txt", "a"), flush=True)

class Witness(Tfidf):
    def fit(self, *arguments):
        with open("fits.jsonl", "a") as notes:
            print(json.dumps([torch.get_num_threads(), os.environ.get("CUDA_VISIBLE_DEVICES")]), file=notes)
        time.sleep(float(os.environ.get("REQCLASS_TEST_PAUSE", 0)))
        return super().fit(*arguments)

METHOD = Witness
"""


@pytest.fixture
def witness(monkeypatch, tmp_path):
    (folder := tmp_path / "own" / "method").mkdir(parents=True)
    (folder / "witness.py").write_text(WITNESS)
    (folder / "witness.yaml").write_text(
        "{name: witness, module: witness, max_ngram: 1, c: 1, internal_weight: 1}"
    )
    monkeypatch.setenv("REQCLASS_CONFIG", str(folder.parent))
    return lambda: [json.loads(line) for line in Path("fits.jsonl").read_text().splitlines()]


@contextmanager
def mlflow_ui(folder, port):
    command = [Path(sys.executable).parent / "mlflow", "ui", "--port", str(port), "--workers", "1"]
    # At its start it would remove its old containers through this machine's Docker.
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "DOCKER_HOST": f"unix://{Path.cwd()}/none"}
    server = subprocess.Popen(command, cwd=folder, env=os.environ | quiet, start_new_session=True)
    try:
        for _ in range(480):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.25)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


@pytest.fixture
def ray_nodes(server):
    """The variables that reach them."""
    shared = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback only
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    with tempfile.TemporaryDirectory() as home:  # short, as it holds sockets
        # Without this file, a head asks for cloud metadata. And it reports that reporting is off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        server.reply, shared["RAY_TMPDIR"] = lambda request: {}, home
        own = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": server.url}
        own["MLFLOW_TRACKING_URI"] = "sqlite:///of_the_nodes.db"
        inherited = {
            name: text for name, text in os.environ.items() if not name.startswith(("REQCLASS", "OMP"))
        }
        command = [sys.executable, Path(__file__).with_name("ray_nodes.py")]
        with subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=home,
            env=inherited | shared | own,
        ) as nodes:
            address = nodes.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield shared | {"RAY_ADDRESS": address}


def predictions(folder):
    found = {path.parent.name: path.read_bytes() for path in Path(folder).rglob("predictions.csv")}
    assert found
    return found


def serially(line):
    Path("serial").mkdir()
    shutil.copy("mlflow.db", "serial")
    succeed(line, folder="serial", REQCLASS_CACHE="cache")
    return predictions("serial/outputs")


@pytest.mark.usefixtures("store")
def test_two_ray_nodes_and_an_mlflow_server(ray_nodes, witness, command, monkeypatch, free_port):
    line = "train -m method=witness scenario=intra_cross n_internal=10,20"
    expected = serially(line)
    with mlflow_ui("serial", free_port) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        line += " experiment=ray hydra/launcher=ray"
        shown = succeed(line, REQCLASS_TEST_PAUSE="1", **ray_nodes)
        assert ("Launching 2 runs." in shown, shown.count("Run folder:")) == (True, 2)
        assert predictions("outputs") == expected
        assert witness() == [[1, ""]] * 2  # one for each project fold, and not for each job
        assert len(set(Path("nodes.txt").read_text().split())) == 2

        for experiment in "12":  # the serial runs, and the cluster's
            assert [run.info.status for run in MlflowClient(url).search_runs([experiment])] == [
                "FINISHED"
            ] * 2
        assert "Launching" not in succeed(line, **ray_nodes)
        assert "2 runs" in command("report --experiment ray -o report")


@pytest.mark.usefixtures("store")
def test_a_sweep_on_submitit_with_a_shared_store(witness, small_bert, write_csv, load):
    path = Path(
        write_csv([(row.text, row.labels["fr_nfr"], row.project) for row in load().rows[::6]])
    ).resolve()
    Path("own/sweeps").mkdir()
    Path("own/sweeps/mixed.yaml").write_text(
        f"""
        defaults: {{dataset: file, dataset.path: {path}, scenario: holdout}}
        grids:
          - {{defaults: {{method: probe, model.name: {small_bert}, method.embedder: null}}, repeats: 2,
              parameters: {{n_train: [30]}}}}
          - {{defaults: {{method: witness}}, parameters: {{method.c: [0.001, 30]}}, select: true}}
        """
    )
    store = f"sqlite:///{Path('shared.db').resolve()}"
    shown = succeed(
        "train sweep=mixed hydra/launcher=submitit_local", REQCLASS_SWEEP_STORE=store, OMP_NUM_THREADS="2"
    )
    assert "The winner, and the only one scored on test: Trial 1 (method.c=30)" in shown
    assert witness() == [[1, ""]] * 3
    assert not list(Path("outputs").rglob("study.db"))
    states = [
        [t.state.name for t in optuna.load_study(study_name=name, storage=store).trials]
        for name in optuna.get_all_study_names(store)
    ]
    assert sorted(states) == [["COMPLETE"], ["COMPLETE", "COMPLETE"]]
    # Writing a record again would give it a new row number.
    ((records, written),) = query(
        Path("cache/features/features.sqlite"), "SELECT count(*), max(rowid) FROM records"
    )
    assert records == written > 90
    assert set(query(Path("mlflow.db"), "SELECT status FROM runs")) == {("FINISHED",)}
    assert predictions("outputs") == serially("train sweep=mixed")


def launcher(choice, *settings):
    with initialize_config_dir(CONFIG_DIR, version_base="1.3"):
        typed = [f"hydra/launcher={choice}", *(f"++hydra.launcher.{each}" for each in settings)]
        return Launcher.chosen("train", choice, typed)


def limits(share):
    environments = map(share.environment_of, range(share.jobs))
    return [(each["OMP_NUM_THREADS"], each["CUDA_VISIBLE_DEVICES"]) for each in environments]


@pytest.mark.parametrize(
    ("choice", "settings", "expected"),
    [
        ("submitit_local", [], [("1", "")] * 6),
        ("submitit_local", ["cpus_per_task=4"], [("4", "")]),
        ("submitit_local", ["gpus_per_node=1"], [("1", "4"), ("1", "5"), ("1", "7")]),
        ("submitit_local", ["gpus_per_node=2"], [("1", "4,5")]),
        ("submitit_slurm", ["cpus_per_task=8"], [("8", "")] * 9),
        ("submitit_slurm", ["gres='gpu:1'"], [("1", "4,5,7")] * 9),
        ("ray", ["ray.remote.num_cpus=2"], [("2", "")] * 9),
        ("ray", ["ray.remote.num_gpus=1"], [("1", "4,5,7")] * 9),
    ],
)
def test_jobs_get_only_the_cores_and_gpus_that_were_asked_for(monkeypatch, choice, settings, expected):
    monkeypatch.setattr("joblib.cpu_count", lambda only_physical_cores: 6)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,7")
    assert limits(launcher(choice, *settings).share(Path(), 9, [])) == expected


def test_a_key_reaches_ray_but_not_submitits_files(monkeypatch):
    monkeypatch.setenv("OWN_KEY", "secret")
    monkeypatch.setenv("OTHER", "private")
    on_ray, on_slurm = (
        repr(launcher(each).share(Path(), 1, ["OWN_KEY"])) for each in ("ray", "submitit_slurm")
    )
    assert ("secret" in on_ray, "private" in on_ray, "secret" in on_slurm) == (True, False, False)


def test_a_machine_without_a_gpu_plans_for_nodes_with_one(command, small_bert):
    line = f"train model.name={small_bert} hydra/launcher=submitit_slurm dry_run=true"
    assert "on cuda in bf16" in command(f"{line} hydra.launcher.gpus_per_node=1")
    assert "the launcher gives the jobs no such GPU" in fail(f"{line} device=cuda")


@pytest.mark.usefixtures("store")
def test_a_missing_scheduler_gives_one_line():
    assert "srun" in fail("train method=tfidf hydra/launcher=submitit_slurm", PATH="")


def test_a_node_on_which_the_run_differs_refuses_it(plan):
    request = plan("method=tfidf").request
    ticket(Path(), 0).issue({"values": request.values, "given": []}, "0" * 12)
    work(ticket(Path(), 0))
    assert "this is another run" in str(ticket(Path(), 0).error)
    assert not Path("outputs").exists()


def test_a_run_whose_process_is_killed_is_tried_again_and_costs_no_other(monkeypatch, tmp_path):
    worker = tmp_path / "worker"
    worker.write_text(
        f"#!{sys.executable}\n"
        "import os, pathlib, sys\n"
        "from reqclass.experiment.cluster.ticket import Ticket\n"
        "for path in map(pathlib.Path, sys.stdin.read().split('\\0')):\n"
        "    print(path.stem, flush=True)\n"
        "    os.kill(os.getpid(), 9) if path.stem == '1' else Ticket(path).close(None)\n"
    )
    worker.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(worker))
    monkeypatch.setattr(HydraConfig, "get", lambda: OmegaConf.create({"job": {"num": 0}}))
    share, tickets = Share(tmp_path, 3, 1, tmp_path, 1, None, None), [ticket(tmp_path, at) for at in range(3)]
    with pytest.raises(UserError, match="a file system that all nodes share"):
        share(None)
    for each in tickets:
        each.issue({}, "")
    share(None)
    assert Path("job-0.log").read_text().split() == ["0", "1", "1", "2"]
    assert (tickets[0].error, tickets[2].error) == (None, None)
    assert "was killed, probably for lack of memory" in str(tickets[1].error)


def test_a_run_that_dies_on_a_node_does_not_stay_running(plan, store, monkeypatch):
    job, chosen = plan("method=tfidf"), launcher("submitit_local")

    def die(self, share):
        with opened_experiment("reqclass") as (client, experiment):
            client.create_run(experiment, tags={"reqclass.hash": job.config["run"]["hash"]})
        ticket(share.folder, 0).close(UserError("killed"))

    monkeypatch.setattr(Launcher, "launch", die)
    (cluster := Cluster(chosen, print)).fit([job])
    with pytest.raises(UserError, match="killed"):
        cluster.check_fitted(job)
    assert [run.info.status for run in store.search_runs(["1"])] == ["FAILED"]


def test_a_local_job_ends_with_its_command(monkeypatch, tmp_path):
    (worker := tmp_path / "worker").write_text("#!/bin/sh\nexec sleep 100")
    worker.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(worker))
    monkeypatch.setattr(HydraConfig, "get", lambda: OmegaConf.create({"job": {"num": 0}}))
    ticket(tmp_path, 0).issue({}, "")
    with subprocess.Popen(["true"]) as ended:
        pass
    with pytest.raises(UserError, match="The command has ended"):
        Share(tmp_path, 1, 1, tmp_path, 1, None, None, ended.pid)(None)
