"""`reqclass report` on real runs, and the files that it writes."""

import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import lxml.html
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from made_runs import answers, make_run, trace_of, written
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from reqclass.analysis.document.blocks import TEXT, Report, Table, Text, printable
from reqclass.analysis.document.latex import as_latex
from reqclass.analysis.document.markdown import as_markdown
from reqclass.analysis.score_table import read_score_table
from reqclass.errors import UserError
from reqclass.experiment.config import compose_request, override
from reqclass.experiment.planning import plan_job
from reqclass.experiment.runner import run_job

HOSTILE = "=<script>alert(1)</script> \\input{x} $a_b$ 100% [x](http://example.org) | *b*"
HEADER = "dataset,model,method,macro_f1\n"


def files_of(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def test_a_study_from_its_folders_and_from_mlflow(command, store, served, plan):
    rows = "dataset=file dataset.path=spec.csv scenario=holdout"
    lines = [f"{rows} method=tfidf n_train={size} seed={seed}" for size in (6, 12) for seed in (0, 1)]
    lines += [
        f"{served} scenario=holdout method={method}"
        for method in ("zero_shot", "bt_ape method.iterations=4", "pe2 method.iterations=4")
    ]
    jobs = [plan(line.replace("=holdout", "=holdout scenario.split=[20,20,60]")) for line in lines]
    metrics = [run_job(job) for job in jobs]
    run_job(plan("dataset=file dataset.path=spec.csv method=tfidf scenario=final"))

    assert re.match(
        "7 runs. Left out: .*7 runs repeating another", command("report . -o report")
    )  # mlruns has copies
    assert "7 runs. Left out: 1 run without test rows" in command("report --experiment reqclass -o tracked")
    by_folder, tracked = files_of("report"), files_of("tracked")
    assert {name for name in by_folder | tracked if by_folder.get(name) != tracked.get(name)} == {
        "report.html",
        "report.md",
    }

    scores = {row["hash"]: float(row["macro_f1"]) for row in written("runs")}
    assert scores == {
        job.config["run"]["hash"]: pytest.approx(own["targets"]["label"]["macro_f1"], abs=1e-5)
        for job, own in zip(jobs, metrics, strict=True)
    }
    gain, own = written("search-gains")[0], metrics[4 + 1]["targets"]["label"]["initial"]
    assert [float(gain[key]) for key in ("Difference", "95% from", "95% to")] == pytest.approx(
        [own["gain"], own["gain_low"], own["gain_high"]], abs=1e-5
    )
    assert {name.split("-")[0] for name in by_folder if name.endswith(".svg")} == {
        f"figures/{kind}" for kind in ("learning", "search", "token", "confusion", "calibration")
    }
    assert not [
        name
        for name, content in by_folder.items()
        if not name.endswith("html") and re.search(rb"(?i)\bnan\b", content.split(b"base64")[0])
    ]

    with pytest.raises(SystemExit, match=r"no experiment 'other'. It has: .*'reqclass'"):
        command("report --experiment other -o report")


def test_the_commands_for_missing_runs_make_runs_that_pair(command, store, write_csv, plan):
    path = write_csv(
        [(f"{word} row {at}", word, "p") for at in range(20) for word in ("Ä: x", "b")], name="it's (1).csv"
    )
    asked = [
        override("dataset.path", path),
        "dataset=file",
        "scenario=mixed",
        "scenario.n_folds=2",
        "method=tfidf",
    ]
    for size in (8, 16):
        run_job(job := plan_job(compose_request("train", [*asked, f"n_train={size}"])))
    command("report outputs -o report")
    (line,) = (
        code.text for code in lxml.html.parse("report/report.html").iter("code") if "few_shot" in code.text
    )
    _, script, *overrides = shlex.split(line.replace("few_shot", "tfidf"))
    suggested = plan_job(compose_request(script, overrides))
    assert [split.ids("test") for split in suggested.splits] == [split.ids("test") for split in job.splits]


@pytest.fixture
def hostile(command, monkeypatch):
    classes = (HOSTILE, "-_b$\\frac$\x0b")
    monkeypatch.setattr("made_runs.CLASSES", classes)
    rows = [p._replace(id=f"@{p.id}", project=f"+{p.project}", text=HOSTILE) for p in answers([0, 1])]
    make_run(rows, "bt_ape", trace_of([("Plain.", 0.5), (HOSTILE, 0.6)]), model={"name": "_$\\x$<b>"})
    command("report runs -o report")


def test_text_stays_text_in_every_file(hostile):
    (errors,) = Path("report/tables").glob("errors-*.csv")
    assert {(row["Id"], row["Text"]) for row in written(errors.stem)} == {("@0", HOSTILE), ("@1", HOSTILE)}
    for table in Path("report/tables").glob("*.csv"):
        assert not re.search(r'(?m)(^|,)"?([=@+]|-[^\d])', table.read_text()), table
    assert "\\input" not in "".join(path.read_text() for path in Path("report/tables").glob("*.tex"))
    markdown = MarkdownIt().enable("table").render(Path("report/report.md").read_text())
    for page in (lxml.html.parse("report/report.html").getroot(), lxml.html.fromstring(markdown)):
        assert not page.xpath("//script | //a[contains(@href, 'example')]")
        assert HOSTILE in [cell.text_content() for cell in page.iter("td")]
    drawn = [
        text
        for path in Path("report/figures").iterdir()
        for text in ElementTree.parse(path).getroot().itertext()
    ]
    assert {HOSTILE[:30], "-_b$\\frac$"} <= {*drawn}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_needs_nothing_else(hostile, tmp_path):
    shutil.move("report/report.html", "alone.html")
    with sync_playwright() as playwright:
        page, events = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        for event in ("dialog", "console", "requestfailed"):
            page.on(event, lambda each: events.append(each))
        page.goto((tmp_path / "alone.html").as_uri())
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == len(list(Path("report/figures").iterdir()))
        assert min(widths) > 100
        assert HOSTILE in page.locator("ins").all_text_contents()
        assert not events


texts = (
    st.lists(st.sampled_from([*"\\`*_{}[]()<>#+-.!|~$&%^:/\"'= \n1a", "www.", "&lt;"]))
    .map("".join)
    .filter(printable)
)


@given(texts)
def test_markdown_shows_any_text_as_it_is(text):
    report = Report("Title")
    report.add("Section", [Text(text), Table("table", "Caption", {"Name": TEXT}, [[text]])])
    page = lxml.html.fromstring(MarkdownIt().enable(["table", "strikethrough"]).render(as_markdown(report)))
    for element in (page.find("p"), page.find(".//td")):
        assert (element.text, len(element)) == (printable(text), 0)


@given(texts)
def test_latex_gets_no_command_or_separator_from_text(text):
    row = as_latex(Table("table", "Caption", {"Name": TEXT}, [[text]])).splitlines()[-3].removesuffix(r" \\")
    harmless = (
        r"\\text(backslash|asciicircum|asciitilde|asciigrave|less|greater|bar)\{\}|\\[#$%&_{}]|\{[\[\]*]?\}"
    )
    assert not re.search(r"[\\{}$&#^_%~\[*]", re.sub(harmless, "", row))


def test_a_report_replaces_an_earlier_one_and_nothing_else(command):
    Path("scores.csv").write_text(
        HEADER
        + "".join(f"d{at},m,{method},0.{at}{len(method)}\n" for at in range(6) for method in ("a", "bb"))
    )
    command("report --scores scores.csv -o report")
    assert list(Path("report/figures").iterdir())
    Path("report/figures/mine.svg").write_text("mine")
    Path("scores.csv").write_text(HEADER + "d,m,a,0.5\n")
    command("report --scores scores.csv -o report")
    assert [path.name for path in Path("report/figures").iterdir()] == ["mine.svg"]

    Path("report.md").write_text("mine")
    with pytest.raises(SystemExit, match=r"report\.md exists, and is not from reqclass report"):
        command("report --scores scores.csv -o .")
    assert Path("report.md").read_text() == "mine"

    shutil.copy("scores.csv", "report/tables/scores.csv")
    with pytest.raises(SystemExit, match="would replace"):
        command("report --scores report/tables/scores.csv -o report")
    with pytest.raises(SystemExit, match="is not from reqclass leakage"):
        command("leakage -o report")


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("config.yaml", lambda text: text.replace("format: 1", "format: 2"), "format 2. It needs a newer"),
        ("predictions.csv", lambda text: text[: text.index("text 20") - 6], "does not hold the rows"),
        ("predictions.csv", lambda text: text.replace("a,b,0.9", "a,a,0.9"), "does not give the score"),
        ("metrics.json", lambda text: text[:20], "is damaged"),
    ],
)
def test_a_damaged_run_is_named(command, file, change, message):
    path = make_run(answers([0])) / file
    path.write_text(change(path.read_text()))
    with pytest.raises(SystemExit, match=f"{path.parent.name}.*{message}"):
        command("report runs -o report")
    assert not Path("report").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Name either"),
        ("runs --scores a.csv", "Name either"),
        ("nowhere", "does not exist"),
        ("--experiment any", "no mlflow.db"),
        ("runs --focus probe", "not one of these methods: 'tfidf'"),
    ],
)
def test_a_mistaken_request(command, line, message):
    make_run(answers([0]))
    with pytest.raises(SystemExit, match=message):
        command(f"report {line} -o report")
    assert not Path("mlflow.db").exists()


