"""What the report rests on, and its best results."""

from collections.abc import Iterator, Sequence

from reqclass.analysis.conditions import Condition, by_place, overall_score
from reqclass.analysis.document.blocks import SCORE, TEXT, WHOLE, Block, Table, Text, appendix
from reqclass.analysis.found_runs import Found
from reqclass.wording import count


def overview(found: Found, conditions: Sequence[Condition]) -> Iterator[Block]:
    yield Text(
        f"{count(len(found.runs), 'run')} in {count(len(conditions), 'configuration')}. Runs are averaged "
        "only where they differ in nothing but the seed. A method's name shows where it departs from its "
        f"recipe. {found.omissions}"
    )
    if any(each.settings.get("keep_duplicates_together") is False for each in conditions):
        yield Text(
            "Runs with keep_duplicates_together=false let copies of a text fall on both sides of a split, as "
            "the papers do. That flatters the methods that learn."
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
    yield _leaders(conditions)
    yield _runs(conditions)


def _leaders(conditions: Sequence[Condition]) -> Table:
    rows = []
    for place, own in by_place(conditions).items():
        best = max(own, key=lambda each: each.overall.mean)
        where = place.dataset, best.settings["task.name"], place.protocol
        rows.append((*where, best.name, str(best.overall), len(best.runs), len(own)))
    columns = dict.fromkeys(("Dataset", "Task", "Scenario", "Highest"), TEXT)
    columns |= {"Macro-F1": SCORE, "Seeds": WHOLE, "Out of": WHOLE}
    caption = (
        "The highest macro-F1 in each setting, as the mean over a task's targets. "
        "The best of many is a little lucky."
    )
    return Table("leaders", caption, columns, rows)


def _runs(conditions: Sequence[Condition]) -> Table:
    rows = []
    for each in conditions:
        where = each.place.dataset, each.place.protocol
        what = each.method, each.model, each.settings.get("proposer.name"), each.size
        for run in each.runs:
            identity = run.config["run"]
            rows.append((*where, *what, run.seed, overall_score(run), identity["name"], identity["hash"]))
    names = "dataset", "scenario", "method", "model", "proposer", "labels", "seed", "macro_f1", "run", "hash"
    return appendix("runs", "Every run, with its name and hash:", names, rows)
