"""The board, as the page shows it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from reqclass.app.file_notes import model_notes, outcome_notes, reading_notes, truncation_notes
from reqclass.app.web.pages import render
from reqclass.data.documents.formats import output_suffixes
from reqclass.data.specification.table import Row
from reqclass.data.tasks import OUTSIDE_THE_TASK
from reqclass.errors import Settings
from reqclass.workflows.audit import USUAL_ROWS
from reqclass.workflows.live import LiveLabelling

_KEYS = "1234567890abcdefghijklmnopqrtvwxyz"  # s skips, and u undoes
_ROWS_A_PAGE = 25


class View(Settings):
    """What a tab is looking at. It sends this along with every action."""

    work: str
    page: int = 0
    order: Literal["file", "doubt"] = "file"


@dataclass(frozen=True)
class Board:
    live: LiveLabelling

    @cached_property
    def rows(self) -> list[Row]:
        return list(self.live.specification.texts)

    def html(self, view: View, question: tuple[Row, str] | None) -> str:
        outcome, before = self.live.outcome, self.live.previous.answers
        answers = {target: outcome.answers[target] for target in outcome.probabilities}
        changed = np.any(
            [own.predicted != before[target].predicted for target, own in answers.items()], axis=0
        )
        order: NDArray[np.intp] = np.arange(len(self.rows))
        if view.order == "doubt":
            order = np.min([own.confidence for own in answers.values()], axis=0).argsort(kind="stable")
        pages = math.ceil(len(order) / _ROWS_A_PAGE)
        page = min(max(view.page, 0), pages - 1)
        shown = order[page * _ROWS_A_PAGE :][:_ROWS_A_PAGE].tolist()
        return render(
            "board",
            view={"work": view.work, "page": page, "order": view.order},
            question=self._question(*question) if question else None,
            targets=list(answers),
            rows=[self._entry(at) | {"is_changed": changed[at]} for at in shown],
            pages=pages,
            answers=len(self.live.answers),
            labelled=len(outcome.labels),
            changed=int(changed.sum()),
            drawn=len(outcome.drawn),
            unchecked=len(outcome.unchecked),
            summary=list(outcome_notes(outcome)),
            **self._unchanging,
        )

    @cached_property
    def _unchanging(self) -> Mapping[str, Any]:
        live, specification = self.live, self.live.specification
        notes = reading_notes(specification), model_notes(live.labelling), truncation_notes(live.truncated)
        suffixes = output_suffixes(specification.document)
        return {
            "name": specification.document.path.name,
            "notes": [note for some in notes for note in some],
            "suffixes": {suffix: specification.loses_parts_as(suffix) for suffix in suffixes},
            "draw": USUAL_ROWS,
        }

    def _question(self, row: Row, target: str) -> dict[str, Any]:
        specification = self.live.specification
        words = next(each.choices for each in specification.task.targets if each.name == target)
        choices = [(_KEYS[at : at + 1], word) for at, word in enumerate(words)]
        return self._entry(specification.positions[row]) | {"target": target, "choices": choices}

    def _entry(self, at: int) -> dict[str, Any]:
        row, outcome = self.rows[at], self.live.outcome
        labels = outcome.labels.get(row, {})
        return {
            "at": at,
            "text": self.live.specification.texts[row],
            "labels": {target: label or OUTSIDE_THE_TASK for target, label in labels.items()},
            "answers": {
                name: (own.predicted[at], own.confidence[at]) for name, own in outcome.answers.items()
            },
            "is_drawn": row in outcome.unchecked,  # its prediction would sway the person who checks it
            "is_doubtful": outcome.doubtful[at],
            "is_open": bool(self.live.open_targets(row)),
        }
