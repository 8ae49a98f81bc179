"""bt_race and its parts."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import method_config
from scipy.special import expit
from scripted import TOPICS, ScriptedBackend, proposal, rows
from sklearn.metrics import roc_auc_score

from reqclass.experiment.estimate import estimate
from reqclass.experiment.runner import run_job
from reqclass.methods.contract import Example, Setup, build_method
from reqclass.methods.observer import Observer
from reqclass.methods.prompts.threshold import Threshold, fit_threshold
from reqclass.methods.search.cues import mine_cues
from reqclass.metrics.ranking import auc, auc_lead
from reqclass.models.llm.backend import Answer
from reqclass.models.llm.language_model import LanguageModel
from reqclass.models.llm.usage import Usage, overall


class Leaning(ScriptedBackend):
    """Always says alpha, but less surely for the beta rows that it knows. A higher row is a worse mistake."""

    def score(self, chats, labels, deliver):
        for at, chat in enumerate(chats):
            self.prompts.append(prompt := chat[0]["content"])
            topic, number = re.findall(r"(alpha|beta) row (\d+)", prompt)[-1]
            is_known = int(number) < int((re.findall(r"[Kk]nows (\d+)", prompt) or [0])[0])
            beta = expit(-4 + (1 + int(number) / 100) * (1 if (topic == "beta") == is_known else -1))
            deliver({at: Answer(Usage(1, 10), probabilities=[1 - beta, beta])})


class Run(Observer):
    """Numbers stand for proposals that know so many of the 100 rows; the initial prompt knows 70."""

    def __init__(self, script, line="", pool=range(100)):
        Path("own.yaml").write_text("alpha: knows 70\nbeta: the rest")
        texts = [proposal(each) if isinstance(each, int) else each for each in script]
        self.classifier, self.proposer, self.steps = Leaning(), ScriptedBackend(texts), []
        settings = f"method=bt_race method.definitions=own.yaml method.iterations={len(script)} {line}"
        setup = Setup(
            TOPICS, model=LanguageModel(self.classifier), proposer=LanguageModel(self.proposer, "proposer")
        )
        self.method = build_method(method_config(settings), setup)
        examples = [Example(f"{text} pooled {label}ish", label, "pool") for text, label in rows(pool)]
        examples += [Example(*row, "validation") for row in rows(range(100))]
        self.fitted = self.method.fit(examples, 0, self)

    def step(self, step, best_prompt):
        self.steps.append(step)

    def rows_asked(self, knows, pool=False):
        own = [prompt for prompt in self.classifier.prompts if f"knows {knows}\n" in prompt]
        return sum(("pooled" in prompt) == pool for prompt in own)


def test_a_loser_is_dropped_early_and_a_winner_is_scored_in_full():
    run = Run([5, 95])
    assert [(step.event, step.reason) for step in run.steps[1:]] == [
        ("miss", "behind after 16 rows"),
        ("accept", None),
    ]
    assert [run.rows_asked(knows) for knows in (70, 5, 95)] == [200, 16, 200]
    assert [(step.score, step.measure) for step in run.steps] == [
        (pytest.approx(0.49), "auc"),
        (None, "auc"),
        (pytest.approx(0.9025), "auc"),
    ]
    assert Run([5], "method.caution=100").rows_asked(5) == 200


def test_the_threshold_is_fitted_saved_and_kept_from_the_initial_prompt(tmp_path):
    run, texts = Run([100]), [text for text, _ in rows([3, 50])]
    probabilities = run.fitted.predict_proba(texts)
    assert probabilities.argmax(1).tolist() == [0, 1, 0, 1]
    assert run.fitted.initial().predict_proba(texts).argmax(1).tolist() == [0] * 4
    run.fitted.save(tmp_path)
    np.testing.assert_array_equal(run.method.load(tmp_path).predict_proba(texts), probabilities)


def test_the_pool_is_read_until_the_batch_is_full_and_its_surest_errors_come_first():
    run = Run(["", "", ""], pool=range(60, 100))
    assert run.rows_asked(70, pool=True) == 8
    asked = re.findall(r"(\w+ row \d+) pooled", "\n".join(run.classifier.prompts))
    sureness = dict(zip(asked, run.fitted.predict_proba(asked), strict=True))
    errors = [text for text in asked if TOPICS[sureness[text].argmax()] not in text]
    first, second = (set(re.findall(r'"(\w+ row \d+)', prompt)) for prompt in run.proposer.prompts[:2])
    assert max(errors, key=lambda text: sureness[text].max()) in first
    assert second - first


def test_the_proposer_gets_cues_and_a_small_one_has_them_put_in_its_mouth(monkeypatch):
    assert "alpha: alpha" in Run([""]).proposer.prompts[0].partition("typical of each class")[2]
    starts = []

    def generate(self, chats, sampling, deliver):
        starts.append(sampling.start)
        deliver({0: Answer(Usage(1), f"{sampling.start} things.")})

    monkeypatch.setattr(ScriptedBackend, "generate", generate)
    run = Run([""] * 3, "method.proposal=one_class")
    assert re.fullmatch(r"Knows 70, such as alpha(ish)? things\.", run.steps[1].definitions["alpha"])
    assert run.steps[2].definitions["beta"].startswith("The rest, such as beta")
    assert starts[2].endswith("is about")


def test_cues_need_several_rows_and_words():
    assert mine_cues([("once upon", 0), ("twice over", 1)], 2) == [[], []]
    assert mine_cues([("the 1", 0), ("?", 1)], 2) == [[], []]


def test_a_projects_own_rows_move_the_threshold():
    fitted, text = Run([]).fitted, ["beta row 3"]
    own = [Example(f"beta row {number}", "alpha", "internal") for number in range(20)]
    continued = fitted.continue_on([*own, Example("beta row 69", "beta", "internal")], 0)
    assert continued.predict_proba(text)[0, 0] > fitted.predict_proba(text)[0, 0] + 0.1
    assert fitted.continue_on(own, 0).classifier.threshold == fitted.classifier.threshold  # one class


@pytest.mark.parametrize("scenario", ["holdout", "intra_cross scenario.inner_folds=2"])
def test_a_whole_run_stays_within_its_forecast(plan, served, server, store, scenario):
    job = plan(f"{served} method=bt_race method.iterations=2 scenario={scenario}", "optimize")
    expected = overall(estimate([job]).bill)
    calls = run_job(job)["cost"]["calls"]
    assert 0 < len(server.requests) <= calls <= expected.calls
    assert json.loads(next(job.folder.best_prompts.iterdir()).read_text())["threshold"]["scale"] > 0


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 1)), min_size=2), st.floats(-3, 3))
def test_auc_is_scikit_learns_wherever_the_threshold_lies(pairs, offset):
    second, gold = (np.array(column) for column in zip(*pairs, (5, 0), (5, 1), strict=True))
    probabilities = np.column_stack([10 - second, second]) / 10
    moved = Threshold(scale=2, offsets=(offset, 0)).applied(probabilities)
    assert auc(probabilities, gold) == pytest.approx(roc_auc_score(gold, second)) == auc(moved, gold)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_standard_error_is_the_spread_over_samples(classes):
    generator, gold = np.random.default_rng(0), np.arange(48) % classes

    def lead():
        shared = np.eye(classes)[gold] + generator.normal(size=(48, classes))
        return auc_lead(*(np.exp(shared + generator.normal(size=shared.shape)) for _ in "ab"), gold)

    leads, errors = np.array([lead() for _ in range(300)]).T
    assert errors.mean() == pytest.approx(leads.std(), rel=0.15)


def test_a_threshold_keeps_no_answer_and_favours_rare_classes_as_the_objective_does():
    generator, gold = np.random.default_rng(0), (np.arange(400) < 40).astype(int)
    rare = expit(2 * gold + generator.normal(size=400))
    probabilities = np.column_stack([1 - rare, rare])
    fitted = [fit_threshold(probabilities, gold, name) for name in ("accuracy", "macro_f1", "macro_f2")]
    counts = [each.applied(probabilities).argmax(1).sum() for each in fitted]
    assert counts[0] < 40 < counts[1] < counts[2]
    assert not fitted[0].applied(np.zeros((1, 2))).any()
    assert fit_threshold(np.zeros((2, 2)), [0, 1], "macro_f1") is None
