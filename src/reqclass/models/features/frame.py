"""The tokens that a model reads for a requirement: the text, and around it a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from reqclass.data.requirements import one_line
from reqclass.errors import UserError
from reqclass.models.llm.in_process import chat_tokenizer
from reqclass.models.packing import Tokens

_OPENING, _CLOSING = 'Requirement: "', '"\n'


@dataclass(frozen=True)
class Row:
    tokens: Tokens
    text: slice  # where the requirement lies. The question follows it


class Frame:
    """The requirement is cut to `max_length` tokens, or to what the window leaves. The question never is."""

    def __init__(self, folder: Path, question: str, max_length: int) -> None:
        self._chat = chat_tokenizer(folder)
        self._before, self._after = self._chat.around()
        if question:
            self._before += self._chat.words(_OPENING)
            self._after = self._chat.words(_CLOSING + question) + self._after
        room = self._chat.window - len(self._before) - len(self._after)
        if room < min(max_length, self._chat.window // 4):
            raise UserError(
                f"A question of {len(self._after)} tokens leaves a requirement too little of the model's "
                f"{self._chat.window}. Shorten method.question or method.definitions."
            )
        self._max_length = min(max_length, room)

    def rows(self, texts: Sequence[str]) -> list[Row]:
        start, owns = len(self._before), self._words(texts, self._max_length)
        return [Row([*self._before, *own, *self._after], slice(start, start + len(own))) for own in owns]

    def count_truncated(self, texts: Sequence[str]) -> int:
        return sum(len(own) > self._max_length for own in self._words(texts, self._max_length + 1))

    def _words(self, texts: Sequence[str], most: int) -> list[Tokens]:
        tokenizer = self._chat.tokenizer
        # T5 reads "</s>" as its end token even when told to split such words.
        control = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        rows = self._chat.words_of_each([one_line(text) for text in texts]) if texts else []
        return [[token for token in row if token not in control][:most] for row in rows]


shared_frame = lru_cache(maxsize=16)(Frame)