def test_scores_as_people_save_them():
    Path("clean.csv").write_text(HEADER + "secreq,m,a,0.5\nsecreq,m,b,0.75\n")
    typed = (
        "Our results\n\n;Method;Macro-F1;Dataset;Model\n0; "
        "a ;0,5;secreq;m\n1;b;,75;SecReq ;m\n2;A;0.50;secreq;m\n3;c;;secreq;m\n"
    )
    Path("typed.csv").write_text(typed, "utf-16")
    clean, saved = read_score_table(Path("clean.csv")), read_score_table(Path("typed.csv"))
    assert saved.grids["typed.csv"].values == clean.grids["clean.csv"].values
    assert (saved.repeated, saved.empty) == (1, 1)


def test_a_method_called_reading_keeps_its_column(command):
    Path("scores.csv").write_text(HEADER + "d,m,Guessing,0.5\nd,m,Reading,0.75\n")
    command("report --scores scores.csv -o report")
    header, row = lxml.html.parse("report/report.html").iter("tr")
    assert (header[-1].text, row[-1].text_content()) == ("Reading", "0.750")


def test_scores_pair_by_seed():
    Path("seeds.csv").write_text("seed," + HEADER + "0,d,m,a,0.9\n1,d,m,a,0.5\n1,d,m,b,0.25\n")
    assert read_score_table(Path("seeds.csv")).grids["seeds.csv"].differences("a", "b") == [0.25]


