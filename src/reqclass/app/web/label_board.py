"""The board on which a person answers, and the work that is open on it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from starlette.responses import Response

from reqclass.app.file_notes import model_notes, outcome_notes, reading_notes, truncation_notes
from reqclass.app.web.pages import attachment, render
from reqclass.data.documents.formats import output_suffixes
from reqclass.data.specification.table import Row
from reqclass.data.tasks import OUTSIDE_THE_TASK
from reqclass.errors import Settings, UserError, checked
from reqclass.methods.observer import UNOBSERVED
from reqclass.workflows.audit import USUAL_ROWS
from reqclass.workflows.columns import classified_file
from reqclass.workflows.labelling import Begin
from reqclass.workflows.live import Answer, LiveLabelling
from reqclass.workflows.saved_work import Record, SavedWork

_KEYS = "1234567890abcdefghijklmnopqrtvwxyz"  # s skips, and u undoes
_ROWS_A_PAGE = 25
_MOST_OPEN = 4  # works in memory; another is opened again from the disk


class _Action(Settings):
    work: str
    act: Literal["answer", "undo", "draw", "focus", "view", "delete"] = "view"
    row: int = -1  # among the requirements
    target: str = ""
    word: str = ""
    page: int = 0
    order: Literal["file", "doubt"] = "file"


@dataclass
class _Open:
    work: SavedWork
    record: Record
    live: LiveLabelling
    rows: list[Row]
    notes: list[str]
    suffixes: dict[str, bool]  # of the downloads: whether they lose parts of the file
    lock: threading.Lock = field(default_factory=threading.Lock)


class Boards:
    """Each tab knows its work by the key in its address."""

    def __init__(self) -> None:
        self._open: dict[str, _Open] = {}
        self._opening: dict[str, threading.Lock] = {}

    def opened(self, key: str, begin: Begin) -> str:
        return self._acted({"work": key}, begin)

    def act_function(self) -> Callable[[dict[str, Any]], str]:
        """Gradio sets attributes on it, which a method does not allow."""

        def act(action: dict[str, Any]) -> str:
            return self._acted(action, lambda seconds: UNOBSERVED)

        return act

    def download(self, key: str, suffix: str) -> Response:
        def make() -> tuple[str, bytes]:
            opened = self._get(key, lambda seconds: UNOBSERVED)
            with opened.lock:
                name = opened.live.specification.document.path.stem.removesuffix("-labelled")
                return f"{name}-labelled.{suffix}", classified_file(opened.live.final_outcome(), f".{suffix}")

        return attachment(make)

    def _acted(self, values: dict[str, Any], begin: Begin) -> str:
        try:
            action = checked(_Action, values)
            if action.act == "delete":
                SavedWork(action.work).delete()
                self._open.pop(action.work, None)
                return render("closed", message="The labels and the copy of the file are deleted.")
            opened = self._get(action.work, begin)
            with opened.lock:
                return _board(opened, action, _act(opened, action))
        except (UserError, OSError) as error:
            self._open.pop(str(values.get("work")), None)  # it may hold an answer that the disk lacks
            return render("closed", message=error)

    def _get(self, key: str, begin: Begin) -> _Open:
        with self._opening.setdefault(key, threading.Lock()):
            if not (opened := self._open.pop(key, None)):
                work = SavedWork(key)
                live = work.resume(record := work.record(), begin)
                notes = [
                    *reading_notes(live.specification),
                    *model_notes(live.labelling),
                    *truncation_notes(live.truncated),
                ]
                suffixes = {
                    each: live.specification.loses_parts_as(each)
                    for each in output_suffixes(live.specification.document)
                }
                opened = _Open(work, record, live, list(live.specification.texts), notes, suffixes)
            self._open[key] = opened
            for oldest in list(self._open)[:-_MOST_OPEN]:
                self._open.pop(oldest, None)
            return opened


def _act(opened: _Open, action: _Action) -> tuple[Row, str] | None:
    """Returns the question to show next."""
    live = opened.live
    row = opened.rows[action.row] if 0 <= action.row < len(opened.rows) else None
    if action.act == "focus" and row and (targets := live.open_targets(row)):
        return row, action.target if action.target in targets else targets[0]
    undone = live.undo() if action.act == "undo" else None
    if action.act == "answer" and row:
        live.answer(Answer(row, action.target, action.word))
    elif action.act == "draw":
        live.draw_more()
    if action.act in ("answer", "undo", "draw"):
        opened.record = opened.work.keep(opened.record, live.answers, live.drawn)
    return (undone.row, undone.target) if undone else live.question()


def _board(opened: _Open, action: _Action, question: tuple[Row, str] | None) -> str:
    live, specification, outcome = opened.live, opened.live.specification, opened.live.outcome
    targets = {target.name: target for target in specification.task.targets}
    changed = np.any(
        [outcome.answers[t].predicted != live.previous.answers[t].predicted for t in targets], axis=0
    )
    order = np.arange(len(opened.rows))
    if action.order == "doubt":
        order = np.min([outcome.answers[target].confidence for target in targets], axis=0).argsort(
            kind="stable"
        )
    pages = -(-len(order) // _ROWS_A_PAGE)
    page = min(max(action.page, 0), pages - 1)
    unchecked = set(outcome.unchecked)  # seeing the prediction would sway the person who checks it

    def entry(at: int) -> dict[str, Any]:
        row = opened.rows[at]
        labels = {target: label or OUTSIDE_THE_TASK for target, label in outcome.labels.get(row, {}).items()}
        answers = {target: (own.predicted[at], own.confidence[at]) for target, own in outcome.answers.items()}
        return {
            "at": at,
            "text": specification.texts[row],
            "labels": labels,
            "answers": answers,
            "is_drawn": row in unchecked,
            "is_changed": changed[at],
            "is_doubtful": outcome.doubtful[at],
            "is_open": bool(live.open_targets(row)),
        }

    asked = None
    if question:
        choices = targets[question[1]].choices
        keys = [_KEYS[at : at + 1] for at in range(len(choices))]
        asked = entry(specification.positions[question[0]]) | {
            "target": question[1],
            "choices": zip(keys, choices, strict=True),
        }
    return render(
        "board",
        view={"work": action.work, "page": page, "order": action.order},
        name=specification.document.path.name,
        question=asked,
        targets=list(targets),
        rows=[entry(at) for at in order[page * _ROWS_A_PAGE :][:_ROWS_A_PAGE].tolist()],
        pages=pages,
        answers=len(live.answers),
        labelled=len(outcome.labels),
        changed=int(changed.sum()),
        drawn=len(outcome.drawn),
        unchecked=len(unchecked),
        draw=USUAL_ROWS,
        summary=list(outcome_notes(outcome)),
        notes=opened.notes,
        suffixes=opened.suffixes,
    )
