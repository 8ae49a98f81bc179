"""What can be predicted: tasks, their targets, and the words that labels are written in."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

SUBCLASSES = (
    "availability",
    "fault tolerance",
    "legal",
    "look and feel",
    "maintainability",
    "operational",
    "performance",
    "portability",
    "scalability",
    "security",
    "usability",
)
TOP4 = ("usability", "security", "operational", "performance")
YES_NO = ("yes", "no")
OUTSIDE_THE_TASK = "other"
_ABBREVIATIONS = {
    "f": "functional",
    "fr": "functional",
    "nf": "nonfunctional",
    "nfr": "nonfunctional",
    "sec": "security",
    "nonsec": "nonsecurity",
    "functionalrequirement": "functional",
    "nonfunctionalrequirement": "nonfunctional",
    "y": "yes",
    "n": "no",
    "1": "yes",
    "true": "yes",
    "0": "no",
    "false": "no",
}


def spelling_key(name: str) -> str:
    """What remains of a label or column name when case, spacing and a final full stop are ignored.

    >>> spelling_key("Non functional. ") == spelling_key("non-functional")
    True
    """
    plain = unicodedata.normalize("NFKC", name).casefold().replace("&", "and").rstrip(". ")
    return re.sub(r"\s+|(?<=[^\W\d])[_\-\u2010-\u2015]", "", plain)


def _word(label: str) -> str:
    key = spelling_key(label)
    return _ABBREVIATIONS.get(key, key)


def is_yes_or_no(label: str) -> bool:
    return _word(label) in YES_NO


@dataclass(frozen=True)
class Target:
    """One single-label problem.

    `synonyms` gives the class that other labels imply, or None for rows that are outside the task.
    """

    name: str
    classes: tuple[str, ...]
    synonyms: Mapping[str, str | None] = field(default_factory=dict, compare=False)

    @property
    def choices(self) -> tuple[str, ...]:
        """What a person can answer."""
        return (*self.classes, OUTSIDE_THE_TASK) if OUTSIDE_THE_TASK in self.synonyms else self.classes

    def class_of(self, label: str) -> str | None:
        """The class that a label stands for. Raises KeyError if the label does not decide it."""
        meanings = {**self.synonyms, **{name: name for name in self.classes}}
        by_key = {spelling_key(word): meaning for word, meaning in meanings.items()}
        key = spelling_key(label)
        return by_key[key if key in by_key else _word(label)]


@dataclass(frozen=True)
class DerivedTarget:
    """A target that is not learned: it is "yes" where other targets have the classes in `requires`."""

    name: str
    requires: Mapping[str, str]

    def class_given(self, labels: Mapping[str, str]) -> str:
        return "yes" if all(labels[target] == name for target, name in self.requires.items()) else "no"


@dataclass(frozen=True)
class Task:
    name: str
    targets: tuple[Target, ...]
    derived: tuple[DerivedTarget, ...] = ()

    @property
    def has_classes(self) -> bool:
        """False of a custom task before its labels have been read."""
        return bool(self.targets[0].classes)

    @property
    def classes(self) -> dict[str, tuple[str, ...]]:
        """The classes of every target that gets scored, learned or derived."""
        return {t.name: t.classes for t in self.targets} | {d.name: YES_NO for d in self.derived}


def _binary(name: str, others: Sequence[str] = ()) -> Target:
    negative = f"non-{name}"
    return Target(name, (name, negative), dict.fromkeys([*others, "no"], negative) | {"yes": name})


def _among(name: str, classes: tuple[str, ...]) -> Target:
    return Target(name, classes, dict.fromkeys(["functional", OUTSIDE_THE_TASK, *SUBCLASSES]))


_FR_NFR = Target("fr_nfr", ("functional", "non-functional"), dict.fromkeys(SUBCLASSES, "non-functional"))
TASKS = {
    task.name: task
    for task in (
        Task("fr_nfr", (_FR_NFR,)),
        Task("security", (_binary("security", ["functional", *SUBCLASSES]),)),
        Task(
            "functional_quality",
            (_binary("functional"), _binary("quality")),
            (
                DerivedTarget("only_functional", {"functional": "functional", "quality": "non-quality"}),
                DerivedTarget("only_quality", {"functional": "non-functional", "quality": "quality"}),
            ),
        ),
        Task("nfr_subclass", (_among("nfr_subclass", SUBCLASSES),)),
        Task("nfr_top4", (_among("nfr_top4", TOP4),)),
        Task(
            "nfr_multilabel",
            tuple(Target(name, YES_NO, {name: "yes", f"non-{name}": "no"}) for name in SUBCLASSES),
        ),
    )
}
TASK_NAMES = (*TASKS, "custom")


def custom_task(classes: Sequence[str]) -> Task:
    return Task("custom", (Target("label", tuple(classes)),))


def subclasses_in(cell: str) -> set[str]:
    """The subclasses in a list such as "security; legal". Raises KeyError for any other word.

    >>> sorted(subclasses_in("Security; look & feel"))
    ['look and feel', 'security']
    """
    (subclass,) = TASKS["nfr_subclass"].targets
    named = (subclass.class_of(word) for word in re.split(r"[;,]", cell) if word.strip())
    return {name for name in named if name}
