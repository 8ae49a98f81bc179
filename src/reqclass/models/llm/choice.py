"""Which back end runs a model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from reqclass.errors import UserError, checked
from reqclass.library import named_module, own_code
from reqclass.models.checkpoint import Checkpoint, find_checkpoint
from reqclass.models.hardware import Hardware
from reqclass.models.llm import vllm_backend
from reqclass.models.llm.openai_backend import HOSTED
from reqclass.models.llm.wanted import BackendSettings, Choice, Wanted
from reqclass.models.pretrained import load_config


def choose_backend(
    name: str,
    revision: str | None,
    values: Mapping[str, Any],
    hardware: Hardware,
    beside: Checkpoint | None = None,
    prefix: str = "backend.",
) -> Choice:
    """`values` are the keys under `backend`. backend=NAME is the module NAME_backend."""
    if (kind := values["name"]) == "auto":
        kind = "openai" if values["base_url"] or name in HOSTED else _local_kind(name, revision, hardware)
    if not (module := named_module("models.llm", "backend", f"{kind}_backend")):
        raise UserError(f"backend={kind} has no module {kind}_backend.py, bundled or in REQCLASS_CONFIG.")
    if name in HOSTED and kind != "openai":
        raise UserError(f"{name} runs only on OpenAI's servers, so backend={kind} cannot load it.")
    settings = checked(getattr(module, "SETTINGS", BackendSettings), values, prefix)
    choice: Choice = module.choose(Wanted(name, revision, settings, hardware, beside))
    backend, code = choice.backend, own_code("backend", f"{kind}_backend")
    if code:
        backend.identity = {**backend.identity, **code, "model": name, "revision": choice.revision}
    return replace(choice, settings={"name": kind, "window": backend.window, **choice.settings, **code})


def _local_kind(name: str, revision: str | None, hardware: Hardware) -> str:
    folder = find_checkpoint(name, revision).folder
    suits_vllm = hardware.device == "cuda" and not load_config(folder).is_encoder_decoder
    return "vllm" if suits_vllm and vllm_backend.is_installed() else "transformers"
