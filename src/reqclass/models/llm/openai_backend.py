"""Any server that speaks OpenAI's chat API."""

import math
import multiprocessing
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from multiprocessing.pool import ThreadPool
from typing import Any
from urllib.parse import urlsplit

import httpx2

from reqclass.errors import OutageError, UserError
from reqclass.models.llm.backend import (
    MOST_ONE_TOKEN_LABELS,
    TOP_P,
    Answer,
    Backend,
    Chat,
    Deliver,
    Sampling,
    asking,
)
from reqclass.models.llm.usage import Usage
from reqclass.models.llm.wanted import Choice, Endpoint, Wanted

# Models that exist nowhere else, with address and window. Naming one is choosing its address.
HOSTED = {"gpt-4.1-2025-04-14": ("https://api.openai.com/v1", 1_047_576)}
DEFAULT_WINDOW = 4096  # Ollama's, the smallest in common use
# Without the server's tokenizer: English has four to five bytes a token, and a template adds its own.
_BYTES_PER_TOKEN, _TEMPLATE_TOKENS = 3.5, 40
_SECONDS_PER_CALL, _SECONDS_PER_OUTPUT_TOKEN = 0.5, 0.005
_PADDING_WORDS = 16
_SECONDS_OF_GRACE = 10  # after Ctrl-C
_ssl_context = cache(httpx2.create_ssl_context)  # making one takes longer than a local server's answer


def choose(wanted: Wanted) -> Choice:
    settings, (home, window) = wanted.settings, HOSTED.get(wanted.name, (None, None))
    if not (address := settings.base_url or home):
        raise UserError("backend=openai needs backend.base_url, such as http://localhost:11434/v1.")
    revision = wanted.revision or "unknown"  # servers do not say, so it is the user's word
    backend = OpenAiBackend(
        wanted.name, revision, _checked_address(address), settings, settings.window or window
    )
    found = {key: value for key, value in backend.identity.items() if key not in ("model", "revision")}
    keys = frozenset({"window", "base_url", *Endpoint.model_fields})
    return Choice(backend, revision, found | {"logprobs": settings.logprobs}, keys)


