"""The six scenarios."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field, field_validator

from reqclass.data.requirements import Dataset, Requirement
from reqclass.errors import Settings, UserError
from reqclass.scenarios.project_folds import balanced_folds, dalpiaz_folds
from reqclass.scenarios.sampling import deal, stratified_order
from reqclass.storage import derive_seed

Role = Literal["train", "internal", "pool", "validation", "test"]
# What a first fit learns from, and n_train limits.
OUTSIDE: tuple[Role, ...] = ("train", "pool", "validation")
Rows = Sequence[Requirement]

_BY_PROJECT = {"folds", "outer_folds", "repeats"}
_INTERNAL = {"inner_folds", "n_internal", "select", "select_batch"}
_USES = {
    "mixed": {"n_folds", "n_train", "keep_duplicates_together"},
    "cross": {*_BY_PROJECT, "n_train", "keep_duplicates_together"},
    "intra": {*_BY_PROJECT, *_INTERNAL, "keep_duplicates_together"},
    "intra_cross": {*_BY_PROJECT, *_INTERNAL, "n_train", "keep_duplicates_together"},
    "holdout": {"split", "n_train", "keep_duplicates_together"},
    "final": {"n_train"},
}
_MOST_CANDIDATES = 2000  # each choice takes time in their number


class Scenario(Settings):
    """All that splits depend on, besides the dataset and the seed."""

    name: Literal["mixed", "cross", "intra", "intra_cross", "holdout", "final"]
    folds: Literal["dalpiaz", "balanced", "project"] = "balanced"
    outer_folds: int | None = Field(None, ge=2)
    repeats: Literal[1, 2] = 1
    inner_folds: int = Field(10, ge=2)
    n_folds: int = Field(10, ge=2)
    split: tuple[int, int, int] = (30, 30, 40)
    n_train: int | None = Field(None, ge=1, strict=True)
    n_internal: int | None = Field(None, ge=0, strict=True)
    select: Literal["random", "active"] = "random"
    select_batch: int = Field(1, ge=1, strict=True)
    keep_duplicates_together: bool = True

    @field_validator("split")
    @classmethod
    def _is_in_tenths(cls, split: tuple[int, int, int]) -> tuple[int, int, int]:
        if sum(split) != 100 or any(share <= 0 or share % 10 for share in split):
            raise ValueError(
                "give the pool, validation and test rows 10, 20, ... percent each, and 100 in all"
            )
        return split

    @property
    def used(self) -> set[str]:
        """The settings that make a difference to this scenario."""
        unused = set() if self.folds == "balanced" else {"outer_folds", "repeats"}
        unused |= {"select"} if self.n_internal == 0 else set()
        unused |= {"select_batch"} if self.n_internal == 0 or self.select == "random" else set()
        return _USES[self.name] - unused

    @property
    def chooses(self) -> bool:
        """Whether a method chooses the internal rows."""
        return "select_batch" in self.used

    @property
    def tests_other_projects(self) -> bool:
        """Whether the outside rows come from other projects than the texts to classify."""
        return self.name in ("cross", "intra_cross", "final")

    @property
    def saves_classifier(self) -> bool:
        return self.name in ("final", "holdout")

    @property
    def continues(self) -> bool:
        """Whether the inner folds continue from one shared fit on the outside rows."""
        return self.name == "intra_cross"


@dataclass(frozen=True)
class Split:
    """The rows of one fitted classifier. Splits with the same `outer` share their rows from outside."""

    outer: int
    roles: Mapping[Role, tuple[str, ...]]
    candidates: tuple[str, ...] = ()  # to choose the internal rows from; until then, random ones stand in

    def with_internal(self, rows: Sequence[str]) -> "Split":
        return replace(self, roles={**self.roles, "internal": tuple(rows)})

    def ids(self, *roles: Role) -> list[str]:
        return [row for role in roles for row in self.roles.get(role, ())]


def make_splits(dataset: Dataset, scenario: Scenario, seed: int) -> list[Split]:
    """Every split of a run. Raises UserError, saying what would fit, if the request cannot be met."""
    splitter = _Splitter(dataset, scenario, seed)
    folds = list(splitter.folds())
    if any(not any(rows for role, rows in fold.items() if role != "test") for _, fold in folds):
        raise UserError(f"scenario={scenario.name} leaves a fold of {dataset.name} nothing to learn from.")
    if scenario.name == "intra" and scenario.n_internal == 0:
        raise UserError("scenario=intra has no outside rows, so n_internal must be at least 1.")
    if scenario.chooses and not 0 < (scenario.n_internal or 0) <= _MOST_CANDIDATES // 2:
        raise UserError(
            f"select=active needs n_internal: how many rows to choose, up to {_MOST_CANDIDATES // 2}."
        )
    _check_fits(scenario, "n_train", folds, OUTSIDE)
    _check_fits(scenario, "n_internal", folds, ("internal",))
    return [splitter.subsampled(number, outer, fold) for number, (outer, fold) in enumerate(folds)]


def _check_fits(
    scenario: Scenario, key: str, folds: Sequence[tuple[int, Mapping[Role, Rows]]], roles: Sequence[Role]
) -> None:
    wanted = getattr(scenario, key)
    if key in scenario.used and wanted:
        most = min(sum(len(fold.get(role, ())) for role in roles) for _, fold in folds)
        if wanted > most:
            raise UserError(
                f"{key}={wanted} is more than the smallest fold can give. At most {key}={most} would fit."
            )


def strata_of(rows: Rows) -> list[tuple[str, ...]]:
    return [tuple(row.labels.values()) for row in rows]


@dataclass(frozen=True)
class _Splitter:
    dataset: Dataset
    scenario: Scenario
    seed: int

    def folds(self) -> Iterator[tuple[int, Mapping[Role, Rows]]]:
        """Each fold's outer number and rows by role, before `n_train` and `n_internal` apply."""
        rows, name = self.dataset.rows, self.scenario.name
        if name == "final":
            yield 0, {"train": rows}
        elif name == "holdout":
            yield 0, self._holdout()
        elif name == "mixed":
            for outer, (rest, test) in enumerate(self._k_fold(rows, "n_folds", outer=0)):
                yield outer, {"train": rest, "test": test}
        else:
            for outer, projects in enumerate(self._project_folds()):
                inside = [row for row in rows if row.project in projects]
                outside = [] if name == "intra" else self._outside(inside, projects)
                if name == "cross" or (name == "intra_cross" and self.scenario.n_internal == 0):
                    yield outer, {"train": outside, "test": inside}
                    continue
                for rest, test in self._k_fold(inside, "inner_folds", outer):
                    yield outer, {"train": outside, "internal": rest, "test": test}

    def subsampled(self, number: int, outer: int, fold: Mapping[Role, Rows]) -> Split:
        """Take prefixes of seeded orders, so that a smaller sample is part of every larger one."""
        roles = {role: [row.id for row in rows] for role, rows in fold.items()}
        if self.scenario.n_train and "n_train" in self.scenario.used:
            learned = [role for role in OUTSIDE if role in fold]
            rows = [row for role in learned for row in fold[role]]
            order = stratified_order(strata_of(rows), derive_seed(self.seed, "n_train", outer))
            for role in learned:
                own = set(roles[role])
                roles[role] = [rows[at].id for at in order[: self.scenario.n_train] if rows[at].id in own]
        candidates = []
        if "internal" in roles:
            # Not stratified: a team does not know a row's class before it labels that row.
            random.Random(derive_seed(self.seed, "n_internal", number)).shuffle(roles["internal"])
            candidates = roles["internal"][:_MOST_CANDIDATES] if self.scenario.chooses else []
            roles["internal"] = roles["internal"][: self.scenario.n_internal]
        return Split(outer, {role: tuple(ids) for role, ids in roles.items() if ids}, tuple(candidates))

    def _project_folds(self) -> list[set[str]]:
        sizes = Counter(row.project for row in self.dataset.rows)
        if len(sizes) == 1 and self.scenario.name != "intra":
            raise UserError(
                f"scenario={self.scenario.name} needs two projects or more, and {self.dataset.name} has one. "
                "Use scenario=mixed, or name a dataset.project_column."
            )
        if self.scenario.folds == "dalpiaz":
            folds = dalpiaz_folds(sizes)
        elif self.scenario.folds == "project" or len(sizes) == 1:
            folds = [[project] for project in sizes]
        else:
            folds = balanced_folds(
                sizes, self.scenario.outer_folds or min(10, len(sizes)), self.scenario.repeats
            )
        return [set(fold) for fold in folds]

    def _outside(self, inside: Rows, projects: set[str]) -> Rows:
        tested = {row.text_key for row in inside} if self.scenario.keep_duplicates_together else set()
        outside = [r for r in self.dataset.rows if r.project not in projects and r.text_key not in tested]
        if not outside:
            raise UserError(f"No row of {self.dataset.name} is left to train on beside {sorted(projects)}.")
        return outside

    def _groups(self, rows: Rows) -> list[str]:
        return [row.text_key if self.scenario.keep_duplicates_together else row.id for row in rows]

    def _k_fold(self, rows: Rows, key: str, outer: int) -> Iterator[tuple[Rows, Rows]]:
        k, groups = getattr(self.scenario, key), self._groups(rows)
        if (distinct := len(set(groups))) < k:
            remedy = f"At most scenario.{key}={distinct} would fit" if distinct > 1 else "That is too few"
            raise UserError(f"scenario.{key}={k}, but a fold has only {distinct} distinct rows. {remedy}.")
        parts = deal(strata_of(rows), groups, k, derive_seed(self.seed, key, outer))
        for tested in range(k):
            yield (
                [row for row, part in zip(rows, parts, strict=True) if part != tested],
                [row for row, part in zip(rows, parts, strict=True) if part == tested],
            )

    def _holdout(self) -> Mapping[Role, Rows]:
        rows = self.dataset.rows
        roles: tuple[Role, ...] = ("pool", "validation", "test")
        shares = dict(zip(roles, self.scenario.split, strict=True))
        # Interleaved, so that a class of three rows gets every role.
        tenths = [role for turn in range(10) for role in (roles[2], *roles[:2]) if 10 * turn < shares[role]]
        parts = deal(strata_of(rows), self._groups(rows), len(tenths), derive_seed(self.seed, "holdout"))
        return {
            role: [row for row, part in zip(rows, parts, strict=True) if tenths[part] == role]
            for role in roles
        }
