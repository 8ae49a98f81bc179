"""Time NoRBERT's training steps beside a plain Hugging Face loop, on the same batches in the same run.

python benchmarks/training_step.py [--dataset promise_nfr] [--rounds 3]
"""

import argparse
import statistics
import time

import torch
import yaml
from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

from reqclass.data.loading import load_dataset
from reqclass.methods.contract import Example, Observer, Setup, build_method
from reqclass.methods.training import Batches
from reqclass.models.checkpoint import find_checkpoint
from reqclass.models.hardware import choose_hardware, flops_per_second
from reqclass.models.pretrained import matrix_weights
from reqclass.scenarios.splits import Scenario, make_splits
from reqclass.storage import BUNDLED


class StepClock(Observer):
    def __init__(self):
        self.ticks = []

    def progress(self, done):
        self.ticks.append(time.perf_counter())

    def seconds_per_step(self):
        """The first step, which allocates the optimiser's state, is the warm-up."""
        return (self.ticks[-1] - self.ticks[0]) / (len(self.ticks) - 1)


def plain_loop(examples, setup, recipe, seed):
    """fp32, padded to the longest row of each batch, with PyTorch's default AdamW."""
    folder, device = setup.checkpoint.folder, setup.hardware.device
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForSequenceClassification.from_pretrained(folder, num_labels=len(setup.classes))
    model.to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), 2e-5, weight_decay=recipe["weight_decay"])
    classes = [setup.classes.index(example.label) for example in examples]
    shuffler, clock = torch.Generator().manual_seed(seed), StepClock()
    for texts, labels in Batches([e.text for e in examples], classes, recipe["batch_size"], shuffler):
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=128, return_tensors="pt")
        loss = model(**inputs.to(device), labels=labels.to(device)).loss
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        clock.progress(0)
    return clock.seconds_per_step()


def ours(examples, setup, recipe, seed):
    clock = StepClock()
    build_method(recipe, setup).fit(examples, seed, clock)
    return clock.seconds_per_step()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="promise_nfr")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    logging.set_verbosity_error()
    logging.disable_progress_bar()

    entry = yaml.safe_load((BUNDLED / f"data/dataset/{arguments.dataset}.yaml").read_text())
    dataset = load_dataset(entry["dataset"], "fr_nfr")
    recipe = yaml.safe_load((BUNDLED / "conf/method/norbert.yaml").read_text())["method"]
    recipe |= {"epochs": 1, "max_length": 128}
    setup = Setup(
        dataset.task.classes["fr_nfr"], find_checkpoint("google-bert/bert-base-uncased"), choose_hardware()
    )
    splits = make_splits(dataset, Scenario(name="mixed", n_train=128, keep_duplicates_together=False), seed=0)
    for seed, split in enumerate(splits[: arguments.rounds]):
        examples = [
            Example(dataset.by_id[i].text, dataset.by_id[i].labels["fr_nfr"]) for i in split.ids("train")
        ]
        print([side(examples, setup, recipe, seed) for side in (plain_loop, ours)])


if __name__ == "__main__":
    main()
