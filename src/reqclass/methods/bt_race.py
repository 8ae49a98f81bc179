"""BT-APE's loop on fewer tokens: proposals race, the pool is read sparingly, and the threshold is fitted."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from pydantic import Field

from reqclass.methods.bt_ape import Backtracking, BtApeSettings
from reqclass.methods.contract import Example
from reqclass.methods.observer import UNOBSERVED, Observer
from reqclass.methods.prompts.classifier import PromptClassifier
from reqclass.methods.prompts.examples import Row, drawn, in_turns
from reqclass.methods.prompts.threshold import fit_threshold
from reqclass.methods.search.cues import MOST_CUES, mine_cues
from reqclass.methods.search.judge import Judge
from reqclass.methods.search.optimiser import Optimiser
from reqclass.methods.search.race import Race
from reqclass.methods.search.strategy import Classify, Feedback, State, Strategy
from reqclass.models.llm.usage import Bill
from reqclass.storage import derive_seed

_POOL_ROWS_AT_ONCE, _MOST_POOL_ROWS = 8, 48  # for each prompt


class BtRaceSettings(BtApeSettings):
    caution: float = Field(ge=0)
    cues: int = Field(ge=0, le=MOST_CUES)


class SparingFeedback(Backtracking):
    most_pool_rows = _MOST_POOL_ROWS
    likely_share_of_validation = 0.35

    def __init__(self, settings: BtRaceSettings, classes: int) -> None:
        super().__init__(settings, classes)
        self._classes, self._cue_count = classes, settings.cues
        self._order: list[Row] = []
        self._cues: list[list[str]] = []
        self._shown: Counter[str] = Counter()

    def feedback(
        self, state: State, pool: Sequence[Row], classify: Classify, generator: random.Random
    ) -> Feedback:
        if not self._order:  # one order for all prompts, so that a prompt's known rows come first
            self._order = drawn(pool, generator.getrandbits(32))[:_MOST_POOL_ROWS]
            self._cues = mine_cues(pool, self._classes)
        for start in range(0, len(self._order), _POOL_ROWS_AT_ONCE):
            outcomes = classify(self._order[: start + _POOL_ROWS_AT_ONCE])
            if sum(not each.is_right for each in outcomes) >= self.rows // 2:
                break
        batch = self._batch(sorted(outcomes, key=lambda each: (self._shown[each.text], -each.confidence)))
        self._shown.update(each.text for each in batch)
        cues = [generator.sample(words, min(len(words), self._cue_count)) for words in self._cues]
        return Feedback(batch, cues=cues)


class BtRace(Optimiser[BtRaceSettings]):
    settings_type = BtRaceSettings

    def strategy(self) -> Strategy:
        return SparingFeedback(self.settings, len(self.setup.classes))

    def judge(self, initial: PromptClassifier, validation: Sequence[Row], seed: int) -> Judge:
        order = in_turns(validation, random.Random(derive_seed(seed, "race")))
        return Race(initial, order, self.settings.objective, caution=self.settings.caution)

    def continue_on(self, examples: Sequence[Example], seed: int, observer: Observer = UNOBSERVED) -> Self:
        """Adjusts the threshold. A prompt with new examples needs a new one, from the rows that it hides."""
        old = super().continue_on(examples, seed, observer).classifier
        plain, known = replace(old, threshold=None), None if old.examples.count else old.threshold
        rows = [row for row in self._rows(examples) if row not in old.examples.for_text(row[0])]
        answers = plain.classify([text for text, _ in rows], observer)
        threshold = fit_threshold(answers, [gold for _, gold in rows], self.settings.objective, known)
        return self._with(replace(plain, threshold=threshold))

    def continue_bill(self, examples: Sequence[Example]) -> Bill:
        texts = [example.text for example in examples]
        return {"classifier": self._at_its_longest(texts).forecast(texts)}


METHOD = BtRace
