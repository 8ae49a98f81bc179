"""Score proposals on the validation rows. No prompt is asked about a row twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reqclass.methods.contract import Probabilities
from reqclass.methods.observer import Observer
from reqclass.methods.prompts.classifier import PromptClassifier
from reqclass.methods.prompts.examples import Row
from reqclass.methods.search.strategy import Candidate, Outcome
from reqclass.metrics.predictions import chosen_class
from reqclass.metrics.scores import score_probabilities

Definitions = tuple[str, ...]


@dataclass
class Judge:
    initial: PromptClassifier
    validation: Sequence[Row]
    objective: str
    _answers: dict[tuple[Definitions, Row], Probabilities] = field(default_factory=dict)

    @property
    def measure(self) -> str:
        """What a candidate's score is."""
        return self.objective

    def objection(self, definitions: Definitions, best: Candidate, observer: Observer) -> str | None:
        """Why the proposal is not worth scoring, if it is not."""
        return None

    def scored(self, iteration: int, definitions: Definitions, observer: Observer) -> Candidate:
        answers = self._probabilities(definitions, self.validation, observer)
        scores = score_probabilities(answers, [gold for _, gold in self.validation])
        return Candidate(iteration, definitions, scores[self.objective])

    def classifier(self, candidate: Candidate) -> PromptClassifier:
        return replace(self.initial.with_definitions(candidate.definitions), threshold=candidate.threshold)

    def outcomes(self, candidate: Candidate, rows: Sequence[Row], observer: Observer) -> list[Outcome]:
        answers = self._probabilities(candidate.definitions, rows, observer)
        if candidate.threshold:
            answers = candidate.threshold.applied(answers)
        return [
            Outcome(*row, chosen_class(own), max(own))
            for row, own in zip(rows, answers.tolist(), strict=True)
        ]

    def _probabilities(
        self, definitions: Definitions, rows: Sequence[Row], observer: Observer
    ) -> Probabilities:
        new = [row for row in dict.fromkeys(rows) if (definitions, row) not in self._answers]
        answers = self.initial.with_definitions(definitions).classify([text for text, _ in new], observer)
        self._answers.update(((definitions, row), own) for row, own in zip(new, answers, strict=True))
        return np.array([self._answers[definitions, row] for row in rows]).reshape(-1, len(definitions))
