"""Teach the probe from outside data and a project's own labels."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reqclass.data.requirements import Dataset, Requirement
from reqclass.data.tasks import Target, Task
from reqclass.experiment.job import versions
from reqclass.methods.contract import Example, Method
from reqclass.methods.saved import Manifest, fingerprint
from reqclass.scenarios.splits import Role
from reqclass.workflows.classifier import Classifier
from reqclass.workflows.language import foreign_language
from reqclass.workflows.probe_choice import Effort, Probes, choose_probes

_MOST_ROWS = 10_000  # to learn one target from; their covariance takes 0.8 GB
_SEED = 0
# Its invented rows are easier than real ones, so a fit on them would be far too sure. See docs/probe.md.
_STARTER_SHARPNESS = {"two classes": 1.5, "more": 3}


@dataclass(frozen=True)
class Lesson:
    """What the probe is to learn from. A row need not have a label for every target."""

    task: Task
    own: Sequence[Requirement]
    outside: Sequence[Requirement]
    references: tuple[str, ...]
    source: str
    credit: str
    left_out: int  # rows beyond the most that it takes

    @classmethod
    def of(cls, task: Task, name: str, own: Sequence[Requirement], references: Sequence[Dataset]) -> "Lesson":
        outside = [
            replace(row, project=f"{at} {row.project}")
            for at, each in enumerate(references)
            for row in each.rows
        ]
        most = _MOST_ROWS // math.ceil(math.sqrt(len(task.targets)))
        kept = at_most(own, most)
        others = at_most(outside, most - len(kept))
        names = tuple(each.name for each in references)
        source = ", ".join([*[name] * bool(own), *names])
        credits = ["the owner of the data" * bool(own), *(each.credit for each in references)]
        left_out = len(own) + len(outside) - len(kept) - len(others)
        return cls(task, kept, others, names, source, "; ".join(filter(None, credits)), left_out)

    @property
    def texts(self) -> list[str]:
        return [row.text for row in (*self.outside, *self.own)]

    @cached_property
    def untaught(self) -> frozenset[str]:
        """The targets that lack labels of two classes."""
        rows = (*self.outside, *self.own)
        return frozenset(
            t.name for t in self.task.targets if len({r.labels.get(t.name) for r in rows} - {None}) < 2
        )

    def probes(self, effort: Effort, is_english: bool, settings: Sequence[str]) -> Probes:
        """`is_english` is said of the texts to classify."""
        is_english = is_english and not foreign_language(row.text for row in self.outside)
        is_invented = self.references == ("starter",) and len(self.own) <= len(self.outside)
        sharpness = _STARTER_SHARPNESS["two classes" if len(self.task.targets[0].classes) == 2 else "more"]
        modest = [f"method.sharpness={sharpness}"] if is_invented else []
        return choose_probes(self.task, effort, is_english, [*modest, *settings])

    def teach(self, probes: Probes) -> Classifier:
        fitted = {
            target.name: self._fitted(probes.methods[target.name], target) for target in self.task.targets
        }
        manifest = Manifest(
            task=self.task.name,
            classes={target.name: target.classes for target in self.task.targets},
            method=probes.method,
            model=probes.model,
            oversample=False,
            dataset=self.source,
            credit=self.credit,
            versions=versions(),
            trained_on=sorted(map(fingerprint, self.texts)),
        )
        return Classifier(self.task, fitted, manifest, self.untaught)

    def _fitted(self, method: Method[Any], target: Target) -> Method[Any]:
        if target.name in self.untaught:
            return method
        outside = outside_examples(self.outside, target)
        own = own_examples(self.own, target, "internal")
        if not (own and outside):
            return method.fit(own or outside, _SEED)
        return method.fit(outside, _SEED).continue_on(own, _SEED)


def own_examples(rows: Iterable[Requirement], target: Target, role: Role) -> list[Example]:
    return [Example(row.text, row.labels[target.name], role) for row in rows if target.name in row.labels]


def outside_examples(rows: Sequence[Requirement], target: Target) -> list[Example]:
    # Two files may spell a team's class differently.
    classes = {word: target.class_of(word) for word in {row.labels[target.name] for row in rows}}
    return [Example(row.text, classes[row.labels[target.name]] or "", project=row.project) for row in rows]


def at_most(rows: Sequence[Requirement], most: int) -> Sequence[Requirement]:
    return rows if len(rows) <= most else random.Random(_SEED).sample(rows, most)
