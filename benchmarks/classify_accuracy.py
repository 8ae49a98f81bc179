"""Score `reqclass classify` as a user would meet it: on a file without labels, then after each round of 20.

    python benchmarks/classify_accuracy.py [fast usual thorough multilingual]

Each dataset is one file. The score is macro-F1 on the rows that have no label yet. The last four
figures are without labels: accuracy, mean confidence, and the share to review of the rows and of the errors.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

import reqclass
from reqclass.data.specification.selection import Selection
from reqclass.data.tasks import TASKS
from reqclass.workflows.outcome import REVIEW_BELOW
from reqclass.workflows.references import load_references

ROUNDS = 3
CHOICES = {
    **{effort: {"effort": effort} for effort in ("fast", "usual", "thorough")},
    "multilingual": {"settings": ["model=multilingual_minilm", "method.embedder=null"]},
}


def scores(dataset, task, options, folder):
    (dataset,) = load_references([dataset], TASKS[task], Selection())
    rows, gold = [{"text": row.text} for row in dataset.rows], [row.labels[task] for row in dataset.rows]
    for number in range(ROUNDS):
        path, output = folder / "in.csv", folder / f"{task}-{number}.csv"
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        reqclass.classify(path, output, task=task, **options)
        with output.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        pairs = list(zip(rows, gold, strict=True))
        open_rows = [(label, row[f"{task}_predicted"]) for row, label in pairs if not row[f"{task}_label"]]
        yield f1_score(*zip(*open_rows, strict=True), average="macro")
        if not number:
            is_wrong = np.array([label != predicted for label, predicted in open_rows])
            confidence = np.array([float(row[f"{task}_confidence"]) for row in rows])
            is_low = confidence < REVIEW_BELOW
            review = 1 - is_wrong.mean(), confidence.mean(), is_low.mean(), is_low[is_wrong].mean()
        for row, label in pairs:
            if row[f"{task}_label_next"]:
                row[f"{task}_label"] = label
    yield from review


for choice in sys.argv[1:] or CHOICES:
    for dataset, task in (("promise_nfr", "fr_nfr"), ("secreq", "security")):
        with tempfile.TemporaryDirectory() as folder:
            found = scores(dataset, task, CHOICES[choice], Path(folder))
            print(f"{choice:13}{dataset:12}", *(f"{score:.3f}" for score in found), flush=True)
