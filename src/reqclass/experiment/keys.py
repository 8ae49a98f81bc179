"""The keys of a request, with their types."""

from typing import Any, Literal

from pydantic import Field

from reqclass.errors import Settings
from reqclass.experiment.prompted import PromptingSettings
from reqclass.models.hardware import Device, Hardware, Precision, choose_hardware, node_hardware


class Common(PromptingSettings):
    dataset: dict[str, Any]
    task: dict[Literal["name"], str]
    scenario: dict[str, Any] | None = None
    output_dir: str | None
    experiment: str = Field(min_length=1)
    dry_run: bool
    device: Literal[Device, "auto"]
    precision: Literal[Precision, "auto"]
    node_device: Device | None = None

    @property
    def hardware(self) -> Hardware:
        if self.node_device:
            return node_hardware(self.node_device, self.device, self.precision)
        return choose_hardware(self.device, self.precision)


class ChooserSettings(Settings):
    model: str | None
    embedder: str | None
    definitions: str | None


class Training(Common):
    method: dict[str, Any]
    seed: int
    oversample: bool
    n_train: int | None = Field(ge=1, strict=True)
    n_internal: int | None = Field(ge=0, strict=True)
    select: Literal["random", "active"]
    select_batch: int = Field(ge=1, strict=True)
    chooser: ChooserSettings
    keep_duplicates_together: bool
    sweep: None


class Evaluation(Common):
    classifier: str | None
    method: dict[str, Any] | None = None
    rows: Literal["all", "test"]
