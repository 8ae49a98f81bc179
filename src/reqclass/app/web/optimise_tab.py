"""The Optimise tab: BT-APE's five steps."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import gradio as gr
from starlette.responses import Response

from reqclass.app.web import study_view
from reqclass.app.web.file_form import Values
from reqclass.app.web.pages import attachment, errors_as_toasts, panel
from reqclass.app.web.study_form import StudyForm
from reqclass.data.requirements import one_line
from reqclass.errors import UserError
from reqclass.methods.prompts.prompt import Prompt
from reqclass.models.resident import MODELS_IN_USE
from reqclass.workflows.prompt_study import PromptStudy, export
from reqclass.workflows.study_runner import StudyRunner

_SECONDS_BETWEEN_LOOKS, _SECONDS_TO_STOP = 0.4, 5


@dataclass
class _Session:
    """What one browser tab has set up."""

    study: PromptStudy  # with the bundled definitions
    runner: StudyRunner
    definitions: dict[str, str] = field(default_factory=dict)  # as edited, by class
    key: str = field(default_factory=secrets.token_hex)


class OptimiseTab:
    def __init__(self) -> None:
        self._sessions: dict[str | None, _Session] = {}

    def build(self, page: gr.Blocks) -> None:
        prompt, self._timer = gr.State(), gr.Timer(_SECONDS_BETWEEN_LOOKS, active=False)
        with gr.Walkthrough(selected=1) as self._steps:
            with gr.Step("Data", id=1):
                form = StudyForm()
                check = gr.Button("Check the data and settings")
                data = panel("study-data")
                to_prompt = gr.Button("Next: the prompt", variant="primary")
            with gr.Step("Prompt", id=2):
                self._prompt = panel("study-prompt")
                gr.render(prompt, triggers=[prompt.change])(self._definition_fields)
            with gr.Step("Baselines", id=3):
                baseline_cost = panel("study-baseline-cost")
                baselines = self._buttons(
                    {
                        "Run the four baselines": StudyRunner.run_baselines,
                        "Stop the baselines": StudyRunner.stop,
                    }
                )
                baseline_scores = panel("study-baselines")
                self._next("Next: the search", 4)
            with gr.Step("Search", id=4):
                search_cost = panel("study-search-cost")
                searches = self._buttons(
                    {
                        "Run to the end": partial(StudyRunner.search, automatic=True),
                        "One step": partial(StudyRunner.search, automatic=False),
                        "Stop and keep the best": StudyRunner.stop,
                    }
                )
                search = panel("study-search")
                self._next("Next: the results", 5)
            with gr.Step("Results", id=5):
                results = panel("study-results")
        self._live = [baseline_scores, search, results, self._timer]

        def set_up(values: Values, request: gr.Request) -> Any:
            if MODELS_IN_USE.locked():
                gr.Info("Waiting for the work that is running.")
            with errors_as_toasts(), MODELS_IN_USE:
                study, earlier = form.study(values), self._sessions.get(request.session_hash)
                bundled = study.prompt()
                edited = (
                    earlier.definitions if earlier and tuple(earlier.definitions) == bundled.names else {}
                )
                is_shown = earlier and earlier.study.prompt() == bundled
                current = study.with_definitions(edited) if edited else study
                views, start = study_view.setup_views(current), current.prompt()
                session = self._sessions.setdefault(
                    request.session_hash, _Session(study, StudyRunner(current))
                )
                self._change(session, current)
                session.study, session.definitions = study, edited
                if is_shown:
                    return *views, gr.skip(), gr.skip()
                return *views, study_view.prompt_view(start), start

        shown = [data, baseline_cost, search_cost, self._prompt, prompt]
        check.click(set_up, form.inputs, shown)
        to_prompt.click(set_up, form.inputs, shown).success(
            lambda: gr.Walkthrough(selected=2), None, self._steps
        )
        for button, action in (baselines | searches).items():
            button.click(self._acting(action), None, self._live, show_progress="hidden")
        gr.on([self._timer.tick, self._steps.change], self._look, None, self._live, show_progress="hidden")
        page.unload(self._leave)

    def download(self, key: str) -> Response:
        def make() -> tuple[str, bytes]:
            for session in list(self._sessions.values()):
                if session.key == key and session.runner.results:
                    return "prompt-study.zip", export(dict(session.runner.results))
            raise UserError("That study is no longer open. Its runs are in the outputs folder.")

        return attachment(make)

    def close(self) -> None:
        for session in list(self._sessions.values()):
            session.runner.abandon(_SECONDS_TO_STOP)

    def _definition_fields(self, prompt: Prompt | None) -> None:
        if not prompt:
            return
        fields = [
            gr.Textbox(text, label=name, interactive=True, max_lines=8)
            for name, text in zip(prompt.names, prompt.definitions, strict=True)
        ]

        def preview(values: Values) -> str:
            return study_view.prompt_view(
                replace(prompt, definitions=tuple(one_line(values[each]) for each in fields))
            )

        def use(values: Values, request: gr.Request) -> gr.Walkthrough:
            with errors_as_toasts():
                session = self._session(request)
                definitions = {name: values[each] for name, each in zip(prompt.names, fields, strict=True)}
                in_use = session.runner.study.prompt().definitions
                if definitions != dict(zip(prompt.names, in_use, strict=True)):
                    self._change(session, session.study.with_definitions(definitions))
                    session.definitions = definitions
            return gr.Walkthrough(selected=3)

        gr.on(
            [each.change for each in fields],
            preview,
            set(fields),
            self._prompt,
            trigger_mode="always_last",
            show_progress="hidden",
        )
        gr.Button("Next: the baselines", variant="primary").click(use, set(fields), self._steps)

    def _buttons(
        self, actions: dict[str, Callable[[StudyRunner], None]]
    ) -> dict[gr.Button, Callable[[StudyRunner], None]]:
        with gr.Row():
            return {gr.Button(words): action for words, action in actions.items()}

    def _next(self, words: str, step: int) -> None:
        gr.Button(words, variant="primary").click(lambda: gr.Walkthrough(selected=step), None, self._steps)

    def _change(self, session: _Session, study: PromptStudy) -> None:
        """Results that were made with other settings must not stand beside the new ones."""
        if study != session.runner.study:
            if session.runner.is_busy:
                raise UserError("Stop the running work before you change its settings.")
            session.runner = StudyRunner(study)

    def _session(self, request: gr.Request) -> _Session:
        if request.session_hash not in self._sessions:
            raise UserError("Go through the first step first.")
        return self._sessions[request.session_hash]

    def _acting(self, action: Callable[[StudyRunner], None]) -> Callable[[gr.Request], Any]:
        def act(request: gr.Request) -> Any:
            with errors_as_toasts():
                action(self._session(request).runner)
            return self._look(request)

        return act

    def _look(self, request: gr.Request) -> Any:
        if not (session := self._sessions.get(request.session_hash)):
            return "", "", "", gr.Timer(active=False)
        runner = session.runner
        is_busy = runner.is_busy
        views = (
            study_view.baselines_view(runner),
            study_view.search_view(runner),
            study_view.results_view(runner, session.key),
        )
        # It never stops, since a look that set out before a click may come back after it.
        return *views, gr.Timer(_SECONDS_BETWEEN_LOOKS * (1 if is_busy else 5), active=True)

    def _leave(self, request: gr.Request) -> None:
        if session := self._sessions.pop(request.session_hash, None):
            session.runner.abandon()
