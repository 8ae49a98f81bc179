"""Finding the requirements and labels in a file."""

import json
import zipfile
from pathlib import Path

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import HEADER, ROWS, TEXTS, as_csv, in_format, reqif, save, word_file, workbook, zipped

from reqclass.data.documents import archive, document, formats
from reqclass.data.specification.label_columns import hints
from reqclass.data.specification.own_columns import seal_in, seal_of, sealed
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.specification import HEADINGS, read_specification, task_named
from reqclass.data.tasks import TASKS
from reqclass.errors import UserError

CLEAN = as_csv([HEADER, *ROWS])


def read(file, task="fr_nfr", **selection):
    path = file if isinstance(file, Path) else save("spec.csv", file)
    return read_specification(path, task_named(task), Selection(**selection))


def texts(file, **selection):
    return list(read(file, **selection).texts.values())


def labels(words, column="Type", task="fr_nfr", **selection):
    rows = [[*row, word] for row, word in zip(ROWS, words, strict=False)]
    found = read(as_csv([[*HEADER, column], *rows]), task, **selection)
    return [next(iter(found.labels.by_row.get(row, {"": ""}).values())) for row in found.texts]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "txt", "jsonl", "arff", "xlsx", "docx", "reqif", "reqifz"])
def test_every_format_gives_the_same_texts(suffix):
    assert texts(in_format(suffix)) == TEXTS


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        as_csv([HEADER, *ROWS], delimiter=";"),
        "Till specification, version 2\n\nExported by:,Ann\n" + CLEAN + ",,\n\n",
        "The supplier shall answer every requirement below in full.\n" + CLEAN,
        as_csv([["", "What we need", ""], HEADER, *ROWS]),
        as_csv([["Nr", "Wunsch", "Gewicht"], *ROWS]),
        as_csv([[*HEADER, "Priority", ""], *([*row, "x", ""] for row in ROWS)]),
        as_csv([HEADER, *([a, b.replace(" ", "\n", 2), c] for a, b, c in ROWS)]),
        as_csv(
            [HEADER, ["", "Sales", ""], *ROWS[:3], ["II", "Refunds and the drawer", ""], HEADER, *ROWS[3:]]
        ),
        as_csv([HEADER, ["Sales", "", ""], *ROWS]),
        as_csv([["Requirement"], ["1.2 Sales at the till"], *([text] for text in TEXTS)]),
        as_csv([HEADER, *([a, f"<div>{b}<br></div>", c] for a, b, c in ROWS)]),
        CLEAN.replace("é", "e\u0301").replace("shall print", "shall\xa0pr\u200bint"),
        "\n".join("\t".join(row) for row in [HEADER, *ROWS]).replace("high", '"very" high'),
        as_csv([["text"], *([text] for text in TEXTS)], delimiter=";"),
    ],
    ids=range(17),
)
def test_files_as_people_save_them_read_alike(content):
    assert texts(content) == TEXTS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Die Kasse muss Beträge über 50 € prüfen."),
        ("cp932", "システムはパスワードを暗号化しなければならない。"),
        ("cp1251", "Система должна шифровать все пароли."),
    ],
)
def test_windows_encodings(encoding, text):
    assert texts(f"ID;Text\r\n1;{text}\r\n".encode(encoding)) == [text]


