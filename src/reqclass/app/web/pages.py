"""What both tabs use: templates, messages, progress and downloads."""

import html
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gradio as gr
from starlette.responses import Response

from reqclass.analysis.document.html import templates_in
from reqclass.data.specification.selection import reworded
from reqclass.errors import UserError
from reqclass.methods.observer import Observer
from reqclass.wording import duration

CLOSING = threading.Event()
_FOLDER = Path(__file__).parent
_FIELDS = {
    "--text-column": "“Text columns”",
    "--sheet": "“Sheets”",
    "--where": "“Only rows where”",
    "--label-column": "“Label column”",
    "--no-labels": "that field",
    "--label-map": "“Label map”",
    "--classes": "“Own classes”",
    "dataset.label_column": "“Label column”",
}
_TEMPLATES = templates_in(_FOLDER / "templates")
_TEMPLATES.filters["for_page"] = lambda message: reworded(str(message), _FIELDS)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def static(name: str) -> str:
    return (_FOLDER / "static" / name).read_text("utf-8")


def panel(name: str, js_on_load: str | None = None, **options: Any) -> gr.HTML:
    """A place for a template's output."""
    return gr.HTML(elem_id=name, elem_classes="rc", apply_default_css=False, js_on_load=js_on_load, **options)


@contextmanager
def errors_as_toasts() -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        message = html.escape(reworded(str(error), _FIELDS))  # a toast shows HTML
        raise gr.Error(message, duration=20, print_exception=False) from error


class ShownProgress(Observer):
    def __init__(self, show: Callable[..., Any]) -> None:
        self._show, self._words = show, ""

    def begin(self, seconds: float) -> Observer:
        self._words = f"Reading the texts, which takes about {duration(seconds)}"
        self.progress(0)
        return self

    def progress(self, done: float) -> None:
        if CLOSING.is_set():
            raise UserError("reqclass has been stopped.")
        self._show(done, desc=self._words)


def attachment(make: Callable[[], tuple[str, bytes]]) -> Response:
    try:
        name, content = make()
    except UserError as error:
        return Response(str(error), 400, media_type="text/plain")
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, '')}",
        "Cache-Control": "no-store",
    }
    return Response(content, headers=headers, media_type="application/octet-stream")
