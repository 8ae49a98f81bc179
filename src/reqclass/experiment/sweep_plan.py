"""Read a sweep file, and turn its trials into requests."""

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from pydantic import Field, StrictInt, model_validator

from reqclass.errors import Settings, UserError, checked
from reqclass.experiment.config import OUTPUTS, Request, compose_request, with_values
from reqclass.experiment.job import Job
from reqclass.experiment.planning import plan_job
from reqclass.library import named_or_path
from reqclass.storage import digest

Value = bool | int | float | str | None
Parameters = Mapping[str, Value]

_MOST_CELLS = 1000
_WINNERS_SHARES = 2  # of a budget, as it is tested on twice as many rows as a trial's run
# What a sweep that selects may vary. Other keys would change the rows that trials are judged on.
_TUNABLE = ("method", "model", "proposer", "backend", "oversample", "precision")


class _Range(Settings):
    low: StrictInt | float
    high: StrictInt | float
    log: bool = False

    @model_validator(mode="after")
    def _is_ordered(self) -> "_Range":
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("low must be at most high, and above 0 on a log scale")
        return self

    def distribution(self) -> BaseDistribution:
        if isinstance(self.low, int) and isinstance(self.high, int):
            return IntDistribution(self.low, self.high, self.log)
        return FloatDistribution(self.low, self.high, self.log)


class _SweepFile(Settings):
    defaults: dict[str, Value] = Field(default_factory=dict)
    parameters: dict[str, _Range | list[Value]] = Field(min_length=1)
    trials: int | None = Field(None, ge=1, le=_MOST_CELLS)  # None: the whole grid
    batch: int = Field(5, ge=1)  # how many are sampled at once, and so can run in parallel
    repeats: int = Field(1, ge=1, le=100)
    select: bool = True


class _Grids(Settings):
    """Several sweeps in one file, for a study that is not one product of values."""

    defaults: dict[str, Value] = Field(default_factory=dict)
    grids: list[dict[str, Any]] = Field(min_length=1)


def _read(name: str) -> list[_SweepFile]:
    path = named_or_path("sweep", name, "sweeps")
    try:
        with path.open("rb") as file:  # OmegaConf's YAML, in which 1e-5 is a number
            content = OmegaConf.to_container(OmegaConf.load(file))
    except (yaml.YAMLError, OSError) as error:
        raise UserError(f"sweep={name} is not valid YAML in UTF-8: {error}") from None
    if not isinstance(content, dict):
        raise UserError(f"sweep={name} must hold lines of the form NAME: VALUE.")
    values = {str(key): value for key, value in content.items()}
    if "grids" not in values:
        return [checked(_SweepFile, values, f"sweep={name}: ")]
    shared = checked(_Grids, values, f"sweep={name}: ")
    grids = (
        checked(_SweepFile, {"select": False, **grid}, f"sweep={name}: grids.{at}.")
        for at, grid in enumerate(shared.grids)
    )
    return [grid.model_copy(update={"defaults": shared.defaults | grid.defaults}) for grid in grids]


def sweep_plans(script: str, request: Request) -> list["SweepPlan"]:
    files = _read(str(request.values["sweep"]))
    return [SweepPlan(script, request, file, files) for file in files]


def _overrides(values: Parameters) -> list[str]:
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]