def _checked_address(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if re.search("[@?#]", url):  # it would reach config.yaml and MLflow, so it is not repeated here either
        raise UserError("base_url must hold no password, key or query. Put the key in OPENAI_API_KEY.")
    if not usable:
        raise UserError(f"base_url={url} is not an address like http://localhost:11434/v1.")
    return url.rstrip("/")


class OpenAiBackend(Backend):
    scores_one_token = True
    control_tokens = re.compile(r"<[|\uff5c][^<>\s]+>|</?(s|bos|eos|\w+_of_turn)>|\[/?(INST|SYSTEM_PROMPT)\]")

    def __init__(
        self, name: str, revision: str, base_url: str, endpoint: Endpoint, window: int | None
    ) -> None:
        self._name, self._base_url, self._endpoint = name, base_url, endpoint
        self.window, self.gives_probabilities = window or DEFAULT_WINDOW, endpoint.logprobs
        dialect = endpoint.model_dump(
            include={"sampling", "max_tokens_key", "reasoning_effort", "enable_thinking"}
        )
        self.identity = {"base_url": base_url, "model": name, "revision": revision, **dialect}
        self._key = os.environ.get(endpoint.key_variable or "", "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):  # the HTTP library's own complaint would quote it
            raise UserError(f"{endpoint.key_variable} holds a space or a character that no key has.")
        self._known_to_fit = 0  # tokens

    def answers_vary(self, generating: bool) -> bool:
        return True

    def count_tokens(self, chat: Chat) -> int:
        size = sum(len(message["content"].encode()) for message in chat)
        return math.ceil(size / _BYTES_PER_TOKEN) + _TEMPLATE_TOKENS

    def forecast(self, chats: Sequence[Chat], max_tokens: int | None) -> Usage:
        output = max_tokens or 1
        turns = math.ceil(len(chats) / self._endpoint.concurrency)
        seconds = turns * (_SECONDS_PER_CALL + output * _SECONDS_PER_OUTPUT_TOKEN)
        return Usage(len(chats), sum(map(self.count_tokens, chats)), 0, len(chats) * output, seconds)

    def score(self, chats: Sequence[Chat], labels: Sequence[str], deliver: Deliver) -> None:
        def read(choice: Any, usage: Usage) -> Answer:
            if choice.finish_reason == "content_filter":
                return Answer(usage, probabilities=[0.0] * len(labels))
            first = (getattr(choice.logprobs, "content", None) or [None])[0]
            if not (first and first.top_logprobs):
                raise UserError(
                    f"{self._base_url} sent no log-probabilities. Set backend.logprobs=false, and answers "
                    "are generated and parsed instead."
                )
            chances = [
                sum(math.exp(top.logprob) for top in first.top_logprobs if top.token.strip() == label)
                for label in labels
            ]
            return Answer(usage, probabilities=[chance / (sum(chances) or 1) for chance in chances])

        options = self._options(Sampling(1)) | {"logprobs": True, "top_logprobs": MOST_ONE_TOKEN_LABELS}
        self._ask_all(chats, options, read, deliver)

    def generate(self, chats: Sequence[Chat], sampling: Sampling, deliver: Deliver) -> None:
        def read(choice: Any, usage: Usage) -> Answer:
            return Answer(usage, choice.message.content or "", choice.finish_reason == "stop")

        self._ask_all(chats, self._options(sampling), read, deliver)

    def _options(self, sampling: Sampling) -> dict[str, Any]:
        endpoint = self._endpoint
        options: dict[str, Any] = {"model": self._name, endpoint.max_tokens_key: sampling.max_tokens}
        if endpoint.sampling:
            options |= {"temperature": sampling.temperature, "seed": sampling.seed % 2**31}
            options |= {"top_p": TOP_P} if sampling.temperature else {}
        if endpoint.reasoning_effort:
            options["reasoning_effort"] = endpoint.reasoning_effort
        if endpoint.enable_thinking is not None:
            options["extra_body"] = {"chat_template_kwargs": {"enable_thinking": endpoint.enable_thinking}}
        return options

    def _connect(self) -> Any:
        import openai  # takes a second, which runs without a server should not wait for

        # A redirect would take the text to an address that nobody configured. So would the environment's
        # proxy, unless the connection is encrypted.
        is_encrypted = urlsplit(self._base_url).scheme == "https"
        return openai.OpenAI(
            base_url=self._base_url,
            api_key=self._key or "none",
            max_retries=self._endpoint.retries,
            timeout=self._endpoint.timeout,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=is_encrypted, verify=_ssl_context()
            ),
        )

    def _ask_all(
        self,
        chats: Sequence[Chat],
        options: dict[str, Any],
        read: Callable[[Any, Usage], Answer],
        deliver: Deliver,
    ) -> None:
        failures: list[BaseException] = []

        def ask(at: int) -> dict[int, Answer]:
            if not failures:  # nothing more is sent once a request has failed for good
                try:
                    choice, usage = self._ask(client, chats[at], options)
                    self._check_read_whole(client, chats[at], usage.input_tokens)
                    return {at: read(choice, replace(usage, seconds=usage.seconds / workers))}
                except Exception as error:
                    failures.append(error)
            return {}

        workers = min(self._endpoint.concurrency, len(chats))
        # Unlike an executor's, this pool's threads do not keep the program waiting for a stalled server.
        with self._connect() as client, ThreadPool(workers) as pool:
            results = pool.imap_unordered(ask, range(len(chats)))
            try:
                for answer in filter(None, results):
                    deliver(answer)
            except BaseException as error:
                failures.append(error)
                with suppress(StopIteration, multiprocessing.TimeoutError):
                    while True:  # what is under way gets paid for, so it is kept
                        if answer := results.next(_SECONDS_OF_GRACE):
                            deliver(answer)
                raise
        if failures:
            raise failures[0]

    def _ask(self, client: Any, chat: Chat, options: dict[str, Any]) -> tuple[Any, Usage]:
        import openai

        start = time.perf_counter()
        try:
            reply = client.chat.completions.create(messages=chat, **options)
        except (openai.OpenAIError, ValueError) as error:
            is_about_the_request = isinstance(error, openai.BadRequestError | openai.NotFoundError)
            kind = UserError if is_about_the_request else OutageError
            raise kind(self._explain(error)) from None  # its text and its cause may hold the key
        counts, choices = getattr(reply, "usage", None), getattr(reply, "choices", None)
        if not (choices and getattr(choices[0], "message", None) and getattr(counts, "prompt_tokens", None)):
            raise UserError(f"{self._base_url} replied without an answer or without its token counts.")
        assert counts
        cached = getattr(counts.prompt_tokens_details, "cached_tokens", None) or 0
        seconds = time.perf_counter() - start
        return choices[0], Usage(1, counts.prompt_tokens, cached, counts.completion_tokens or 0, seconds)

    def _check_read_whole(self, client: Any, chat: Chat, tokens: int) -> None:
        """Ollama cuts a long prompt without a word."""
        text = " ".join(message["content"] for message in chat)
        cut = tokens < len(text.split())
        # A cut prompt counts about a window or half of one. If so, a longer prompt does not count more.
        if not cut and tokens > max(self._known_to_fit, 128) and (tokens + 8) % 256 <= 16:
            _, usage = self._ask(client, asking(text + " a" * _PADDING_WORDS), self._options(Sampling(1)))
            cut = usage.input_tokens < tokens + _PADDING_WORDS // 2
            self._known_to_fit = self._known_to_fit if cut else tokens
        if cut:
            raise UserError(
                f"{self._base_url} read only {tokens} tokens of a longer prompt. Give the server a larger "
                f"window (Ollama: OLLAMA_CONTEXT_LENGTH), or set backend.window={tokens}."
            )

    def _explain(self, error: Exception) -> str:
        import openai

        if isinstance(error, openai.APITimeoutError):
            cause = f"did not answer within backend.timeout={self._endpoint.timeout:g} seconds"
        elif isinstance(error, openai.APIConnectionError):
            cause = "cannot be reached"
        elif isinstance(error, openai.AuthenticationError):  # OpenAI's message shows a part of the key
            cause = f"wants another key than that in key_variable={self._endpoint.key_variable} (401)"
        elif isinstance(error, openai.APIStatusError):
            said = error.response.text.replace(self._key, "[key]") if self._key else error.response.text
            cause = f"answered {error.status_code}: {said[:300]}"
        else:
            cause = "sent a reply that is not a chat completion"
        return f"{self._base_url} {cause}. Answers so far are kept; the same command resumes."
