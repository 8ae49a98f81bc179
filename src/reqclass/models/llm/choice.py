"""Which back end runs a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from reqclass.errors import UserError
from reqclass.models.checkpoint import Checkpoint, find_checkpoint
from reqclass.models.hardware import Hardware
from reqclass.models.llm import vllm_backend
from reqclass.models.llm.backend import Backend
from reqclass.models.llm.openai_backend import Endpoint, OpenAiBackend, checked_address
from reqclass.models.llm.transformers_backend import TransformersBackend
from reqclass.models.pretrained import load_config

# Models that exist nowhere else, with address and window. Naming one is choosing its address.
HOSTED = {"gpt-4.1-2025-04-14": ("https://api.openai.com/v1", 1_047_576)}


class BackendSettings(Endpoint):
    name: Literal["auto", "transformers", "vllm", "openai"]
    base_url: str | None
    window: int | None = Field(ge=64)
    tensor_parallel: int = Field(ge=1)
    gpu_memory: float = Field(gt=0, le=1)


_KEYS_USED = {
    "transformers": {"window"},
    "vllm": {"window", "tensor_parallel", "gpu_memory"},
    "openai": {"window", "base_url", *Endpoint.model_fields},
}


@dataclass(frozen=True)
class Choice:
    backend: Backend
    model: Mapping[str, str]  # its name and revision
    settings: Mapping[str, Any]  # those that affect answers
    keys_used: frozenset[str]  # as the user types them
    checkpoint: Checkpoint | None = None  # None on a server

    @property
    def is_remote(self) -> bool:
        return self.checkpoint is None


def choose_backend(
    name: str,
    revision: str | None,
    settings: BackendSettings,
    hardware: Hardware,
    beside: Checkpoint | None = None,
) -> Choice:
    """`beside` is another model in this process. No model is loaded and no server is asked yet."""
    kind = settings.name
    if kind == "auto" and (settings.base_url or name in HOSTED):
        kind = "openai"
    if kind == "openai":
        home, window = HOSTED.get(name, (None, None))
        if not (address := settings.base_url or home):
            raise UserError("backend=openai needs backend.base_url, such as http://localhost:11434/v1.")
        backend = OpenAiBackend(
            name, checked_address(address, "base_url"), settings, settings.window or window
        )
        model, found = {"name": name, "revision": "unknown"}, dict(backend.identity)
        found["logprobs"] = settings.logprobs
        del found["model"]
        return Choice(backend, model, {"name": kind, "window": backend.window, **found}, _keys(kind))
    if name in HOSTED:
        raise UserError(f"{name} runs only on OpenAI's servers, so backend={kind} cannot load it.")
    checkpoint = find_checkpoint(name, revision)
    if kind == "auto":
        suits_vllm = hardware.device == "cuda" and not load_config(checkpoint.folder).is_encoder_decoder
        kind = "vllm" if suits_vllm and vllm_backend.is_installed() else "transformers"
    shared = checkpoint, hardware, settings.window, beside
    local = (
        vllm_backend.VllmBackend(*shared, settings.tensor_parallel, settings.gpu_memory)
        if kind == "vllm"
        else TransformersBackend(*shared)
    )
    found = {"name": kind, "window": local.window, "version": local.identity["versions"][kind]}
    return Choice(local, {"name": name, "revision": checkpoint.revision}, found, _keys(kind), checkpoint)


def _keys(kind: str) -> frozenset[str]:
    return frozenset({"backend", "backend.name", *(f"backend.{key}" for key in _KEYS_USED[kind])})
