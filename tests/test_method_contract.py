"""What every file in conf/method must pass, unchanged."""

from dataclasses import replace

import numpy as np
import pytest

from reqclass.experiment.config import compose_request
from reqclass.library import BUNDLED
from reqclass.methods.contract import Example, Setup, build_method, method_type
from reqclass.methods.observer import Observer
from reqclass.models.checkpoint import find_checkpoint
from reqclass.models.hardware import Hardware
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.transformers_backend import TransformersBackend

METHODS = sorted(path.stem for path in (BUNDLED / "conf/method").glob("*.yaml"))
CLASSES = ("unseen", "speed", "login", "colour")
EXAMPLES = [
    Example(f"{subject} {predicate}", label)
    for subject in ("The portal", "Each kiosk", "Our app", "The back office")
    for label, predicate in [
        ("speed", "responds within two seconds"),
        ("login", "asks for a password before access"),
        ("colour", "uses a blue and green theme"),
    ]
]
TEXTS = ["A page responds within seconds", "It asks for a password", "Use the green theme"]


def quick_method(name, small_bert):
    config = compose_request("train", [f"method={name}"]).values["method"]
    rate = 1e-2 if name in ("dora", "head") else 5e-4
    quick = {"epochs": 3, "batch_size": 6, "learning_rate": rate, "pooling": "mean"}  # a cut BERT pools badly
    quick |= {
        "iterations": 1,
        "max_tokens": 4,
        "pairs": 6,
        "max_length": 32,
        "shots": min(config.get("shots", 0), 2),
    }
    if name == "prompt_tuning":  # its batches count pairs of a text and a class
        quick["batch_size"] *= 2
    config |= {key: value for key, value in quick.items() if key in config}
    if not method_type(config).prompts_model:
        return build_method(config, Setup(CLASSES, find_checkpoint(str(small_bert))))
    t5 = find_checkpoint("google/flan-t5-small")
    model = LanguageModel(TransformersBackend(t5, Hardware(), window=160))
    proposer = LanguageModel(TransformersBackend(t5, Hardware()), "proposer")
    return build_method(config, Setup(CLASSES, model=model, proposer=proposer))


def only_if_it_trains(method):
    if method.prompts_model:
        pytest.skip("what examples and definitions do to an answer is up to the language model")


@pytest.fixture(scope="module", params=METHODS)
def method(request, small_bert):
    return quick_method(request.param, small_bert)


@pytest.fixture(scope="module")
def fitted(method):
    return method.fit(EXAMPLES, seed=1)


def test_learns(fitted):
    only_if_it_trains(fitted)
    assert fitted.predict_proba(TEXTS).argmax(1).tolist() == [1, 2, 3]


def test_gives_a_probability_for_every_class_or_no_answer(fitted):
    probabilities = fitted.predict_proba(TEXTS)
    assert probabilities.shape == (3, 4)
    assert probabilities.min() >= 0
    answered = probabilities.any(1) if fitted.prompts_model else slice(None)
    np.testing.assert_allclose(probabilities[answered].sum(1), 1)


def test_the_same_seed_gives_the_same_probabilities(method, fitted):
    method.fit(EXAMPLES[:3], seed=7)  # what ran before must not matter
    np.testing.assert_array_equal(
        method.fit(EXAMPLES, seed=1).predict_proba(TEXTS), fitted.predict_proba(TEXTS)
    )


def test_a_row_does_not_depend_on_its_neighbours(fitted):
    texts = [*TEXTS, "long " * 600, "?", "≤ 5 µs 日本語", "\u200b"]
    alone = np.vstack([fitted.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(fitted.predict_proba(texts), alone, atol=1e-5)
    assert fitted.predict_proba([]).shape == (0, 4)


def test_continuing_learns_and_leaves_the_original_alone(fitted):
    before = fitted.predict_proba(TEXTS)
    own = [Example(TEXTS[0], "unseen", "internal")] * 4
    continued = fitted.continue_on(own, seed=2).predict_proba(TEXTS)
    assert fitted.prompts_model or continued[0, 0] > before[0, 0] + 0.02
    np.testing.assert_array_equal(fitted.predict_proba(TEXTS), before)
    np.testing.assert_array_equal(fitted.continue_on(own, seed=2).predict_proba(TEXTS), continued)


def test_reloading_changes_nothing(method, fitted, tmp_path_factory):
    fitted.save(folder := tmp_path_factory.mktemp("saved"))
    loaded = type(method)(method.settings, replace(method.setup, checkpoint=None)).load(folder)
    np.testing.assert_array_equal(loaded.predict_proba(TEXTS), fitted.predict_proba(TEXTS))
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} <= {".json", ".safetensors"}
    stored = [e for e in EXAMPLES if any(e.text.encode() in path.read_bytes() for path in files)]
    assert len(stored) == getattr(method.settings, "shots", 0)


def test_a_cached_fit_continues_like_a_fresh_one(method, fitted, tmp_path):
    fitted.save_for_continuing(tmp_path)
    loaded = method.load(tmp_path)
    cached, fresh = (m.continue_on(EXAMPLES[:2], seed=2) for m in (loaded, fitted))
    np.testing.assert_array_equal(loaded.predict_proba(TEXTS), fitted.predict_proba(TEXTS))
    np.testing.assert_array_equal(cached.predict_proba(TEXTS), fresh.predict_proba(TEXTS))


def test_one_row_is_enough(method):
    probabilities = method.fit(EXAMPLES[:1], seed=0).predict_proba([EXAMPLES[0].text])
    assert method.prompts_model or probabilities.argmax() == 1


def test_oversampling_repeats_rows_to_parity(method):
    only_if_it_trains(method)
    skewed = [e for e in EXAMPLES if e.label == "speed"] + EXAMPLES[1:2]
    oversampling = type(method)(method.settings, replace(method.setup, oversample=True))
    by_hand = method.fit(skewed + EXAMPLES[1:2] * 3, seed=0).predict_proba(TEXTS)
    np.testing.assert_array_equal(oversampling.fit(skewed, seed=0).predict_proba(TEXTS), by_hand)


def test_reports_progress_and_estimates_time(method):
    shares = []
    observer = Observer()
    observer.progress = shares.append
    method.fit(EXAMPLES[:3], 0, observer)
    assert shares == sorted(shares)
    assert all(0 <= share <= 1 + 1e-9 for share in shares)
    assert 0 < method.fit_seconds(EXAMPLES) < method.fit_seconds(EXAMPLES * 10)
