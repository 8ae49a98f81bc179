"""Run train.py, optimize.py and evaluate.py under Hydra."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import hydra
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from reqclass.app.terminal import errors_as_one_line, importing, silence_libraries
from reqclass.errors import UserError
from reqclass.experiment.config import CONFIG_DIR, Request, choices, compose_request, composed, groups


class _FinishedError(BaseException):
    """Leaves Hydra before its sweeper starts."""


def run_script(name: str) -> None:
    """Run with the arguments in sys.argv."""
    silence_libraries()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors instead of printing them
    with errors_as_one_line():
        if {"-h", "--help"} & {*sys.argv}:
            _show_help(name, [word for word in sys.argv[1:] if "=" in word and not word.startswith("-")])
            return
        with suppress(_FinishedError):
            hydra.main(CONFIG_DIR, name, version_base="1.3")(_run_one)()


def _show_help(script: str, overrides: list[str]) -> None:
    """Hydra's own takes twice as long, as it copies its repository for every group that it knows."""
    config = composed(script, overrides)
    print("== Choices ==")
    for group in groups():
        print(f"{group}: {', '.join(choices(group))}")
    print(f"\n== Settings ==\n{OmegaConf.to_yaml(config)}")
    print("Set a value with KEY=VALUE. With -m, KEY=A,B runs every combination.")


def _run_one(config: DictConfig) -> None:
    settings = HydraConfig.get()
    with errors_as_one_line():  # Hydra would add a line of its own
        _run(settings, [Request.of(config, settings.overrides.task)])


class RunGrid(Callback):
    """Runs a multirun in place of Hydra's sweeper, which would start one job before checking the next."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with errors_as_one_line():  # Hydra would turn an exception into a warning, and carry on
            if config.hydra.runtime.choices["hydra/sweeper"] != "basic":
                raise UserError("Hydra's sweepers would choose by test score. Use sweep=NAME instead.")
            loader = GlobalHydra.instance().config_loader()
            swept = [f"{key}={values}" for key, values in (config.hydra.sweeper.params or {}).items()]
            parsed = OverridesParser.create(loader).parse_overrides([*swept, *config.hydra.overrides.task])
            (grid,) = BasicSweeper.split_arguments(parsed, max_batch_size=None)
            _run(config.hydra, [compose_request(config.hydra.job.config_name, cell, True) for cell in grid])
        raise _FinishedError


def _run(settings: Any, requests: Sequence[Request]) -> None:
    """`settings` are Hydra's own."""
    with importing():
        from reqclass.app.study import JobStudy
        from reqclass.app.sweep_study import SweepStudy
        from reqclass.experiment.cluster.launcher import Launcher

    script, launcher = str(settings.job.config_name), None
    if (choice := settings.runtime.choices["hydra/launcher"]) != "basic":
        launcher = Launcher.chosen(script, choice, [*settings.overrides.hydra, *requests[0].overrides])
        requests = [replace(request, node_device=launcher.device) for request in requests]
    sweeps = {request.values.get("sweep") is not None for request in requests}
    if len(sweeps) > 1:
        raise UserError("Under -m, either every job is a sweep or none is.")
    study = SweepStudy(script, requests, launcher) if True in sweeps else JobStudy(requests, launcher)
    study.complete()
