"""The search's logic, pinned with a scripted model."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import method_config
from scripted import TOPICS, ScriptedBackend, proposal, rows

from reqclass.methods.bt_ape import _balanced
from reqclass.methods.contract import Example, Setup, build_method
from reqclass.methods.observer import Observer
from reqclass.methods.search.proposals import Proposal, read_all
from reqclass.methods.search.strategy import Outcome
from reqclass.models.llm.language_model import LanguageModel

POOL = [Example(text, label, "pool") for text, label in rows([0, 1, 2, 97, 98, 99])]
VALIDATION = [Example(text, label, "validation") for text, label in rows(range(10, 30))]


class Run(Observer):
    """Numbers stand for proposals that know so many rows; the initial prompt knows 15."""

    def __init__(self, script, line="method=bt_ape", examples=POOL + VALIDATION):
        Path("own.yaml").write_text("alpha: knows 15\nbeta: the rest")
        texts = [
            proposal(each, f"v{at}") if isinstance(each, int) else each for at, each in enumerate(script)
        ]
        self.classifier, self.proposer, self.steps = ScriptedBackend(), ScriptedBackend(texts), []
        settings = f"{line} method.definitions=own.yaml method.iterations={len(script)}"
        models = {
            "model": LanguageModel(self.classifier),
            "proposer": LanguageModel(self.proposer, "proposer"),
        }
        method = build_method(method_config(settings), Setup(TOPICS, **models))
        self.fitted = method.fit(examples, 0, self)

    def step(self, step, best_prompt):
        self.steps.append(step)

    @property
    def path(self):
        """Each proposal's event and the current prompt after it."""
        return " ".join(f"{step.event[0]}{step.current}" for step in self.steps[1:])

    def batch(self, iteration):
        return re.findall(r'"(\w+) row (\d+)" is \w+ \(sorted as (\w+)', self.proposer.prompts[iteration - 1])


def test_backtracking_takes_the_best_prompt_not_yet_abandoned():
    run = Run([20, 18, 12, 22, 11, 11, 11, 11], "method=bt_ape method.patience=2")
    assert run.path == "a1 m1 b2 a4 m4 b2 m2 b0"  # 1, 4 and 2 are abandoned in turn
    assert [step.parent for step in run.steps] == [None, 0, 1, 1, 2, 4, 4, 2, 2]


def test_when_every_prompt_is_abandoned_it_starts_over():
    assert Run([20, "", "", "", ""], "method=bt_ape method.patience=1").path == "a1 b0 b1 b0 b1"
    assert Run(["", ""], "method=bt_ape method.patience=1").path == "b0 b0"


def test_the_pointer_rises_with_acceptances_and_falls_with_backtracks():
    # Ranking after iteration 3: 2, 1, 3, 0. The pointer is then 3, and falls to below 0.
    run = Run(
        [20, 22, 18, "", "", "", "", 25, ""], "method=bt_ape method.patience=1 method.backtrack=pointer"
    )
    assert run.path == "a1 a2 b0 b3 b1 b2 b2 a8 b8"
    assert Run([20, ""], "method=bt_ape method.patience=1 method.backtrack=pointer").path == "a1 b0"


def test_a_tie_is_accepted_and_resets_the_misses():
    run = Run([12, 12, 15, 12, 12, 12])
    assert run.path == "m0 m0 a3 m3 m3 b0"
    assert "v2" in run.fitted.classifier.prompt.definitions[0]
    assert run.fitted.initial().classifier.prompt.definitions[0] == "knows 15"


def test_the_proposer_sees_the_definitions_that_were_backtracked_to():
    run = Run([20, 12, 12], "method=bt_ape method.patience=1")
    assert [re.search(r"alpha: knows (\d+)", prompt)[1] for prompt in run.proposer.prompts] == [
        "15",
        "20",
        "15",
    ]


def test_bt_ape_shows_two_rows_a_class_then_one_right_and_one_wrong():
    run = Run([12, 12])
    assert sorted(topic for topic, *_ in run.batch(1)) == ["alpha", "alpha", "beta", "beta"]
    assert sorted((gold, predicted) for gold, _, predicted in run.batch(2)) == [
        (a, b) for a in TOPICS for b in TOPICS
    ]
    shown = {number for iteration in (1, 2) for _, number, _ in run.batch(iteration)}
    assert shown <= {"0", "1", "2", "97", "98", "99"}
    assert len(run.classifier.prompts) == 3 * len(VALIDATION) + len(
        POOL
    )  # an unchanged prompt's pool is known


