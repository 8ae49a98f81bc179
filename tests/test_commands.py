"""The commands as users type them, each in a process of its own."""

import json
import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from processes import Command, fail, succeed

REPOSITORY = Path(__file__).parents[1]


@pytest.mark.usefixtures("store")
def test_a_multirun_from_estimate_to_cache():
    shown = succeed("train -m scenario=intra_cross n_internal=20,40 method=tfidf")
    assert re.match(r"2 runs, 8 folds: about \d+ seconds?\.", shown)
    for size in (20, 40):
        (metrics,) = Path("outputs").glob(f"*n_internal{size}-*/metrics.json")
        score = json.loads(metrics.read_text())["targets"]["fr_nfr"]["macro_f1"]
        assert re.search(rf"{size} +fr_nfr +{score:.3f}", shown)
    assert "2 fits" in succeed("cache").splitlines()[-1]
    assert succeed("cache clear").splitlines()[-1].startswith("0 fits")


def test_only_the_default_method_mentions_the_probe(small_bert, command):
    line = f"train model.name={small_bert} dry_run=true"
    assert command(line).count("method=probe") == 1
    assert "method=probe" not in command(f"{line} method=norbert")


@pytest.mark.usefixtures("store")
def test_a_search_with_real_models_from_dry_run_to_evaluation(write_csv, load):
    path = write_csv([(row.text, row.labels["fr_nfr"], "p") for row in load().rows[:20]])
    data = f"dataset=file dataset.path={path} task=fr_nfr"
    line = f"optimize {data} model.name=google/flan-t5-small proposer=smollm2_135m"
    line += " method.iterations=2 output_dir=run"
    assert re.search(r"The proposer takes up to 2 calls, [\d,]+ tokens in", succeed(f"{line} dry_run=true"))
    assert not Path("run").exists()
    assert re.search(r"(?s)initial\n.* 1 .* 2 .*against the initial prompt \(95% interval", succeed(line))
    succeed(f"evaluate {data} classifier=run/classifier rows=test cache_answers=false output_dir=again")
    assert Path("again/predictions.csv").read_text() == Path("run/predictions.csv").read_text()


@pytest.mark.usefixtures("store")
def test_a_sweep_names_its_winner(served):
    shown = succeed(f"optimize sweep=patience method.iterations=1 {served}")
    assert shown.startswith("3 trials, up to 10 runs")
    assert re.search(r"The winner, .*: Trial \d \(method.patience=\d\): selection macro-F1", shown)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("method=nobert", "There is no method=nobert. Choose from: bt_ape, "),
        ("n_interal=20", "'n_interal': no such setting"),
        ("scenario=10", "must be a string"),
        ("seed=0,1", "add -m"),
        ("dataset=file dataset.path=größe.csv", "\"dataset.path='größe.csv'\""),
        ("method=tfidf n_internal=20", "would have no effect"),
        ("-m method=tfidf scenario=intra_cross n_internal=20,900", "At most n_internal=180 would fit"),
        ("-m method=tfidf,nobert", "There is no method=nobert"),
    ],
)
def test_a_mistake_gives_one_line_and_no_work(arguments, message):
    assert message in fail(f"train {arguments}")
    assert not list(Path().iterdir())


def stop_at_the_first_step(stop):
    from reqclass.app.progress import Bar

    Bar.advance = lambda *_: os.kill(os.getpid(), stop)


@pytest.mark.usefixtures("store")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_fit_that_is_stopped_says_so_and_fails(small_bert, stop):
    done = Command(f"train model.name={small_bert} n_train=32", partial(stop_at_the_first_step, stop)).wait()
    assert (done.returncode, done.stderr) == (
        130,
        "Stopped. Finished work is kept; the same command resumes.\n",
    )


@pytest.mark.parametrize(
    ("script", "line"), [("train", "name: norbert"), ("optimize", "name: bt_ape"), ("evaluate", "rows: all")]
)
def test_each_script_lists_its_choices(script, line):
    shown = subprocess.check_output([sys.executable, REPOSITORY / f"{script}.py", "--help"], text=True)
    assert "dataset: dosspre, file, nice" in shown
    assert line in shown
