"""Run folders with chosen outcomes, in the form of a real run's."""

import json
from pathlib import Path

import yaml
from sklearn.metrics import f1_score

from reqclass.analysis.conditions import conditions_of
from reqclass.analysis.found_runs import folders_under, read_runs
from reqclass.data.tables import read_table
from reqclass.metrics.predictions import Prediction, write_predictions
from reqclass.storage import digest

CLASSES = ("a", "b")


def answers(wrong, rows=range(40), projects=2, folds=1):
    """The rows in `wrong` get the other class."""
    return [
        Prediction(
            *(str(row), f"p{row // 2 % projects}", f"text {row}", "label", fold),
            *(CLASSES[row % 2], CLASSES[(row + (row in wrong)) % 2], 0.9),
        )
        for fold in range(folds)
        for row in rows
    ]


def macro_f1(predictions):
    return f1_score([p.gold for p in predictions], [p.predicted for p in predictions], average="macro")


def trace_of(prompts):
    """Each is a definition and its score, which is None if it was rejected."""
    lines, best = [], 0
    for at, (text, score) in enumerate(prompts):
        parent, is_better = best, score is not None and score >= prompts[best][1]
        best = at if is_better else best
        lines.append(
            {"fold": 0, "target": "label", "iteration": at, "parent": parent if at else None}
            | {
                "definitions": {"a": text, "b": "Anything else."},
                "score": score,
                "measure": "macro_f1",
                "current": best,
                "best": best,
            }
            | {"event": "initial" if not at else "accept" if is_better else "miss", "reason": None}
            | {"classifier_tokens": 1000, "proposer_tokens": 100 + 7 * at}
        )
    return lines


def make_run(predictions, method="tfidf", trace=(), initial=None, tokens=0, **changes):
    """`changes` replace entries of config.yaml; those of `settings` are the method's."""
    config = {
        "dataset": {"name": "secreq", "hash": "1" * 64},
        "task": {"name": "security"},
        "scenario": {"name": "mixed", "n_folds": 10},
        "n_train": None,
        "keep_duplicates_together": True,
        "seed": 0,
        "method": {"name": method, **changes.pop("settings", {})},
        "versions": {"method_code": "0" * 12},
    } | changes
    if method in ("zero_shot", "few_shot", "bt_ape", "pe2"):
        config["backend"] = {"name": "transformers"}
    config["run"] = {"name": method, "hash": digest(config)[:12], "format": 1}
    folder = Path("runs", config["run"]["hash"])
    folder.mkdir(parents=True)
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    (folder / "splits.csv").write_text("fold,id,project,role\n" + "0,1,p,train\n" * 36)
    write_predictions(folder / "predictions.csv", predictions)
    scores = {"macro_f1": macro_f1(predictions), "n": len(predictions), "confusion": {"classes": CLASSES}}
    usage = {"calls": 10, "input_tokens": tokens, "output_tokens": 50, "seconds": 5}
    metrics = {"targets": {"label": scores}, "cost": usage | {"proposer": usage}}
    if trace:
        write_predictions(folder / "initial_predictions.csv", initial or predictions)
        (folder / "trace.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in trace))
        scores["initial"], metrics["search"] = {"macro_f1": macro_f1(initial or predictions)}, {}
    (folder / "metrics.json").write_text(json.dumps(metrics))
    return folder


def made_conditions():
    return conditions_of(read_runs(folders_under([Path("runs")])).runs)


def rows_of(blocks, name):
    """Of the one table whose name starts so, each by column."""
    (table,) = [each for each in blocks if hasattr(each, "rows") and each.name.startswith(name)]
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def words_of(blocks):
    return " ".join(block.text for block in blocks if hasattr(block, "text"))


def written(name, folder="report"):
    return read_table(Path(folder, "tables", f"{name}.csv"))
