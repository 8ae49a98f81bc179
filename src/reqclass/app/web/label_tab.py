"""The Label tab: from an upload to the board."""

from typing import Any

import gradio as gr

from reqclass.app.web.file_form import FileForm, Values
from reqclass.app.web.label_board import Boards
from reqclass.app.web.pages import ShownProgress, errors_as_toasts, panel, render, static
from reqclass.data.documents.document import Document
from reqclass.data.tasks import TASK_NAMES
from reqclass.workflows.labelling import Labelling, Options
from reqclass.workflows.saved_work import SavedWork

_EFFORTS = [("Usual", "usual"), ("Fast", "fast"), ("Thorough", "thorough")]
# The address names the work before the texts are read, so that a reload meanwhile finds it.
_REMEMBER = "key => { if (key) history.replaceState(null, '', `?work=${key}`) }"


def build_label_tab(page: gr.Blocks, boards: Boards) -> None:
    with gr.Column() as setup:
        with gr.Row():
            task = gr.Dropdown(list(TASK_NAMES), value="fr_nfr", label="Task")
            effort = gr.Radio(_EFFORTS, value="usual", label="Model")
        form = FileForm("label", task)
        earlier = panel("earlier")
        start = gr.Button("Classify", variant="primary")
    key = gr.Textbox(visible="hidden")
    waiting = panel("waiting", min_height=80, visible=False)
    board = panel("board", js_on_load=static("board.js"), server_functions=[boards.act_function()])

    def create(values: Values) -> str:
        with errors_as_toasts():
            document, selection = form.chosen(values)
            return SavedWork.create(
                Labelling.of(document, Options(values[task], selection, effort=values[effort]))
            ).key

    def key_in_address(request: gr.Request) -> str:
        return str(request.query_params.get("work", ""))

    def wait(work: str) -> Any:
        return gr.Column(visible=not work), gr.HTML(visible=bool(work))

    def show(work: str, progress: gr.Progress = gr.Progress()) -> Any:  # noqa: B008 (how Gradio asks for it)
        progress(0, desc="Waiting for the model. The first time, it is downloaded")
        return boards.opened(work, ShownProgress(progress).begin) if work else "", gr.HTML(visible=False)

    def offer(document: Document | None) -> str:
        return render("earlier", works=SavedWork.kept(on=document) if document else [])

    form.loaded.then(offer, form.document, earlier, show_progress="hidden")
    for named in (start.click(create, {*form.inputs, effort}, key), page.load(key_in_address, None, key)):
        waits = named.success(None, key, js=_REMEMBER).then(
            wait, key, [setup, waiting], show_progress="hidden"
        )
        waits.then(show, key, [board, waiting], show_progress_on=waiting)
