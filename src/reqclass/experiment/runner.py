"""Run a job: fit what is unfinished, write the run's files, and track it."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any

from reqclass.errors import explaining_shortage
from reqclass.experiment.fitting import unfinished
from reqclass.experiment.job import Job
from reqclass.experiment.preparation import prepare
from reqclass.experiment.recorder import Advance, Ledger, ShowStep
from reqclass.experiment.run_folder import FitResult
from reqclass.experiment.tracking import Tracker, tracked
from reqclass.methods.saved import Manifest, fingerprint, row_fingerprint, write_manifest
from reqclass.metrics.intervals import paired_gain
from reqclass.metrics.predictions import Prediction, predictions_for, read_predictions, write_predictions
from reqclass.metrics.scores import HEADLINE, score_targets
from reqclass.models.llm.usage import add_bills, overall
from reqclass.models.resident import unload
from reqclass.scenarios.splits import OUTSIDE
from reqclass.storage import remove, write_json

Results = Mapping[tuple[int, str], FitResult]  # by fold and target


def run_job(
    job: Job,
    advance: Advance = lambda seconds: None,
    show_step: ShowStep = lambda line: None,
    parent: str | None = None,
) -> dict[str, Any]:
    """Returns the contents of metrics.json. `parent` is an MLflow run to stand under."""
    if not job.prompts:
        unload()  # an earlier job's language models
    # In MLflow, scores on a sweep's selection rows would pass for test scores.
    tracking = nullcontext(Tracker()) if "selection" in job.config else tracked(job.config, parent)
    with explaining_shortage(), job.folder.claimed(job.config), tracking as tracker:
        ledger = Ledger(job.folder, job.prompted.budget, advance, show_step)
        job, preparing_seconds = prepare(job, ledger)
        job.folder.write_splits(job.dataset, job.splits)
        results = {
            (fold, target.name): result
            for fold in range(len(job.splits))
            for target in job.dataset.task.targets
            if (result := job.folder.read_fit(fold, target.name))
        }
        for (fold, target), result in results.items():
            tracker.log_fit(fold, target, result)
        job.folder.write_searches(results)  # an interrupted search adds its lines again as it is replayed
        ledger.spent = add_bills(*(result.bill for result in results.values()))
        for group in unfinished(job):
            for fold, result in group.run(ledger):
                results[fold, group.target] = result
                tracker.log_fit(fold, group.target, result)

        if job.saves_classifier:
            _complete_classifier(job)
        job.folder.write_searches(results)
        remove(job.folder.own_answers)
        write_predictions(job.folder.predictions, _predictions(job, results, "probabilities"))
        if job.searches:
            write_predictions(
                job.folder.initial_predictions, _predictions(job, results, "initial_probabilities")
            )
        metrics = {
            "targets": _scores(job),
            "rows": _rows(job, results),
            "cost": _cost(job, results, preparing_seconds),
        }
        if job.searches:
            metrics["search"] = _search(results)
        write_json(job.folder.metrics, metrics)
        tracker.log_outcome(metrics, job.folder.files)
    return metrics


def is_fitted(job: Job) -> bool:
    """Whether running it would only collect its results, which needs no GPU."""
    return job.folder.read_preparation() is not None and not any(unfinished(job))


def _predictions(job: Job, results: Results, field: str) -> list[Prediction]:
    task = job.dataset.task
    predictions: list[Prediction] = []
    for fold, split in enumerate(job.splits):
        for at, row in enumerate(split.ids("test")):
            probabilities = {t.name: getattr(results[fold, t.name], field)[at] for t in task.targets}
            predictions += predictions_for(task, job.dataset.by_id[row], fold, probabilities)
    return predictions


def _scores(job: Job) -> dict[str, Any]:
    classes, predictions = job.dataset.task.classes, read_predictions(job.folder.predictions)
    scores = score_targets(predictions, classes)
    if job.searches:
        initial = read_predictions(job.folder.initial_predictions)
        for target, own in score_targets(initial, classes).items():
            best, first = ([p for p in rows if p.target == target] for rows in (predictions, initial))
            gain = paired_gain(best, first, classes[target])
            scores[target]["initial"] = {key: own[key] for key in HEADLINE} | gain
    return scores


def _count(results: Results, incident: str) -> int:
    return len({subject for result in results.values() for subject in result.incidents.get(incident, ())})


def _rows(job: Job, results: Results) -> dict[str, int]:
    rows = {"used": len(job.rows), "incomplete": job.dataset.incomplete_rows}
    if job.prompts:  # what fits depends on the prompt, so it is counted as it happens
        rows |= {incident: _count(results, incident) for incident in ("truncated", "capped", "unreadable")}
    else:
        rows["truncated"] = job.method(job.dataset.task.targets[0].name).count_truncated(job.texts)
    if job.classifier:
        rows["trained_on"] = job.classifier.manifest.count_seen(job.texts)
    return rows


def _cost(job: Job, results: Results, preparing_seconds: float) -> dict[str, Any]:
    bill, budget = add_bills(*(result.bill for result in results.values())), job.prompted.budget
    seconds = preparing_seconds + sum(result.seconds for result in results.values())
    cost = asdict(overall(bill)) | {"seconds": round(seconds, 3)}
    for role, usage in sorted(bill.items()):
        cost[role] = asdict(usage) | {"seconds": round(usage.seconds, 3)}
    return cost | ({"money": round(budget.money(bill), 6)} if budget.prices else {})


def _search(results: Results) -> dict[str, int]:
    proposals = [line for result in results.values() for line in result.trace if line["iteration"]]
    return {
        "proposals": len(proposals),
        "scored": sum(line["score"] is not None for line in proposals),
        "accepted": sum(line["event"] == "accept" for line in proposals),
        "stopped_by_budget": _count(results, "stopped"),
    }


def _complete_classifier(job: Job) -> None:
    draft, dataset, (split,) = job.folder.unfinished_classifier, job.dataset, job.splits
    if job.folder.classifier.exists():
        remove(draft)
        return
    manifest = Manifest(
        task=dataset.task.name,
        classes={target.name: target.classes for target in dataset.task.targets},
        method=job.config["method"],
        model=job.config.get("model"),
        backend=job.config.get("backend"),
        oversample=job.config["oversample"],
        dataset=dataset.name,
        credit=dataset.credit,
        versions=job.config["versions"],
        trained_on=sorted(fingerprint(dataset.by_id[row].text) for row in split.ids(*OUTSIDE)),
        tested_on=tuple(sorted(row_fingerprint(dataset.by_id[row]) for row in split.ids("test"))),
    )
    write_manifest(draft, manifest)
    draft.rename(job.folder.classifier)
