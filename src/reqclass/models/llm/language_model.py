"""A back end as methods use it: behind the answer cache and the budget."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from reqclass.models.llm.answer_cache import AnswerCache
from reqclass.models.llm.backend import Answer, Backend, Chat, Deliver, Sampling
from reqclass.models.llm.usage import Meter, ModelRole, Usage
from reqclass.storage import digest

_COMPUTATION = 1  # raise this when a back end starts to answer the same request differently
_UNMETERED = Meter()


@dataclass(frozen=True)
class LanguageModel:
    backend: Backend
    role: ModelRole = "classifier"
    cache: AnswerCache | None = None

    def score(
        self, chats: Sequence[Chat], labels: Sequence[str], sample: int = 0, meter: Meter = _UNMETERED
    ) -> list[Answer]:
        def ask(batch: Sequence[Chat], deliver: Deliver) -> None:
            self.backend.score(batch, labels, deliver)

        return self._answers(chats, ask, [list(labels), sample], None, meter)

    def generate(
        self, chats: Sequence[Chat], sampling: Sampling, sample: int = 0, meter: Meter = _UNMETERED
    ) -> list[Answer]:
        def ask(batch: Sequence[Chat], deliver: Deliver) -> None:
            self.backend.generate(batch, sampling, deliver)

        answers = self._answers(chats, ask, [asdict(sampling), sample], sampling.max_tokens, meter)
        # A thinking model may leave out the opening tag.
        return [replace(answer, text=answer.text.rpartition("</think>")[2].strip()) for answer in answers]

    def as_text(self, text: str) -> str:
        """With a space inside whatever the model would take for a control token, like a turn's end."""
        return self.backend.control_tokens.sub(_broken_up, text)

    def _answers(
        self,
        chats: Sequence[Chat],
        ask: Callable[[Sequence[Chat], Deliver], None],
        request: Any,
        max_tokens: int | None,
        meter: Meter,
    ) -> list[Answer]:
        if not chats:
            return []
        meter.admit({self.role: self.backend.forecast(chats, max_tokens)})
        context = digest([_COMPUTATION, self.backend.identity, request])
        keys = [digest([context, chat]) for chat in chats]
        chat_of, copies = dict(zip(keys, chats, strict=True)), Counter(keys)
        answers: dict[str, Answer] = {}

        def book(new: Mapping[str, Answer], reused: bool) -> None:
            answers.update(new)
            if not new:
                return
            usage = sum((answer.usage * copies[key] for key, answer in new.items()), Usage())
            meter.spend({self.role: replace(usage, reused_calls=usage.calls if reused else 0)})
            meter.progress(len(answers) / len(chat_of))

        def ask_for(missing: Sequence[str]) -> None:
            def deliver(finished: Mapping[int, Answer]) -> None:
                new = {missing[at]: answer for at, answer in finished.items()}
                if self.cache is not None:
                    self.cache.add(new)
                book(new, reused=False)

            ask([chat_of[key] for key in missing], deliver)

        if self.cache is not None:
            book(self.cache.find(chat_of), reused=True)
        # Batches are cut before the cached answers are taken out. A resumed run then has the batches, and so
        # the rounding, of an unbroken one.
        order = sorted(chat_of, key=lambda key: sum(len(message["content"]) for message in chat_of[key]))
        size = self.backend.batch_size or len(order)
        for start in range(0, len(order), size):
            if missing := [key for key in order[start : start + size] if key not in answers]:
                ask_for(missing)
        return [answers[key] for key in keys]


def _broken_up(token: re.Match[str]) -> str:
    return f"{token[0][0]} {token[0][1:]}"
