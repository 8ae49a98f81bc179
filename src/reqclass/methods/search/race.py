"""Judge proposals by their AUC, and on as few validation rows as it takes to see that they lose."""

import math
from dataclasses import dataclass

from reqclass.methods.observer import Observer, Stage
from reqclass.methods.prompts.threshold import fit_threshold
from reqclass.methods.search.judge import Definitions, Judge
from reqclass.methods.search.strategy import Candidate
from reqclass.metrics.ranking import auc, auc_lead

_FIRST_LAP, _ROWS_OF_EACH_CLASS_AT_FIRST, _GROWTH = 16, 4, 1.5


@dataclass(kw_only=True)
class Race(Judge):
    """In `validation` the classes take turns, so that every lap has all of them."""

    caution: float  # the standard errors by which a proposal may trail

    @property
    def measure(self) -> str:
        return "auc"

    def objection(self, definitions: Definitions, best: Candidate, observer: Observer) -> str | None:
        count, total = max(_FIRST_LAP, _ROWS_OF_EACH_CLASS_AT_FIRST * len(definitions)), len(self.validation)
        while count < total:
            rows, silent = self.validation[:count], Stage(observer, 0, 0)
            own, rival = (self._probabilities(each, rows, silent) for each in (definitions, best.definitions))
            lead, error = auc_lead(own, rival, [gold for _, gold in rows])
            # Only the rows still to come can change the result.
            if lead + self.caution * error * math.sqrt(1 - count / total) < 0:
                return f"behind after {count} rows"
            count = round(count * _GROWTH)
        return None

    def scored(self, iteration: int, definitions: Definitions, observer: Observer) -> Candidate:
        answers = self._probabilities(definitions, self.validation, observer)
        gold = [gold for _, gold in self.validation]
        threshold = fit_threshold(answers, gold, self.objective)
        return Candidate(iteration, definitions, round(auc(answers, gold), 6), threshold)
