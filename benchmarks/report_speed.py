"""Time `reqclass report` on 1,000 runs, copied from real ones under other seeds and model names.

    python benchmarks/report_speed.py FOLDER_OF_RUNS [COPIES]

Every search's definitions are made distinct, and the cache starts empty, so that no work is shared.
"""

import itertools
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

SEEDS = 5


def copy_run(source, target, number):
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("fits", "classifier", "best_prompts"))
    config = yaml.safe_load((target / "config.yaml").read_text("utf-8"))
    model, seed = divmod(number, SEEDS)
    config["seed"] = 100 * config["seed"] + seed
    config["model"] = {"name": f"model-{model}"}
    (target / "config.yaml").write_text(yaml.safe_dump(config), "utf-8")
    if (trace := target / "trace.jsonl").exists():
        lines = [json.loads(line) for line in trace.read_text("utf-8").splitlines()]
        for line in lines:
            line["definitions"] = {
                name: f"{text} Case {number}." for name, text in line["definitions"].items()
            }
        trace.write_text("".join(f"{json.dumps(line)}\n" for line in lines), "utf-8")


def main(folder, copies=1000):
    real = sorted(path.parent for path in Path(folder).rglob("predictions.csv"))
    with tempfile.TemporaryDirectory() as scratch:
        for at, source in zip(range(int(copies)), itertools.cycle(real)):
            copy_run(source, Path(scratch, "runs", str(at)), at // len(real))
        command = [Path(sys.executable).with_name("reqclass"), "report", "runs", "--output", "report"]
        start = time.perf_counter()
        subprocess.run(
            command, cwd=scratch, env=os.environ | {"REQCLASS_CACHE": f"{scratch}/cache"}, check=True
        )
        seconds, page = time.perf_counter() - start, Path(scratch, "report", "report.html").stat().st_size
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"{seconds:.1f} s, {peak / 1e6:.1f} GB at the peak, and a page of {page / 1e6:.1f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
