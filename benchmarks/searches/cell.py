"""One dataset and seed: the rows, models and initial prompt that all optimisers share."""

from dataclasses import dataclass, replace

from reqclass.experiment.config import compose_request
from reqclass.experiment.fitting import fold_groups
from reqclass.experiment.planning import plan_job
from reqclass.methods.observer import AllowanceSpentError, Observer
from reqclass.methods.prompts.threshold import fit_threshold
from reqclass.metrics.scores import score_probabilities
from reqclass.models.llm.usage import overall


@dataclass
class Spending(Observer):
    """Cached answers count too."""

    limit: float = float("inf")
    tokens: int = 0
    proposals: int = 0

    def admit(self, bill):
        if self.tokens + overall(bill).tokens > self.limit:
            raise AllowanceSpentError

    def spend(self, bill):
        self.tokens += overall(bill).tokens
        self.proposals += bill["proposer"].calls if "proposer" in bill else 0


class Cell:
    def __init__(self, settings):
        self._settings = settings
        job = self._job()
        (group,), (split,) = fold_groups(job), job.splits
        self.seed, self._target, self._examples = group.outer_seed, group.target, group.outside
        self.method = job.method(self._target)
        classes, rows = self.method.setup.classes, job.dataset.by_id
        self.pool, self.validation, self._test = (
            [(rows[row].text, classes.index(rows[row].labels[self._target])) for row in split.ids(role)]
            for role in ("pool", "validation", "test")
        )

    def search(self, method, iterations, spending):
        """The classifier that optimize.py would find."""
        unfitted = self._job(f"method={method}", f"method.iterations={iterations}").method(self._target)
        return unfitted.fit(self._examples, self.seed, spending).classifier

    def scores(self, classifier):
        """Test macro-F1 of its prompt: as the model answers, and with a threshold fitted on validation."""
        plain = replace(classifier, threshold=None)
        texts, gold = zip(*self.validation, strict=True)
        threshold = classifier.threshold or fit_threshold(plain.classify(texts), gold, "macro_f1")
        return self._score(plain), self._score(replace(plain, threshold=threshold))

    def _score(self, classifier):
        texts, gold = zip(*self._test, strict=True)
        return score_probabilities(classifier.classify(texts), gold)["macro_f1"]

    def _job(self, *settings):
        return plan_job(compose_request("optimize", [*self._settings, *settings]))
