"""Folders that users keep or pass on: those of earlier versions, of later ones, and of strangers."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import reqclass
from reqclass.data.tables import read_table
from reqclass.errors import UserError
from reqclass.models import checkpoint

FIXTURES = Path(__file__).parent / "fixtures"
RUNS = sorted(path.parent.relative_to(FIXTURES).as_posix() for path in FIXTURES.glob("*/*/config.yaml"))


def copy(run):
    return Path(shutil.copytree(FIXTURES / run, "run"), "classifier")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.usefixtures("minilm")
@pytest.mark.parametrize("run", RUNS)
def test_a_stored_classifier_predicts_what_it_did(run, server):
    settings = [f"backend.base_url={server.url}"] if run.endswith("bt_ape") else []
    classifier = reqclass.load(
        FIXTURES / run / "classifier", settings + ["precision=fp32"] * run.endswith(("probe", "norbert"))
    )
    rows = read_table(FIXTURES / run / "predictions.csv")
    texts = [row["text"] for row in rows]
    assert classifier.predict(texts) == [row["predicted"] for row in rows]
    confidences = classifier.predict_proba(texts).max(axis=1)
    assert confidences == pytest.approx([float(row["confidence"]) for row in rows], abs=1e-3)


def test_stored_runs_give_their_scores_in_a_report(command):
    command(f"report {FIXTURES} --output report")
    reported = sorted(float(row["macro_f1"]) for row in read_table(Path("report/tables/scores.csv")))
    stored = [json.loads((FIXTURES / run / "metrics.json").read_text())["targets"]["label"] for run in RUNS]
    assert len(stored) >= 4
    assert reported == pytest.approx(sorted(each["macro_f1"] for each in stored), abs=1e-3)


def test_a_newer_format_is_refused_by_its_number(command):
    edit(copy("format_1/tfidf") / "classifier.json", format=7, more="unknown")
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("format: 1", "format: 7"))
    for line in ("evaluate classifier=run/classifier", "report run --output report"):
        with pytest.raises(SystemExit, match=r"run(/classifier)? has format 7"):
            command(line)


class Trap:
    def __reduce__(self):
        return Path("ran").touch, ()


class TestAStrangersClassifier:
    def test_brings_no_code(self):
        encoder = copy("format_1/norbert") / "target-0/encoder"
        (encoder / "theirs.py").write_text("open('ran', 'w')")
        kinds = dict.fromkeys(("AutoConfig", "AutoModel"), "theirs.Kind")
        edit(encoder / "config.json", auto_map=kinds)
        edit(encoder / "tokenizer_config.json", auto_map={"AutoTokenizer": ["theirs.Kind"] * 2})
        assert reqclass.load("run/classifier").predict(["alpha row 1"])
        edit(encoder / "config.json", model_type="theirs")
        with pytest.raises(UserError, match="Cannot load"):
            reqclass.load("run/classifier")
        assert not Path("ran").exists()

    @pytest.mark.parametrize("is_trap", [True, False])
    def test_brings_no_pickle(self, is_trap):
        weights = copy("format_1/norbert") / "target-0/encoder/model.safetensors"
        torch.save(Trap() if is_trap else load_file(weights), weights.with_name("pytorch_model.bin"))
        weights.unlink()
        with pytest.raises(UserError, match="not plain safetensors"):
            reqclass.load("run/classifier")
        assert not Path("ran").exists()

    def test_names_no_pickled_model_of_its_own(self):
        classifier = copy("format_1/probe")
        model = Path(
            shutil.copytree(FIXTURES / "format_1/norbert/classifier/target-0/encoder", classifier / "m")
        )
        torch.save(Trap(), model / "shard")
        (model / "model.safetensors.index.json").write_text('{"weight_map": {"any": "shard"}}')
        edit(classifier / "classifier.json", model={"name": str(model), "revision": "any"})
        with pytest.raises(UserError, match="not plain safetensors"):
            reqclass.load(classifier)

    def test_sends_nothing_to_its_server(self, server):
        manifest = copy("format_1/bt_ape") / "classifier.json"
        edit(manifest, backend=json.loads(manifest.read_text())["backend"] | {"base_url": server.url})
        with pytest.raises(UserError, match=f"name its address: backend.base_url={server.url}"):
            reqclass.load("run/classifier")
        assert not server.requests

    @pytest.mark.usefixtures("minilm")
    @pytest.mark.parametrize("part", ["model", "embedder", "prompted model"])
    @pytest.mark.parametrize(
        ("name", "message"), [("stranger/model", "hf download"), ("//host/share", "another machine")]
    )
    def test_fetches_no_model_of_its_choice(self, part, name, message, monkeypatch):
        def on_disk_only(*arguments, local_files_only, real=checkpoint.snapshot_download, **options):
            assert local_files_only
            return real(*arguments, local_files_only=True, **options)

        monkeypatch.setattr(checkpoint, "snapshot_download", on_disk_only)
        manifest = (
            copy("format_1/bt_ape" if part == "prompted model" else "format_1/probe") / "classifier.json"
        )
        stored = json.loads(manifest.read_text())
        if part == "embedder":
            edit(manifest, method=stored["method"] | {"embedder": name})
        else:
            edit(
                manifest,
                model=stored["model"] | {"name": name},
                backend=stored["backend"] and {"name": "transformers"},
            )
        with pytest.raises(UserError, match=message):
            reqclass.load("run/classifier")
