"""The measurements behind the default classifier and proposer: python benchmarks/default_models.py

They use the starter corpus and DOSSPRE alone, so that the other datasets stay fair tests.
"""

import random
import statistics

from reqclass.app.terminal import silence_libraries
from reqclass.experiment.config import compose_request
from reqclass.experiment.planning import plan_job
from reqclass.methods.contract import Example
from reqclass.methods.observer import Observer
from reqclass.metrics.scores import score_probabilities

CLASSIFIERS = ["flan_t5_base", "flan_t5_large", "smollm2_135m", "smollm2_360m", "smollm2_1_7b"]
PROPOSERS = ["flan_t5_base", "smollm2_135m", "smollm2_360m", "smollm2_1_7b"]
PROBLEMS = [("starter", "fr_nfr"), ("starter", "security"), ("dosspre", "security")]
SKIPPED_ROWS = 120  # the bundled frame and definitions were chosen on these
ROWS, SEARCH_ROWS, ITERATIONS = 100, 120, 6


class Notes(Observer):
    def __init__(self):
        self.steps, self.seconds = [], {"classifier": 0, "proposer": 0}

    def step(self, step, best_prompt):
        self.steps.append(step)

    def spend(self, bill):
        for role, usage in bill.items():
            self.seconds[role] += usage.seconds


def prepare(dataset, task, rows, *settings):
    job = plan_job(compose_request("optimize", [f"dataset={dataset}", f"task={task}", *settings]))
    shuffled = list(job.dataset.rows)
    random.Random(0).shuffle(shuffled)
    return job.method(task), [Example(r.text, r.labels[task]) for r in shuffled[SKIPPED_ROWS:][:rows]]


def measure_classifier(model):
    notes, scores = Notes(), []
    for dataset, task in PROBLEMS:
        method, rows = prepare(dataset, task, ROWS, "method=zero_shot", f"model={model}")
        probabilities = method.predict_proba([row.text for row in rows], notes)
        gold = [method.setup.classes.index(row.label) for row in rows]
        scores.append(f"{score_probabilities(probabilities, gold)['macro_f1']:.3f}")
    print(model, *scores, f"{notes.seconds['classifier'] / ROWS / len(PROBLEMS):.2f} s a row", sep=" | ")


def measure_proposer(model):
    cells, seconds = [], 0
    for dataset, task in PROBLEMS[::2]:
        method, rows = prepare(
            dataset, task, SEARCH_ROWS, f"proposer={model}", f"method.iterations={ITERATIONS}"
        )
        method.fit(rows, 0, notes := Notes())
        initial, *scored = [step.score for step in notes.steps if step.score is not None]
        mean, best = statistics.fmean(scored or [0]), max(scored, default=0)
        cells.append(f"{len(scored)} valid, mean {mean:.3f}, best {best:.3f} (initial {initial:.3f})")
        seconds += notes.seconds["proposer"] / ITERATIONS
    print(model, *cells, f"{seconds / len(cells):.1f} s a proposal", sep=" | ")


if __name__ == "__main__":
    silence_libraries()
    print("Zero-shot macro-F1", *(" ".join(problem) for problem in PROBLEMS), sep=" | ")
    for name in CLASSIFIERS:
        measure_classifier(name)
    print("Proposals' validation macro-F1", *(" ".join(problem) for problem in PROBLEMS[::2]), sep=" | ")
    for name in PROPOSERS:
        measure_proposer(name)
