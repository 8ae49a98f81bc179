"""`reqclass classify`, with real small models."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from samples import (
    HEADER,
    ROWS,
    SHOP,
    TEXTS,
    as_csv,
    column,
    in_format,
    read_csv,
    save,
    save_records,
    workbook,
)
from scripted import rows as scripted_rows

import reqclass
from reqclass.experiment.runner import run_job
from reqclass.workflows.labelling import Labelling, Options
from reqclass.workflows.output import Output

pytestmark = pytest.mark.usefixtures("shared_features")


@pytest.fixture
def first_run(classify):
    in_format("csv")
    classify("spec.csv --task security --fast -o out.csv")
    return read_csv("out.csv")


def test_a_file_without_labels_is_classified(classify):
    before = in_format("xlsx").read_bytes()
    said = classify("spec.xlsx --task security --fast --output out.xlsx")
    header, *rows = openpyxl.load_workbook("out.xlsx").active.values
    assert list(header) == [
        *HEADER,
        *(f"security_{end}" for end in ("predicted", "confidence", "label", "label_next")),
    ]
    assert [list(row[:3]) for row in rows] == ROWS
    assert [row[3] == "security" for row in rows] == [False, True, False, False, True, False]
    assert sorted(row[6] for row in rows) == [1, 2, 3, 4, 5, 6]
    assert "6 requirements, under 'Requirement'" in said
    assert "2 security, 4 non-security" in said
    assert f"To review: {sum(row[4] < 0.7 for row in rows)} row" in said
    assert "Accuracy" not in said
    assert Path("spec.xlsx").read_bytes() == before


def test_predictions_are_not_read_back_as_labels(classify, first_run):
    save_records("out.csv", first_run[::-1])
    assert "Labelled already" not in classify("out.csv --task security --fast --in-place")
    assert read_csv("out.csv") == first_run[::-1]


def test_labels_and_corrections_stay(classify, first_run):
    first_run[0]["security_predicted"] = "Security"
    first_run[1]["security_label"] = "nonsec"
    first_run[2] |= {"security_predicted": "security", "security_confidence": ""}
    save_records("out.csv", first_run)
    assert "2 corrections" in classify("out.csv --task security --fast --in-place --no-labels")
    assert "correction" not in classify("out.csv --task security --fast --in-place")
    rows = read_csv("out.csv")
    assert column(rows, "security_label") == ["security", "nonsec", "security", "", "", ""]
    assert column(rows, "security_predicted")[:3] == ["security", "non-security", "security"]
    assert sorted(column(rows, "security_label_next")) == ["", "", "", "1", "2", "3"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda row: {"security_confidence": row["security_confidence"][:4]},
            "cannot be told from a prediction",
        ),
        (lambda row: {"security_confidence": ""}, "cannot be told from a prediction"),
        (lambda row: {"security_predicted": "security", "security_label": "no"}, "Row 2 .* Make them agree"),
        (lambda row: {"security_predicted": "maybe"}, r"'maybe' \(6x\)"),
    ],
)
def test_unclear_edits_are_refused_and_nothing_is_lost(classify, first_run, change, message):
    before = save_records("out.csv", [row | change(row) for row in first_run]).read_bytes()
    with pytest.raises(SystemExit, match=message):
        classify("out.csv --task security --fast --in-place")
    assert Path("out.csv").read_bytes() == before


def test_no_file_with_a_persons_work_is_overwritten(classify, first_run):
    with pytest.raises(SystemExit, match="give --in-place"):
        classify("spec.csv --task security --fast -o ./spec.csv")
    classify("spec.csv --task security --fast -o out.csv")
    for typed in ("security_label", "security_predicted"):
        before = save_records("out.csv", [first_run[0] | {typed: "security"}, *first_run[1:]]).read_bytes()
        for task in ("security", "fr_nfr"):
            with pytest.raises(SystemExit, match=r"holds labels that spec\.csv lacks"):
                classify(f"spec.csv --task {task} --fast -o out.csv")
        assert Path("out.csv").read_bytes() == before


def test_a_file_that_is_saved_during_the_run_is_left_alone():
    labelling = Labelling.of(in_format("csv"), Options("security", effort="fast"))
    output = Output.checked(None, labelling)
    save("spec.csv", "newer")
    with pytest.raises(reqclass.UserError, match="changed in the meantime"):
        output.write(labelling.outcome(labelling.classifier()))
    assert [path.read_text() for path in Path().glob("*spec*")] == ["newer"]


def test_labels_on_the_chosen_rows_improve_the_rest(classify, load, public_data):
    rows = load("dataset=secreq").rows[::3]
    gold = [row.labels["security"] for row in rows]
    save("spec.csv", as_csv([["text"], *([row.text] for row in rows)]))
    shares = []
    for _ in range(2):
        classify("spec.csv --task security --fast --in-place")
        pairs = list(zip(read_csv("spec.csv"), gold, strict=True))
        shares.append(
            np.mean([row["security_predicted"] == true for row, true in pairs if not row["security_label"]])
        )
        save_records(
            "spec.csv",
            [row | ({"security_label": true} if row["security_label_next"] else {}) for row, true in pairs],
        )
    assert shares[1] > shares[0] + 0.05


def test_an_accuracy_comes_only_from_all_the_drawn_rows_which_teach_nothing(classify):
    save("spec.csv", as_csv([["text"], *([row["text"]] for row in SHOP)]))
    assert "10 of 10 are still open" in classify("spec.csv --task fr_nfr --fast --in-place --audit 10")
    rows = read_csv("spec.csv")
    drawn = [row for row in rows if row["fr_nfr_audit"]]
    assert not any(row["fr_nfr_label_next"] for row in drawn)
    for checked, expected in (
        (9, "1 of 10 are still open"),
        (10, "70%, on 10 random rows that you checked (95% interval 40% to 89%)"),
    ):
        for at, row in enumerate(drawn[:checked]):
            is_functional = (row["fr_nfr_predicted"] == "functional") == (at >= 3)
            row["fr_nfr_label"] = "F" if is_functional else "NFR"
        save_records("spec.csv", rows)
        said = classify("spec.csv --task fr_nfr --fast --in-place")
        assert expected in said
        assert ("Accuracy of" in said) == (checked == 10)
        assert read_csv("spec.csv") == rows
    assert "Learning from 679 rows" in classify("spec.csv --task fr_nfr --fast --in-place --audit 0")


def test_drawn_rows_are_not_learned_through_copies_and_stand_only_for_their_own_file(classify):
    rows = [[row["text"], side] for side in "ab" for row in SHOP[:12]]
    save("spec.csv", as_csv([["text", "side"], *rows]))
    command = "spec.csv --task fr_nfr --fast --in-place"
    classify(f"{command} --audit 4")
    rows = read_csv("spec.csv")
    drawn = {row["text"] for row in rows if row["fr_nfr_audit"]}
    for row in (row for row in rows if row["text"] in drawn):
        row["fr_nfr_label"] = "NFR" if row["fr_nfr_predicted"] == "functional" else "F"
    save_records("spec.csv", rows)
    said = classify(command)
    assert int(re.search(r"Learning from (\d+) rows of starter", said)[1]) < 669
    assert "Accuracy of fr_nfr: 0%" in said
    said = classify(f"{command} --where side=a")
    assert "drawn among other rows" in said
    assert "Accuracy of" not in said


def test_a_teams_column_stays_the_source_of_its_labels(classify):
    rows = [
        [*HEADER, "Type"],
        *([*row, word] for row, word in zip(ROWS, ["F", "Biz", "NFR", "", "", ""], strict=True)),
    ]
    save("spec.csv", as_csv(rows))
    said = classify("spec.csv --task fr_nfr --fast -o out.csv --label-map Biz=F")
    again = "out.csv --in-place --task fr_nfr --label-map Biz=F --fast"
    assert f"Then run: reqclass classify {again}" in said
    first, *others = read_csv("out.csv")
    save_records("out.csv", [first | {"Type": "NFR"}, *others])
    classify(again)
    assert column(read_csv("out.csv"), "fr_nfr_predicted")[:3] == [
        "non-functional",
        "functional",
        "non-functional",
    ]
    with pytest.raises(SystemExit, match="is a --reference"):
        classify("out.csv --task fr_nfr --fast --label-map Biz=F --reference spec.csv -o spec.csv")


def test_a_teams_own_classes_from_no_label_to_a_saved_classifier(classify):
    in_format("csv")
    with pytest.raises(SystemExit, match=r"--classes.*'Priority'"):
        classify("spec.csv --task custom --fast -o out.csv")
    assert "no predictions until" in classify(
        "spec.csv --task custom --fast -o out.csv --classes sales,guard"
    )
    rows = read_csv("out.csv")
    assert set(column(rows, "label_predicted")) == {""}
    rows[0]["label_label"], rows[1]["label_label"] = "Sales", "Guard"
    save_records("out.csv", rows)
    classify("out.csv --task custom --fast --in-place --save kept")
    classify("spec.csv --classifier kept -o again.csv")
    assert read_csv("again.csv")[5]["label_predicted"] == "Sales"
    for name in ("label_predicted", "label_confidence"):
        assert column(read_csv("again.csv"), name)[2:] == column(read_csv("out.csv"), name)[2:]
    assert "from 2 rows of out.csv" in classify(
        "spec.csv --task custom --fast --reference out.csv -o third.csv"
    )


def test_several_targets_and_filtered_rows(classify):
    workbook(
        "spec.xlsx",
        {"Till": [[*HEADER, "quality"], *([*row, "yes" if n == 2 else ""] for n, row in enumerate(ROWS))]},
    )
    assert "3 rows filtered out" in classify(
        "spec.xlsx --task functional_quality --fast -o out.csv --where Priority=low"
    )
    rows = read_csv("out.csv")
    assert [bool(row["only_quality_predicted"]) for row in rows] == [row[2] == "low" for row in ROWS]
    assert (
        rows[2]["quality_predicted"],
        rows[2]["functional_label"],
        rows[2]["only_functional_predicted"],
    ) == ("quality", "", "no")
    rows[2]["only_functional_predicted"] = "yes"
    save_records("out.csv", rows)
    with pytest.raises(SystemExit, match="follows from functional_label and quality_label"):
        classify("out.csv --task functional_quality --fast --in-place")


@pytest.mark.parametrize("method", ["tfidf", "head model=minilm method.epochs=1"])
def test_a_trained_classifier_gives_its_own_predictions(classify, plan, store, method):
    run_job(plan(f"method={method} task=security scenario=final n_train=60 output_dir=run"))
    in_format("csv")
    classify("spec.csv --classifier run/classifier -o out.csv")
    rows, loaded = read_csv("out.csv"), reqclass.load("run/classifier")
    assert column(rows, "security_predicted") == loaded.predict(TEXTS)
    confidences = np.array(column(rows, "security_confidence"), dtype=float)
    np.testing.assert_allclose(confidences, loaded.predict_proba(TEXTS).max(1), atol=1e-3)
    with pytest.raises(SystemExit, match="trained for security"):
        classify("spec.csv --classifier run/classifier --task fr_nfr -o other.csv")


def test_an_optimised_prompt_gets_the_texts_only_at_an_address_that_the_user_names(
    classify, plan, served, server, store
):
    run_job(plan(f"{served} method.iterations=4 output_dir=run", "optimize"))
    save("new.csv", as_csv([["text"], *([text] for text, _ in scripted_rows([0]))]))
    asked = len(server.requests)
    with pytest.raises(SystemExit, match="name its address"):
        classify("new.csv --classifier run/classifier -o out.csv")
    assert len(server.requests) == asked
    assert f"text goes to {server.url}" in classify(
        f"new.csv --classifier run/classifier -o out.csv backend.base_url={server.url}"
    )
    assert column(read_csv("out.csv"), "label_predicted") == ["alpha", "beta"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "Name a --task"),
        ("--task security --reference nowhere", "is no file, and not one of: dosspre"),
        ("--task security --fast --save .", "holds other files"),
        ("--task security --label-column security_predicted", "never taken for labels"),
        ("--task security --fast method=tfidf", "Only the probe learns here"),
        ("--task security --fast seed=3", "seed would have no effect"),
        ("--task security --where Colour=red", "names no column"),
        ("--task security --where Priority=none", r"'high' \(3x\)"),
    ],
)
def test_bad_options(classify, options, message):
    in_format("csv")
    with pytest.raises(SystemExit, match=message):
        classify(f"spec.csv -o out.csv {options}")
    assert not Path("out.csv").exists()


def test_help_does_not_wait_for_the_models_libraries():
    code = (
        "import sys; from reqclass.app.cli import _parser; _parser().format_help(); "
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
