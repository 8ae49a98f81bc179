"""Find the runs that a report can use, each once."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reqclass.analysis.naming import settings_of
from reqclass.analysis.runs import Run, naming_damage, read_config, read_metrics, read_run
from reqclass.errors import UserError
from reqclass.experiment.run_folder import RunFolder
from reqclass.storage import digest
from reqclass.wording import count

UNFINISHED = "unfinished"
_REPEATED = "repeating another"
_UNTESTED = "without test rows (scenario=final)"
_SELECTING = "scored on a sweep's selection rows"


@dataclass
class Found:
    runs: list[Run] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by reason

    @property
    def omissions(self) -> str:
        reasons = "; ".join(f"{count(number, 'run')} {reason}" for reason, number in self.left_out.items())
        return f"Left out: {reasons}." if reasons else ""


def folders_under(paths: Sequence[Path]) -> Iterator[Path]:
    """At any depth, so that a sweep's folder or all of outputs/ can be named."""
    for path in paths:
        if not path.is_dir():
            hint = "Give a table of scores as --scores." if path.is_file() else "It does not exist."
            raise UserError(f"{path} is not a folder of runs. {hint}")
        found = list(_with_config(path, set()))
        if not found:
            raise UserError(f"{path} holds no run folder. A run folder has a config.yaml.")
        yield from found


def _with_config(top: Path, visited: set[str]) -> Iterator[Path]:
    for folder, inner, files in os.walk(top, followlinks=True):
        is_new = (real := os.path.realpath(folder)) not in visited
        visited.add(real)
        inner[:] = sorted(name for name in inner if is_new and not name.startswith("."))
        if is_new and "config.yaml" in files:
            yield Path(folder)


def read_runs(paths: Iterable[Path], unfinished: int = 0) -> Found:
    """`unfinished` counts runs that are known to have no folder to read."""
    found, seen = Found(left_out=+Counter({UNFINISHED: unfinished})), set()
    for folder in map(RunFolder, paths):
        if not (config := read_config(folder)):
            continue
        with naming_damage(folder):
            metrics, identity = read_metrics(folder), digest([settings_of(config), config.get("seed")])
            if metrics is None:
                found.left_out[UNFINISHED] += 1
            elif "selection" in config:
                found.left_out[_SELECTING] += 1
            elif not metrics["targets"]:
                found.left_out[_UNTESTED] += 1
            elif identity in seen:
                found.left_out[_REPEATED] += 1
            else:
                seen.add(identity)
                found.runs.append(read_run(folder, config, metrics))
    if not found.runs:
        raise UserError(f"There is no finished run with test scores to report on. {found.omissions}")
    return found
