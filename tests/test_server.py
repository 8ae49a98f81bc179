"""The openai back end, against a scripted server for faults and a real one."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from scripted import ScriptedServer, by_the_rule, completion

from reqclass.errors import UserError
from reqclass.experiment.config import compose_request
from reqclass.models.checkpoint import find_checkpoint
from reqclass.models.hardware import Hardware
from reqclass.models.llm import openai_backend
from reqclass.models.llm.answer_cache import AnswerCache
from reqclass.models.llm.backend import Sampling, asking
from reqclass.models.llm.choice import choose_backend
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.usage import Meter

CHATS = [asking(f"knows 2. alpha row {number}") for number in range(4)]


def model(url, name="any", revision=None, **changes):
    settings = compose_request("train", []).values["backend"] | {"base_url": url} | changes
    backend = choose_backend(name, revision, settings, Hardware()).backend
    return LanguageModel(backend, cache=AnswerCache.shared())


def test_scores_come_in_order_from_concurrent_requests(server):
    together = threading.Barrier(4, timeout=20)
    server.reply = lambda request: (together.wait(), by_the_rule(request))[1]
    answers = model(server.url).score(CHATS, ["1", "2"])
    assert [answer.probabilities[0] for answer in answers] == pytest.approx([0.75, 0.75, 0.25, 0.25])


def test_spaced_tokens_add_up_and_absent_labels_are_no_answer(server):
    server.reply = lambda request: completion(request, "1", top={"1": 0.2, " 1": 0.1, "12": 0.5, "2": 0.1})
    assert model(server.url).score(CHATS[:1], ["1", "2", "3"])[0].probabilities == pytest.approx(
        [0.75, 0.25, 0]
    )
    assert model(server.url).score(CHATS[:1], ["A", "B"])[0].probabilities == [0, 0]


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_passing_fault_is_retried(server, status):
    server.reply = lambda request: by_the_rule(request) if len(server.requests) > 3 else (status, {}, {})
    assert model(server.url).generate(CHATS[:1], Sampling(9))[0].text == "Answer: alpha"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda request: (503, "loading", {}), "answered 503: loading"),
        (lambda request: (400, "too long", {}), "answered 400: too long"),
        (lambda request: time.sleep(1.5), "did not answer within"),
        (lambda request: completion(request, "1"), "sent no log-probabilities"),
        (lambda request: (200, "<html>", {"Content-Type": "text/html"}), "without an answer"),
        (lambda request: (200, "{", {}), "not a chat completion"),
        (lambda request: {"choices": []}, "without an answer"),
    ],
)
def test_a_lasting_fault_stops_the_run_and_loses_no_answer(server, fault, message):
    server.reply = lambda request: (fault if len(server.requests) > 2 else by_the_rule)(request)
    with pytest.raises(UserError, match=message):
        model(server.url, concurrency=1, retries=1, timeout=1).score(CHATS, ["1", "2"])
    assert len({str(request) for request in server.requests}) == 3  # the fourth is never sent
    server.reply, server.requests = by_the_rule, []
    model(server.url).score(CHATS, ["1", "2"])
    assert len(server.requests) == 2


def test_ctrl_c_keeps_what_is_under_way_and_does_not_wait_for_a_stalled_request(server, monkeypatch):
    monkeypatch.setattr(openai_backend, "_SECONDS_OF_GRACE", 2)
    all_sent, interrupted, over = threading.Barrier(3, timeout=20), threading.Event(), threading.Event()

    def reply(request):
        all_sent.wait()
        {"0": time.time, "1": interrupted.wait, "2": over.wait}[request["messages"][0]["content"][-1]]()
        return by_the_rule(request)

    def interrupt(bill):
        if not interrupted.is_set():
            interrupted.set()
            raise KeyboardInterrupt

    server.reply, meter = reply, Meter()
    meter.spend = interrupt
    with pytest.raises(KeyboardInterrupt):
        model(server.url, retries=0).score(CHATS[:3], ["1", "2"], meter=meter)
    over.set()
    assert len(AnswerCache.shared()) == 2


def test_a_cut_off_answer_is_marked(server):
    server.reply = lambda request: completion(request, "Answer: alpha", "length")
    assert not model(server.url).generate(CHATS[:1], Sampling(3))[0].complete


@pytest.mark.parametrize(
    ("tokens", "window", "is_cut"), [(900, 300, True), (1100, 1026, True), (1026, 9999, False)]
)
def test_silent_truncation_is_noticed(server, tokens, window, is_cut):
    def truncating(request):  # of two tokens a word
        return completion(
            request, "x", prompt_tokens=min(window, 2 * len(request["messages"][0]["content"].split()))
        )

    server.reply = truncating
    if is_cut:
        with pytest.raises(UserError, match=f"read only {window} tokens"):
            model(server.url).generate([asking("word " * (tokens // 2))], Sampling(3))
    else:
        assert model(server.url).generate([asking("word " * (tokens // 2))], Sampling(3))[0].text == "x"


def test_differences_between_servers_are_settings(server):
    dialect = {"sampling": False, "max_tokens_key": "max_completion_tokens", "reasoning_effort": "none"}
    model(server.url).generate(CHATS[:1], Sampling(9, seed=3))
    model(server.url, **dialect, enable_thinking=False).generate(CHATS[:1], Sampling(9))
    assert [
        {k: v for k, v in each.items() if k not in ("model", "messages")} for each in server.requests
    ] == [
        {"max_tokens": 9, "temperature": 0, "seed": 3},
        {
            "max_completion_tokens": 9,
            "reasoning_effort": "none",
            "chat_template_kwargs": {"enable_thinking": False},
        },
    ]


def test_the_cache_tells_endpoints_models_settings_and_samples_apart(server):
    for _ in range(2):
        model(server.url).generate(CHATS[:1] * 2, Sampling(9))
        model(server.url + "x").generate(CHATS[:1], Sampling(9))
        model(server.url, "other").generate(CHATS[:1], Sampling(9))
        model(server.url).generate(CHATS[:1], Sampling(8))
        model(server.url).generate(CHATS[:1], Sampling(9), sample=1)
        model(server.url, revision="2").generate(CHATS[:1], Sampling(9))
        assert len(server.requests) == 6


def test_text_goes_to_no_other_address(server, monkeypatch):
    with ScriptedServer() as elsewhere:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        server.reply = lambda request: (307, "", {"Location": f"{elsewhere.url}/chat/completions"})
        with pytest.raises(UserError, match="answered 307"):
            model(server.url).score(CHATS[:1], ["1", "2"])
        with pytest.raises(UserError, match=r"needs backend\.base_url"):
            choose_backend(
                "any", None, compose_request("train", ["backend=openai"]).values["backend"], Hardware()
            )
        elsewhere.shutdown()
    assert not elsewhere.requests


@pytest.mark.parametrize("status", [400, 401])
def test_no_error_shows_the_key(server, monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    server.reply = lambda request: (status, "bad key sk-secret", {})
    for url in (server.url, server.url.replace("//", "//me:sk-secret@"), f"{server.url}?key=sk-secret"):
        with pytest.raises(UserError) as raised:
            model(url).score(CHATS[:1], ["1", "2"])
        assert "secret" not in str(raised.value)
    assert server.keys == {"Bearer sk-secret"}


def test_a_real_server_answers_as_the_same_model_does_in_process(free_port):
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    folder, url = str(find_checkpoint(name).folder), f"http://127.0.0.1:{free_port}/v1"
    command = [Path(sys.executable).parent / "transformers", "serve", folder, "--dtype", "float32"]
    command += ["--host", "127.0.0.1", "--port", str(free_port)]
    chats = [asking("Name the capital of France in one word."), asking("Tell a long story.")]
    expected = model(None, name).generate(chats, Sampling(12))
    with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as process:
        try:
            served = model(url, folder, retries=20)  # which also waits for it to start
            answers = served.generate(chats, Sampling(12))
            with pytest.raises(UserError, match=r"backend\.logprobs=false"):
                served.score(chats[:1], ["1", "2"])
        finally:
            process.kill()
    assert [(a.text, a.complete) for a in answers] == [(a.text, a.complete) for a in expected]
    assert [a.usage.input_tokens for a in answers] == [a.usage.input_tokens for a in expected]
