"""A run that is known to be possible, and the folder that its identity gives it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reqclass.data.requirements import Dataset, Requirement
from reqclass.experiment.config import OUTPUTS, Request
from reqclass.experiment.prompted import Prompted
from reqclass.experiment.run_folder import FORMAT, RunFolder
from reqclass.library import PACKAGE, own_code
from reqclass.methods.contract import Method, method_type
from reqclass.methods.saved import SavedClassifier
from reqclass.scenarios.splits import Scenario, Split
from reqclass.storage import digest, hash_files

_LIBRARIES = (
    "reqclass",
    "torch",
    "transformers",
    "peft",
    "pytorch-lightning",
    "torchmetrics",
    "scikit-learn",
)


@dataclass(frozen=True)
class Job:
    request: Request
    config: dict[str, Any]  # as in config.yaml: only what this job uses
    folder: RunFolder
    dataset: Dataset
    splits: Sequence[Split]
    method: Callable[[str], Method[Any]]  # for a target: unfitted, or loaded from `classifier`
    unused: frozenset[str]  # keys that the user set and this job ignores
    prompted: Prompted = field(default_factory=Prompted)
    scenario: Scenario | None = None
    classifier: SavedClassifier | None = None
    chooser: Callable[[str], Method[Any]] | None = None  # with select=active: for a target, unfitted

    @cached_property
    def rows(self) -> list[Requirement]:
        """Those that the job uses. A fold's candidates are among them, as other folds' test rows."""
        used = {row for split in self.splits for ids in split.roles.values() for row in ids}
        return [row for row in self.dataset.rows if row.id in used]

    @cached_property
    def texts(self) -> list[str]:
        return [row.text for row in self.rows]

    @property
    def shares_features(self) -> bool:
        return method_type(self.config["method"]).shares_features

    @property
    def trains(self) -> bool:
        """False if a fit is quickly made again from cached answers or features."""
        return not (self.prompts or self.shares_features)

    @property
    def prompts(self) -> bool:
        return bool(self.prompted.backends)

    @property
    def saves_classifier(self) -> bool:
        return self.scenario is not None and self.scenario.saves_classifier and "selection" not in self.config

    @property
    def continues(self) -> bool:
        return self.scenario is not None and self.scenario.continues

    @property
    def searches(self) -> bool:
        return self.scenario is not None and method_type(self.config["method"]).searches


@cache
def versions() -> dict[str, str]:
    """With a hash of the code that fits, so that editing a method in a checkout never meets old results."""
    patterns = [
        "methods/**/*.py",
        "models/**/*.py",
        "scenarios/sampling.py",
        "experiment/choosing.py",
        "experiment/fitting.py",
    ]
    code = hash_files(PACKAGE, patterns)
    return {library: version(library) for library in _LIBRARIES} | {"method_code": code[:12]}


def identify(
    request: Request, dataset: Dataset, settings: dict[str, Any], words: Sequence[str]
) -> tuple[dict[str, Any], RunFolder]:
    """Complete the configuration and find the run's folder, by a hash of all that affects its result."""
    source, output_dir = request.values["dataset"], request.values["output_dir"]
    config: dict[str, Any] = {
        "dataset": {"name": source["name"], "hash": dataset.hash},
        "task": {"name": dataset.task.name},
        **settings,
        "versions": versions() | own_code("method", settings["method"]["module"]),
    }
    run_hash = digest([config, FORMAT])[:12]
    name = re.sub(r"[^\w-]+", "_", "-".join([Path(dataset.name).stem[:30], dataset.task.name, *words]))[:150]
    if source["name"] == "file":  # where the rows came from; only the rows themselves count above
        config["dataset"] |= source
    config["experiment"] = str(request.values["experiment"])
    config["run"] = {"name": name, "hash": run_hash, "format": FORMAT}

    path = Path(str(output_dir or OUTPUTS)).expanduser()
    if request.in_multirun or not output_dir:
        RunFolder(path).check_holds_no_run()
        path /= f"{name}-{run_hash}"
    folder = RunFolder(path)
    folder.check_free_for(run_hash)
    return config, folder
