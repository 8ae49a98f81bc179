"""The commands as users type them, each in a process of its own."""

import json
import os
import re
import signal
import subprocess
import sys
import time
import urllib.request
import zipfile
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
TRAIN = [sys.executable, REPOSITORY / "train.py"]


def run(*command, **environment):
    # MLflow switches its telemetry off by itself under CI and pytest, which would hide a fault.
    inherited = {k: v for k, v in os.environ.items() if not re.match("CI$|PYTEST|.*TELEMETRY", k)}
    return subprocess.run(command, capture_output=True, text=True, env=inherited | environment, check=False)


def test_a_multirun_from_estimate_to_mlflow_ui(free_port):
    done = run(*TRAIN, "-m", "scenario=intra_cross", "n_internal=20,40", "method=tfidf")
    assert (done.returncode, done.stderr) == (0, "")
    assert re.match(r"2 runs, 8 folds: about \d+ seconds?\.", done.stdout)
    for size in (20, 40):
        (metrics,) = Path("outputs").glob(f"*n_internal{size}-*/metrics.json")
        score = json.loads(metrics.read_text())["targets"]["fr_nfr"]["macro_f1"]
        assert re.search(rf"{size} +fr_nfr +{score:.3f}", done.stdout)

    assert "2 fits" in run(BIN / "reqclass", "cache").stdout.splitlines()[-1]
    assert run(BIN / "reqclass", "cache", "clear").stdout.splitlines()[-1].startswith("0 fits")

    command = [BIN / "mlflow", "ui", "--port", str(free_port), "--workers", "1"]
    quiet = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(command, env=quiet, start_new_session=True)
    try:
        runs = ask(f"http://127.0.0.1:{free_port}/api/2.0/mlflow/runs/search", {"experiment_ids": ["1"]})[
            "runs"
        ]
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    assert [each["info"]["status"] for each in runs] == ["FINISHED"] * 2


def test_only_the_default_method_mentions_the_probe(small_bert):
    command = *TRAIN, f"model.name={small_bert}", "dry_run=true"
    assert run(*command).stdout.count("method=probe") == 1
    assert "method=probe" not in run(*command, "method=norbert").stdout


def ask(url, question):
    request = urllib.request.Request(url, json.dumps(question).encode(), {"Content-Type": "application/json"})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(240):
        try:
            return json.load(direct.open(request, timeout=60))
        except OSError:
            time.sleep(0.5)
    raise TimeoutError(url)


@pytest.mark.usefixtures("minilm")
def test_the_commands_are_quiet_and_open_no_connection():
    Path("sitecustomize.py").write_text(
        "import sys\n"
        "def refuse(event, details):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo'):\n"
        "        print(event, details, file=sys.stderr)\n"
        "        raise OSError\n"
        "sys.addaudithook(refuse)\n"
    )
    settings = ["scenario=final", "model=minilm", "task=nfr_top4", "n_train=8", "method.epochs=1"]
    trained = run(BIN / "reqclass", "train", *settings, "output_dir=run", PYTHONPATH=".")
    assert (trained.returncode, trained.stderr) == (0, "")
    scored = run(sys.executable, REPOSITORY / "evaluate.py", "classifier=run/classifier", PYTHONPATH=".")
    assert (scored.returncode, scored.stderr) == (0, "")
    assert "was trained on 8 of these" in scored.stdout
    Path("spec.txt").write_text("Pages shall load within a second.")
    options = ["--task", "nfr_top4", "--fast", "--output", "out.xlsx"]
    labelled = run(BIN / "reqclass", "classify", "spec.txt", *options, PYTHONPATH=".")
    assert (labelled.returncode, labelled.stderr) == (0, "")
    assert "1 performance" in labelled.stdout


