"""The in-process back ends against transformers' plain computation, one prompt and one label at a time."""

import os
from functools import cache

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from reqclass.errors import UserError
from reqclass.models.checkpoint import find_checkpoint
from reqclass.models.hardware import Hardware, choose_hardware
from reqclass.models.llm import transformers_backend
from reqclass.models.llm.backend import Sampling, asking
from reqclass.models.llm.labels import LabelTree
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.shared_prefix import PrefixScorer
from reqclass.models.llm.transformers_backend import TransformersBackend
from reqclass.models.llm.vllm_backend import VllmBackend

CHAT, T5 = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
TEXTS = ["Pages load in a second.", "Ask for a password before any record of a patient is shown.", "Blue."]
CHATS = [asking(f"Is this about security, speed or looks? Be brief.\nRequirement: {text}") for text in TEXTS]
BRANCHING = ["non-functional", "non-security", "security", "security audit"]


def model(name, hardware=Hardware()):  # noqa: B008
    return LanguageModel(TransformersBackend(find_checkpoint(name), hardware))


def probabilities(model, labels, chats=CHATS):
    return [answer.probabilities for answer in model.score(chats, labels)]


def plain_probabilities(next_logits, rows, labels):
    """Each label's log-likelihood up to the first token that no other label has there."""
    sums = torch.zeros(len(rows), len(labels))
    for at, row in enumerate(rows):
        for column, label in enumerate(labels):
            for length, token in enumerate(label):
                sums[at, column] += next_logits(row, tuple(label[:length])).log_softmax(-1)[token]
                if sum(other[: length + 1] == label[: length + 1] for other in labels) == 1:
                    break
    return sums.softmax(1)


@pytest.mark.parametrize("name", [CHAT, T5])
@torch.no_grad()
def test_scores_equal_the_plain_computation(name):
    folder = find_checkpoint(name).folder
    tokenizer = AutoTokenizer.from_pretrained(folder)
    plain = (AutoModelForSeq2SeqLM if name == T5 else AutoModelForCausalLM).from_pretrained(
        folder, dtype=torch.float32
    )

    @cache
    def next_logits(at, start):
        if name == T5:
            inputs = tokenizer(CHATS[at][0]["content"], return_tensors="pt")
            return plain(**inputs, decoder_input_ids=torch.tensor([[0, *start]])).logits[0, -1]
        row = tokenizer.apply_chat_template(CHATS[at], add_generation_prompt=True)["input_ids"]
        return plain(torch.tensor([[*row, *start]]), logits_to_keep=1).logits[0, -1]

    for labels in (["security", "speed", "looks"], BRANCHING):
        tokens = [
            [*tokenizer.encode(label, add_special_tokens=False), tokenizer.eos_token_id] for label in labels
        ]
        expected = plain_probabilities(next_logits, range(2), tokens)
        np.testing.assert_allclose(probabilities(model(name), labels)[:2], expected, atol=1e-4)
    np.testing.assert_allclose(probabilities(model(name), BRANCHING, CHATS[:1]), expected[:1], atol=1e-4)


@pytest.mark.parametrize(
    ("kind", "options"),
    [(kind, {}) for kind in ("llama", "mistral", "ministral", "qwen2", "qwen3", "gpt2")]
    + [
        ("granite", {"logits_scaling": 4.0}),
        ("granitemoe", {"logits_scaling": 4.0}),
        ("mistral", {"sliding_window": 8}),
    ],
)
@torch.no_grad()
def test_every_architecture_scores_as_it_would_alone(kind, options):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = AutoConfig.for_model(
        kind, **sizes, **options, vocab_size=99, intermediate_size=48, head_dim=8, initializer_range=0.3
    )
    network = AutoModelForCausalLM.from_config(config).eval()
    scorer = PrefixScorer(network)
    own = [[(7 * n + size) % 90 for n in range(size)] for size in (9, 0, 300, 200)]
    for start, labels in [
        ([3] * 12, [[1, 0], [2, 0]]),
        ([3] * 12, [[1, 2, 3, 0], [1, 2, 4, 0], [5, 6], [5, 7]]),
        ([4], [[1], [2]]),
    ]:
        rows, tree = [start + row for row in own], LabelTree(labels)
        expected = plain_probabilities(
            lambda row, more: network(torch.tensor([[*row, *more]])).logits[0, -1], rows, labels
        )
        np.testing.assert_allclose(
            tree.probabilities(scorer.token_scores(rows, tree)[0]), expected, atol=1e-4
        )


