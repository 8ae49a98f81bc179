"""Commands that make the runs which a section lacks."""

import shlex
from collections.abc import Sequence
from typing import Any

from reqclass.analysis.conditions import Condition
from reqclass.experiment.config import override

PAPER_GRID = "reqclass optimize sweep=zadenoori"
_OF_SCENARIO = ("folds", "outer_folds", "repeats", "inner_folds", "n_folds", "split")


def train_command(like: Condition, *words: str) -> str:
    return _command("train", like, words)


def search_command(conditions: Sequence[Condition], *words: str) -> str:
    """With the rows and models of a search among these, or else of whatever comes closest."""
    like = max(conditions, key=lambda each: (each.searches, each.prompts, each.place.scenario == "holdout"))
    keys = ("model.name", "proposer.name", "backend.base_url") * like.prompts
    models = [override(key, like.settings[key]) for key in keys if like.settings.get(key)]
    return _command("optimize", like, ["-m", *words, *models])


def _command(script: str, like: Condition, words: Sequence[str]) -> str:
    """On the same rows and splits."""
    config = like.runs[0].config
    values: dict[str, Any] = {"dataset": config["dataset"]["name"], "task": config["task"]["name"]}
    values |= {
        f"dataset.{key}": value
        for key, value in config["dataset"].items()
        if value and key not in ("name", "hash")
    }
    values |= {"scenario": like.settings.get("scenario.name", "holdout")}
    values |= {
        f"scenario.{key}": value
        for key in _OF_SCENARIO
        if (value := like.settings.get(f"scenario.{key}")) and (key == "folds" or key in like.place.options)
    }
    if like.settings.get("keep_duplicates_together") is False:
        values["keep_duplicates_together"] = False
    return shlex.join(["reqclass", script, *words, *(override(key, value) for key, value in values.items())])
