"""What the report rests on, and its best results."""

from collections.abc import Iterator, Sequence

from reqclass.analysis.conditions import Condition, by_place, overall_score
from reqclass.analysis.document.blocks import SCORE, TEXT, WHOLE, Block, Table, Text
from reqclass.analysis.finding import Found
from reqclass.wording import count


def overview(found: Found, conditions: Sequence[Condition]) -> Iterator[Block]:
    yield Text(
        f"{count(len(found.runs), 'run')} in {count(len(conditions), 'configuration')}. "
        "Runs are averaged only "
        "where they differ in nothing but the seed. "
        f"A method's name shows where it departs from its recipe. {found.omissions}"
    )
    if any(each.settings.get("keep_duplicates_together") is False for each in conditions):
        yield Text(
            "Runs with keep_duplicates_together=false let copies of a text fall on both sides of a "
            "split, as the "
            "papers do. That flatters the methods that learn."
        )
    for each in conditions:
        if seen := each.runs[0].metrics.get("rows", {}).get("trained_on"):
            yield Text(
                f"{each.name} was trained on {seen:,} of the texts of {each.place.dataset} that it is "
                "scored on."
            )
        if stopped := sum(run.metrics.get("search", {}).get("stopped_by_budget", 0) for run in each.runs):
            yield Text(
                f"The budget ended {stopped} of the searches of {each.name} on {each.place.dataset} early."
            )
    leaders = [
        (max(own, key=lambda each: each.overall.mean), len(own)) for own in by_place(conditions).values()
    ]
    yield Table(
        "leaders",
        "The highest macro-F1 in each setting, as the mean over a task's targets. "
        "The best of many is a little lucky.",
        {
            "Dataset": TEXT,
            "Task": TEXT,
            "Scenario": TEXT,
            "Highest": TEXT,
            "Macro-F1": SCORE,
            "Seeds": WHOLE,
            "Out of": WHOLE,
        },
        [
            (
                best.place.dataset,
                best.settings["task.name"],
                best.place.protocol,
                best.name,
                str(best.overall),
                len(best.runs),
                among,
            )
            for best, among in leaders
        ],
    )
    yield Table(
        "runs",
        "Every run, with its name and hash:",
        dict.fromkeys(
            (
                "dataset",
                "scenario",
                "method",
                "model",
                "proposer",
                "labels",
                "seed",
                "macro_f1",
                "run",
                "hash",
            ),
            TEXT,
        ),
        [
            (
                *(
                    each.place.dataset,
                    each.place.protocol,
                    each.method,
                    each.model,
                    each.settings.get("proposer.name"),
                ),
                *(
                    each.size,
                    run.seed,
                    overall_score(run),
                    run.config["run"]["name"],
                    run.config["run"]["hash"],
                ),
            )
            for each in conditions
            for run in each.runs
        ],
        is_appendix=True,
    )
