import csv
import os
import shutil
import socket
import sys

import pytest
from hypothesis import HealthCheck, settings
from mlflow import MlflowClient
from scripted import ScriptedServer, rows

from reqclass.app.cli import main
from reqclass.data.loading import load_dataset
from reqclass.experiment.config import compose_request
from reqclass.experiment.planning import plan_jobs

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

PUBLIC_DATA = os.environ.get("REQCLASS_DATA") and os.path.abspath(os.environ["REQCLASS_DATA"])  # noqa: PTH100


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """For the fixtures that outlive a test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REQCLASS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test has its own working folder, cache and MLflow store."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REQCLASS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("REQCLASS_HOME", str(tmp_path / "home"))
    for name in (
        "MLFLOW_TRACKING_URI",
        "REQCLASS_DATA",
        "REQCLASS_CACHE_GB",
        "REQCLASS_DEBUG",
        "REQCLASS_CONFIG",
        "REQCLASS_SWEEP_STORE",
        "OPENAI_API_KEY",
    ):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def public_data(own_folder, monkeypatch):
    if not PUBLIC_DATA:
        pytest.skip("set REQCLASS_DATA to test the public datasets")
    monkeypatch.setenv("REQCLASS_DATA", PUBLIC_DATA)


@pytest.fixture(scope="session")
def load():
    """load("dataset=secreq") gives what train.py would read."""

    def load(*overrides):
        values = compose_request("train", overrides).values
        return load_dataset(values["dataset"], values["task"]["name"])

    return load


@pytest.fixture(scope="session")
def plan():
    """plan("method=tfidf seed=1") gives the job that train.py would run."""
    return lambda line, script="train": plan_jobs([compose_request(script, line.split())])[0]


@pytest.fixture
def write_csv(tmp_path):
    def write(rows, header=("text", "label", "project"), name="spec.csv"):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return name

    return write


@pytest.fixture(scope="session")
def minilm():
    from reqclass.models.checkpoint import find_checkpoint

    return find_checkpoint("sentence-transformers/all-MiniLM-L6-v2")


@pytest.fixture(scope="session")
def small_bert(minilm, tmp_path_factory):
    """The folder of a real BERT that trains in moments: MiniLM's first two layers."""
    from transformers import AutoModel, AutoTokenizer

    folder = tmp_path_factory.mktemp("small_bert")
    AutoModel.from_pretrained(minilm.folder, num_hidden_layers=2).save_pretrained(folder)
    AutoTokenizer.from_pretrained(minilm.folder).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_models(minilm, tmp_path_factory):
    """Folders of a BERT and a T5 with real tokenizers and a few random weights, for runs of full length."""
    from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer, set_seed

    from reqclass.models.checkpoint import find_checkpoint

    bert = {"hidden_size": 12, "intermediate_size": 12, "num_hidden_layers": 1, "num_attention_heads": 1}
    t5 = {"d_model": 8, "d_ff": 8, "d_kv": 8, "num_heads": 1, "num_layers": 2, "num_decoder_layers": 1}
    folders = {}
    for kind, source, build, sizes in [
        ("bert", minilm, AutoModel, bert),
        ("t5", find_checkpoint("google/flan-t5-small"), AutoModelForSeq2SeqLM, t5),
    ]:
        set_seed(0)
        folders[kind] = folder = tmp_path_factory.mktemp(f"tiny_{kind}")
        build.from_config(AutoConfig.from_pretrained(source.folder, **sizes)).save_pretrained(folder)
        AutoTokenizer.from_pretrained(source.folder).save_pretrained(folder)
    return folders


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture
def store(empty_store, tmp_path):
    """Copying MLflow's tables saves making them for every test."""
    shutil.copy(empty_store, tmp_path)
    return MlflowClient(f"sqlite:///{tmp_path / 'mlflow.db'}")


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running
        running.shutdown()


@pytest.fixture
def served(server, write_csv):
    """The settings for 40 rows of two projects, and the scripted server as the model."""
    path = write_csv([(*row, "pq"[at // 2 % 2]) for at, row in enumerate(rows(range(20)))])
    return f"dataset=file dataset.path={path} backend.base_url={server.url} model.name=any method.votes=1"


@pytest.fixture
def shared_features(own_folder, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("REQCLASS_CACHE", str(tmp_path_factory.getbasetemp() / "classify"))


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `reqclass LINE`, and returns what it printed."""
    monkeypatch.setattr("reqclass.app.cli.silence_libraries", lambda: None)

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["reqclass", *line.split(), *more])
        capsys.readouterr()
        main()
        return capsys.readouterr().out

    return run


@pytest.fixture
def classify(command):
    return lambda line, *more: command(f"classify {line}", *more)
