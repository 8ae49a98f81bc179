"""What every back end offers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from reqclass.models.llm.usage import Usage

TOP_P = 0.95  # whenever answers are sampled
MOST_ONE_TOKEN_LABELS = 20  # OpenAI gives the log-probabilities of no more tokens


class Message(TypedDict):
    role: str
    content: str


Chat = Sequence[Message]


def asking(text: str) -> list[Message]:
    """One user turn, since some chat templates refuse a system turn."""
    return [{"role": "user", "content": text}]


@dataclass(frozen=True)
class Sampling:
    max_tokens: int
    temperature: float = 0
    seed: int = 0
    start: str = ""  # of the answer, filled in where the back end can. The answer's text includes it
    one_sentence: bool = False  # a back end may stop after it


def first_sentence(text: str) -> str | None:
    """None if it is unfinished. A full stop after a digit or a single letter ends nothing.

    >>> first_sentence("Covers speed, e.g. 0.5 s a page. It is")
    'Covers speed, e.g. 0.5 s a page.'
    """
    found = re.match(r".*?(?<=[^\d\s.])(?<!\b\w)\.[\"')]?(?=\s|$)", text, re.DOTALL)
    return found[0] if found else None


@dataclass(frozen=True)
class Answer:
    usage: Usage
    text: str = ""
    complete: bool = True  # false if it ran into the token limit
    probabilities: Sequence[float] = ()  # of the scored labels; all 0 if the model gave none a chance


Deliver = Callable[[Mapping[int, Answer]], None]  # takes finished answers, by their chat's position


class Backend(ABC):
    identity: Mapping[str, Any]  # all that answers depend on, besides the request
    window: int  # tokens
    control_tokens: re.Pattern[str]  # what the model would not read as text
    batch_size: int | None = None  # how many chats to hand over at once; None: all
    gives_probabilities = True
    scores_one_token = False
    prefers_multiple_choice = False
    is_small = False  # too small to follow a long instruction

    @abstractmethod
    def score(self, chats: Sequence[Chat], labels: Sequence[str], deliver: Deliver) -> None:
        """Answer each chat with a probability for each label."""

    @abstractmethod
    def generate(self, chats: Sequence[Chat], sampling: Sampling, deliver: Deliver) -> None:
        """Answer each chat with free text."""

    @abstractmethod
    def count_tokens(self, chat: Chat) -> int:
        """Exact where the tokenizer is known, else on the high side."""

    @abstractmethod
    def forecast(self, chats: Sequence[Chat], max_tokens: int | None) -> Usage:
        """About the most that generating (or, with None, scoring) can take, and the likely time."""

    @abstractmethod
    def answers_vary(self, generating: bool) -> bool:
        """Whether one request at temperature 0 can get different answers."""

    def can_read(self, text: str) -> bool:
        """Whether the model has tokens for at least half of its letters."""
        return True

    def room(self, max_tokens: int) -> int:
        """How long a prompt may be."""
        return self.window - max_tokens
