"""Cross-validate methods on a file's own labels, with ever more of them."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reqclass.analysis.outlook import Outlook, Trials, outlook_of
from reqclass.data.requirements import Requirement
from reqclass.data.tasks import Target
from reqclass.errors import UserError, explaining_shortage
from reqclass.methods.contract import Example, Method
from reqclass.methods.observer import UNOBSERVED, Observer
from reqclass.metrics.intervals import Tested
from reqclass.metrics.predictions import chosen_classes
from reqclass.scenarios.sampling import deal
from reqclass.storage import derive_seed
from reqclass.wording import counted
from reqclass.workflows.candidates import PROBE, Candidate, candidates_for
from reqclass.workflows.labelling import Labelling
from reqclass.workflows.lesson import Lesson, at_most, outside_examples, own_examples

FEWEST_LABELS, MOST_LABELS = 10, 2000
FOLDS = 5
_SHARES, _SLOW_SHARES = (0.125, 0.25, 0.5, 0.75, 1), (0.25, 0.5, 1)  # of a fold's training rows
_MOST_REPEATS, _ENOUGH_PREDICTIONS = 8, 800
_SEED = 0


class _Fold(NamedTuple):
    repeat: int
    learned: Sequence[int]  # in the order in which they are added
    tested: Sequence[int]


def class_counts(rows: Sequence[Requirement], target: Target) -> Counter[str]:
    return Counter(row.labels[target.name] for row in rows if target.name in row.labels)


@dataclass(frozen=True)
class Advice:
    """A comparison that has been checked. The probe also learns from outside rows, as in classify."""

    lesson: Lesson
    candidates: Mapping[str, Candidate]
    labels: int  # of different texts, since a copy teaches nothing new
    rows: Sequence[Requirement]  # all of those, or a sample
    targets: Sequence[Target]  # those with enough labels

    @classmethod
    def of(cls, labelling: Labelling, other_methods: Sequence[str]) -> "Advice":
        lesson = labelling.source
        assert isinstance(lesson, Lesson)
        distinct = list({row.text_key: row for row in lesson.own}.values())
        rows = at_most(distinct, MOST_LABELS)
        counts = {target: class_counts(rows, target) for target in lesson.task.targets}
        targets = [
            t
            for t, own in counts.items()
            if own.total() >= FEWEST_LABELS and sum(n > 1 for n in own.values()) > 1
        ]
        if not targets:
            raise UserError(
                f"Advice takes {FEWEST_LABELS} labelled texts, with two in each of two classes. For "
                f"{lesson.task.targets[0].name}, the file has "
                f"{counted(counts[lesson.task.targets[0]]) or 'none'}. "
                "reqclass classify numbers the rows most worth labelling."
            )
        return cls(lesson, candidates_for(labelling, other_methods), len(distinct), rows, targets)

    @property
    def texts(self) -> list[str]:
        """That the probe has to read."""
        return [row.text for row in (*self.lesson.outside, *self.rows)]

    def seconds(self) -> float:
        """About how long `outlook` takes, once the probe has read the texts."""
        return sum(seconds for *_, seconds in self._work)

    def outlook(self, observer: Observer = UNOBSERVED) -> Outlook:
        answers: dict[tuple[str, float, str, int], dict[int, int]] = {}
        total, done = self.seconds(), 0.0
        with explaining_shortage():
            for name, share, target, fold, seconds in self._work:
                tested = [at for at in fold.tested if target.name in self.rows[at].labels]
                own = answers.setdefault((name, share, target.name, fold.repeat), {})
                own |= zip(tested, self._answers(name, target, fold, share, tested), strict=True)
                observer.progress((done := done + seconds) / total)
        trials: dict[str, Trials] = {}
        training = np.mean([len(fold.learned) for fold in self._folds])
        for (name, share, target_name, _), own in answers.items():
            classes = self.lesson.task.classes[target_name]
            gold = [classes.index(self.rows[at].labels[target_name]) for at in own]
            tested_rows = Tested(np.array(list(own)), np.array(gold), np.array(list(own.values())))
            trials.setdefault(name, {}).setdefault(float(share * training), []).append(tested_rows)
        return outlook_of(trials, len(self.targets[0].classes), self.labels, preferred=PROBE)

    @cached_property
    def _folds(self) -> list[_Fold]:
        repeats = min(_MOST_REPEATS, math.ceil(_ENOUGH_PREDICTIONS / len(self.rows)))
        strata, folds = [tuple(sorted(row.labels.items())) for row in self.rows], []
        for repeat in range(repeats):
            parts = deal(strata, range(len(strata)), FOLDS, derive_seed(_SEED, repeat))
            for tested in range(FOLDS):
                learned = [at for at, part in enumerate(parts) if part != tested]
                # Not stratified: a team cannot pick by class.
                random.Random(derive_seed(_SEED, repeat, tested)).shuffle(learned)
                folds.append(_Fold(repeat, learned, [at for at, part in enumerate(parts) if part == tested]))
        return folds

    @cached_property
    def _work(self) -> list[tuple[str, float, Target, _Fold, float]]:
        return [(*fit, self._seconds_for(*fit)) for fit in self._fits()]

    def _fits(self) -> Iterator[tuple[str, float, Target, _Fold]]:
        for name, candidate in self.candidates.items():
            for target in self.targets:
                for share in _SHARES if candidate.is_cheap else _SLOW_SHARES:
                    yield from (
                        (name, share, target, fold)
                        for fold in self._folds
                        if candidate.is_cheap or not fold.repeat
                    )

    def _seconds_for(self, name: str, share: float, target: Target, fold: _Fold) -> float:
        method, texts = self.candidates[name].methods[target.name], [self.rows[at].text for at in fold.tested]
        examples = self._examples(name, target, fold, share)
        return (method.fit_seconds(examples) if examples else 0) + method.predict_seconds(texts)

    def _examples(self, name: str, target: Target, fold: _Fold, share: float) -> list[Example]:
        rows = (self.rows[at] for at in fold.learned[: max(1, round(share * len(fold.learned)))])
        return own_examples(rows, target, "internal" if name == PROBE else "train")

    def _answers(
        self, name: str, target: Target, fold: _Fold, share: float, tested: Sequence[int]
    ) -> list[int]:
        """By class number; -1 for none."""
        method = self.candidates[name].methods[target.name]
        examples = self._examples(name, target, fold, share)
        start = self._outside_fits.get(target.name) if name == PROBE else None
        seed = derive_seed(_SEED, fold.repeat)
        if start:
            method = start.continue_on(examples, seed) if examples else start
        elif len(seen := {example.label for example in examples}) > 1 or not method.needs_examples:
            method = method.fit(examples, seed)
        else:
            return [target.classes.index(min(seen)) if seen else -1] * len(tested)
        probabilities = (
            method.predict_proba([self.rows[at].text for at in tested]) if tested else np.zeros((0, 1))
        )
        return list(map(int, chosen_classes(probabilities)))

    @cached_property
    def _outside_fits(self) -> dict[str, Method[Any]]:
        """Without copies of the file's labelled texts, which are all tested."""
        own = {row.text_key for row in self.rows}
        outside = [row for row in self.lesson.outside if row.text_key not in own]
        methods = self.candidates[PROBE].methods
        return {
            t.name: methods[t.name].fit(outside_examples(outside, t), _SEED) for t in self.targets if outside
        }
