"""The two papers' scores, for runs that follow their protocols."""

from functools import cache
from typing import NamedTuple

from reqclass.analysis.conditions import Condition, Mean, grouped
from reqclass.analysis.naming import scenario_options
from reqclass.data.tables import read_table
from reqclass.library import BUNDLED

FOLDER = BUNDLED / "data" / "published"
OVERALL = "mean"  # in place of a target: over all of a task's
_TASKS = {"promise_nfr": "fr_nfr", "promise_fq": "functional_quality", "secreq": "security"}
_FOLDS = {"promise_nfr": "dalpiaz", "promise_fq": "dalpiaz", "secreq": "project"}
# The starts of the hashes that the rows have as published.
HASHES = {"promise_nfr": "0d40e355ffb5", "promise_fq": "fbdacc36b2d1", "secreq": "7f3c2aeef50a"}


class Published(NamedTuple):
    dataset: str
    target: str
    scenario: str
    method: str
    model: str
    size: int | None
    score: Mean

    @property
    def prompts(self) -> bool:
        return not self.model.startswith("bert")

    @property
    def name(self) -> str:
        return f"{self.method} ({self.model})" + ("" if self.size is None else f", {self.size} labels")


def published_beside(condition: Condition, target: str) -> list[Published]:
    """Of any method, if the rows were split as in a paper."""
    settings, place = condition.settings, condition.place
    dataset = settings["dataset.name"]
    is_same_protocol = (
        settings["task.name"] == _TASKS.get(dataset)
        and settings["dataset.hash"].startswith(HASHES[dataset])
        and settings.get("keep_duplicates_together") is False
        and place.folds in (None, _FOLDS[dataset])
        and not scenario_options(settings)
    )
    return _by_place().get((dataset, target, place.scenario), []) if is_same_protocol else []


def published_for(condition: Condition, target: str) -> Mean | None:
    """Of the same method, recipe and model, with as many labels."""
    own = condition.method, condition.model, condition.size
    same = (
        each for each in published_beside(condition, target) if (each.method, each.model, each.size) == own
    )
    return next((each.score for each in same), None)


@cache
def _by_place() -> dict[tuple[str, str, str], list[Published]]:
    figures = [
        Published(
            *(row["dataset"], row["target"], row["scenario"], row["method"], row["model"]),
            int(row["labels"]) if row["labels"] else None,
            Mean(float(row["macro_f1"]), float(row["sd"]) if row["sd"] else None),
        )
        for row in read_table(FOLDER / "supp.csv")
    ]
    informed = [
        row | {"method": "bt_ape definitions=informed"}
        for row in read_table(FOLDER / "zadenoori_definitions.csv")
        if row["method"] == "bt_ape_informed"
    ]
    for row in (*read_table(FOLDER / "zadenoori_methods.csv"), *informed):
        dataset, score = row["dataset"], Mean(float(row["macro_f1"]), None)
        target = OVERALL if dataset == "promise_fq" else _TASKS[dataset]
        figures.append(Published(dataset, target, "holdout", row["method"], row["model"], None, score))
    return grouped(figures, lambda each: (each.dataset, each.target, each.scenario))
