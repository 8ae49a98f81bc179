"""Serve the page to this machine alone."""

import os
import signal
import socket
import webbrowser
from contextlib import suppress
from tempfile import TemporaryDirectory

import gradio as gr
import uvicorn
from fastapi import FastAPI

from reqclass.app.terminal import say
from reqclass.app.web.guard import OwnPageOnly
from reqclass.app.web.label_board import Boards
from reqclass.app.web.label_tab import build_label_tab
from reqclass.app.web.optimise_tab import OptimiseTab
from reqclass.app.web.pages import CLOSING, static
from reqclass.data.documents.formats import MAX_BYTES
from reqclass.errors import UserError
from reqclass.storage import data_folder
from reqclass.wording import count
from reqclass.workflows.saved_work import SavedWork

_HOST, _USUAL_PORTS = "127.0.0.1", range(7860, 7960)


def serve(port: int | None, opens_browser: bool) -> None:
    with _listening(port) as listener, TemporaryDirectory(prefix="reqclass-") as uploads:
        os.environ["GRADIO_TEMP_DIR"] = uploads  # its own is open to every user of the machine, and stays
        boards, optimise = Boards(), OptimiseTab()
        config = uvicorn.Config(_app(boards, optimise), log_level="critical", timeout_graceful_shutdown=1)
        address = f"http://{_HOST}:{listener.getsockname()[1]}/"
        say(
            f"The page is at {address} and your labels are kept in {data_folder('labelling')}. "
            "Ctrl-C stops it."
        )
        for work, record, changed in SavedWork.kept():
            say(
                f"  {changed:%Y-%m-%d}  {record.name}, {count(len(record.answers), 'answer')}: "
                f"{address}?work={work.key}"
            )
        for name in {"SIGTERM", "SIGHUP"} & vars(signal).keys():  # end as on Ctrl-C, so that no upload stays
            signal.signal(getattr(signal, name), signal.default_int_handler)
        if opens_browser:
            webbrowser.open(address)
        try:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        finally:
            CLOSING.set()
            optimise.close()


def _listening(port: int | None) -> socket.socket:
    for each in _USUAL_PORTS if port is None else [port]:
        with suppress(OSError, OverflowError):
            return socket.create_server((_HOST, each))
    raise UserError(f"Port {port or _USUAL_PORTS[0]} is not free. Name another with --port.")


def _app(boards: Boards, optimise: OptimiseTab) -> FastAPI:
    with gr.Blocks(title="reqclass", analytics_enabled=False, fill_width=True) as page:
        gr.HTML("<h1>reqclass</h1>", js_on_load=None)
        with gr.Tab("Label"):
            build_label_tab(page, boards)
        with gr.Tab("Optimise a prompt"):
            optimise.build(page)
    page.queue(default_concurrency_limit=None, api_open=False)  # no tab waits for another's turn
    app = FastAPI(openapi_url=None)
    app.add_middleware(OwnPageOnly)
    app.get("/labelled/{key}/{suffix}")(boards.download)
    app.get("/study/{key}")(optimise.download)
    theme = gr.themes.Default(primary_hue="blue", font=["system-ui", "sans-serif"], font_mono=["monospace"])
    gr.mount_gradio_app(
        app,
        page,
        "/",
        theme=theme,
        css=static("page.css"),
        footer_links=[],
        max_file_size=MAX_BYTES,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
    )
    return app
