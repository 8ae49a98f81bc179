"""A prompt study, as the page shows it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from reqclass.analysis.prompt_changes import differences, event_of
from reqclass.app.announcement import announcement
from reqclass.app.results import row_notes, search_notes
from reqclass.app.web.pages import render
from reqclass.experiment.estimate import estimate
from reqclass.methods.prompts.prompt import Prompt
from reqclass.workflows.prompt_study import BASELINES, Finished, PromptStudy, class_counts, search_among
from reqclass.workflows.study_runner import StudyRunner

_MARK = "\0"
_BASELINE_NOTE = (
    "These are the test rows. If you now change the definitions to suit them, later scores will flatter."
)


def setup_views(study: PromptStudy) -> tuple[str, str, str]:
    """The classes' counts, and what the baselines and the search will take."""
    baselines, search = [study.job(method) for method in BASELINES], study.job(study.optimiser)
    copy = study.values.get("dataset.path")
    notes = [f"So that the runs can be repeated, the file is kept as {copy}"] if copy else []
    return (
        render("study_data", counts=class_counts(search), roles=("pool", "validation", "test"), notes=notes),
        render("notes", notes=announcement(baselines, "The baselines", estimate(baselines))),
        render("notes", notes=announcement([search], "The search", estimate([search]))),
    )


def prompt_view(prompt: Prompt) -> str:
    marked = replace(
        prompt, definitions=tuple(text and f"{_MARK}{text}{_MARK}" for text in prompt.definitions)
    )
    return render("study_prompt", parts=marked.text("[the requirement]").split(_MARK))


def baselines_view(runner: StudyRunner) -> str:
    results = {name: run for name, run in dict(runner.results).items() if name in BASELINES}
    return _scores(runner, results, [_BASELINE_NOTE] * bool(results), export="")


def search_view(runner: StudyRunner) -> str:
    is_finished = runner.study.optimiser in runner.results and not runner.is_busy
    return render(
        "study_search",
        runner=runner,
        steps=list(runner.steps),
        is_finished=is_finished,
        differences=differences,
        event_of=event_of,
    )


def results_view(runner: StudyRunner, key: str) -> str:
    names = (*BASELINES, runner.study.optimiser)
    results = {name: runner.results[name] for name in names if name in runner.results}
    return _scores(runner, results, list(_result_notes(results)), export=key)


def _result_notes(results: Mapping[str, Finished]) -> Iterator[str]:
    for name, (job, metrics) in results.items():
        yield from (f"{name}: {note}" for note in (*search_notes(metrics), *row_notes(job, metrics)))
    if search := search_among(results):
        yield (
            f"To use the best prompt: reqclass classify FILE --classifier {search.job.folder.classifier} "
            "--output OUT"
        )
    yield "Every run is in MLflow." if results else "Nothing has been run yet."


def _scores(runner: StudyRunner, results: Mapping[str, Finished], notes: list[str], export: str) -> str:
    rows = [{**run.scores, "name": name, "tokens": run.tokens} for name, run in results.items()]
    return render("study_scores", runner=runner, rows=rows, notes=notes, export=export)
