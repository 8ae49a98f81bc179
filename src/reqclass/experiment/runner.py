"""Run a job: fit what is unfinished, write the run's files, and track it."""

from collections.abc import Mapping
from typing import Any

from reqclass.experiment.fitting import Advance, unfinished
from reqclass.experiment.job import Job
from reqclass.experiment.run_folder import FitResult
from reqclass.experiment.tracking import tracked
from reqclass.methods.saved import Manifest, fingerprint, write_manifest
from reqclass.metrics.predictions import Prediction, predictions_for, read_predictions, write_predictions
from reqclass.metrics.scores import score_targets
from reqclass.models.hardware import explaining_lack_of_memory
from reqclass.scenarios.splits import OUTSIDE
from reqclass.storage import remove, write_json

Results = Mapping[tuple[int, str], FitResult]  # by fold and target


def run_job(job: Job, advance: Advance = lambda seconds: None) -> dict[str, Any]:
    """Returns the contents of metrics.json."""
    with job.folder.claimed(job.config), tracked(job.config) as tracker:
        job.folder.write_splits(job.dataset, job.splits)
        results = {
            (fold, target.name): result
            for fold in range(len(job.splits))
            for target in job.dataset.task.targets
            if (result := job.folder.read_fit(fold, target.name))
        }
        for (fold, target), result in results.items():
            tracker.log_curves(fold, target, result)
        for group in unfinished(job):
            with explaining_lack_of_memory():
                for fold, result in group.run(advance):
                    results[fold, group.target] = result
                    tracker.log_curves(fold, group.target, result)

        if job.saves_classifier:
            _complete_classifier(job)
        _write_predictions(job, results)
        metrics = _metrics(job, results)
        write_json(job.folder.metrics, metrics)
        tracker.log_outcome(metrics, job.folder.files)
    return metrics


def _write_predictions(job: Job, results: Results) -> None:
    task = job.dataset.task
    predictions: list[Prediction] = []
    for fold, split in enumerate(job.splits):
        for at, row in enumerate(split.ids("test")):
            probabilities = {t.name: results[fold, t.name].probabilities[at] for t in task.targets}
            predictions += predictions_for(task, job.dataset.by_id[row], fold, probabilities)
    write_predictions(job.folder.predictions, predictions)


def _metrics(job: Job, results: Results) -> dict[str, Any]:
    task = job.dataset.task
    used = {row for split in job.splits for ids in split.roles.values() for row in ids}
    texts = [row.text for row in job.dataset.rows if row.id in used]
    rows = {
        "used": len(texts),
        "incomplete": job.dataset.incomplete_rows,
        "truncated": job.method(task.targets[0].name).count_truncated(texts),
    }
    if job.classifier:
        rows["trained_on"] = job.classifier.count_seen(job.dataset.rows)
    seconds = round(sum(result.seconds for result in results.values()), 3)
    return {
        "targets": score_targets(read_predictions(job.folder.predictions), task.classes),
        "rows": rows,
        "cost": {"seconds": seconds, "input_tokens": 0, "output_tokens": 0},  # no method here prompts a model
    }


def _complete_classifier(job: Job) -> None:
    draft, dataset = job.folder.unfinished_classifier, job.dataset
    if job.folder.classifier.exists():
        remove(draft)
        return
    manifest = Manifest(
        task=dataset.task.name,
        classes={target.name: target.classes for target in dataset.task.targets},
        method=job.config["method"],
        model=job.config.get("model"),
        oversample=job.config["oversample"],
        dataset=dataset.name,
        credit=dataset.credit,
        versions=job.config["versions"],
        trained_on=sorted(fingerprint(dataset.by_id[row]) for row in job.splits[0].ids(*OUTSIDE)),
    )
    write_manifest(draft, manifest)
    draft.rename(job.folder.classifier)
