"""One of Hydra's launchers, and the cores and GPUs that its settings give each job."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, cast

import joblib
import torch
from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf

from reqclass.errors import OutageError, UserError
from reqclass.experiment.cluster.share import SETTINGS_IN_THE_ENVIRONMENT, Share
from reqclass.experiment.config import override
from reqclass.storage import cache_folder

_MOST_JOBS = 1000  # Slurm's usual limit on a job array
_SLURM_RESOURCES = ("gres", "additional_parameters")
# In place of the launchers' own, under hydra.launcher.
_DEFAULTS = {
    "ray": [
        "ray.init.address=auto",  # a new cluster would listen on the network, and ask for cloud metadata
        "ray.init.object_store_memory=null",  # a running one refuses the launcher's figure
        "ray.init.log_to_driver=false",
    ],
    "submitit_slurm": ["name=reqclass", "timeout_min=240", "max_num_timeout=40"],  # at its limit, it requeues
    "submitit_local": ["timeout_min=525600"],  # there is no queue to make room for
}


@dataclass(frozen=True)
class Launcher:
    script: str
    overrides: Sequence[str]  # that compose `settings`
    settings: dict[str, Any]  # hydra.launcher

    @classmethod
    def chosen(cls, script: str, choice: str, typed: Sequence[str]) -> "Launcher":
        overrides = [*(f"++hydra.launcher.{each}" for each in _DEFAULTS.get(choice, ())), *typed]
        settings = OmegaConf.to_container(_composed(script, overrides).hydra.launcher)
        return cls(script, overrides, cast(dict[str, Any], settings))

    @property
    def name(self) -> str:
        return str(self.settings["_target_"]).rpartition(".")[2].removesuffix("Launcher")

    @property
    def device(self) -> Literal["cpu", "cuda"]:
        """A job that asked for no GPU may still see some, which are other jobs'."""
        counts = [self._of_ray.get("num_gpus"), *map(self.settings.get, ("gpus_per_node", "gpus_per_task"))]
        is_named = any("gpu" in str(self.settings.get(key)) for key in _SLURM_RESOURCES)
        return "cuda" if any(counts) or is_named else "cpu"

    def share(self, folder: Path, tickets: int, key_variables: Sequence[str]) -> Share:
        asked = [self._of_ray.get("num_cpus"), *map(self.settings.get, ("cpus_per_task", "cpus_per_gpu"))]
        cores = max(1, int(next(filter(None, asked), 1)))
        jobs, gpus, command_process = min(tickets, _MOST_JOBS), None, None
        if self.name == "Local":  # it would start all at once, on the same GPUs
            jobs = min(jobs, max(1, joblib.cpu_count(only_physical_cores=True) // cores))
            command_process = os.getpid()
            if self.device == "cuda":
                gpus = _divide_gpus(self.settings["gpus_per_node"])
                jobs = min(jobs, len(gpus))
        if self.device == "cpu":
            gpus = [""] * jobs
        environment = None
        if self.name not in ("Local", "Slurm"):  # these pass it on, and would write a key to the disk
            environment = {
                name: text
                for name, text in os.environ.items()
                if name.startswith(SETTINGS_IN_THE_ENVIRONMENT) or name in key_variables
            } | {"REQCLASS_CACHE": str(cache_folder("jobs").parent)}  # a node may have another home
        return Share(folder, tickets, jobs, Path.cwd(), cores, gpus, environment, command_process)

    def launch(self, share: Share) -> None:
        """Returns when all jobs have ended, and raises as soon as one is lost."""
        loader = GlobalHydra.instance().config_loader()
        config = _composed(self.script, [*self.overrides, override("hydra.sweep.dir", str(share.folder))])
        own = list(cast(list[str], OmegaConf.to_container(config.hydra.overrides.task)))
        launcher = Plugins.instance().instantiate_launcher(HydraContext(loader, Callbacks()), share, config)
        try:
            for outcome in launcher.launch([own] * share.jobs, initial_job_idx=0):
                _ = outcome.return_value  # raises what the job raised
        except Exception as error:  # each launcher has errors of its own
            cause = str(error).strip().partition("\n")[0].rstrip(".?")
            if type(error).__name__ == "UncompletedJobError":
                cause = "a job was cancelled, killed or out of time"
            raise OutageError(
                f"The {self.name} launcher failed: {cause}. Any logs are in {share.folder}. "
                "Finished work is kept; the same command resumes."
            ) from error

    @property
    def _of_ray(self) -> dict[str, Any]:
        return dict(self.settings.get("ray", {}).get("remote", {}))


def _composed(script: str, overrides: list[str]) -> DictConfig:
    return GlobalHydra.instance().config_loader().load_configuration(script, overrides, RunMode.MULTIRUN)


def _divide_gpus(each: int) -> list[str]:
    count = torch.cuda.device_count()
    if count < each:
        raise UserError(f"hydra.launcher.gpus_per_node={each}, but this machine has {count}.")
    visible = (os.environ.get("CUDA_VISIBLE_DEVICES") or ",".join(map(str, range(count)))).split(",")
    return [",".join(visible[start : start + each]) for start in range(0, count - each + 1, each)]
