"""Check `reqclass advise --fast` against what really happens when the labels are added.

    python benchmarks/advice_accuracy.py [DRAWS]

Each draw labels random rows of a public dataset, asks for advice, then learns from 0, 20, 40 and 80 more rows
and scores the rows that were never labelled. The forecast's constants were set on draws 100 to 102.
"""

import random
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from reqclass.app.terminal import silence_libraries
from reqclass.data.loading import load_dataset
from reqclass.data.tables import write_table
from reqclass.experiment.config import compose_request
from reqclass.methods.contract import Example
from reqclass.metrics.intervals import macro_f1
from reqclass.workflows.advice import Advice
from reqclass.workflows.candidates import PROBE
from reqclass.workflows.labelling import Labelling, Options

DATA = {"promise_nfr": "fr_nfr", "secreq": "security", "dosspre": "security", "promise_plus": "nfr_top4"}
LABELS = (20, 40, 100)


def real_score(advice, labelling, method, known, unseen):
    (target,) = advice.targets
    if method == PROBE:
        fitted = replace(advice.lesson, own=known).teach(labelling.probes).methods[target.name]
    else:
        examples = [Example(row.text, row.labels[target.name]) for row in known]
        fitted = advice.candidates[method].methods[target.name].fit(examples, 0)
    gold = np.array([target.classes.index(row.labels[target.name]) for row in unseen])
    return macro_f1(gold, fitted.predict_proba([row.text for row in unseen]).argmax(1), len(target.classes))


def trial(dataset, labels, draw, folder):
    """For now and for each gain: the estimate, its two ends, and the truth."""
    rows = list({row.text_key: row for row in dataset.rows}.values())
    random.Random(f"{labels} {draw}").shuffle(rows)
    task = dataset.task.name
    write_table(
        folder / "spec.csv", ("text", f"{task}_label"), ((r.text, r.labels[task]) for r in rows[:labels])
    )
    labelling = Labelling.of(folder / "spec.csv", Options(task, effort="fast"))
    advice = Advice.of(labelling, [])
    outlook = advice.outlook()
    real = {
        more: real_score(advice, labelling, outlook.method, rows[: labels + more], rows[labels + 80 :])
        for more in outlook.expected
    }
    return [
        (*outlook.expected[0], real[0]),
        *((*gain, real[more] - real[0]) for more, gain in outlook.gains.items()),
    ]


def main(draws=2):
    silence_libraries()
    print("labels  of      advised   real  mean error  within the interval")
    with tempfile.TemporaryDirectory() as folder:
        for labels in LABELS:
            results = []
            for name, task in DATA.items():
                dataset = load_dataset(compose_request("train", [f"dataset={name}"]).values["dataset"], task)
                results += [trial(dataset, labels, draw, Path(folder)) for draw in range(draws)]
            for what, (likely, low, high, real) in zip(
                ("score", "+20", "+40", "+80"), np.transpose(results, (1, 2, 0)), strict=True
            ):
                within = f"{((low <= real) & (real <= high)).sum()} of {len(real)}"
                print(
                    f"{labels:6}  {what:6} {likely.mean():8.3f} {real.mean():6.3f} "
                    f"{abs(likely - real).mean():11.3f}  {within}",
                    flush=True,
                )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