@dataclass(frozen=True)
class SweepPlan:
    """What the command line sets wins over the file, so it also fixes a swept parameter."""

    script: str
    request: Request
    file: _SweepFile
    grids: Sequence[_SweepFile]  # all in the file that it comes from

    @cached_property
    def distributions(self) -> dict[str, BaseDistribution]:
        free = {key: space for key, space in self.file.parameters.items() if key not in self.request.given}
        if (not free and len(self.grids) == 1) or not all(free.values()):
            raise UserError(f"sweep={self.name} has a parameter without values, or none left to vary.")
        fixed = [
            key for key in free if key == "seed" or (self.file.select and key.split(".")[0] not in _TUNABLE)
        ]
        if fixed:
            raise UserError(
                f"sweep={self.name} cannot vary {fixed[0]}, which changes the rows. Use -m for it."
            )
        return {
            key: space.distribution()
            if isinstance(space, _Range)
            else CategoricalDistribution(list(dict.fromkeys(space)))
            for key, space in free.items()
        }

    @cached_property
    def cells(self) -> list[dict[str, Value]]:
        """The grid; of a range, its two ends."""
        spaces: list[Any] = list(self.distributions.values())
        axes = [getattr(space, "choices", None) or (space.low, space.high) for space in spaces]
        cells = list(itertools.islice(itertools.product(*axes), _MOST_CELLS + 1))
        if self.file.trials is None and (
            len(cells) > _MOST_CELLS or not all(hasattr(s, "choices") for s in spaces)
        ):
            raise UserError(
                f"sweep={self.name} has a range or over {_MOST_CELLS} cells, so it must set 'trials'."
            )
        return [dict(zip(self.distributions, cell, strict=True)) for cell in cells]

    @property
    def name(self) -> str:
        return Path(str(self.request.values["sweep"])).stem

    @property
    def trials(self) -> int:
        return self.file.trials or len(self.cells)

    @property
    def runs(self) -> int:
        return self.trials * self.file.repeats + self.file.select

    @cached_property
    def first_job(self) -> Job:
        return plan_job(self._request(self.cells[0], self._parent_folder))

    @cached_property
    def identity(self) -> str:
        others = [plan_job(self._request(cell, self._parent_folder)) for cell in self._checked_cells]
        return digest([self.file.model_dump(), [job.config["run"]["hash"] for job in others]])[:12]

    @property
    def folder(self) -> Path:
        if self.request.values["output_dir"] and not self.request.in_multirun and len(self.grids) == 1:
            return self._parent_folder
        return self._parent_folder / f"sweep-{self.name}-{self.identity}"

    def checked_jobs(self) -> list[Job]:
        """The grid's jobs and a winner's; of a sampled sweep, some at its edges. Raises if one cannot run."""
        trials = [request for cell in self._checked_cells for request in self.repeats(cell)]
        jobs = list(map(plan_job, [*trials, self.winner(self.cells[-1])] if self.file.select else trials))
        if not all(job.splits[0].ids("test") for job in jobs[: len(trials)]):
            raise UserError("scenario=final tests nothing, so a sweep with 'select: false' has no score.")
        return jobs

    def repeats(self, parameters: Parameters) -> list[Request]:
        """A trial's runs: on selection parts, or else on test with successive seeds."""
        folder, numbers = self.folder / "runs", range(self.file.repeats)
        if self.file.select:
            return [replace(self._request(parameters, folder), selection=number) for number in numbers]
        first = int(self.first_job.config["seed"])
        return [
            with_values(self._request(parameters, folder), {"seed": first + number}) for number in numbers
        ]

    def foreseen_runs(self) -> list[Request]:
        """Those that depend on no result."""
        return [] if self.file.trials else [run for cell in self.cells for run in self.repeats(cell)]

    def winner(self, parameters: Parameters) -> Request:
        return self._request(parameters, self.folder, _WINNERS_SHARES)

    @property
    def _checked_cells(self) -> Sequence[Parameters]:
        """Evenly spread, from the first to the last."""
        count, last = min(max(self.trials, 2), len(self.cells)), len(self.cells) - 1
        return [self.cells[at * last // max(count - 1, 1)] for at in range(count)]

    @property
    def _parent_folder(self) -> Path:
        return Path(str(self.request.values["output_dir"] or OUTPUTS)).expanduser()

    @cached_property
    def _all_shares(self) -> int:
        plans = (replace(self, file=grid) for grid in self.grids)
        return sum(plan.trials * plan.file.repeats + plan.file.select * _WINNERS_SHARES for plan in plans)

    def _request(self, parameters: Parameters, parent: Path, shares: int = 1) -> Request:
        own = {
            key: value
            for key, value in self.file.defaults.items()
            if key not in {*self.request.given, *parameters}
        }
        typed = [
            each for each in self.request.overrides if each.partition("=")[0] not in ("sweep", *parameters)
        ]
        request = compose_request(self.script, [*_overrides(own), *typed, *_overrides(parameters)])
        values = request.values | {"output_dir": str(parent)}
        if isinstance(values["budget"], int | float):  # it is the whole sweep's
            values["budget"] *= shares / self._all_shares
        return replace(request, values=values, in_multirun=True, node_device=self.request.node_device)
