"""Time whole commands on a file of the usual size and on one ten times as large, each from an empty cache.

    python benchmarks/commands.py [WORD ...]

The rows are PROMISE+'s, dealt to twelve projects, and the model is MiniLM, so that overhead shows.
With WORDs, only the lines that hold one of them run. page_latency.py times the web page.
"""

import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reqclass.data.loading import load_dataset
from reqclass.data.tables import write_table
from reqclass.experiment.config import compose_request

SIZES, PROJECTS = (350, 3500), 12
FILE = "dataset=file dataset.path=spec.csv task=fr_nfr"
INNER = f"{FILE} scenario=intra_cross n_internal=20"
LINES = (
    f"reqclass train {FILE} method=tfidf scenario=final output_dir=saved",
    "reqclass evaluate classifier=saved/classifier dataset=file dataset.path=spec.csv",
    f"reqclass train {INNER} method=tfidf",
    f"reqclass train {INNER} method=probe model=minilm select=active",
    f"reqclass train {INNER} method=head model=minilm method.epochs=3",
    "reqclass report outputs --output report",
    "reqclass classify spec.csv --task fr_nfr --fast --output labelled.xlsx",
    "reqclass advise spec.csv --fast",
    """python -c 'import reqclass as r; own = r.read("spec.csv", "fr_nfr"); """
    """r.fit(own.texts, own.labels, task="fr_nfr", effort="fast").predict(own.texts)'""",
)


def write_rows(path, size):
    rows = load_dataset(compose_request("train", ["dataset=promise_plus"]).values["dataset"], "fr_nfr").rows
    drawn = random.Random(0).sample(rows, size)
    table = ((row.text, row.labels["fr_nfr"], f"p{at % PROJECTS}") for at, row in enumerate(drawn))
    write_table(path, ("text", "label", "project"), table)


def timed(line, folder):
    program, *words = shlex.split(line)
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        process = subprocess.Popen(
            [Path(sys.executable).with_name(program), *words],
            cwd=folder,
            env=os.environ | {"REQCLASS_CACHE": cache},
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    return "failed".rjust(16) if status else f"{seconds:7.1f} s {usage.ru_maxrss / 1e6:3.1f} GB"


def main(words):
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(size)) for size in SIZES]
        for folder, size in zip(folders, SIZES, strict=True):
            folder.mkdir()
            write_rows(folder / "spec.csv", size)
        print(*(f"{size:11,} rows" for size in SIZES))
        for line in LINES:
            if not words or any(word in line for word in words):
                print(
                    *(timed(line, folder) for folder in folders),
                    line.replace(f" {FILE}", "")[:90],
                    flush=True,
                )


if __name__ == "__main__":
    main(sys.argv[1:])
