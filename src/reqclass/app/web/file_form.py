"""Upload a file, and confirm what was found in it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import gradio as gr

from reqclass.app.file_notes import reading_notes
from reqclass.app.web.pages import panel, render
from reqclass.data.documents.document import Document
from reqclass.data.documents.formats import READERS, open_document
from reqclass.data.specification.own_columns import is_own
from reqclass.data.specification.selection import Selection, parse_classes, parse_label_map
from reqclass.data.specification.sheets import find_tables
from reqclass.data.specification.specification import read_specification, task_named
from reqclass.data.specification.table import Table
from reqclass.errors import UserError

_FOUND, _NONE = "(found from the content)", "(none)"
_PREVIEWED_ROWS = 5

Values = Mapping[Any, Any]  # by component, as Gradio passes a set of inputs


class FileForm:
    def __init__(self, name: str, task: gr.Dropdown) -> None:
        self._task, self.document = task, gr.State()
        self.upload = gr.File(
            label=f"Specification ({', '.join(READERS)})", height=130, elem_id=f"{name}-file"
        )
        with gr.Column(visible=False) as self.fields:
            with gr.Row():
                self._text = gr.Dropdown(
                    [],
                    multiselect=True,
                    allow_custom_value=True,
                    label="Text columns",
                    info="None: those found, as shown below",
                )
                self._sheets = gr.Dropdown(
                    [], multiselect=True, label="Sheets", info="None: all with that column"
                )
                self._label = gr.Dropdown(
                    [_FOUND], value=_FOUND, label="Label column", info="One that holds labels already"
                )
            with gr.Row():
                self._map = gr.Textbox(
                    label="Label map",
                    info="Your words to classes",
                    lines=2,
                    placeholder="Business=functional\n*=ignore",
                )
                self._where = gr.Textbox(
                    label="Only rows where",
                    info="A condition a line",
                    lines=2,
                    placeholder="Issue Type=Story",
                )
                self._classes = gr.Textbox(
                    label="Own classes", info="For the task custom", placeholder="billing, reports"
                )
        self._preview = panel(f"{name}-preview")
        self.inputs = {
            task,
            self.document,
            self._text,
            self._sheets,
            self._label,
            self._map,
            self._where,
            self._classes,
        }

        filled = [self.document, self.fields, self._text, self._sheets, self._label, self._preview]
        self.loaded = self.upload.change(self._load, self.upload, filled).then(
            self._show, self.inputs, self._preview
        )
        changes = [each.input for each in (task, self._text, self._sheets, self._label)]
        changes += [each.blur for each in (self._map, self._where, self._classes)]
        gr.on(
            changes,
            self._show,
            self.inputs,
            self._preview,
            trigger_mode="always_last",
            show_progress="hidden",
        )

    def chosen(self, values: Values) -> tuple[Document, Selection]:
        if values[self.document] is None:
            raise UserError("Upload a file first.")
        label = values[self._label]
        return values[self.document], Selection(
            text_column=values[self._text],
            sheet=values[self._sheets],
            where=_lines(values[self._where]),
            label_column=None if label in (_FOUND, _NONE) else label,
            label_map=parse_label_map(_lines(values[self._map])),
            no_labels=label == _NONE,
            classes=parse_classes(values[self._classes] or "") if values[self._task] == "custom" else (),
        )

    def _load(self, upload: str | None) -> Values:
        hidden = {self.document: None, self.fields: gr.Column(visible=False)}
        if not upload:
            return hidden | {self._preview: ""}
        try:
            with _under_own_name(Path(upload)):
                document = open_document(Path(upload))
        except UserError as error:
            return hidden | {self._preview: render("preview", error=error)}
        finally:
            Path(upload).unlink(missing_ok=True)  # from here on it is in memory
        tables: list[Table] = []
        with suppress(UserError):  # the preview says what is wrong
            tables = find_tables(document, Selection())
        names = list(
            dict.fromkeys(name for table in tables for name in table.names if name and not is_own(name))
        )
        return {
            self.document: replace(document, path=Path(document.path.name)),
            self.fields: gr.Column(visible=True),
            self._text: gr.Dropdown(names, value=[]),
            self._sheets: gr.Dropdown([sheet.name for sheet in document.sheets], value=[]),
            self._label: gr.Dropdown([_FOUND, _NONE, *names], value=_FOUND),
        }

    def _show(self, values: Values) -> Any:
        if values[self.document] is None:
            return gr.skip()
        try:
            document, selection = self.chosen(values)
            found = read_specification(document, task_named(values[self._task]), selection)
        except UserError as error:
            return render("preview", error=error)
        texts = list(islice(found.texts.values(), _PREVIEWED_ROWS))
        return render("preview", error=None, notes=list(reading_notes(found)), texts=texts)


def _lines(text: str | None) -> tuple[str, ...]:
    return tuple(line.strip() for line in (text or "").splitlines() if line.strip())


@contextmanager
def _under_own_name(upload: Path) -> Iterator[None]:
    """The folder that an upload went to means nothing to the user."""
    try:
        yield
    except UserError as error:
        raise UserError(str(error).replace(str(upload), upload.name)) from error
