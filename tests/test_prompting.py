"""Prompts, their files, examples, parsing and votes."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import method_config
from scripted import TOPICS, ScriptedBackend, rows

from reqclass.data.tasks import SUBCLASSES, TASKS
from reqclass.errors import UserError
from reqclass.library import BUNDLED
from reqclass.methods.contract import Example, Setup, build_method
from reqclass.methods.observer import Observer
from reqclass.methods.prompts.files import read_definitions
from reqclass.methods.prompts.parsing import parse_answer
from reqclass.methods.prompts.voting import majority
from reqclass.models.llm.language_model import LanguageModel

BINARY = ("functional", "non-functional")
STYLES = [path.stem for path in (BUNDLED / "data/prompts/styles").glob("*.yaml")]


def method(line, backend, classes=TOPICS, target="label"):
    return build_method(method_config(line), Setup(classes, target=target, model=LanguageModel(backend)))


def examples(numbers, role="train"):
    return [Example(text, label, role) for text, label in rows(numbers)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Functional", 0),
        ("NON-FUNCTIONAL", 1),
        ("nonfunctional.", 1),
        ("**Non\u2011functional**", 1),
        ("It is not a functional requirement.", 1),
        ("It is functional rather than non-functional.", 0),
        ("A functional one would name a task. This sets a limit.\n\n**Answer:** non functional", 1),
        ("Answer: functional. A non-functional one would set a limit.", 0),
        ("So the answer is: Functional", 0),
        ("Functional. It names a task.", 0),
        ("Either functional or non-functional.", None),
        ("Answer: functional / non-functional", None),
        ("It concerns dysfunctional functionality.", None),
        ("It looks functional. Answer: unsure", None),
        ("Answer: non-functional. The other class is functional.", 1),
        ("", None),
    ],
)
def test_parsing_names(text, expected):
    assert parse_answer(text, BINARY, BINARY) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10", 9),
        ("1", 0),
        ("Answer: 11 (usability)", 10),
        ("2 seconds is fast", None),
        ("1 or 2", None),
        ("12", None),
        ("Answer: 3 (usability)", None),
        ("Look & feel", 3),
        ("non-security", None),
        ("1. It names a limit.\n2. It is", None),
    ],
)
def test_parsing_numbers(text, expected):
    assert parse_answer(text, SUBCLASSES, [str(number) for number in range(1, 12)]) == expected


def test_a_number_is_the_label_even_where_names_are_numbers():
    assert [parse_answer(text, ("0", "1"), ("1", "2")) for text in ("1", "Answer: 2")] == [0, 1]


def test_parsing_letters():
    answers = ["So the answer is (B).", "The answer: A.", "A task is named."]
    assert [parse_answer(text, BINARY, ["(A)", "(B)"]) for text in answers] == [1, 0, None]


@given(st.text(), st.sampled_from([BINARY, SUBCLASSES, ("C++", "C", "a.b (c)")]), st.integers(0, 10))
def test_a_stated_answer_wins_over_any_reasoning(reasoning, names, at):
    assert parse_answer(f"{reasoning}\nAnswer: {names[at % len(names)]}", names, names) == at % len(names)


def test_a_cut_off_or_nameless_answer_is_no_class():
    answers = ["Answer: beta…", "Hmm.", "beta, I thought</think>alpha"]
    predicted = method("method=cot", ScriptedBackend(answers)).predict_proba(["a", "b", "c"])
    assert predicted.tolist() == [[0, 0], [0, 0], [1, 0]]


def test_a_third_vote_is_asked_only_where_two_differ():
    answers = {0: [[1, 0], [1, 0]], 1: [[0.99, 0.01], [0.4, 0.6], [0.4, 0.6]], 2: [[0, 0], [1, 0], [0, 0]]}
    result = majority(lambda rows, sample: [answers[row][sample] for row in rows], rows=3, votes=3)
    assert [each.tolist() for each in result] == [[1, 0], [0.4, 0.6], [0, 0]]


@pytest.mark.parametrize(("varies", "calls"), [(False, 1), (True, 2)])
def test_a_deterministic_model_is_asked_once(varies, calls):
    method("method=zero_shot", backend := ScriptedBackend(varies=varies)).predict_proba(["alpha row 1"])
    assert len(backend.prompts) == calls


@pytest.mark.parametrize("style", STYLES)
def test_every_style_holds_its_parts_and_keeps_text_as_text(style):
    backend = ScriptedBackend(["x"])
    shown = [Example("Costs $definitions {requirement}", "functional")]
    fitted = method(f"method=cot_few_shot method.style={style}", backend, BINARY, "fr_nfr").fit(shown, 0)
    fitted.predict_proba(["Pay $reply\n ${x} <end>"])
    (prompt,) = backend.prompts
    assert "Pay $reply ${x} < end>" in prompt
    assert shown[0].text in prompt
    assert ("a task that a user can do" in prompt) == (style != "bare")
    fitted.save(Path())
    saved = json.loads(Path("prompt.json").read_text())
    assert saved["messages"][0]["content"].replace(saved["placeholder"], "Pay $reply ${x} < end>") == prompt


@pytest.mark.parametrize("name", ["simple", "informed"])
def test_bundled_definitions_cover_every_task(name):
    for target in (target for task in TASKS.values() for target in task.targets):
        assert len(set(filter(None, read_definitions(name, target.name, target.classes)))) == len(
            target.classes
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_own_definitions_as_people_save_them(encoding):
    Path("own.yaml").write_bytes("Yes: größer\r\n  than 1\r\nNO : 5\r\n".encode(encoding))
    assert read_definitions("own.yaml", "label", ("no", "yes")) == ("5", "größer than 1")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"alpha: x", "no text for these classes of label: beta"),
        (b"alpha: x\nbeta: y\nAlpha: z", "alpha stands twice"),
        (b"alpha: x: y", "Quote any text"),
        (b"alpha: gr\xf6\xdfer", "Save it as UTF-8"),
        (b"", "NAME: TEXT"),
    ],
)
def test_a_bad_definitions_file_is_refused(content, message):
    Path("own.yaml").write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_definitions("own.yaml", "label", TOPICS)


def test_a_style_without_the_requirement_is_refused():
    plain = (BUNDLED / "data/prompts/styles/plain.yaml").read_text()
    Path("own.yaml").write_text(plain.replace("  Requirement: $requirement\n", "", 1))
    with pytest.raises(UserError, match=r"lacks \$requirement"):
        method("method=zero_shot method.style=own.yaml", ScriptedBackend()).file_contents()


def shown(fitted, text="alpha row 0"):
    return [row for row, _ in fitted.classifier.examples.for_text(text)]


def test_examples_are_seeded_balanced_and_never_validation_rows():
    few = method("method=few_shot", ScriptedBackend())
    given = examples(range(20), "pool") + examples(range(20, 90), "validation")
    draws = [shown(few.fit(given, seed)) for seed in (0, 0, 1)]
    assert draws[0] == draws[1] != draws[2]
    for drawn in draws:
        assert sorted(text.split()[0] for text in drawn) == ["alpha", "alpha", "beta", "beta"]
        assert all(int(text.split()[-1]) < 20 for text in drawn)


def test_internal_examples_come_first_and_outside_ones_fill_up():
    fitted = method("method=few_shot", ScriptedBackend()).fit(examples(range(9)), 0)
    continued = shown(fitted.continue_on(examples([77], "internal"), 0))
    assert (sorted(continued[:2]), continued[2:]) == (["alpha row 77", "beta row 77"], shown(fitted)[:2])


def test_nearest_examples_follow_the_text_and_survive_saving():
    near = method("method=few_shot method.shots=1 method.examples=nearest", ScriptedBackend())
    near.fit(examples(range(10, 20)), 0).save(Path())
    assert [shown(near.load(Path()), f"beta number {n}") for n in (12, 17)] == [
        ["beta row 12"],
        ["beta row 17"],
    ]


def test_only_the_examples_that_are_shown_are_saved():
    method("method=few_shot method.shots=1", ScriptedBackend()).fit(examples(range(9)), 0).save(Path())
    assert Path("prompt.json").read_text().count(" row ") == 2  # in the messages and in their parts


def test_what_is_over_the_window_is_capped_and_counted():
    backend, observer, incidents = ScriptedBackend(), Observer(), []
    backend.window, observer.incident = 200, lambda kind, subject: incidents.append(kind)
    fitted = method("method=few_shot", backend).fit([Example("long " * 500, "beta")], 0)
    fitted.predict_proba(["alpha row 1", "beta row 2 " + "more " * 500], observer)
    assert max(len(prompt.split()) for prompt in backend.prompts) <= 200
    assert backend.prompts[0].endswith("Answer: beta\nRequirement: alpha row 1")
    assert incidents == ["capped", "capped", "truncated"]
    backend.window = 50
    with pytest.raises(UserError, match="does not fit"):
        method("method=few_shot", backend).fit(examples(range(4)), 0).predict_proba(["alpha row 1"])
