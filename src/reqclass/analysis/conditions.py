"""Group runs: those that differ in the seed alone, and those that were tested in the same way."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple, TypeVar

from reqclass.analysis import naming
from reqclass.analysis.naming import Flat
from reqclass.analysis.runs import Run
from reqclass.storage import digest

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
_SCENARIOS = ("mixed", "cross", "intra", "intra_cross", "holdout", "evaluate")


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


class Mean(NamedTuple):
    mean: float
    sd: float | None  # None of a single value

    @classmethod
    def of(cls, values: Iterable[float]) -> "Mean":
        known = list(values)
        return cls(statistics.fmean(known), statistics.stdev(known) if len(known) > 1 else None)

    def __str__(self) -> str:
        return f"{self.mean:.3f}" + ("" if self.sd is None else f" ± {self.sd:.3f}")


@dataclass(frozen=True)
class Place:
    """Where runs were tested."""

    dataset: str  # with its task or hash, if that is needed to tell it from another
    scenario: str
    folds: str | None
    options: str  # the scenario's unusual settings
    targets: tuple[str, ...]

    @property
    def protocol(self) -> str:
        details = ", ".join(filter(None, [self.folds and f"{self.folds} folds", self.options]))
        return f"{self.scenario} ({details})" if details else self.scenario

    def data(self, target: str) -> str:
        return self.dataset if len(self.targets) == 1 else f"{self.dataset} {target}"

    def title(self, target: str | None = None) -> str:
        return f"{self.data(target) if target else self.dataset}, {self.protocol}"


@dataclass(frozen=True, eq=False)
class Condition:
    """Runs that differ in nothing but the seed."""

    place: Place
    method: str  # with its unusual settings
    model: str
    settings: Flat
    runs: Sequence[Run]

    @property
    def variant(self) -> str:
        return f"{self.method} ({self.model})" if self.model else self.method

    @property
    def name(self) -> str:
        return self.variant if self.size is None else f"{self.variant}, {self.size} labels"

    @property
    def size(self) -> int | None:
        """How many labels it had; None: all that the scenario gives."""
        return self.settings.get(naming.size_key(self.settings))

    @property
    def prompts(self) -> bool:
        return "backend.name" in self.settings

    @property
    def searches(self) -> bool:
        return bool(self.runs[0].searches)

    @cached_property
    def scores(self) -> dict[str, Mean]:
        """Macro-F1, by target."""
        return {t: Mean.of(run.predicted[t].macro_f1 for run in self.runs) for t in self.place.targets}

    @cached_property
    def overall(self) -> Mean:
        return Mean.of(map(overall_score, self.runs))


def overall_score(run: Run) -> float:
    """Macro-F1, as the mean over a task's targets."""
    return statistics.fmean(each.macro_f1 for each in run.predicted.values())


def rows_of(run: Run) -> str:
    return next(iter(run.predicted.values())).rows


def by_place(conditions: Iterable[Condition]) -> dict[Place, list[Condition]]:
    return grouped(conditions, lambda condition: condition.place)


def rivals_from_prompting(place: Place, conditions: Iterable[Condition]) -> list[Condition]:
    """Prompting that a team could use instead. With a project's own labels, it could also do without them."""
    own = [each for each in conditions if each.place.dataset == place.dataset]
    if place.scenario not in ("intra", "intra_cross"):
        return [each for each in own if each.prompts and each.place == place]
    rows = {rows_of(run) for each in own if each.place == place for run in each.runs}
    folds = next(_project_folds(each) for each in own if each.place == place)
    return [
        each
        for each in own
        if each.prompts and _project_folds(each) == folds and rows_of(each.runs[0]) in rows
    ]


def _project_folds(condition: Condition) -> list[object]:
    keys = ("scenario.folds", "scenario.outer_folds", "scenario.repeats", "keep_duplicates_together")
    return [condition.settings.get(key) for key in keys]


def conditions_of(runs: Sequence[Run]) -> list[Condition]:
    """In an order that does not depend on how the runs were named."""
    groups = list(grouped(runs, lambda run: digest(naming.settings_of(run.config))).values())
    settings = [naming.settings_of(group[0].config) for group in groups]
    datasets = _dataset_names(runs)
    splits_copies_both_ways = {True, False} <= {each.get("keep_duplicates_together") for each in settings}
    conditions = []
    for own, group, (method, model) in zip(settings, groups, _variant_names(settings), strict=True):
        is_marked = splits_copies_both_ways and own.get("keep_duplicates_together") is False
        options = f"{naming.scenario_options(own)} {'keep_duplicates_together=false' * is_marked}".strip()
        scenario, folds = own.get("scenario.name", "evaluate"), own.get("scenario.folds")
        place = Place(datasets[_data_key(own)], scenario, folds, options, tuple(group[0].predicted))
        conditions.append(Condition(place, method, model, own, sorted(group, key=lambda run: run.seed or 0)))
    return sorted(conditions, key=_order)


def _order(each: Condition) -> tuple[object, ...]:
    place = each.place
    where = place.dataset, _SCENARIOS.index(place.scenario), place.protocol
    return *where, each.method, each.model, each.size is None, each.size


def _data_key(settings: Flat) -> tuple[str, str, str]:
    return settings["dataset.name"], settings["task.name"], settings["dataset.hash"]


def _dataset_names(runs: Sequence[Run]) -> Mapping[tuple[str, str, str], str]:
    plain: dict[tuple[str, str, str], str] = {}
    for run in runs:
        source = run.config["dataset"]
        name = PurePath(source.get("path", source["name"])).name
        key = (source["name"], run.config["task"]["name"], source["hash"])
        plain[key] = min(name, plain.get(key, name))
    names = {}
    for name, keys in grouped(plain, plain.__getitem__).items():
        tasks = [task for _, task, _ in keys]
        for key in keys:
            _, task, content = key
            names[key] = (
                name + f"/{task}" * (len(set(tasks)) > 1) + f" #{content[:8]}" * (tasks.count(task) > 1)
            )
    return names


def _variant_names(settings: Sequence[Flat]) -> list[tuple[str, str]]:
    """Method and model. On one dataset, two variants never share both."""
    variants = [naming.variant_of(each) for each in settings]
    names = [(naming.method_name(each), naming.model_name(each.get("model.name", ""))) for each in variants]
    identities = list(map(digest, variants))
    uses = Counter(identities)
    for alike in grouped(range(len(names)), lambda at: (_data_key(settings[at]), names[at])).values():
        # The commonest keeps its plain name, under which it is compared across datasets.
        most = max(uses[identities[at]] for at in alike)
        commonest = {identities[at] for at in alike if uses[identities[at]] == most}
        for at, words in zip(alike, naming.distinctions([variants[at] for at in alike]), strict=True):
            if {identities[at]} != commonest:
                names[at] = f"{names[at][0]} {words}".strip(), names[at][1]
    return names
