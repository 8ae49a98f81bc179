"""The jobs of one command, as the user follows them: the estimate, one progress bar, and the results."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table

from reqclass.app.terminal import console, say
from reqclass.experiment.config import Request
from reqclass.experiment.fitting import estimate_seconds
from reqclass.experiment.job import Job, plan_job, plan_jobs
from reqclass.experiment.runner import run_job
from reqclass.experiment.tracking import configured_store

_SECONDS_BETWEEN_LOG_LINES = 60
_SHOWN = {"macro_f1": "macro-F1", "weighted_f1": "weighted F1", "accuracy": "accuracy", "mcc": "MCC"}


class Study:
    def __init__(self, requests: Sequence[Request]) -> None:
        self._requests, self._jobs = list(requests), plan_jobs(requests)
        self._results: dict[tuple[Path, str], tuple[Job, Request, dict[str, Any]]] = {}
        self.dry_run = all(job.dry_run for job in self._jobs)
        self._seconds, self._done = estimate_seconds(self._jobs), 0.0
        self._announce()
        self._bar = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=console,
            transient=True,
            refresh_per_second=1,
            speed_estimate_period=600,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("", total=self._seconds)
        self._started = self._last_line = time.monotonic()

    def run(self, request: Request) -> None:
        job = self._jobs[self._requests.index(request)] if request in self._requests else plan_job(request)
        key = job.folder.path, job.config["experiment"]  # jobs that differ only in an unused setting share it
        if not job.dry_run and key not in self._results:
            self._bar.start()
            self._results[key] = job, request, run_job(job, self._advance)

    def close(self) -> None:
        """Show the results of the jobs that finished."""
        if self._bar.live.is_started:
            self._bar.stop()
        if any(metrics["targets"] for *_, metrics in self._results.values()):
            console.print(self._table())
        for job, _, metrics in self._results.values():
            for line in _notes(job, metrics["rows"]):
                say(line)
        self._results.clear()

    def _announce(self) -> None:
        jobs = {job.folder.path: job for job in self._jobs}.values()
        with_model = [job.config for job in jobs if "device" in job.config]
        where = " on {device} in {precision}".format_map(with_model[0]) if with_model else ""
        work = f"{_count(len(jobs), 'run')}, {_count(sum(len(job.splits) for job in jobs), 'fold')}"
        if not self._seconds:
            say(f"{work}: already finished.")
        elif self._jobs[0].classifier:
            say(f"Scoring {_count(sum(len(job.dataset.rows) for job in jobs), 'row')}{where}.")
        else:
            say(f"{work}: about {_duration(self._seconds)}{where}.")
        if store := configured_store():
            say(f"Run files, with the requirements' text, go to MLFLOW_TRACKING_URI: {store}")

    def _advance(self, seconds: float) -> None:
        self._bar.advance(self._task, seconds)
        self._done += seconds
        now = time.monotonic()
        if not console.is_terminal and now - self._last_line > _SECONDS_BETWEEN_LOG_LINES and self._done:
            self._last_line, share = now, self._done / max(self._seconds, self._done)
            say(f"{share:.0%} done, about {_duration((now - self._started) * (1 / share - 1))} left.")

    def _table(self) -> Table:
        settings = [_settings(request) for _, request, _ in self._results.values()]
        keys = dict.fromkeys(key for own in settings for key in own)
        varied = [key for key in keys if len({own.get(key) for own in settings}) > 1]
        names = [Column(name, overflow="fold") for name in [*varied, "target"]]
        numbers = [Column(title, justify="right") for title in [*_SHOWN.values(), "rows"]]
        table = Table(*names, *numbers, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for own, (job, _, metrics) in zip(settings, self._results.values(), strict=True):
            cells = ["-" if key in job.unused else own.get(key, "-") for key in varied]
            for target, scores in metrics["targets"].items():
                table.add_row(*cells, target, *(f"{scores[key]:.3f}" for key in _SHOWN), str(scores["n"]))
        return table


def _settings(request: Request) -> dict[str, str]:
    """The value of each key that the user set; of a group, its name."""
    settings = {}
    for key in sorted(request.given):
        value: Any = request.values
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        shown = str(value.get("name", value) if isinstance(value, dict) else value)
        settings[key] = shown.split("/")[-1] if key == "model" else shown
    return settings


def _notes(job: Job, rows: dict[str, int]) -> list[str]:
    notes = [f"Run folder: {job.folder.path}"]
    if job.saves_classifier:
        notes.append(f"  Classifier: {job.folder.classifier}")
    if "trained_on" in rows:
        caution = ", so the scores flatter it" if rows["trained_on"] else ""
        notes.append(
            f"  The classifier was trained on {rows['trained_on']} of these {rows['used']} rows{caution}."
        )
    if rows["truncated"]:
        notes.append(
            f"  Truncated {rows['truncated']} of {rows['used']} texts to fit method.max_length or the model."
        )
    if rows["incomplete"]:
        notes.append(f"  Left out {_count(rows['incomplete'], 'row')} without a text or a label.")
    return notes


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return _count(max(1, round(seconds)), "second")
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
