"""A model whose answers follow from a rule, in this process or behind a server on loopback.

A row reads "TOPIC row N". A prompt whose definitions say "knows K" gets the rows with N < K right.
"""

import json
import math
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from reqclass.models.llm.backend import Answer, Backend
from reqclass.models.llm.usage import Usage

TOPICS = ("alpha", "beta")


def rows(numbers):
    return [(f"{topic} row {number}", topic) for number in numbers for topic in TOPICS]


def verdict(prompt):
    topic, number = re.findall(r"(alpha|beta) row (\d+)", prompt)[-1]
    knows = int((re.findall(r"[Kk]nows (\d+)", prompt) or [0])[0])
    return TOPICS.index(topic) ^ (int(number) >= knows)


def proposal(knows, remark=""):
    return f"Some thoughts.\n<definitions>\nalpha: knows {knows} {remark}\nbeta: the rest\n</definitions>"


class ScriptedBackend(Backend):
    window, control_tokens = 4000, re.compile("<end>")

    def __init__(self, texts=(), varies=False):
        self.identity, self.texts, self.varies, self.prompts = {}, iter(texts), varies, []

    def score(self, chats, labels, deliver):
        self.prompts += [chat[0]["content"] for chat in chats]
        chosen = [verdict(chat[0]["content"]) for chat in chats]
        deliver({at: Answer(Usage(1, 10), probabilities=[1 - own, own]) for at, own in enumerate(chosen)})

    def generate(self, chats, sampling, deliver):
        for at, chat in enumerate(chats):
            self.prompts.append(chat[0]["content"])
            text = next(self.texts)
            deliver({at: Answer(Usage(1, 10, 0, 5), text.removesuffix("…"), not text.endswith("…"))})

    def count_tokens(self, chat):
        return len(chat[0]["content"].split())

    def forecast(self, chats, max_tokens):
        return Usage(len(chats), sum(map(self.count_tokens, chats)))

    def answers_vary(self, generating):
        return self.varies


def completion(request, text, finish="stop", top=None, prompt_tokens=None):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
    if top:
        tops = [{"token": token, "logprob": math.log(chance)} for token, chance in top.items()]
        choice["logprobs"] = {"content": [tops[0] | {"top_logprobs": tops}]}
    words = len(request["messages"][0]["content"].split())
    return {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens or words, "completion_tokens": 1}}


def by_the_rule(request):
    prompt = request["messages"][0]["content"]
    if "<definitions>" in prompt:
        return completion(request, proposal(request["seed"] % 20, request["seed"]))
    chosen = verdict(prompt)
    if request.get("logprobs"):
        return completion(request, str(chosen + 1), top={str(chosen + 1): 0.6, str(2 - chosen): 0.2})
    return completion(request, f"Answer: {TOPICS[chosen]}")


class ScriptedServer(ThreadingHTTPServer):
    """`reply` gives a request's body, or its status, body and headers."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.reply = f"http://127.0.0.1:{self.server_port}/v1", by_the_rule
        self.requests, self.keys = [], set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that timed out has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        reply = self.server.reply(request)
        status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Retry-After-Ms": "1"} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass
