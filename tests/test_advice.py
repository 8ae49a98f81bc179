import random
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from reqclass.analysis.outlook import outlook_of
from reqclass.data.documents.formats import open_document
from reqclass.data.specification.selection import Selection
from reqclass.data.tables import read_table
from reqclass.experiment.config import compose_request
from reqclass.experiment.planning import plan_job
from reqclass.experiment.runner import run_job
from reqclass.methods.probe import Probe
from reqclass.methods.tfidf import Tfidf
from reqclass.metrics.intervals import Tested as Outcomes
from reqclass.workflows.advice import Advice
from reqclass.workflows.labelling import Labelling, Options
from reqclass.workflows.representativeness import differ_in_wording
from reqclass.workflows.task_guess import task_of

pytestmark = pytest.mark.usefixtures("shared_features")


@pytest.fixture(autouse=True)
def few_repeats(monkeypatch):
    monkeypatch.setattr("reqclass.workflows.advice._MOST_REPEATS", 1)


@pytest.fixture
def rows(load):
    """Text and class, in a random order."""
    return random.Random(0).sample([(row.text, row.labels["fr_nfr"]) for row in load().rows], 120)


def test_advice_on_a_partly_labelled_file(command, write_csv, rows):
    write_csv([(text, label if at < 40 else "") for at, (text, label) in enumerate(rows)], ("Text", "Class"))
    before = Path("spec.csv").read_bytes()
    said = command("advise spec.csv --fast --reference none")
    assert "For the task fr_nfr, use probe" in said
    likely, low, high = map(
        float,
        re.search(
            r"your 40 labels, expect a macro-F1 of (\S+) \(95% interval (\S+) to (\S+)\)", said
        ).groups(),
    )
    later = [float(re.search(rf"{more} more would likely bring (\S+):", said)[1]) for more in (20, 40, 80)]
    assert likely > 0.5
    assert low < likely < high <= 1
    assert likely <= later[0] <= later[1] <= later[2] > likely
    assert "worded unlike" not in said
    assert "probe, expected" in ElementTree.parse("spec-advice.svg").getroot().itertext()
    assert Path("spec.csv").read_bytes() == before
    assert not Path("mlflow.db").exists()

    command(*re.search("Then run: reqclass (.*)", said).groups())
    assert all(row["fr_nfr_predicted"] for row in read_table(Path("spec-labelled.csv")))
    assert "they are the hardest" in command("advise spec-labelled.csv --fast --reference none")


def test_no_method_learns_from_a_text_that_it_is_tested_on(write_csv, rows, monkeypatch):
    """These texts are in the starter corpus too, and some stand twice in the file."""
    tested = []
    for kind in (Probe, Tfidf):
        for name, original in (("fit", kind.fit), ("continue_on", kind.continue_on)):

            def learn(self, examples, seed, real=original):
                fitted = real(self, examples, seed)
                fitted.seen = getattr(self, "seen", set()) | {each.text.lower() for each in examples}
                return fitted

            monkeypatch.setattr(kind, name, learn)

        def predict(self, texts, real=kind.predict_proba):
            tested.append(self.seen & {text.lower() for text in texts})
            return real(self, texts)

        monkeypatch.setattr(kind, "predict_proba", predict)
    path = write_csv([*rows[:30], *((text.upper(), label) for text, label in rows[:10])], ("text", "label"))
    advice = Advice.of(Labelling.of(Path(path), Options("fr_nfr", effort="fast")), [])
    assert advice.outlook().labels == 30
    assert len(tested) > 40
    assert not any(tested)


def test_a_better_method_is_advised_with_commands_that_work(command, write_csv, rows, store):
    """A code in the text decides the class, and the probe is made blind to it."""
    kinds = ("Kind: A", "Größe 'B'")
    write_csv(
        [(f"{text} zq{at % 2} zq{at % 2}", kinds[at % 2]) for at, (text, _) in enumerate(rows[:60])],
        ("Text", "Our kind"),
    )
    options = [
        "--label-column",
        "Our kind",
        "--label-map",
        "Kind: A=first",
        "--label-map",
        "Größe 'B'=second",
    ]
    said = command("advise spec.csv --fast method.max_length=4 method.word_weight=0", *options)
    assert re.search(r"use tfidf\.\n  Its lead over probe is \+.*more than noise", said)
    (_, script, *overrides), (_, *classify) = map(shlex.split, re.findall("Then run: (.*)", said))
    run_job(plan_job(compose_request(script, overrides)))
    command("", *classify)
    assert [row["label_predicted"] for row in read_table(Path("spec-labelled.csv"))] == [
        "first",
        "second",
    ] * 30


def test_a_few_labels_without_an_error_promise_no_perfect_score():
    rows = np.arange(12)
    outlook = outlook_of(
        {"probe": {size: [Outcomes(rows, rows % 2, rows % 2)] for size in (5, 10)}}, 2, 12, "probe"
    )
    assert outlook.expected[0].low < 0.75 < 0.9 < outlook.expected[0].likely < outlook.expected[80].likely < 1


def test_a_lead_within_noise_does_not_unseat_the_probe():
    def trials(wrong):
        gold = np.arange(60) % 2
        return {
            size: [Outcomes(np.arange(60), gold, gold ^ np.isin(np.arange(60), wrong))] for size in (24, 48)
        }

    assert (
        outlook_of({"probe": trials(range(6)), "tfidf": trials(range(5, 10))}, 2, 60, "probe").method
        == "probe"
    )
    assert (
        outlook_of({"probe": trials(range(25)), "tfidf": trials(range(5))}, 2, 60, "probe").method == "tfidf"
    )


@pytest.mark.parametrize(
    ("labels", "task"),
    [
        (["F", "NFR"], "fr_nfr"),
        (["sec", "non-security"], "security"),
        (["usability", "security"], "custom"),
        (["yes", "no"], "custom"),
    ],
)
def test_the_task_follows_from_the_labels(write_csv, rows, labels, task):
    path = write_csv([(text, labels[at % 2]) for at, (text, _) in enumerate(rows[:20])], ("text", "label"))
    assert task_of(open_document(Path(path)), Selection()) == task


def test_labels_from_one_chapter_are_noticed(load):
    rows = load().rows
    own, others = (
        [row.text for row in rows if (row.project == rows[0].project) == wanted] for wanted in (True, False)
    )
    mixed = random.Random(0).sample(own + others, len(rows))
    assert differ_in_wording(own, others)
    assert not differ_in_wording(mixed[:40], mixed[40:])


@pytest.mark.parametrize(
    ("labelled", "line", "message"),
    [
        (6, "--task fr_nfr", "Advice takes 10 labelled texts"),
        (0, "", "Found no labels"),
        (20, "--fast --method magic", "no --method magic"),
        (20, "-o spec.csv", "ends in .svg"),
    ],
)
def test_a_request_that_cannot_be_met(command, write_csv, rows, labelled, line, message):
    write_csv(
        [(text, label if at < labelled else "") for at, (text, label) in enumerate(rows[:30])],
        ("text", "label"),
    )
    with pytest.raises(SystemExit, match=message):
        command(f"advise spec.csv {line}")
