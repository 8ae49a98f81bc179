"""Adding columns to a file, and losing nothing of it."""

import contextlib
import csv
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import reqif as reqif_package
import xlsxwriter
import xmlschema
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reqif.parser import ReqIFParser
from samples import HEADER, ROWS, TEXTS, as_csv, in_format, read_csv, save, workbook

from reqclass.data.documents.formats import check_writable, open_document
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.specification import read_specification, task_named
from reqclass.errors import UserError
from reqclass.workflows.columns import classified_file
from reqclass.workflows.outcome import Outcome

OWN = ["fr_nfr_predicted", "fr_nfr_confidence", "fr_nfr_label", "fr_nfr_label_next"]


def classified(path, suffix=None, task="fr_nfr", label=None, **selection):
    """Every text gets the first class, and the last one is to be labelled next."""
    found = read_specification(path, task_named(task), Selection(**selection))
    (target,), rows = found.task.targets, list(found.texts)
    chances = np.zeros((len(found.distinct_texts), len(target.classes)))
    chances[:, :2] = 0.75, 0.25
    labels = found.labels.by_row | ({rows[0]: {target.name: label}} if label else {})
    outcome = Outcome(found, {target.name: chances}, labels, (), rows[-1:], learns=True)
    return save(f"out{suffix or path.suffix}", classified_file(outcome, suffix or path.suffix))


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("source", ["csv", "tsv", "txt", "jsonl", "arff", "xlsx", "docx", "reqif", "reqifz"])
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".xlsx"])
def test_every_value_reaches_every_output_and_a_second_run_adds_nothing(source, suffix):
    path = in_format(source)
    (before,) = open_document(path).sheets
    (after,) = open_document(output := classified(path, suffix, label="non-functional")).sheets
    width, rows = len(before.rows[0]), [row for row in after.rows if any(row)]
    assert [[*row, ""][:width] for row in rows] == [row for row in before.rows if any(row)]
    assert rows[0][width:] == OWN
    assert (rows[-1][width], rows[-1][width + 1][:5], *rows[-1][width + 2 :]) == (
        "functional",
        "0.750",
        "",
        "1",
    )
    assert open_document(classified(output)).sheets[0].rows == after.rows


@pytest.mark.parametrize(("encoding", "separator", "end"), [("cp1252", ";", "\r\n"), ("utf-16", "\t", "\n")])
def test_a_csv_file_keeps_its_title_encoding_separator_and_line_ends(encoding, separator, end):
    lines = ["Till", "", f"ID{separator}Text", f'007{separator}"Pay 5 € at the café,\nor not."', ""]
    output = classified(save("spec.csv", end.join(lines).encode(encoding))).read_bytes().decode(encoding)
    assert output.startswith(end.join([*lines[:2], separator.join([lines[2], *OWN]), lines[3] + separator]))


@given(
    st.lists(st.text("ab 1,;\"'\r\n=+-@(é", max_size=12), min_size=1, max_size=5),
    st.sampled_from(["csv", "jsonl"]),
)
def test_cells_survive_and_none_becomes_a_formula(cells, source):
    records = [{"id": str(at), "text": TEXTS[0], "note": cell} for at, cell in enumerate(cells)]
    rows = [list(records[0]), *(each.values() for each in records)]
    path = save(f"spec.{source}", as_csv(rows) if source == "csv" else "\n".join(map(json.dumps, records)))
    once = read_csv(output := classified(path, ".csv"))
    for cell, row in zip(cells, once, strict=True):
        assert row["note"] in ((cell, f"'{cell}") if cell.lstrip("\r")[:1] in tuple("=+-@") else (cell,))
        assert not row["note"].startswith(("=", "@a(", "+a(", "-a("))
    assert read_csv(classified(output)) == once


def test_a_list_item_is_guarded_only_where_it_would_become_a_formula():
    rows = [["text", "delta", "link"], ["- Print a receipt", "-5", "@SUM(1, 2)"]]
    (kept,) = read_csv(classified(save("spec.csv", as_csv(rows))))
    (converted,) = read_csv(classified(workbook("spec.xlsx", {"a": rows}), ".csv"))
    assert list(kept.values())[:3] == ["- Print a receipt", "-5", "'@SUM(1, 2)"]
    assert list(converted.values())[:3] == ["'- Print a receipt", "-5", "'@SUM(1, 2)"]


