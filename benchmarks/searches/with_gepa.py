"""The gepa package (Agrawal et al. 2025), rewriting our definitions with BT-APE's proposer."""

from collections import Counter
from types import SimpleNamespace

import gepa

from reqclass.methods.search.judge import Judge
from reqclass.methods.search.strategy import Candidate, Feedback
from reqclass.storage import derive_seed


class _Adapter:
    def __init__(self, cell, spending):
        self._cell, self._spending, self._initial = cell, spending, cell.method.classifier
        self._judge = Judge(self._initial, cell.validation, "macro_f1")  # asks about no row twice
        counts = Counter(gold for _, gold in cell.validation)
        # gepa takes a mean over rows, so it cannot have F1. With these costs, it ranks by balanced accuracy.
        self._cost = {gold: min(counts.values()) / count for gold, count in counts.items()}

    def evaluate(self, batch, candidate, capture_traces=False):
        outcomes = self._judge.outcomes(Candidate(0, tuple(candidate.values()), 0), batch, self._spending)
        scores = [1.0 if each.is_right else 1 - self._cost.get(each.gold, 1) for each in outcomes]
        return gepa.EvaluationBatch(outcomes, scores, outcomes if capture_traces else None)

    def make_reflective_dataset(self, candidate, eval_batch, components_to_update):
        return {
            name: [{"outcome": each} for each in eval_batch.trajectories] for name in components_to_update
        }

    def propose_new_texts(self, candidate, reflective_dataset, components_to_update):
        (name,) = components_to_update
        proposal = self._cell.method.proposer.propose(
            self._initial.with_definitions(candidate.values()).prompt,
            Feedback([record["outcome"] for record in reflective_dataset[name]]),
            list(candidate).index(name),
            derive_seed(self._cell.seed, "gepa", self._spending.proposals),
            self._spending,
        )
        return {} if proposal.flaw else dict(zip(candidate, proposal.definitions, strict=True))


def search(cell, tokens, spending):
    """With gepa's default settings. It ends the iteration in which it reaches `tokens`."""
    initial = cell.method.classifier
    result = gepa.optimize(
        dict(zip(initial.prompt.names, initial.prompt.definitions, strict=True)),
        cell.pool,
        cell.validation,
        _Adapter(cell, spending),
        # The second limit is for a prompt without mistakes, on which nothing more is spent.
        stop_callbacks=lambda state: spending.tokens >= tokens or state.i >= 100_000,
        logger=SimpleNamespace(log=lambda message: None),
        seed=cell.seed,
    )
    return initial.with_definitions(result.best_candidate.values())
