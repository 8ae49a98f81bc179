"""Time `reqclass classify` on a file of PROMISE+ texts: with an empty cache, then again.

    python benchmarks/classify_speed.py ROWS SUFFIX [OPTION ...]

Beyond PROMISE+'s own 3,600 texts, each gets a number that makes it new to the cache.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import openpyxl

from reqclass.data.specification.selection import Selection
from reqclass.data.tasks import TASKS
from reqclass.workflows.references import load_references


def write_file(path, size):
    (dataset,) = load_references(["promise_plus"], TASKS["fr_nfr"], Selection())
    texts = list(dict.fromkeys(row.text for row in dataset.rows))
    random.Random(0).shuffle(texts)
    rows = [["ID", "Requirement", "Priority", "Owner", "Status"]]
    for at in range(size):
        copy, text = divmod(at, len(texts))
        rows.append([f"R-{at:06}", texts[text] + f" ({copy})" * bool(copy), "high", f"team {at % 7}", "open"])
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        book.save(path)


def main(size, suffix, *options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"spec.{suffix}"
        write_file(path, int(size))
        command = [
            Path(sys.executable).with_name("reqclass"),
            "classify",
            path,
            "--task",
            "fr_nfr",
            "--in-place",
        ]
        for run in ("first run", "second run"):
            start = time.perf_counter()
            process = subprocess.Popen([*command, *options], env=os.environ | {"REQCLASS_CACHE": folder})
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            assert not status
            print(
                f"== {run}: {seconds:.0f} s, {int(size) / seconds:.0f} rows/s, {usage.ru_maxrss / 1e6:.1f} GB"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
