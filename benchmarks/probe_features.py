"""Time the probe's features beside transformers' own forward pass, in turns, with an empty cache.

python benchmarks/probe_features.py [KEY=VALUE ...]

The peer gets the same tokens and precision, sorted by length and padded in batches.
"""

import os
import statistics
import sys
import tempfile
import time

import torch
from torch.nn.utils.rnn import pad_sequence

from reqclass.app.terminal import silence_libraries
from reqclass.experiment.config import compose_request
from reqclass.experiment.planning import plan_job
from reqclass.models.features.frame import Frame
from reqclass.models.pretrained import load_generator

ROWS, BATCH, ROUNDS = {"cpu": 64, "mps": 500, "cuda": 3000}, {"cpu": 16, "mps": 32, "cuda": 256}, 3


def main():
    job = plan_job(compose_request("train", ["method=probe", "dataset=promise_plus", *sys.argv[1:]]))
    source = job.method(job.dataset.task.targets[0].name).sources[0]
    folder, device = source.checkpoint.folder, source.hardware.device
    texts = list(dict.fromkeys(job.texts))[: ROWS[device]]
    frame = Frame(folder, source.question, source.max_length)
    model = load_generator(folder, source.hardware.dtype).to(device).base_model

    def plain():
        rows = sorted((torch.tensor(row.tokens) for row in frame.rows(texts)), key=len)
        for start in range(0, len(rows), BATCH[device]):
            tokens = pad_sequence(rows[start : start + BATCH[device]], batch_first=True).to(device)
            first = {"decoder_input_ids": 0 * tokens[:, :1]} if model.config.is_encoder_decoder else {}
            with torch.inference_mode():
                output = model(
                    tokens, attention_mask=tokens != 0, **first, output_hidden_states=True, use_cache=False
                )
            layers = output.decoder_hidden_states if first else output.hidden_states
            torch.stack([layer[:, -1] for layer in layers]).cpu()

    def reqclass():
        with tempfile.TemporaryDirectory() as os.environ["REQCLASS_CACHE"]:
            source.vectors(texts)

    seconds = {plain: [], reqclass: []}
    for _ in range(1 + ROUNDS):  # the first is the warm-up
        for side, times in seconds.items():
            start = time.perf_counter()
            side()
            times.append(time.perf_counter() - start)
    print(f"{source.checkpoint.name}, {len(texts)} rows, {device}, {source.hardware.precision}")
    for side, times in seconds.items():
        print(f"{side.__name__:9} {len(texts) / statistics.median(times[1:]):8.1f} rows a second")


if __name__ == "__main__":
    silence_libraries()
    main()