def test_excels_unicode_text_is_a_table():
    assert texts(save("spec.txt", as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"))) == TEXTS


def test_terse_requirements_are_no_headings():
    rows = [
        ["1", "CSV export", "low"],
        ["2", "Dark mode", "high"],
        ["", "Reports", ""],
        ["3", "Charts", "low"],
    ]
    found = read(as_csv([HEADER, *rows, *ROWS]))
    assert [row.cell("Requirement") for row in found.left_out[HEADINGS]] == ["Reports"]
    labelled = [[*HEADER, "fr_nfr_label"], *([*row, "F"] for row in [*rows, *ROWS])]
    assert "Reports" in texts(as_csv(labelled))


def test_a_jira_export():
    header = ["Summary", "Issue key", "Issue Type", "Labels", "Labels", "Description", "Comment"]
    remark = "We talked about this with the whole team and will look at it again next week, number {}."
    rows = [
        [t, f"T-{n}", "Bug" if n == 1 else "Story", "ui", "q3" * (n < 3), "", remark.format(n)]
        for n, t in enumerate(TEXTS)
    ]
    found = read(as_csv([header, *rows]))
    assert (found.text_columns, list(found.texts.values()), found.labels.by_row) == (["Summary"], TEXTS, {})
    assert texts(as_csv([header, *rows]), where=("issue type=story", "Labels=q3")) == [TEXTS[0], TEXTS[2]]
    assert texts(as_csv([header, *rows]), where=("Issue Type!=Story",)) == [TEXTS[1]]
    rows[0][0], rows[0][5] = "Receipts", TEXTS[0]
    assert texts(as_csv([header, *rows])) == [f"Receipts. {TEXTS[0]}", *TEXTS[1:]]


def test_a_tender_over_several_sheets():
    path = workbook(
        "tender.xlsx",
        {
            "Cover": [["Tender for a till"], ["Bidders must answer every row of the following sheets."]],
            "Sales": [["Lot 1"], [], HEADER, *ROWS[:4]],
            "Terms": [["Term", "Meaning"], ["Till", "The device at which a customer pays for goods."]],
            "Drawer": [[None, "Weight", "Ref", "requirement *"], *([None, c, a, b] for a, b, c in ROWS[4:])],
        },
    )
    found = read(path)
    assert (list(found.texts.values()), found.skipped_sheets) == (TEXTS, ["Cover", "Terms"])
    assert texts(path, sheet=("drawer",)) == TEXTS[4:]
    assert len(texts(path, text_column=("Requirement", "Meaning"))) == len(TEXTS) + 1
    with pytest.raises(UserError, match=r"no sheet 'Lot 9'.*'Cover', 'Sales'"):
        read(path, sheet=("Lot 9",))


def test_lots_that_word_their_headers_differently_beside_sheets_that_only_look_alike():
    answer = "We meet this in the standard product, as release {} of our manual describes in detail."
    legend = [
        ["Code", "Priority", "Description"],
        ["M", "Must", "Needed for an award"],
        ["S", "Should", "Wanted"],
    ]
    first = [
        "Ref",
        "Requirement description (what the supplier must provide)",
        "Priority",
        "Supplier's description",
    ]
    path = workbook(
        "tender.xlsx",
        {
            "Lot 1": [
                ["ITT 2027", "Tills"],
                *legend,
                [],
                first,
                *([*r, answer.format(r[0])] for r in ROWS),
                ["Total", "12"],
            ],
            "Lot 2": [
                ["No", "Non-functional requirements"],
                ["B", "Speed"],
                *([f"B.{n}", t] for n, t in enumerate(TEXTS)),
            ],
            "Prices": [["Item", "Description"], ["1", "Licence for one till and one year"]],
            "Lists": [["Text"], ["Yes, fully"]],
        },
    )
    assert texts(path) == TEXTS * 2


def test_a_trackers_summary_wins_however_short():
    remark = "We must look at this again with the whole team before the review of sprint {}."
    rows = [[f"Export {n}", f"T-{n}", "", remark.format(n), remark.format(0)] for n in range(5)]
    content = as_csv(
        [["Summary", "Issue key", "Description", "Custom field (Value)", "Project description"], *rows]
    )
    assert texts(content) == [row[0] for row in rows]


def test_a_short_requirement_is_numbered_like_the_others():
    lines = [f"{n}. {text}" for n, text in enumerate([*TEXTS, "Export to Excel"], 1)]
    assert texts(save("spec.txt", "\n".join(["# Till", *lines]))) == lines
    rows = [
        ["S-0", "1 Introduction", "low"],
        *([f"S-{n}", t, "low"] for n, t in enumerate([*TEXTS, "Dark mode"], 1)),
    ]
    assert texts(as_csv([HEADER, *rows])) == [*TEXTS, "Dark mode"]


def test_a_word_table_that_goes_on_without_its_header():
    assert texts(word_file("spec.docx", [HEADER, *ROWS[:3]], ROWS[3:])) == TEXTS


def test_word_cards_and_tracked_changes():
    path = word_file("spec.docx", *(list(zip(HEADER, row, strict=True)) for row in ROWS))
    edited = docx.Document(path)
    cell = edited.tables[0].cell(1, 1)
    cell.text = "The till shall print a receipt"
    for tag, run in (
        ("del", "<w:delText> twice</w:delText>"),
        ("ins", '<w:t xml:space="preserve"> now.</w:t>'),
    ):
        cell.paragraphs[0]._p.append(
            docx.oxml.parse_xml(f"<w:{tag} {docx.oxml.ns.nsdecls('w')}><w:r>{run}</w:r></w:{tag}>")
        )
    edited.save(path)
    assert texts(path) == ["The till shall print a receipt now.", *TEXTS[1:]]


def test_xhtml_becomes_text():
    body = (
        "<x:p>Sales are <x:b>en</x:b>crypted\n &amp; "
        "signed:</x:p><x:ul><x:li>cards</x:li><x:li>cash</x:li></x:ul>"
    )
    assert texts(save("spec.reqif", reqif([body]))) == ["Sales are encrypted & signed: cards cash"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            as_csv([["Left", "Right"], *zip(TEXTS, reversed(TEXTS), strict=True)]),
            "--text-column.*'Left'.*'Right'",
        ),
        ("a.csv", as_csv(ROWS), "no header"),
        ("a.csv", as_csv([HEADER, *ROWS, HEADER[::-1], ROWS[0][::-1]]), "Row 8 .* starts another table"),
        ("a.csv", as_csv([["1", "CSV export", "F"], ["2", "Dark mode", "F"]]), "no header"),
        ("a.csv", as_csv([["R-1", "Single sign-on"], ["R-2", TEXTS[0]], ["R-3", TEXTS[1]]]), "no header"),
        ("a.csv", "", "holds no requirements"),
        ("a.pdf", "%PDF", "no known format"),
        ("a.xlsx", CLEAN, "not an Excel workbook"),
        ("a.docx", "", "not a Word file"),
        ("a.reqif", "<REQ-IF><CORE", "not ReqIF"),
        ("a.reqif", "<html/>", "no ReqIF objects"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2 is not JSON"),
        ("a.jsonl", "[1]", "line 1 is not an object"),
        ("a.arff", "@relation a\n@attribute text string\n@data\n'a','b'", "not valid ARFF"),
    ],
    ids=range(14),
)
def test_bad_files_are_refused_with_the_cause(name, content, message):
    with pytest.raises(UserError, match=message):
        read(save(name, content))


def test_entities_are_not_expanded():
    declared = '?>\n<!DOCTYPE a [<!ENTITY word "expanded">]>'
    xml = reqif(["&word;"]).replace("?>", declared, 1)
    with zipfile.ZipFile(in_format("xlsx")) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    parts["xl/worksheets/sheet1.xml"] = declared[3:].encode() + parts["xl/worksheets/sheet1.xml"]
    for path in (save("a.reqif", xml), zipped("a.reqifz", {"a.reqif": xml}), zipped("a.xlsx", parts)):
        with pytest.raises(UserError, match="declares XML entities"):
            read(path)


@pytest.mark.parametrize(
    ("module", "limit", "suffixes", "message"),
    [
        (formats, "MAX_BYTES", ["csv"], "MB"),
        (document, "MAX_ROWS", ["csv", "txt", "jsonl", "arff", "xlsx", "docx", "reqif"], "5 rows"),
        (document, "MAX_CELLS", ["csv", "xlsx"], "5 cells"),
        (document, "MAX_CELL_CHARACTERS", ["csv", "xlsx", "reqif"], "5 characters"),
        (archive, "MAX_UNPACKED_BYTES", ["xlsx", "docx", "reqifz"], "unpacked"),
    ],
)
def test_limits(monkeypatch, module, limit, suffixes, message):
    monkeypatch.setattr(module, limit, 5)
    for suffix in suffixes:
        with pytest.raises(UserError, match=f"over the limit of .*{message}"):
            read(in_format(suffix))


def test_labels_in_any_spelling():
    words = ["Functional", "NFR", "Non functional ", "f", "SECURITY", ""]
    assert labels(words, "Whatever") == [
        "functional",
        *["non-functional"] * 2,
        "functional",
        "non-functional",
        "",
    ]
    assert labels(words, no_labels=True) == [""] * 6
    assert labels(["Y", "no", "1"], "Security", "security") == ["security", "non-security", "security"]
    assert labels(["usability", "F", "other"], task="nfr_subclass", label_column="Type") == [
        "usability",
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("words", "task"),
    [(["yes", "no", "yes"], "security"), (["F", "F", "P"], "fr_nfr"), (["F", "NFR", "F"], "security")],
)
def test_columns_that_only_look_like_labels(words, task):
    assert labels(words, "Compliance", task) == [""] * 3


def test_a_teams_own_words():
    words = ["Business", "NF07: SECURITY", "Business", "NF02: SPEED", "TBD", "Non-functional"]
    (hint,) = hints(
        read(as_csv([[*HEADER, "Type"], *([*r, w] for r, w in zip(ROWS, words, strict=True))])).label_columns
    )
    assert "'Business' (2x), 'NF07: SECURITY' (1x)" in hint
    with pytest.raises(UserError, match=r"'Business' \(2x\), 'NF07: SECURITY' \(1x\).*--label-map"):
        labels(words, label_column="type")
    with pytest.raises(UserError, match=r"know: 'Business' \(1x\)\. "):
        labels(["F", "NFR", "Business"])
    expected = ["functional", "non-functional", "functional", "non-functional", "", "non-functional"]
    assert labels(words, label_map={"business": "F", "tbd": "ignore", "*": "NFR"}) == expected
    assert labels(words, label_map={"NF*": "NFR", "Business": "F", "all others": "ignore"}) == expected
    assert (
        labels(words, task="custom", label_map={"NF*": "quality", "*": "rest"})
        == ["rest", "quality"] * 2 + ["rest"] * 2
    )
    with pytest.raises(UserError, match="'funktional' is neither"):
        labels(words, label_map={"*": "funktional"})


def test_all_others_never_hides_a_typing_mistake():
    with pytest.raises(UserError, match="'securty'"):
        labels(["securty"], "security_label", "security", label_map={"*": "non-security"})


def test_label_columns_that_disagree():
    rows = [["text", "Ann", "Bob"], [TEXTS[0], "F", "NFR"], [TEXTS[1], "NFR", "F"]]
    with pytest.raises(UserError, match="'Ann', 'Bob' hold labels that disagree"):
        read(as_csv(rows))


@given(st.floats(0, 1), st.text(max_size=10))
def test_a_seal_survives_what_spreadsheets_do_and_hardly_moves_the_confidence(confidence, name):
    value = sealed(confidence, name)
    assert abs(value - confidence) <= 0.001
    for cell in (json.dumps(value), f"{value:.17g}", f"{value:.7f}".replace(".", ","), f"{value:.10f}"):
        assert seal_in(cell) == seal_of(name)
    assert all(seal_in(f"{value:.{digits}f}") != seal_of(name) for digits in range(1, 7))


def test_no_two_bundled_classes_share_a_seal():
    names = {name for task in TASKS.values() for classes in task.classes.values() for name in classes}
    assert len(set(map(seal_of, names))) == len(names)