def test_text_stays_text_in_a_new_workbook():
    cells = ["=1+1", "007", "1.10", "2020-01-01", "<r>a</r>", "a\x0bb", "https://example.org"]
    output = classified(
        save("spec.csv", as_csv([["text", "note"], *([TEXTS[0], c] for c in cells)])), ".xlsx"
    )
    assert {row[1].data_type for row in openpyxl.load_workbook(output).active.iter_rows()} == {"s"}
    assert [row[1] for row in open_document(output).sheets[0].rows[1:]] == cells


def test_json_values_keep_their_types():
    line = '{"id": 1.10, "big": 12345678901234567890, "text": "Print it.", "tags": [{"a": 0.50}], "gap": null'
    assert (
        classified(save("spec.jsonl", line + "}")).read_text().startswith(line + ', "fr_nfr_predicted": "f')
    )


def test_numbers_leave_a_workbook_as_it_shows_them():
    with xlsxwriter.Workbook("spec.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "a", "b", "c"])
        sheet.write(1, 0, TEXTS[0])
        for at, (number, shown) in enumerate([(7, "000"), (1.1, "0.00"), (1.234, "0.0")], 1):
            sheet.write(1, at, number, book.add_format({"num_format": shown}))
    (row,) = read_csv(classified(Path("spec.xlsx"), ".csv"))
    assert (row["a"], row["b"], row["c"]) == ("007", "1.10", "1.234")


def test_several_sheets_are_stacked_by_column_name():
    sheets = {
        "A": [HEADER, *ROWS[:3]],
        "B": [["Requirement", "ID", "ID"], *([b, a, c] for a, b, c in ROWS[3:])],
    }
    rows = read_csv(classified(workbook("spec.xlsx", sheets), ".csv"))
    assert list(rows[0]) == ["sheet", *HEADER, "ID (2)", *OWN]
    assert [(row["sheet"], row["ID"]) for row in rows] == [
        ("AB"[n > 2], row[0]) for n, row in enumerate(ROWS)
    ]


@pytest.fixture
def tender():
    picture = io.BytesIO()
    Image.new("RGB", (2, 2)).save(picture, "png")
    with xlsxwriter.Workbook("tender.xlsx") as book:
        bold, cover = book.add_format({"bold": True}), book.add_worksheet("Cover")
        cover.insert_image("A1", "logo.png", {"image_data": picture})
        cover.write_formula("C1", "=COUNTA(Sales!A:A)", None, 8)
        sales = book.add_worksheet("Sales")
        sales.merge_range("A1:Z1", "Lot 1", bold)
        sales.write_row("A2", HEADER, bold)
        sales.merge_range("D2:E2", "Points", bold)
        for at, row in enumerate(ROWS, 2):
            sales.write_row(at, 0, row)
            sales.write_formula(at, 3, f"=LEN(B{at + 1})", None, len(row[1]))
        sales.write_rich_string("B3", bold, TEXTS[0][:8], TEXTS[0][8:])
        sales.data_validation("C3:Z8", {"validate": "list", "source": ["high", "low"]})
        sales.write_url("A10", "https://example.org")
        sales.autofilter("A2:E8")
        sales.set_column("F:XFD", None, None, {"hidden": True})
        sales.protect()
        columns = [{"header": name} for name in HEADER]
        book.add_worksheet("Drawer").add_table("A1:C3", {"data": ROWS[:2], "columns": columns})
    return Path("tender.xlsx")


def test_a_workbook_stays_whole(tender):
    before, after = parts(tender), parts(output := classified(tender))
    changed = {
        "xl/worksheets/sheet2.xml",
        "xl/worksheets/sheet3.xml",
        "xl/tables/table1.xml",
        "xl/styles.xml",
        "xl/workbook.xml",
    }
    assert list(before) == list(after)
    assert {name for name in before if before[name] != after[name]} == changed
    for options in ({"data_only": True}, {"rich_text": True}):
        old, new = (openpyxl.load_workbook(path, **options)["Sales"] for path in (tender, output))
        for cell in (cell for row in old["A1:E10"] for cell in row):
            assert (new[cell.coordinate].value, new[cell.coordinate].font.b) == (cell.value, cell.font.b)
    assert [(cell.value, cell.font.b) for cell in new["F2:I2"][0]] == [(name, True) for name in OWN]


def test_the_new_columns_can_be_seen_typed_in_and_sorted_with_their_rows(tender):
    book = openpyxl.load_workbook(classified(classified(tender)))
    sales, (table,) = book["Sales"], book["Drawer"].tables.values()
    lists = [(str(rule.sqref), rule.formula1) for rule in sales.data_validations.dataValidation]
    assert lists == [("C3:E8 J3:Z8", '"high,low"'), ("H3:H10", '"functional,non-functional"')]
    assert [sales.column_dimensions[letter].hidden for letter in "FIJ"] == [False, False, True]
    assert [sales[cell].protection.locked for cell in ("B3", "F3", "H3")] == [True, True, False]
    assert (sales.auto_filter.ref, table.ref, table.autoFilter.ref) == ("A2:I8", "A1:G3", "A1:G3")
    assert b"Sales!$A$2:$I$8" in parts("out.xlsx")["xl/workbook.xml"]
    assert table.column_names == [*HEADER, *OWN]
    xml = parts("out.xlsx")["xl/worksheets/sheet3.xml"].decode()
    assert (
        xml.index("<cols>")
        < xml.index("<sheetData>")
        < xml.index("<dataValidations")
        < xml.index("<pageMargins")
    )


def test_new_columns_leave_alone_formulas_that_show_nothing():
    path = workbook("spec.xlsx", {"Till": [HEADER, *([*row, '=IF(1=2,3,"")'] for row in ROWS)]})
    header, first, *_ = openpyxl.load_workbook(classified(path)).active.values
    assert (header[3:5], first[3:5]) == ((None, OWN[0]), ('=IF(1=2,3,"")', "functional"))


def test_a_long_list_of_classes_goes_to_a_hidden_sheet(tender):
    classes = ("=A1, or so", *(f"class number {at:02}" for at in range(20)))
    output = classified(classified(tender, task="custom", classes=classes), task="custom", classes=classes)
    book = openpyxl.load_workbook(output)
    (rule,) = book["Drawer"].data_validations.dataValidation
    assert (rule.formula1, rule.showErrorMessage) == ("reqclass_classes!$A$1:$A$21", False)
    assert [sheet.sheet_state for sheet in book] == ["visible"] * 3 + ["hidden"]
    assert [(cell.value, cell.data_type) for cell in book["reqclass_classes"]["A"]] == [
        (c, "s") for c in classes
    ]


@pytest.mark.parametrize(("task", "classes"), [("fr_nfr", ()), ("custom", ("a & b", "<c>"))])
def test_reqif_stays_valid_and_gains_attributes(task, classes):
    label = (classes or ["non-functional"])[0]
    once = classified(in_format("reqif"), task=task, label=label, classes=classes).read_text()
    twice = classified(Path("out.reqif"), task=task, classes=classes).read_text()
    assert "<!-- a comment -->" in twice
    assert "Sales&#10;and refunds" in twice
    assert once.count("<") == twice.count("<")
    schema = Path(reqif_package.__file__).parent / "reqif_schema" / "reqif.xsd"
    with contextlib.chdir(schema.parents[2]):  # its parts name each other from there
        checker = xmlschema.XMLSchema(str(schema), base_url=str(Path.cwd()), allow="local")
    checker.validate(twice)
    bundle = ReqIFParser.parse("out.reqif")
    assert [len(bundle.get_spec_object_by_ref(f"o{at}").attributes) for at in (0, 1, 2, 6)] == [1, 4, 3, 4]
    found = read_specification(Path("out.reqif"), task_named(task), Selection(classes=classes))
    assert [list(own.values()) for own in found.labels.by_row.values()] == [[label]]


def test_a_reqif_archive_keeps_its_attachments():
    after = parts(classified(in_format("reqifz")))
    assert after["picture.png"] == b"not really"
    assert b"fr_nfr_predicted" in after["till.reqif"]


def test_outputs_that_cannot_be_written():
    with pytest.raises(UserError, match=r"cannot be written as \.reqif.*\.xlsx"):
        check_writable(open_document(in_format("csv")), ".reqif")
    with pytest.raises(UserError, match=r"cannot be written as \.docx"):
        check_writable(open_document(in_format("docx")), ".docx")
    long = save("long.csv", as_csv([["id", "text"], ["1", "word " * 7000]], quoting=csv.QUOTE_ALL))
    with pytest.raises(UserError, match="row 2 does not fit into Excel"):
        check_writable(open_document(long), ".xlsx")
