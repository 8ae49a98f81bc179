"""The labelling that is open in the tabs, and what they do to it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from starlette.responses import Response

from reqclass.app.web.board_view import Board, View
from reqclass.app.web.pages import attachment, render
from reqclass.data.specification.table import Row
from reqclass.errors import UserError, checked
from reqclass.workflows.columns import classified_file
from reqclass.workflows.labelling import Begin, begin_unobserved
from reqclass.workflows.live import Answer
from reqclass.workflows.saved_work import Record, SavedWork

_MOST_OPEN = 4  # works in memory; another is opened again from the disk


class _Action(View):
    act: Literal["answer", "undo", "draw", "focus", "view", "delete"] = "view"
    row: int = -1  # among the requirements
    target: str = ""
    word: str = ""


@dataclass
class _Open:
    work: SavedWork
    record: Record
    board: Board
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
            return self._acted(action, begin_unobserved)

        return act

    def download(self, key: str, suffix: str) -> Response:
        def make() -> tuple[str, bytes]:
            opened = self._get(key, begin_unobserved)
            with opened.lock:
                name = opened.board.live.specification.document.path.stem.removesuffix("-labelled")
                return f"{name}-labelled.{suffix}", classified_file(
                    opened.board.live.final_outcome(), f".{suffix}"
                )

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
                return opened.board.html(action, _act(opened, action))
        except (UserError, OSError) as error:
            self._open.pop(str(values.get("work")), None)  # it may hold an answer that the disk lacks
            return render("closed", message=error)

    def _get(self, key: str, begin: Begin) -> _Open:
        with self._opening.setdefault(key, threading.Lock()):
            if not (opened := self._open.pop(key, None)):
                work = SavedWork(key)
                live = work.resume(record := work.record(), begin)
                opened = _Open(work, record, Board(live))
            self._open[key] = opened
            for oldest in list(self._open)[:-_MOST_OPEN]:
                self._open.pop(oldest, None)
            return opened


def _act(opened: _Open, action: _Action) -> tuple[Row, str] | None:
    """Returns the question to show next."""
    live, rows = opened.board.live, opened.board.rows
    row = rows[action.row] if 0 <= action.row < len(rows) else None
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
