"""kill -9, and then the same command. REQCLASS_TEST_KILLS=N tries that many moments of each command."""

import os
import re
import shutil
import signal
from functools import partial
from pathlib import Path

from processes import Command, kill_at_write, query, succeed, tally_writes

from reqclass.data.tables import read_table

KILLS = int(os.environ.get("REQCLASS_TEST_KILLS", "2"))


def finished_work(folder):
    """Doing any of it again would change its time or its row number."""
    fits = [*folder.glob("**/fits/[0-9]*.json"), *folder.glob("cache/fits/[0-9a-f]*/result.json")]
    records = [query(path, "SELECT key, rowid FROM records") for path in folder.glob("cache/*/*.sqlite")]
    return {(path, path.stat().st_mtime_ns) for path in fits}.union(*records)


def half_written(folder):
    """Of the files that a user opens. A trace grows line by line."""
    visible = (
        path for path in folder.rglob("*") if path.suffix in (".csv", ".json", ".yaml", ".safetensors")
    )
    return [path for path in visible if not re.search(r"/\.|/mlruns/", str(path)) and not path.stat().st_size]


def outcome(folder):
    files = {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}
    files = {path for path in files if path.parts[0] != "mlruns" and "lock" not in str(path)}
    return {
        "files": files,
        "tables": {
            path: (folder / path).read_bytes()
            for path in files
            if path.suffix == ".csv" and path.stem != "trials"
        },
        "trials": [
            [
                (row["method.c"], row["state"], row["by_repeat"])
                for row in read_table(path)
                if row["by_repeat"] and row["state"] != "interrupted"
            ]
            for path in folder.glob("outputs/*/trials.csv")
        ],
        "runs": sorted(
            query(
                folder / "mlflow.db",
                "SELECT name, status, (SELECT count(*) FROM params WHERE params.run_uuid = runs.run_uuid), "
                "(SELECT count(*) FROM latest_metrics AS m WHERE m.run_uuid = runs.run_uuid) FROM runs",
            )
        ),
    }


def check_kills(line, given=(), kills=KILLS):
    """Each attempt has a folder and a cache of its own, with copies of the given files."""

    def place(name):
        (folder := Path(name).resolve()).mkdir()
        for path in given:
            shutil.copy(path, folder)
        return {"folder": folder, "REQCLASS_CACHE": str(folder / "cache")}

    unbroken, tally = place("unbroken"), Path("writes").resolve()
    succeed(line, partial(tally_writes, tally), **unbroken)
    writes, expected = tally.stat().st_size, outcome(unbroken["folder"])
    assert expected["tables"]
    assert all(status == "FINISHED" for _, status, *_ in expected["runs"])
    for moment in sorted({writes * (2 * at + 1) // (2 * kills) for at in range(kills)}):
        broken = place(f"killed_at_{moment}")
        assert Command(line, partial(kill_at_write, moment), **broken).wait().returncode == -signal.SIGKILL
        assert not half_written(broken["folder"]), moment
        kept = finished_work(broken["folder"])
        succeed(line, **broken)
        assert kept <= finished_work(broken["folder"]), moment
        assert outcome(broken["folder"]) == expected, moment
        shutil.rmtree(broken["folder"])


def test_training(tiny_models, empty_store):
    line = f"train model.name={tiny_models['bert']} task=nfr_top4 scenario=intra_cross n_train=8 n_internal=4"
    check_kills(f"{line} method.epochs=1 method.max_length=12", [empty_store])


def test_a_first_run_that_saves_a_classifier():
    """Most of its writes make MLflow's tables."""
    check_kills("train method=tfidf scenario=holdout", kills=max(1, KILLS // 4))


def test_a_search(served, empty_store):
    check_kills(f"optimize method.iterations=3 {served}", ["spec.csv", empty_store])


def test_a_sampled_sweep(empty_store):
    Path("own.yaml").write_text(
        "defaults: {method: tfidf, scenario: holdout, n_train: 40}\n"
        "parameters: {method.c: {low: 0.1, high: 100.0}}\ntrials: 3\nbatch: 2"
    )
    check_kills("train sweep=own.yaml", ["own.yaml", empty_store])


def test_classifying_in_place(tiny_models, load, write_csv):
    rows = [(row.text, row.labels["fr_nfr"] if at % 2 else "") for at, row in enumerate(load().rows[:300])]
    line = "classify spec.csv --in-place --task fr_nfr --fast --reference none --save kept"
    check_kills(f"{line} model.name={tiny_models['bert']}", [write_csv(rows, ("text", "label"))])