def test_an_empty_cell_is_filled_from_its_class_then_from_any():
    a, b, c, d, e = (
        Outcome(str(at), *pair) for at, pair in enumerate([(0, 0), (0, 0), (0, 0), (1, 0), (0, 0)])
    )
    assert _balanced([a, b, c, d, e], [0, 1]) == [a, d, b, c]


def test_pe2_stays_with_the_best_and_sees_the_top_three_and_four_errors():
    run = Run([20, 12, 18, 11, 11], "method=pe2")
    assert run.path == "a1 m1 m1 m1 m1"
    history = re.findall(r"Score (\S+):\nalpha: knows (\d+)", run.proposer.prompts[-1])
    assert history == [("0.500", "20"), ("0.400", "18"), ("0.250", "15")]
    assert [gold != predicted for gold, _, predicted in run.batch(5)] == [True] * 4


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("I would rather not.", "empty"),
        (proposal(29) + "…", "cut off"),
        (proposal("15."), "unchanged"),
        (proposal(29, "word " * 120), "too long"),
        ("<definitions>alpha: knows 29</definitions>", "missing a class"),
        (proposal(29, ", ".join(example.text.upper() for example in POOL)), "quotes a feedback row"),
    ],
)
def test_a_flawed_proposal_is_a_miss_and_is_not_scored(answer, reason):
    run = Run([answer])
    assert (run.steps[1].event, run.steps[1].score, run.steps[1].reason) == ("miss", None, reason)
    assert len(run.classifier.prompts) == len(VALIDATION) + 4


def test_a_small_proposer_revises_one_class_at_a_time():
    script = [
        "Shorter and clearer: a alpha requirement describes knows 20 rows. And so…",
        "other things",
        "knows…",
    ]
    run = Run(script, "method=bt_ape method.proposal=one_class")
    assert run.steps[1].definitions == {"alpha": "Knows 20 rows.", "beta": "the rest"}
    assert run.steps[2].definitions == {"alpha": "Knows 20 rows.", "beta": "Other things"}
    assert run.steps[3].reason == "cut off"


def test_the_objective_can_be_chosen():
    scores = [Run([], f"method=pe2 method.objective={name}").steps[0].score for name in ("accuracy", "mcc")]
    assert scores == [0.25, -0.5]


def test_other_scenarios_divide_their_rows_and_keep_copies_together():
    run = Run([12, 12], examples=[Example(text, label) for text, label in rows([*range(10), *range(10)])])
    asked = [prompt.rpartition("Requirement: ")[2] for prompt in run.classifier.prompts]
    assert len(set(asked[:10])) == 10
    assert not {f"{topic} row {number}" for topic, number, _ in run.batch(2)} & set(asked[:10])


def test_continuing_keeps_the_definitions_and_shows_internal_rows():
    run = Run([20])
    run.fitted.continue_on([Example("beta row 55", "beta", "internal")], 0).predict_proba(["alpha row 1"])
    assert re.search("knows 20.*beta row 55\nAnswer: beta", run.classifier.prompts[-1], re.DOTALL)


@given(st.text(), st.lists(st.from_regex(r"[a-z]+( [a-z,.]+)*", fullmatch=True), min_size=2, max_size=2))
def test_definitions_are_read_whatever_comes_before(thoughts, texts):
    answer = "{}<definitions>\na: b: {}\nC++: {}</definitions>".format(thoughts, *texts)
    assert read_all(answer, ["a: b", "C++"], ["x", "y"]) == Proposal(tuple(texts))


def test_what_is_over_a_window_is_a_miss(monkeypatch):
    monkeypatch.setattr(ScriptedBackend, "window", 100)
    assert Run([20]).steps[1].reason == "over the proposer's window"
    monkeypatch.setattr(ScriptedBackend, "window", 600)
    assert (
        Run([proposal(20, "word " * 450)], "method=pe2 method.max_words=500").steps[1].reason
        == "over the model's window"
    )


def test_names_with_colons_and_markup_are_read():
    answer = (
        "<definitions>old</definitions> <definitions>\n1. **NF07: SEC**: one: two\n- C++: three</definitions>"
    )
    assert read_all(answer, ["NF07: sec", "C++"], ["", ""]).definitions == ("one: two", "three")
