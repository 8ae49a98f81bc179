"""Ask a language model for better definitions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import Template

from pydantic import Field, model_validator

from reqclass.data.requirements import one_line
from reqclass.errors import Settings, UserError
from reqclass.methods.prompts.files import check_fields
from reqclass.methods.prompts.prompt import Prompt, longest_that_fits, shorten
from reqclass.methods.search.proposals import Proposal, flaw_of, read_all
from reqclass.methods.search.strategy import Feedback, Outcome
from reqclass.models.llm.backend import Chat, Sampling, asking, first_sentence
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.usage import Meter, Usage

_TOKENS_PER_WORD = 2
_TOKENS_FOR_ANALYSIS = 600
_WORDS_TO_ADD = 4  # an opening leaves room for at least these
_ROW_CHARACTERS = range(40, 601)  # feedback rows are shortened within this range to fit the window


class Instructions(Settings):
    """The contents of a file in data/prompts/instructions."""

    all_classes: str
    one_class: str
    start: str
    openings: tuple[str, ...] = Field(("",), min_length=1)  # of the definition, after `start`; taken in turn
    row: str

    @model_validator(mode="after")
    def _has_its_fields(self) -> "Instructions":
        shown = "prompt definitions right wrong history cues max_words"
        check_fields(self, "all_classes", shown)
        check_fields(self, "one_class", f"{shown} definition", "name")
        check_fields(self, "start", "name")
        check_fields(self, "openings", "definition cue")
        check_fields(self, "row", "gold predicted", "requirement")
        return self


@dataclass(frozen=True)
class Proposer:
    model: LanguageModel
    instructions: Instructions
    one_class: bool  # a small model cannot follow a long instruction, and revises one definition at a time
    max_words: int
    temperature: float

    def propose(self, prompt: Prompt, feedback: Feedback, turn: int, seed: int, meter: Meter) -> Proposal:
        # The classes that the feedback is about take turns.
        in_play = {at for each in feedback.outcomes for at in (each.gold, each.predicted) if at is not None}
        classes = sorted(in_play if len(in_play) > 1 else range(len(prompt.names)))
        at = classes[turn % len(classes)]
        opening = self._opening(prompt, feedback, at, turn // len(classes))
        sampling = self._sampling(prompt, at, seed, opening)
        if not (chat := self._fitted_chat(prompt, feedback, at, opening)):
            return Proposal(prompt.definitions, "over the proposer's window")
        (answer,) = self.model.generate([chat], sampling, meter=meter)
        if self.one_class:
            text, start = one_line(answer.text), self._start(prompt, at)
            if text.casefold().startswith(start.casefold()):
                text = text[len(start) :].lstrip(" :")
            # An opening may hold several sentences, and the new one may end with its last word.
            kept = opening.rpartition(" ")[0] if text.startswith(opening) else ""
            sentence = first_sentence(text[len(kept) :])
            text = (kept + sentence if sentence else text).strip('"')
            definitions = (
                *prompt.definitions[:at],
                text[:1].upper() + text[1:],
                *prompt.definitions[at + 1 :],
            )
            proposal, complete = Proposal(definitions), answer.complete or sentence is not None
        else:
            proposal, complete = read_all(answer.text, prompt.names, prompt.definitions), answer.complete
        shown = [outcome.text for outcome in feedback.outcomes]
        flaw = proposal.flaw or flaw_of(proposal.definitions, prompt.definitions, shown, self.max_words)
        return replace(proposal, flaw=flaw if complete else "cut off")

    def forecast(self, prompt: Prompt, feedback: Feedback) -> Usage:
        max_tokens = self._sampling(prompt, 0, 0).max_tokens
        return self.model.backend.forecast([self._chat(prompt, feedback, 0, _ROW_CHARACTERS[-1])], max_tokens)

    def check_fits(self, prompt: Prompt, feedback: Feedback) -> None:
        if not self._fitted_chat(prompt, feedback, 0):
            raise UserError(
                f"The proposer's instruction does not fit its window of {self.model.backend.window} tokens. "
                "Shorten the definitions, raise backend.window, or choose another proposer."
            )

    def _start(self, prompt: Prompt, at: int) -> str:
        return self.model.as_text(Template(self.instructions.start).substitute(name=prompt.names[at]))

    def _opening(self, prompt: Prompt, feedback: Feedback, at: int, turn: int) -> str:
        """The definition's first words. A small model ignores cues unless its answer has one already."""
        old, openings = prompt.definitions[at].rstrip("."), self.instructions.openings
        cues = [cue for cue in (feedback.cues[at] if feedback.cues else ()) if cue not in old.casefold()]
        if not (cues and old):
            return ""
        opening = Template(openings[turn % len(openings)]).substitute(definition=old, cue=cues[0])
        return self.model.as_text(opening) if len(opening.split()) <= self.max_words - _WORDS_TO_ADD else ""

    def _sampling(self, prompt: Prompt, at: int, seed: int, opening: str = "") -> Sampling:
        """At temperature 0, the same parent and batch would give the same proposal again."""
        tokens = self.max_words * _TOKENS_PER_WORD
        if self.one_class:
            start = f"{self._start(prompt, at)} {opening}".rstrip()
            return Sampling(tokens, self.temperature, seed, start, one_sentence=True)
        tokens = min(tokens * len(prompt.names) + _TOKENS_FOR_ANALYSIS, self.model.backend.window // 2)
        return Sampling(tokens, self.temperature, seed)

    def _fitted_chat(self, prompt: Prompt, feedback: Feedback, at: int, opening: str = "") -> Chat | None:
        """With shorter rows if the window needs it, and then with less history."""
        backend, sampling = self.model.backend, self._sampling(prompt, at, 0, opening)
        room = backend.room(sampling.max_tokens + len(sampling.start.encode()))
        length = longest_that_fits(
            _ROW_CHARACTERS[-1], lambda n: backend.count_tokens(self._chat(prompt, feedback, at, n)) <= room
        )
        if length in _ROW_CHARACTERS:
            return self._chat(prompt, feedback, at, length)
        if feedback.history:
            return self._fitted_chat(prompt, replace(feedback, history=feedback.history[:-1]), at, opening)
        return None

    def _chat(self, prompt: Prompt, feedback: Feedback, at: int, row_characters: int) -> Chat:
        return asking(self.model.as_text(self._text(prompt, feedback, at, row_characters)))

    def _text(self, prompt: Prompt, feedback: Feedback, at: int, row_characters: int) -> str:
        names = prompt.names

        def listed(definitions: Sequence[str]) -> str:
            return "\n".join(f"{name}: {text}" for name, text in zip(names, definitions, strict=True))

        def row(outcome: Outcome) -> str:
            return Template(self.instructions.row).substitute(
                requirement=shorten(outcome.text, row_characters),
                gold=names[outcome.gold],
                predicted="no class" if outcome.predicted is None else names[outcome.predicted],
            )

        history = [
            f"Score {each.score:.3f}: {each.definitions[at]}"
            if self.one_class
            else f"Score {each.score:.3f}:\n{listed(each.definitions)}"
            for each in feedback.history
        ]
        cues = [", ".join(words) or "(none)" for words in feedback.cues or [()] * len(names)]
        template = self.instructions.one_class if self.one_class else self.instructions.all_classes
        return Template(template.strip()).substitute(
            prompt=prompt.text("[the requirement]"),
            definitions=listed(prompt.definitions),
            right="\n".join(row(each) for each in feedback.outcomes if each.is_right) or "(none)",
            wrong="\n".join(row(each) for each in feedback.outcomes if not each.is_right) or "(none)",
            history="\n".join(history),
            cues=cues[at] if self.one_class else listed(cues),
            max_words=self.max_words,
            name=names[at],
            definition=prompt.definitions[at] or names[at],
        )