def test_a_search_with_real_models_from_dry_run_to_evaluation(write_csv, load):
    path = write_csv([(row.text, row.labels["fr_nfr"], "p") for row in load().rows[:20]])
    data = ["dataset=file", f"dataset.path={path}", "task=fr_nfr"]
    command = [sys.executable, REPOSITORY / "optimize.py", *data, "model.name=google/flan-t5-small"]
    command += ["proposer=smollm2_135m", "method.iterations=2", "output_dir=run"]
    assert re.search(
        r"The proposer takes up to 2 calls, [\d,]+ tokens in", run(*command, "dry_run=true").stdout
    )
    assert not Path("run").exists()
    done = run(*command)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"(?s)initial\n.* 1 .* 2 .*against the initial prompt \(95% interval", done.stdout)
    again = ["classifier=run/classifier", "rows=test", "cache_answers=false", "output_dir=again"]
    assert run(BIN / "reqclass", "evaluate", *data, *again).stderr == ""
    assert Path("again/predictions.csv").read_text() == Path("run/predictions.csv").read_text()


@pytest.mark.usefixtures("store")
def test_a_sweep_names_its_winner(served):
    done = run(BIN / "reqclass", "optimize", "sweep=patience", "method.iterations=2", *served.split())
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("3 trials, up to 10 runs")
    assert re.search(r"The winner, .*: Trial \d \(method.patience=\d\): selection macro-F1", done.stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("method=nobert", "There is no method=nobert. Choose from: bt_ape, "),
        ("n_interal=20", "'n_interal': no such setting"),
        ("scenario=10", "must be a string"),
        ("seed=0,1", "add -m"),
        ("dataset=file dataset.path=größe.csv", "\"dataset.path='größe.csv'\""),
        ("-m method=tfidf scenario=intra_cross n_internal=20,900", "At most n_internal=180 would fit"),
        ("-m method=tfidf,nobert", "There is no method=nobert"),
    ],
)
def test_a_mistake_gives_one_line_and_no_work(arguments, message):
    done = run(*TRAIN, *arguments.split())
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert message in line
    assert not list(Path().iterdir())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_fit_that_is_stopped_says_so_and_fails(small_bert, stop):
    program = (
        "import os; from reqclass.app import terminal; terminal.silence_libraries(); "
        "from reqclass.app.cli import main; from reqclass.app.progress import Bar; "
        f"Bar.advance = lambda *_: os.kill(os.getpid(), {stop.value}); main()"
    )
    done = run(sys.executable, "-c", program, "train", f"model.name={small_bert}", "n_train=32")
    assert (done.returncode, done.stderr) == (
        130,
        "Stopped. Finished work is kept; the same command resumes.\n",
    )


def test_help_lists_the_choices():
    shown = run(BIN / "reqclass", "train", "--help").stdout
    assert re.search(r"dataset: dosspre, file, nice", shown)
    assert "keep_duplicates_together: true" in shown


def test_the_wheel_runs_without_the_repository():
    subprocess.run([BIN / "hatchling", "build", "-t", "wheel", "-d", Path.cwd()], cwd=REPOSITORY, check=True)
    zipfile.ZipFile(next(Path().glob("*.whl"))).extractall("site")
    program = (
        "from reqclass import storage; print(storage.BUNDLED); from reqclass.app.cli import main; main()"
    )
    done = run(sys.executable, "-c", program, "train", "method=tfidf", "dry_run=true", PYTHONPATH="site")
    assert re.fullmatch(r".*site/reqclass/bundled\n1 run, 2 folds: about .*\n", done.stdout), done.stderr
    assert not Path("outputs").exists()
    assert all(Path("site/reqclass/bundled", part).is_dir() for part in ("sweeps", "data/prompts"))
    scores = "site/reqclass/bundled/data/published/zadenoori_definitions.csv"
    done = run(sys.executable, "-c", program, "report", "--scores", scores, "-o", "report", PYTHONPATH="site")
    assert "<style>" in Path("report/report.html").read_text("utf-8"), done.stderr
