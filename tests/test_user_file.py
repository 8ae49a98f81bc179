import csv
import io
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from samples import workbook

from reqclass.data.loading import load_dataset
from reqclass.data.tables import read_table, write_table
from reqclass.errors import UserError

ROWS = [
    ("The café's till shall print a receipt, twice if asked; no more.", "functional", "till"),
    ('A sale shall take under 2 s ("fast lane"), at 30 °C too.', "non-functional", "till"),
    ("Refunds over 50 € need a manager.", "functional", "office"),
]


def table(rows=ROWS, header=("text", "label", "project"), **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header, *rows])
    return out.getvalue()


def read(content, task="fr_nfr", **settings):
    Path("spec.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_dataset({"name": "file", "path": "spec.csv", **settings}, task)


@pytest.mark.parametrize(
    "content",
    [
        table(),
        table().encode("utf-8-sig"),
        table().encode("utf-16"),
        table().encode("cp1252"),
        table(delimiter=";"),
        table(delimiter="\t", lineterminator="\r"),
        "sep=;\n" + table(delimiter=";"),
        "Till specification,,\n\n" + table() + ",,\n\n",
        table(header=(" Text", "LABEL", "Project ")),
        table([(f" {text} ".replace(" shall", "\nshall"), label, p) for text, label, p in ROWS]),
        table([(ROWS[0][0], "FR", "till"), (ROWS[1][0], "Non functional ", "Till"), ROWS[2]]),
    ],
    ids=range(11),
)
def test_files_as_people_save_them_read_alike(content):
    assert [(row.text, row.labels["fr_nfr"], row.project) for row in read(content).rows] == ROWS


@given(st.lists(st.text("ab ,;|\t\"'\n=é≤", max_size=20), min_size=1, max_size=8), st.sampled_from(",;\t|"))
@example([";", "''\""], "\t")
def test_any_text_survives_any_separator(texts, delimiter):
    texts = [f"x{text}" for text in texts]
    dataset = read(table([(text, "F", "p") for text in texts], delimiter=delimiter))
    assert [row.text for row in dataset.rows] == [" ".join(text.split()) for text in texts]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no requirements"),
        (b"PK\x03\x04\x14\0\0\0", "not a text file"),
        ("text,label\n", "holds no requirements"),
        ("Left,Right\nPrint,F\n", "Set dataset.text_column to one or more of: 'Left'"),
        ("text,type\nPrint,F\n", "Set dataset.label_column to one of: 'text', 'type'"),
        ("text,label,Label\nPrint,F,NFR\n", "does not know: 'F; NFR'"),
        ("text,label\nPrint, then cut,F\n", "row 2: 3 cells under a header of 2"),
        ('text,label\n"Print,F\nCut,F\n', "line 2.*quotation marks"),
        ("text,label\nPrint,Business\nCut,Business\nFold,F\n", r"'Business' \(2x\).*label_map"),
        ("text,label,project\nPrint,F,a\nCut,F,\n", "Row 3 of 'spec': the project is empty"),
        ("text,label\nPrint,non-security\n", "does not know: 'non-security'"),
    ],
)
def test_bad_files_are_refused_with_the_cause(content, message):
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_workbook_with_a_filter(load):
    rows = [["Story", "Kind", "State"], *([text, label, state] for text, label, state in ROWS)]
    workbook("spec.xlsx", {"Cover": [["Till"]], "Needs": rows})
    dataset = load("dataset=file", "dataset.path=spec.xlsx", "task=fr_nfr", "dataset.where='State=till'")
    assert [(row.text, row.labels["fr_nfr"]) for row in dataset.rows] == [row[:2] for row in ROWS[:2]]


def test_columns_and_labels_can_be_named():
    content = "ID,Summary,Kind,Team\n007,Print,Business,a\n1.10,Encrypt,NF07,b\n3,Unlabelled,,b\n"
    columns = {"text_column": "Summary", "label_column": "Kind", "project_column": "Team"}
    dataset = read(content, **columns, label_map={"business": "functional", "NF07": "security"})
    found = [(row.id, row.project, row.labels["fr_nfr"]) for row in dataset.rows]
    assert found == [("007", "a", "functional"), ("1.10", "b", "non-functional")]
    assert dataset.incomplete_rows == 1


def test_custom_classes_come_from_the_data_whatever_their_case():
    dataset = read("text,label\na,Safety\nb,safety \nc,Safety\nd,C++\ne,C#\nf,1\ng,-1\n", task="custom")
    assert dataset.task.classes == {"label": ("-1", "1", "C#", "C++", "Safety")}
    assert dataset.rows[1].labels == {"label": "Safety"}


def test_tasks_with_several_targets():
    (row,) = read("text,functional,quality\na,1,No\n", task="functional_quality").rows
    assert row.labels == {"functional": "functional", "quality": "non-quality"}
    both, neither = read("text,label\na,Security; look & feel\nb,functional\n", task="nfr_multilabel").rows
    assert {name for name, label in both.labels.items() if label == "yes"} == {"security", "look and feel"}
    assert set(neither.labels.values()) == {"no"}


@given(st.lists(st.text("=+-@'\t\r\n\",a1", max_size=6), min_size=1, max_size=5))
def test_written_text_is_never_a_formula_and_reads_back(cells):
    path = Path("out.csv")
    write_table(path, ["n", "text"], enumerate(cells))
    with path.open(newline="") as file:
        assert not any(row[1].startswith(tuple("=+-@\t\r")) for row in csv.reader(file))
    assert [row["text"] for row in read_table(path)] == cells


def test_ids_are_kept_and_only_repeated_or_blank_ones_are_told_apart():
    dataset = read("id,text,label\n7,a,F\n3,b,F\n3,c,F\n,d,F\n")
    assert list(dataset.by_id) == ["7", "3 (row 3)", "3 (row 4)", "(row 5)"]
