"""Time NoRBERT's training steps beside a plain Hugging Face loop: same batches, same process, in turns.

Takes train.py's settings, as in: python benchmarks/training_step.py dataset=secreq
"""

import sys
import time

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

from reqclass.app.terminal import silence_libraries
from reqclass.experiment.config import compose_request
from reqclass.experiment.planning import plan_job
from reqclass.methods.contract import Example
from reqclass.methods.observer import Observer
from reqclass.methods.training import Batches
from reqclass.models.hardware import flops_per_second
from reqclass.models.pretrained import matrix_weights, pretrained_tokenizer

SETTING = ["dataset=promise_nfr", "scenario=mixed", "n_train=128", "keep_duplicates_together=false"]
FOLDS = 3  # one epoch of each


class StepClock(Observer):
    def __init__(self):
        self.ticks = []

    def progress(self, done):
        self.ticks.append(time.perf_counter())

    def seconds_per_step(self):
        """The first step, which allocates the optimiser's state, is the warm-up."""
        return (self.ticks[-1] - self.ticks[0]) / (len(self.ticks) - 1)


def batches(method, examples, seed):
    classes = [method.setup.classes.index(example.label) for example in examples]
    texts = [example.text for example in examples]
    return Batches(texts, classes, method.settings.batch_size, torch.Generator().manual_seed(seed))


def plain_loop(method, examples, seed, tuned=False):
    """fp32, padded to the longest row of each batch, with the libraries' default attention and AdamW."""
    folder, device, recipe = method.setup.checkpoint.folder, method.setup.hardware.device, method.settings
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder, num_labels=len(method.setup.classes))
    model.to(device).train()
    optimizer = torch.optim.AdamW(
        model.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=tuned or None
    )
    clock = StepClock()
    for texts, labels in batches(method, examples, seed):
        inputs = tokenizer(
            texts, padding=True, truncation=True, max_length=recipe.max_length, return_tensors="pt"
        )
        with torch.autocast(device, torch.bfloat16, enabled=tuned):
            loss = model(**inputs.to(device), labels=labels.to(device)).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        clock.progress(loss.item())  # reading the loss waits for the device
    return clock.seconds_per_step()


def bf16_loop(method, examples, seed):
    """The plain loop with bf16 products and fused AdamW."""
    return plain_loop(method, examples, seed, tuned=True)


def reqclass_loop(method, examples, seed):
    clock = StepClock()
    method.fit(examples, seed, clock)
    return clock.seconds_per_step()


def products_at_peak(method, examples, seed):
    """The time for a step's matrix products alone: all layers, forward and backward, without padding."""
    folder = method.setup.checkpoint.folder
    tokenizer = pretrained_tokenizer(folder, method.settings.max_length)
    tokens = [sum(map(len, tokenizer(texts))) for texts, _ in batches(method, examples, seed)][1:]
    return 6 * matrix_weights(folder) * sum(tokens) / len(tokens) / flops_per_second(method.setup.hardware)


def main():
    silence_libraries()
    logging.disable_progress_bar()
    job = plan_job(compose_request("train", [*SETTING, "method.epochs=1", *sys.argv[1:]]))
    target = job.dataset.task.targets[0].name
    method = job.method(target)
    hardware = method.setup.hardware
    peers = [plain_loop, bf16_loop] if hardware.precision == "bf16" else [plain_loop]
    seconds = dict.fromkeys([*peers, reqclass_loop, products_at_peak], 0.0)
    for seed, split in enumerate(job.splits[:FOLDS]):
        rows = [job.dataset.by_id[row] for row in split.ids("train")]
        examples = [Example(row.text, row.labels[target]) for row in rows]
        for side in seconds:
            seconds[side] += side(method, examples, seed) / FOLDS

    print(f"{hardware.device}, {hardware.precision}, {flops_per_second(hardware) / 1e9:.0f} GFLOP/s")
    for side, value in seconds.items():
        print(f"{side.__name__:17} {value:7.4f} s a step  {seconds[plain_loop] / value:5.2f}x")


if __name__ == "__main__":
    main()
