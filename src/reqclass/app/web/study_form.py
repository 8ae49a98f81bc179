"""The data and the settings of a prompt study."""

from typing import Any

import gradio as gr

from reqclass.app.web.file_form import FileForm, Values
from reqclass.errors import UserError
from reqclass.experiment.config import choices, compose_request
from reqclass.workflows.prompt_study import OPTIMISERS, STUDY_TASKS, PromptStudy
from reqclass.workflows.references import datasets

_OWN_FILE, _USUAL_PROPOSER = "your own file", "(default)"
_OF_SEARCH = ("iterations", "patience")


def _usual_numbers(optimiser: str) -> list[int]:
    method = compose_request("optimize", [f"method={optimiser}"]).values["method"]
    return [method[key] for key in _OF_SEARCH]


class StudyForm:
    def __init__(self) -> None:
        usual = compose_request("optimize", []).values
        with gr.Row():
            self._dataset = gr.Dropdown([*datasets(), _OWN_FILE], value="starter", label="Data")
            self._task = gr.Dropdown(
                list(STUDY_TASKS), value=usual["task"]["name"], label="Task to prompt for"
            )
        with gr.Column(visible=False) as own:
            self._file = FileForm("study", self._task)
        models = choices("proposer")  # those that can be prompted
        with gr.Row():
            self._backend = gr.Dropdown(choices("backend"), value="auto", label="Back end")
            self._address = gr.Textbox(label="Server address", placeholder="http://localhost:11434/v1")
            self._model = gr.Dropdown(
                models, value="flan_t5_base", allow_custom_value=True, label="Model to prompt"
            )
            self._proposer = gr.Dropdown(
                [_USUAL_PROPOSER, *models], value=_USUAL_PROPOSER, allow_custom_value=True, label="Proposer"
            )
        pool, validation, _ = usual["scenario"]["split"]
        with gr.Row():
            self._pool = gr.Number(pool, label="Pool %", step=10, precision=0, min_width=100)
            self._validation = gr.Number(
                validation, label="Validation %", step=10, precision=0, min_width=100
            )
            self._optimiser = gr.Dropdown(list(OPTIMISERS), value=usual["method"]["name"], label="Optimiser")
            self._seed = gr.Number(usual["seed"], label="Seed", precision=0, min_width=100)
            self._numbers = {
                key: gr.Number(usual["method"][key], label=key.capitalize(), precision=0, min_width=100)
                for key in ("votes", *_OF_SEARCH)
            }
        self.inputs: set[Any] = {
            *(self._dataset, self._backend, self._address, self._model, self._proposer, self._optimiser),
            *(self._pool, self._validation, self._seed, *self._numbers.values(), *self._file.inputs),
        }
        self._dataset.input(
            lambda name: gr.Column(visible=name == _OWN_FILE), self._dataset, own, show_progress="hidden"
        )
        self._optimiser.change(  # `input` also fires when the field merely loses the focus
            _usual_numbers,
            self._optimiser,
            [self._numbers[key] for key in _OF_SEARCH],
            show_progress="hidden",
        )

    def study(self, values: Values) -> PromptStudy:
        if empty := [each.label for each in (self._pool, self._validation, self._model) if not values[each]]:
            raise UserError(f"Fill in “{empty[0]}”.")
        pool, validation = values[self._pool], values[self._validation]
        numbers = {f"method.{key}": values[field] for key, field in self._numbers.items()}
        shared = {
            "seed": values[self._seed],
            "scenario.split": [pool, validation, 100 - pool - validation],
            "method.votes": numbers.pop("method.votes"),
            "backend.base_url": (values[self._address] or "").strip() or None,
        }
        proposer = "" if values[self._proposer] == _USUAL_PROPOSER else values[self._proposer] or ""
        study = PromptStudy(
            values[self._dataset],
            values[self._task],
            values[self._backend],
            values[self._model].strip(),
            proposer.strip(),
            values[self._optimiser],
            shared,
            numbers,
        )
        return study.on_file(*self._file.chosen(values)) if study.dataset == _OWN_FILE else study
