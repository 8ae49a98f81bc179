"""What the two in-process back ends share: a checkpoint's tokens, so that both read the same prompt."""

import re
from collections.abc import Callable, Hashable, Sequence
from datetime import date
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

from reqclass.errors import UserError
from reqclass.models.checkpoint import Checkpoint
from reqclass.models.hardware import Hardware, flops_per_second
from reqclass.models.llm.backend import Backend, Chat, asking
from reqclass.models.llm.labels import LabelTree, shared_length
from reqclass.models.llm.usage import Usage
from reqclass.models.llm.wanted import Choice
from reqclass.models.packing import Tokens
from reqclass.models.pretrained import load_config, load_tokenizer, matrix_weights
from reqclass.models.resident import resident

_TEMPLATE_DATE = date(2025, 1, 1)  # some chat templates print today's, which would change the answers daily
_SMALL_BELOW_WEIGHTS = 2.5e9
# For time estimates, measured on a CPU.
_SHARE_OF_PEAK_SPEED = 0.9
_TOKENS_THAT_A_STEP_COSTS_AT_LEAST = 16  # a decoding step reads all weights, however few rows it serves
_LIKELY_ANSWER_TOKENS = 40


class ChatTokenizer:
    def __init__(self, folder: Path) -> None:
        self.config, self.tokenizer = load_config(folder), load_tokenizer(folder)
        self.is_t5 = self.config.model_type == "t5"
        positions = getattr(self.config.get_text_config(), "max_position_embeddings", None)
        self.window: int = min(limit for limit in (self.tokenizer.model_max_length, positions) if limit)
        self._encode = lru_cache(maxsize=4096)(self._tokens_of)  # a chat is measured, forecast, then asked

    def __call__(self, chat: Chat, start: str = "") -> list[int]:
        """T5 takes the start of an answer in its decoder, so here it is left out."""
        return self._encode(tuple((message["role"], message["content"]) for message in chat), start)

    def words(self, text: str) -> list[int]:
        return self.words_of_each([text])[0]

    def words_of_each(self, texts: list[str]) -> list[list[int]]:
        encoded = self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return list(encoded["input_ids"])

    def around(self) -> tuple[list[int], list[int]]:
        """The tokens before and after a user's words: the chat template's, or else the tokenizer's own."""
        first, second = (
            self(asking(word)) if self.tokenizer.chat_template else self.tokenizer(word)["input_ids"]
            for word in ("the", "of")  # whole tokens, with nothing in common
        )
        before, after = shared_length([first, second]), shared_length([first[::-1], second[::-1]])
        return first[:before], first[len(first) - after :]

    def text(self, tokens: Tokens) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True))

    def _tokens_of(self, turns: tuple[tuple[str, str], ...], start: str) -> list[int]:
        if self.is_t5:
            return list(self.tokenizer("\n\n".join(text for _, text in turns), verbose=False)["input_ids"])
        rendered = self.tokenizer.apply_chat_template(
            [{"role": role, "content": text} for role, text in turns],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
            strftime_now=_TEMPLATE_DATE.strftime,
        )
        return list(self.tokenizer(rendered + start, add_special_tokens=False, verbose=False)["input_ids"])


chat_tokenizer = cache(ChatTokenizer)


class InProcessBackend(Backend):
    library: str
    rows_per_step: int  # when generating; for time estimates

    def __init__(
        self,
        checkpoint: Checkpoint,
        hardware: Hardware,
        window: int | None = None,
        beside: Checkpoint | None = None,
    ) -> None:
        """`beside` is another model that the run holds in memory."""
        self.checkpoint, self.hardware = checkpoint, hardware
        self.together = frozenset(each.folder for each in (checkpoint, beside) if each)
        self.tokens = chat_tokenizer(checkpoint.folder)
        tokenizer = self.tokens.tokenizer
        if not (self.tokens.is_t5 or tokenizer.chat_template):
            raise UserError(
                f"{checkpoint.name} cannot be prompted: it is neither a chat model nor flan-t5. "
                "Choose one of those, such as model=flan_t5_base."
            )
        self.window = min(window or self.tokens.window, self.tokens.window)
        special = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self.control_tokens = re.compile("|".join(map(re.escape, special)) or "(?!)")
        self.prefers_multiple_choice = self.tokens.is_t5
        self.is_small = self.tokens.is_t5 or matrix_weights(checkpoint.folder) < _SMALL_BELOW_WEIGHTS
        self.identity = {
            "revision": checkpoint.revision,
            "hardware": [hardware.device, hardware.precision],
            "versions": {
                name: str(import_module(name).__version__) for name in ("torch", "transformers", self.library)
            },
        }

    def as_choice(self, *keys_used: str) -> Choice:
        version = {"version": self.identity["versions"][self.library]}
        return Choice(
            self, self.checkpoint.revision, version, frozenset({"window", *keys_used}), self.checkpoint
        )

    def count_tokens(self, chat: Chat) -> int:
        return len(self.tokens(chat))

    def can_read(self, text: str) -> bool:
        """flan-t5 has no tokens for most scripts but the Latin one."""
        if not self.tokens.is_t5 or text.isascii():
            return True
        read = self.tokens.text(self.tokens.words(text))
        return 2 * sum(map(str.isalnum, read)) >= sum(map(str.isalnum, text))

    def room(self, max_tokens: int) -> int:
        return self.window if self.tokens.is_t5 else super().room(max_tokens)

    def forecast(self, chats: Sequence[Chat], max_tokens: int | None) -> Usage:
        rows = [self.tokens(chat) for chat in chats]
        tokens, steps = sum(map(len, rows)), 0.0
        shared = 0 if self.tokens.is_t5 or max_tokens else shared_length(rows) * (len(rows) - 1)
        if max_tokens:
            batches = -(-len(rows) // self.rows_per_step)
            per_step = max(len(rows), batches * _TOKENS_THAT_A_STEP_COSTS_AT_LEAST)
            steps = min(max_tokens / 2, _LIKELY_ANSWER_TOKENS) * per_step
        speed = flops_per_second(self.hardware) * _SHARE_OF_PEAK_SPEED
        seconds = (tokens - shared + steps) * 2 * matrix_weights(self.checkpoint.folder) / speed
        return Usage(len(rows), tokens, shared, len(rows) * (max_tokens or 1), seconds)

    def _resident(self, options: Hashable, load: Callable[[], Any]) -> Any:
        return resident(self.together, self.checkpoint.folder, options, load)

    def _label_tree(self, labels: Sequence[str]) -> LabelTree:
        rows = [(*self.tokens.words(label), self.tokens.tokenizer.eos_token_id) for label in labels]
        if len(set(rows)) < len(rows):
            raise UserError(
                f"{self.checkpoint.name} reads two of these classes as the same word: {', '.join(labels)}. "
                "Set method.numbered=true, and describe them in method.definitions."
            )
        return LabelTree(rows)

    def _prompts(self, chats: Sequence[Chat], max_tokens: int, start: str = "") -> list[list[int]]:
        rows = [self.tokens(chat, start) for chat in chats]
        if (longest := max(map(len, rows))) > self.room(max_tokens):
            raise UserError(
                f"A prompt of {longest} tokens, with {max_tokens} for the answer, is over the window of "
                f"{self.checkpoint.name} ({self.window})."
            )
        return rows
