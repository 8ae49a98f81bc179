"""A specification with its predictions: what to tell the user, and what to write into the file."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reqclass.data.specification.label_words import Labels
from reqclass.data.specification.specification import Specification
from reqclass.data.specification.table import Row
from reqclass.methods.contract import Probabilities
from reqclass.metrics.predictions import Answers, answers_for
from reqclass.workflows.audit import Accuracy, accuracy

REVIEW_BELOW = 0.7  # confidence


@dataclass(frozen=True)
class Outcome:
    specification: Specification
    probabilities: Mapping[str, Probabilities]  # by target, with a row per distinct text
    labels: Mapping[Row, Labels]
    drawn: Sequence[Row]  # for the audit
    next_rows: Sequence[Row]
    learns: bool  # from the labels

    @cached_property
    def answers(self) -> dict[str, Answers]:
        """With an entry per requirement. One that was learned from has its label for an answer."""
        specification, drawn = self.specification, set(self.drawn)
        by_row = {target: own[specification.text_numbers] for target, own in self.probabilities.items()}
        classes = specification.task.classes
        for row, labels in self.labels.items() if self.learns else ():
            for target, label in labels.items() if row not in drawn else ():
                by_row[target][specification.positions[row]] = [name == label for name in classes[target]]
        return answers_for(specification.task, by_row)

    def counts(self, target: str) -> dict[str, int]:
        counts = Counter(self.answers[target].predicted.tolist())
        return {name: counts[name] for name in self.specification.task.classes[target]}

    @cached_property
    def doubtful(self) -> NDArray[np.bool_]:
        """The requirements that need review: unlabelled, and with a low confidence or no answer."""
        doubtful = np.zeros(len(self.specification.texts), dtype=bool)
        for target in self.probabilities:
            is_low = self.answers[target].confidence < REVIEW_BELOW
            labelled = [
                self.specification.positions[row] for row, own in self.labels.items() if target in own
            ]
            is_low[labelled] = False
            doubtful |= is_low
        return doubtful

    @cached_property
    def unchecked(self) -> list[Row]:
        return [row for row in self.drawn if len(self.labels.get(row, {})) < len(self.probabilities)]

    def accuracy(self, target: str) -> Accuracy | None:
        if not self.probabilities[target].any():
            return None
        predicted, positions = self.answers[target].predicted, self.specification.positions
        return accuracy(target, {row: predicted[positions[row]] for row in self.drawn}, self.labels)
