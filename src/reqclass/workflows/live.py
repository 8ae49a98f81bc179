"""Label a specification one answer at a time, with every prediction following at once."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reqclass.data.specification.label_words import Labels
from reqclass.data.specification.own_columns import label_column
from reqclass.data.specification.table import Row
from reqclass.errors import UserError
from reqclass.experiment.choosing import choose_batch, most_useful
from reqclass.models.resident import MODELS_IN_USE
from reqclass.workflows.audit import USUAL_ROWS, draw, held_out
from reqclass.workflows.labelling import NEXT_ROWS, Begin, Labelling
from reqclass.workflows.outcome import Outcome

_MOST_TEXTS = 20_000  # for a task with one or two targets; each keeps 35 KB a text in memory
SKIPPED = ""


class Answer(NamedTuple):
    row: Row
    target: str
    word: str  # one of the target's choices, or SKIPPED


def check_size(labelling: Labelling) -> None:
    specification = labelling.specification
    most = _MOST_TEXTS // math.ceil(len(specification.task.targets) / 2)
    if len(specification.distinct_texts) > most:
        raise UserError(
            f"The page takes {most:,} requirements for this task. Filter the rows, or use reqclass classify."
        )


class LiveLabelling:
    """The file's own labels are learned first, and stay. Answers come on top, and can be taken back."""

    def __init__(
        self, labelling: Labelling, begin: Begin, answers: Sequence[Answer], drawn: Sequence[Row]
    ) -> None:
        self.labelling, self.specification = labelling, labelling.specification
        with MODELS_IN_USE:
            classifier = labelling.classifier(begin)
            texts = self.specification.distinct_texts
            self.truncated = classifier.count_truncated(texts)
            self._choosers = {target: method.chooser(texts) for target, method in classifier.methods.items()}
        self._untaught = classifier.untaught
        self._targets = {target.name: target for target in self.specification.task.targets}
        self._open = {self._text_number(row): row for row in labelling.open_rows}
        self._closed = [at for at in range(len(texts)) if at not in self._open]
        self.answers, self.drawn = list(answers), list(drawn or labelling.drawn)
        self.outcome = self.previous = self._outcome()

    def answer(self, answer: Answer) -> None:
        if answer.target not in self.open_targets(answer.row):
            raise UserError("That row has its label from the file. Change it there.")
        if answer.word not in (*self._targets[answer.target].choices, SKIPPED):
            raise UserError(f"{answer.word!r} is not a class of {answer.target}.")
        self.answers.append(answer)
        self._update()

    def undo(self) -> Answer | None:
        undone = self.answers.pop() if self.answers else None
        self._update()
        return undone

    def draw_more(self) -> None:
        self.drawn = draw(self.specification, self.drawn, self.outcome.labels, len(self.drawn) + USUAL_ROWS)
        self._update()

    def open_targets(self, row: Row) -> list[str]:
        """Those for which the file gives it no label."""
        given = self.specification.labels.by_row.get(row, {})
        return [
            target for target in self._targets if target not in given and not row.cells(label_column(target))
        ]

    def question(self) -> tuple[Row, str] | None:
        """The last row's other targets, then the drawn rows, then the row whose label would teach most."""
        drawn = set(self.drawn)  # none of these can be skipped
        answered = {
            (row, target) for row, target, word in self.answers if word != SKIPPED or row not in drawn
        }
        rows = [*(answer.row for answer in self.answers[-1:]), *self.drawn]
        if len(taken := self._taken()) < len(self.specification.distinct_texts):
            rows.append(self._open[most_useful(self._choosers, taken)])
        questions = ((row, target) for row in rows for target in self.open_targets(row))
        return next((question for question in questions if question not in answered), None)

    def final_outcome(self) -> Outcome:
        """With rows to label next, so that the work can go on in a spreadsheet."""
        taken = self._taken()
        batch = choose_batch(
            self._choosers, min(NEXT_ROWS, len(self.specification.distinct_texts) - len(taken)), taken
        )
        return replace(self._outcome(), next_rows=[self._open[at] for at in batch])

    def _update(self) -> None:
        self.previous, self.outcome = self.outcome, self._outcome()

    def _outcome(self) -> Outcome:
        from_file, is_held_out = self.specification.labels.by_row, held_out(self.specification, self.drawn)
        answered: dict[Row, Labels] = {}
        for row, target, word in self.answers:
            if word != SKIPPED:
                answered.setdefault(row, {})[target] = self._targets[target].class_of(word)
        labels = from_file | {row: from_file.get(row, {}) | own for row, own in answered.items()}
        new_rows = labels if self._untaught else answered
        taught = {row for row in new_rows if not is_held_out(self.specification.texts[row])}
        probabilities = {}
        for target, chooser in self._choosers.items():
            is_untaught = target in self._untaught
            new = [
                (self._text_number(row), label)
                for row, own in (labels if is_untaught else answered).items()
                if (label := own.get(target)) and row in taught
            ]
            chooser.assume(new)
            probabilities[target] = chooser.probabilities()
            if is_untaught and len({label for _, label in new}) < 2:
                probabilities[target] = np.zeros_like(probabilities[target])
        return Outcome(self.specification, probabilities, labels, self.drawn, (), learns=True)

    def _taken(self) -> list[int]:
        rows = (*self.drawn, *(answer.row for answer in self.answers))
        return list({*self._closed, *map(self._text_number, rows)})

    def _text_number(self, row: Row) -> int:
        return int(self.specification.text_numbers[self.specification.positions[row]])
