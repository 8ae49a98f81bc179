"""REQCLASS_CONFIG. The examples in docs/extending.md are run with the other pages."""

from pathlib import Path

import pytest

from reqclass.errors import UserError

METHOD = "from reqclass.methods.tfidf import Tfidf as METHOD\n"
BACKEND = """
from scripted import ScriptedBackend
from reqclass.models.llm.wanted import Choice

def choose(wanted):
    return Choice(ScriptedBackend(), "1", {}, frozenset())
"""
RECIPE = "{name: mine, module: mine, max_ngram: 1, c: 1, internal_weight: 1}"
DATASET = """
{name: mine, credit: us, files: [{path: HERE/mine.csv}], text_column: text, label_columns: {fr_nfr: label}}
"""


@pytest.fixture
def add(monkeypatch):
    monkeypatch.setenv("REQCLASS_CONFIG", "own")

    def add(name, content):
        Path("own", name).parent.mkdir(parents=True, exist_ok=True)
        Path("own", name).write_bytes(content.replace("HERE", str(Path("own").resolve())).encode("cp1252"))

    return add


def test_editing_a_method_makes_another_run_of_it_alone(add, plan):
    add("method/mine.yaml", RECIPE)
    folders = []
    for content in (METHOD, f"{METHOD}# edited"):
        add("method/mine.py", content)
        folders += [plan(f"method={name}").folder.path for name in ("mine", "tfidf")]
    assert (folders[0] == folders[2], folders[1] == folders[3]) == (False, True)


def test_an_edited_back_end_or_another_model_meets_no_earlier_answer(add, plan):
    add("backend/mine.yaml", "name: mine")
    identities = []
    for remark, model in (("", "a"), ("", "b"), ("# edited", "a")):
        add("backend/mine_backend.py", BACKEND + remark)
        job = plan(f"method=zero_shot backend=mine model.name={model}")
        identities.append(str(job.prompted.backends["classifier"].identity))
    assert len(set(identities)) == 3


@pytest.mark.parametrize(
    ("files", "line", "message"),
    [
        ({}, "method=tfidf", "REQCLASS_CONFIG=own is no folder"),
        ({"method/tfidf.yaml": RECIPE}, "method=tfidf", "has the name of a bundled file"),
        ({"method/tfidf.py": METHOD}, "method=tfidf", "has the name of a bundled module"),
        ({"method/mine.yaml": RECIPE}, "method=mine", "method.module=mine is not a method"),
        (
            {"backend/mine.yaml": "name: mine"},
            "method=zero_shot backend=mine",
            "has no module mine_backend.py",
        ),
        (
            {"dataset/mine.yaml": DATASET, "mine.csv": "words,label\na,b"},
            "dataset=mine task=fr_nfr",
            "column 'text'",
        ),
        ({"dataset/mine.yaml": DATASET, "mine.csv": "Größe"}, "dataset=mine task=fr_nfr", "Set its encoding"),
    ],
)
def test_a_mistake_is_named(add, plan, files, line, message):
    for name, content in files.items():
        add(name, content)
    with pytest.raises(UserError, match=message):
        plan(line)


def test_hydras_own_option_adds_a_folder_too(command):
    Path("more/method").mkdir(parents=True)
    Path("more/method/mine.yaml").write_text(RECIPE.replace("module: mine", "module: tfidf"))
    assert command("train method=mine dry_run=true --config-dir more").startswith("1 run")
