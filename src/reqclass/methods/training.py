"""Train a network on labelled inputs with Lightning."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pytorch_lightning as pl
import torch
from pydantic import Field
from pytorch_lightning.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from torch import Tensor, nn

from reqclass.errors import Settings, UserError
from reqclass.methods.observer import Observer
from reqclass.models.hardware import Device, repeatably

Batch = tuple[list[Any], Tensor]
Loss = Callable[[Tensor, Tensor], Tensor]  # a batch's mean, from the outputs and the class numbers


class Recipe(Settings):
    epochs: int = Field(ge=1)
    batch_size: int = Field(ge=1)
    learning_rate: float = Field(gt=0)
    weight_decay: float = Field(ge=0)
    schedule: Literal["one_cycle", "constant"]

    def steps(self, n_rows: int) -> int:
        return self.epochs * math.ceil(n_rows / self.batch_size)


@dataclass
class Batches:
    """Inputs with their class numbers. Given a generator, each pass has a new order."""

    inputs: Sequence[Any]
    classes: Sequence[int]
    size: int
    shuffler: torch.Generator | None = None

    def __len__(self) -> int:
        return math.ceil(len(self.inputs) / self.size)

    def __iter__(self) -> Iterator[Batch]:
        n_rows = len(self.inputs)
        order = torch.randperm(n_rows, generator=self.shuffler) if self.shuffler else torch.arange(n_rows)
        for batch in order.split(self.size):
            rows = batch.tolist()
            yield [self.inputs[at] for at in rows], torch.tensor([self.classes[at] for at in rows])


class ClassifierModule(pl.LightningModule):
    """Trains with AdamW. With validation rows, it ends on the epoch with the lowest loss on them."""

    def __init__(
        self, network: nn.Module, recipe: Recipe, steps: int, observer: Observer, loss: Loss
    ) -> None:
        super().__init__()
        self.network, self.recipe, self.steps, self.observer = network, recipe, steps, observer
        self._loss = loss
        self._validation_losses: list[Tensor] = []
        self._best_loss = math.inf
        self._best_weights: list[Tensor] = []

    @property
    def _trained(self) -> list[nn.Parameter]:
        return [weight for weight in self.network.parameters() if weight.requires_grad]

    def configure_optimizers(self) -> Any:
        rate = self.recipe.learning_rate
        optimizer = torch.optim.AdamW(self._trained, rate, weight_decay=self.recipe.weight_decay, fused=True)
        if self.recipe.schedule == "constant":
            return optimizer
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, rate, total_steps=self.steps, pct_start=0.3, cycle_momentum=False
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        return batch[0], batch[1].to(device)  # the default would visit every token

    def training_step(self, batch: Batch) -> Tensor:
        self.zero_grad()  # Lightning does this after the forward pass, when memory is at its fullest
        return self._loss(self.network(batch[0]), batch[1])

    def on_train_batch_end(self, outputs: Any, batch: Batch, batch_idx: int) -> None:
        self._report("train_loss", outputs["loss"].item())
        self.observer.progress(self.global_step / self.steps)

    def validation_step(self, batch: Batch) -> None:
        self._validation_losses.append(self._loss(self.network(batch[0]), batch[1]).expand(len(batch[1])))

    def on_validation_epoch_end(self) -> None:
        loss = torch.cat(self._validation_losses).mean().item()
        self._validation_losses.clear()
        self._report("validation_loss", loss)
        if loss < self._best_loss:
            self._best_loss = loss
            self._best_weights.clear()
            self._best_weights += [weight.detach().clone() for weight in self._trained]

    def on_train_end(self) -> None:
        for weight, best in zip(self._trained, self._best_weights, strict=False):
            weight.detach().copy_(best)
        # The trainer is part of a reference cycle, so what it holds would outlive the fit by a long time.
        self._best_weights.clear()
        self.zero_grad()
        self.trainer.strategy.optimizers[0].state.clear()
        self.trainer.strategy.optimizers[0].param_groups.clear()

    def _report(self, curve: str, loss: float) -> None:
        if not math.isfinite(loss):
            raise UserError(f"The loss became {loss}. Lower method.learning_rate or set precision=fp32.")
        self.observer.loss(curve, loss)


def train(
    network: nn.Module,
    recipe: Recipe,
    rows: Batches,
    validation: Batches | None,
    device: Device,
    observer: Observer,
    loss: Loss = nn.functional.cross_entropy,
) -> None:
    """Train the network in place. Dropout draws from PyTorch's global generator."""
    trainer = pl.Trainer(
        accelerator=device,
        devices=1,
        max_epochs=recipe.epochs,
        limit_val_batches=None if validation else 0,
        num_sanity_val_steps=0,
        inference_mode=False,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        plugins=[LightningEnvironment()],  # one fit is one process, inside a Slurm job too
    )
    module = ClassifierModule(network.train(), recipe, recipe.epochs * len(rows), observer, loss)
    try:
        with repeatably(device):
            trainer.fit(module, rows, validation)
    except SystemExit:  # how Lightning ends on Ctrl-C, and with status 0 on SIGTERM
        raise KeyboardInterrupt from None
    finally:
        del module.network
