"""Fine-tune a weight-decomposed low-rank adapter (DoRA; Liu et al. 2024) and the head."""

import copy
from pathlib import Path
from typing import ClassVar, Self

from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model, set_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from pydantic import Field
from safetensors.torch import load_file, save_file
from torch import nn
from transformers.pytorch_utils import Conv1D

from reqclass.methods.finetune import FineTune, FineTuneSettings
from reqclass.methods.neural import Network
from reqclass.models.encoder import Encoder, Pooling


class DoraSettings(FineTuneSettings):
    rank: int = Field(ge=1)
    alpha: int = Field(ge=1)


class Dora(FineTune[DoraSettings]):
    """The adapter stays apart from the weights, so that training can go on. Inference uses a merged copy."""

    settings_type: ClassVar[type[FineTuneSettings]] = DoraSettings
    _PASSES: ClassVar[float] = 2.4
    _TOKENS_PER_STEP: ClassVar[float] = 200

    def save_for_continuing(self, folder: Path) -> None:
        self._save_learned(folder)

    def load(self, folder: Path) -> Self:
        loaded = super().load(folder)
        set_peft_model_state_dict(loaded.network.encoder.backbone, load_file(folder / "adapter.safetensors"))
        return loaded

    def _new_network(self, folder: Path, pooling: Pooling) -> Network:
        network = super()._new_network(folder, pooling)
        backbone = network.encoder.backbone
        projections = [
            name
            for name, module in backbone.named_modules()
            if isinstance(module, nn.Linear | Conv1D) and not name.startswith("pooler")
        ]
        config = LoraConfig(
            r=self.settings.rank, lora_alpha=self.settings.alpha, target_modules=projections, use_dora=True
        )
        inject_adapter_in_model(config, backbone)
        return network

    def _encoder_for_inference(self) -> Encoder:
        return self._without_adapter(merge=True)

    def _encoder_to_save(self) -> Encoder:
        return self._without_adapter(merge=False)

    def _save_learned(self, folder: Path) -> None:
        super()._save_learned(folder)
        adapter = get_peft_model_state_dict(self.network.encoder.backbone, save_embedding_layers=False)
        save_file(adapter, folder / "adapter.safetensors")

    def _without_adapter(self, merge: bool) -> Encoder:
        encoder = copy.deepcopy(self.network.encoder)
        for name, module in list(encoder.backbone.named_modules()):
            if isinstance(module, LoraLayer):
                if merge:
                    module.merge()
                encoder.backbone.set_submodule(name, module.get_base_layer())
        del encoder.backbone.peft_config
        return encoder


METHOD = Dora
