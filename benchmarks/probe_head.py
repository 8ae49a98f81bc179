"""Time and memory of the probe's head, with random vectors of the real width in place of the models'.

python benchmarks/probe_head.py [LABELLED [UNLABELLED]]
"""

import random
import resource
import sys
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from reqclass.app.terminal import silence_libraries
from reqclass.experiment.config import compose_request
from reqclass.experiment.planning import plan_job
from reqclass.methods.contract import Example
from reqclass.models.features.source import FeatureSource
from reqclass.models.resident import unload


@contextmanager
def measured(what):
    start = time.perf_counter()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts KiB
    print(f"{what:32} {time.perf_counter() - start:8.3f} s   peak so far {peak:.1f} GB", flush=True)


def main(labelled=20_000, unlabelled=100_000):
    job = plan_job(compose_request("train", ["method=probe", "task=functional_quality"]))
    probe, generator = job.method("quality"), np.random.default_rng(0)
    real = {source: source.vectors(job.texts[:1]) for source in probe.sources}
    unload()
    FeatureSource.vectors = lambda source, texts, report: {
        name: generator.random((len(texts), part.shape[1]), np.float32) for name, part in real[source].items()
    }
    random.seed(0)
    texts = [f"{random.choice(job.texts)} {n}" for n in range(labelled + unlabelled)]
    examples = [
        Example(text, random.choice(probe.setup.classes), project=str(n % 50))
        for n, text in enumerate(texts[:labelled])
    ]

    with measured(f"fit {labelled:,} rows"):
        probe = probe.fit(examples, seed=0)
    with measured("take one more label"):
        probe = probe.continue_on([replace(examples[0], text=texts[-1])], seed=0)
    with measured("prepare 2,000 candidates"):
        chooser = probe.chooser(texts[-2000:])
    with measured("choose a row and take its label"):
        chooser.expect(chooser.usefulness().argmax())
        chooser.learn(probe.setup.classes[0])
    with measured(f"classify {unlabelled:,} rows"):
        probe.predict_proba(texts[labelled:])


if __name__ == "__main__":
    silence_libraries()
    main(*map(int, sys.argv[1:]))