def test_scores_pair_within_a_setting_and_on_the_same_targets():
    rows = (
        "cross,x,d,m,a,0.5",
        "cross,y,d,m,a,1",
        "cross,x,d,m,b,0.5",
        "cross,y,d,m,b,0.5",
        "cross,x,d,m,c,0",
        "mixed,x,d,m,b,0",
    )
    Path("all.csv").write_text("scenario,target," + HEADER + "\n".join(rows))
    cross, mixed = read_score_table(Path("all.csv")).grids.values()
    assert (cross.differences("a", "b"), cross.differences("a", "c"), list(mixed.values)) == (
        [0.25],
        [],
        ["b"],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("dataset,method,f1\nd,a,0.5\n", "needs the columns"),
        (HEADER, "no scores"),
        (HEADER + "d,m,a,85.2\n", "row 2: macro_f1 is '85.2'"),
        (HEADER + "d,m,a,0.5\nd,m,b,0,6\nd,m,c,0.5\n", "row 3 has more cells"),
        (HEADER + "d,m,a,0.5\nd,m,a,0.6\n", "row 3 gives a second score"),
        (HEADER + "d,m,a,0.5\n,m,b,0.6\n", "row 3 has no dataset"),
    ],
)
def test_a_table_that_cannot_be_read(content, message):
    Path("scores.csv").write_text(content)
    with pytest.raises(UserError, match=message):
        read_score_table(Path("scores.csv"))


@settings(max_examples=8, phases=[Phase.generate])  # shrinking would take minutes
@given(st.lists(st.text(st.sampled_from("a1 ,=:'\"\\${}[]()ä*"), min_size=1), min_size=20))
def test_hydra_reads_an_override_as_the_value(texts):
    texts = [*texts, "true", "${seed}", "\\${seed}", "1.0"]
    overrides = ["dataset=file", override("dataset.path", texts[0]), override("dataset.where", texts)]
    values = compose_request("train", overrides).values["dataset"]
    assert (values["path"], values["where"]) == (texts[0], texts)
