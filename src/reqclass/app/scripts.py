"""Run train.py, optimize.py and evaluate.py under Hydra."""

import os
import sys
from typing import TYPE_CHECKING, Any

import hydra
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from reqclass.app.terminal import errors_as_one_line, importing, silence_libraries
from reqclass.errors import UserError
from reqclass.experiment.config import CONFIG_DIR, Request, choices, composed

if TYPE_CHECKING:
    from reqclass.app.study import Study

_GROUPS = ("backend", "dataset", "method", "model", "proposer", "scenario", "task")

# Hydra gives a callback no way to hand anything to the jobs.
_study: "Study | None" = None


def run_script(name: str) -> None:
    """Run with the arguments in sys.argv."""
    silence_libraries()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors instead of printing them
    with errors_as_one_line():
        if {"-h", "--help"} & {*sys.argv}:
            _show_help(name, [word for word in sys.argv[1:] if "=" in word and not word.startswith("-")])
            return
        try:
            hydra.main(CONFIG_DIR, name, version_base="1.3")(_run_job)()
        finally:
            if _study:
                _study.close()


def _show_help(script: str, overrides: list[str]) -> None:
    """Hydra's own takes twice as long, as it copies its repository for every group that it knows."""
    config = composed(script, overrides)
    print("== Choices ==")
    for group in _GROUPS:
        print(f"{group}: {', '.join(choices(group))}")
    print(f"\n== Settings ==\n{OmegaConf.to_yaml(config)}")
    print("Set a value with KEY=VALUE. With -m, KEY=A,B runs every combination.")


class CheckGrid(Callback):
    """Plans all jobs of a multirun before the first one starts."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        with errors_as_one_line():  # Hydra would turn an exception into a warning, and carry on
            loader = GlobalHydra.instance().config_loader()
            swept = [f"{key}={values}" for key, values in (config.hydra.sweeper.get("params") or {}).items()]
            parsed = OverridesParser.create(loader).parse_overrides([*swept, *config.hydra.overrides.task])
            (grid,) = BasicSweeper.split_arguments(parsed, max_batch_size=None)
            study = _begin(
                config.hydra.job.config_name,
                [Request.of(loader.load_sweep_config(config, cell), cell, True) for cell in grid],
            )
            if study.dry_run:
                raise SystemExit(0)  # before Hydra writes its record of the sweep


def _begin(script: str, requests: list[Request]) -> "Study":
    with importing():
        from reqclass.app.study import JobStudy
        from reqclass.app.sweep_study import SweepStudy

    global _study
    sweeps = {request.values.get("sweep") is not None for request in requests}
    if len(sweeps) > 1:
        raise UserError("Under -m, either every job is a sweep or none is.")
    _study = SweepStudy(script, requests) if True in sweeps else JobStudy(requests)
    return _study


def _run_job(config: DictConfig) -> None:
    hydra_config = HydraConfig.get()
    request = Request.of(config, hydra_config.overrides.task, hydra_config.mode == RunMode.MULTIRUN)
    with errors_as_one_line():  # stops a multirun at once; Hydra would first try all the other jobs
        try:
            (_study or _begin(str(hydra_config.job.config_name), [request])).run(request)
        except BaseException:
            if _study:
                _study.close()
            raise