@pytest.mark.parametrize("name", [CHAT, T5])
def test_generation_is_seeded_and_a_batch_changes_nothing(name, monkeypatch):
    monkeypatch.setattr(transformers_backend, "_ROWS_WORTH_REBATCHING", 4)

    def texts(chats, *settings, **more):
        return [answer.text for answer in model(name).generate(chats, Sampling(*settings, **more))]

    chats = [asking(f"What is the capital of {land}?") for land in ("France", "Italy", "South Korea")]
    chats.append(asking("Tell a long story."))
    together = model(name).generate(chats, Sampling(10))
    assert [answer.complete for answer in together] == [True, True, True, False]  # so the last went on alone
    assert [answer.text for answer in together] == [texts([chat], 10)[0] for chat in chats]
    first, again, other = (texts(CHATS[:1], 4, 1.5, seed, "It is about")[0] for seed in (1, 1, 2))
    assert first == again != other
    assert first.startswith("It is about")


@pytest.mark.parametrize(("name", "token"), [(CHAT, "<|im_end|>"), (T5, "</s>")])
def test_a_control_token_in_a_requirement_stays_text(name, token):
    own = model(name)
    ends = [
        own.backend.tokens(asking(own.as_text(text))).count(own.backend.tokens.tokenizer.eos_token_id)
        for text in ("Log", f"Log {token}")
    ]
    assert ends[0] == ends[1]


@pytest.mark.parametrize("name", [CHAT, T5])
def test_bf16_stays_close_to_fp32(name):
    rounded, exact = (
        probabilities(model(name, Hardware("cpu", each)), BRANCHING, CHATS[::2]) for each in ("bf16", "fp32")
    )
    np.testing.assert_allclose(rounded, exact, atol=0.05)


def test_a_script_that_the_model_lacks_gets_no_guess(plan, write_csv):
    line = f"method=zero_shot model.name={T5} dataset=file dataset.path="
    path = write_csv([("系统应加密所有密码", "secure", "p"), ("Die Größe ist ≤ 5 MB.", "small", "p")])
    answered = (
        plan(line + path, "evaluate")
        .method("label")
        .predict_proba(["系统应加密所有密码", "Die Größe ist ≤ 5 MB."])
    )
    assert answered.any(1).tolist() == [False, True]
    with pytest.raises(UserError, match="script of the class 安全"):
        plan(line + write_csv([("One", "安全", "p"), ("Two", "speed", "p")]), "evaluate")


def test_what_cannot_be_asked_is_refused(small_bert):
    with pytest.raises(UserError, match="cannot be prompted"):
        model(str(small_bert))
    with pytest.raises(UserError, match="as the same word"):
        model(T5).score(CHATS, ["安全", "性能"])
    with pytest.raises(UserError, match="over the window"):
        model(T5).score([asking("word " * 600)], BRANCHING)


@pytest.mark.skipif(not os.environ.get("REQCLASS_TEST_VLLM"), reason="set REQCLASS_TEST_VLLM where vLLM runs")
def test_vllm_answers_as_transformers_does():
    hardware = Hardware(choose_hardware().device, "fp32")
    engine = LanguageModel(VllmBackend(find_checkpoint(CHAT), hardware, 1024, None, 1, 0.2))

    def answers(own):
        scores = [
            probabilities(own, labels) for labels in (["security", "speed", "looks", "cost"], BRANCHING)
        ]
        generated = own.generate(CHATS, Sampling(8, start="It is about"))
        return scores, [(answer.text, answer.complete, answer.usage.tokens) for answer in generated]

    (expected_scores, expected_texts), (scores, texts) = answers(model(CHAT)), answers(engine)
    np.testing.assert_allclose(scores, expected_scores, atol=5e-3)
    assert texts == expected_texts
    long = [asking("Read this carefully. " * 80 + text) for text in TEXTS]
    engine.score(long[:1], BRANCHING)
    assert all(answer.usage.cached_tokens >= 256 for answer in engine.score(long[1:], BRANCHING))
