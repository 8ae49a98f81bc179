"""The table and the notes that end a command."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rich import box
from rich.table import Column, Table

from reqclass.app.terminal import console, say
from reqclass.experiment.config import Request
from reqclass.experiment.job import Job
from reqclass.models.llm.usage import ROLES
from reqclass.wording import count, money

_SHOWN = {"macro_f1": "macro-F1", "weighted_f1": "weighted F1", "accuracy": "accuracy", "mcc": "MCC"}


class Result(NamedTuple):
    job: Job
    metrics: Mapping[str, Any]


def show_results(results: Sequence[Result]) -> None:
    if any(result.metrics["targets"] for result in results):
        console.print(_table(results))
    for job, metrics in results:
        say(f"Run folder: {job.folder.path}")
        if job.saves_classifier:
            say(f"  Classifier: {job.folder.classifier}")
        for note in (*search_notes(metrics), *_cost_notes(metrics["cost"]), *row_notes(job, metrics)):
            say(f"  {note}")


def _table(results: Sequence[Result]) -> Table:
    settings = [_settings(result.job.request) for result in results]
    keys = dict.fromkeys(key for own in settings for key in own if key != "output_dir")
    varied = [key for key in keys if len({own.get(key) for own in settings}) > 1]
    searched = any(result.job.searches for result in results)
    names = [Column(name, overflow="fold") for name in [*varied, "target"]]
    numbers = [
        Column(title, justify="right") for title in [*["initial"] * searched, *_SHOWN.values(), "rows"]
    ]
    table = Table(*names, *numbers, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for own, (job, metrics) in zip(settings, results, strict=True):
        cells = ["-" if key in job.unused else own.get(key, "-") for key in varied]
        for target, scores in metrics["targets"].items():
            initial = [f"{scores['initial']['macro_f1']:.3f}" if job.searches else "-"] * searched
            table.add_row(
                *cells, target, *initial, *(f"{scores[key]:.3f}" for key in _SHOWN), str(scores["n"])
            )
    return table


def _settings(request: Request) -> dict[str, str]:
    """The value of each key that the user set; of a group, its name."""
    settings = {}
    for key in sorted(request.given):
        value: Any = request.values
        for part in key.split("."):
            value = value.get(part) if isinstance(value, dict) else None
        shown = str(value.get("name", value) if isinstance(value, dict) else value)
        settings[key] = shown.split("/")[-1] if key in ("model", "proposer") else shown
    return settings


def search_notes(metrics: Mapping[str, Any]) -> Iterator[str]:
    if not (search := metrics.get("search")):
        return
    yield "Proposals: {proposals} made, {scored} scored, {accepted} accepted.".format_map(search)
    if stopped := search["stopped_by_budget"]:
        yield f"The budget ended {stopped} of the searches early."
    for target, scores in metrics["targets"].items():
        initial = scores["initial"]
        verdict = "The gain exceeds noise" if initial["exceeds_noise"] else "That is within noise"
        yield (
            f"{target}: test macro-F1 {initial['gain']:+.3f} against the initial prompt (95% interval "
            f"{initial['gain_low']:+.3f} to {initial['gain_high']:+.3f}). "
            f"{'The loss exceeds noise' if initial['gain_high'] < 0 else verdict}."
        )


def _cost_notes(cost: Mapping[str, Any]) -> Iterator[str]:
    for role in ROLES:
        if used := cost.get(role):
            yield (
                f"The {role} took {count(used['calls'], 'call')} ({used['reused_calls']:,} from the cache), "
                f"{used['input_tokens']:,} tokens in and {used['output_tokens']:,} out."
            )
    if "money" in cost:
        yield f"At the given prices that costs {money(cost['money'])}, cached answers included."


def row_notes(job: Job, metrics: Mapping[str, Any]) -> Iterator[str]:
    rows = metrics["rows"]
    if "trained_on" in rows:
        caution = ", so the scores flatter it" if rows["trained_on"] else ""
        yield f"The classifier was trained on {rows['trained_on']} of these {rows['used']} rows{caution}."
    if rows["truncated"]:
        limit = "the model's window" if job.prompts else "method.max_length or the model"
        yield f"Truncated {rows['truncated']} of {rows['used']} texts to fit {limit}."
    if rows.get("capped"):
        yield f"Shortened {rows['capped']} definitions or examples to fit the model's window."
    if rows.get("unreadable"):
        yield f"The model cannot read the script of {count(rows['unreadable'], 'text')}, and was not asked."
    if rows["incomplete"]:
        yield f"Left out {count(rows['incomplete'], 'row')} without a text or a label."
    for target, scores in metrics["targets"].items():
        if scores["unanswered"]:
            share = f"{scores['unanswered']:.1%}"
            yield f"{target}: {share} of the answers named no class or were cut off, and count as wrong."
