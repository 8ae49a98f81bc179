"""Time scoring one prompt on SecReq's validation rows, beside the paper's protocol.

python benchmarks/prompt_scoring.py [KEY=VALUE ...]

The protocol of Zadenoori et al. (2026) is one request at a time and three votes; here, with five new tokens
at most. Both get the same model, precision and messages. The protocol runs on every fourth row, between our
passes, and is scaled by the number of rows.
"""

import statistics
import sys
import time
from dataclasses import replace

import torch

from reqclass.app.terminal import silence_libraries
from reqclass.experiment.config import compose_request
from reqclass.experiment.planning import plan_job
from reqclass.models.llm.backend import asking
from reqclass.models.pretrained import load_generator

SETTINGS = ["method=zero_shot", "dataset=secreq", "model=smollm2_135m", "method.definitions=informed"]
VOTES, NEW_TOKENS, EVERY, ROUNDS = 3, 5, 4, 3


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main():
    job = plan_job(compose_request("optimize", [*SETTINGS, "backend=transformers", *sys.argv[1:]]))
    classifier = job.method(job.dataset.task.targets[0].name).classifier
    classifier = replace(classifier, model=replace(classifier.model, cache=None))
    backend = classifier.model.backend
    texts = sorted((job.dataset.by_id[row].text for row in job.splits[0].ids("validation")), key=len)
    sample = texts[EVERY // 2 :: EVERY]
    plain = load_generator(backend.checkpoint.folder, backend.hardware.dtype).to(backend.hardware.device)

    def protocol(rows):
        for text in rows:
            for _ in range(VOTES):
                tokens = torch.tensor(
                    [backend.tokens(asking(classifier.prompt.text(text)))], device=plain.device
                )
                plain.generate(
                    tokens, attention_mask=torch.ones_like(tokens), max_new_tokens=NEW_TOKENS, do_sample=False
                )

    protocol(texts[:1])
    ours, theirs = [], 0
    for turn in range(ROUNDS):
        classifier.with_definitions(["Another prompt."] * len(classifier.prompt.names)).classify(texts[:2])
        ours.append(timed(classifier.classify, texts))  # after another prompt, so nothing is left from before
        theirs += timed(protocol, sample[turn::ROUNDS]) * len(texts) / len(sample)
    usage, median = classifier.forecast(texts), statistics.median(ours)
    own = (usage.input_tokens - usage.cached_tokens) / len(texts)
    shared = usage.cached_tokens / (len(texts) - 1)
    print(f"{len(texts)} rows, {shared:.0f} shared and {own:.0f} own tokens a row")
    print(f"The paper's protocol: {theirs:.1f} s (from {len(sample)} rows)")
    rounds = ", ".join(f"{each:.1f}" for each in ours)
    print(f"reqclass: {median:.1f} s (the median of {rounds}); {theirs / median:.1f} times as fast")


if __name__ == "__main__":
    silence_libraries()
    main()
