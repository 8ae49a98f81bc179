"""What a back end's module offers: `choose(wanted)`, and `SETTINGS` if it has keys of its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from reqclass.errors import Settings
from reqclass.models.checkpoint import Checkpoint
from reqclass.models.hardware import Hardware
from reqclass.models.llm.backend import Backend


class Endpoint(Settings):
    """How servers differ. Nothing is guessed from a model's name."""

    key_variable: str | None = Field(pattern=r"^[A-Z_][A-Z0-9_]*$")
    concurrency: int = Field(ge=1, le=256)
    retries: int = Field(ge=0)
    timeout: float = Field(gt=0)
    logprobs: bool
    sampling: bool
    max_tokens_key: Literal["max_tokens", "max_completion_tokens"]
    reasoning_effort: str | None
    enable_thinking: bool | None


class BackendSettings(Endpoint):
    """The keys that conf/common.yaml gives every back end, since `auto` may become any."""

    name: str
    base_url: str | None
    window: int | None = Field(ge=64)
    tensor_parallel: int = Field(ge=1)
    gpu_memory: float = Field(gt=0, le=1)


@dataclass(frozen=True)
class Wanted:
    name: str
    revision: str | None
    settings: BackendSettings
    hardware: Hardware
    beside: Checkpoint | None = None  # another model in this process


@dataclass(frozen=True)
class Choice:
    """Making one loads no model and asks no server."""

    backend: Backend
    revision: str  # of the model
    settings: Mapping[str, Any]  # those that affect answers
    keys_used: frozenset[str]  # under `backend`
    checkpoint: Checkpoint | None = None  # None on a server

    @property
    def is_remote(self) -> bool:
        return self.checkpoint is None
