"""Both flows of `reqclass ui`, in a real browser."""

import io
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx2
import openpyxl
import pytest
from mlflow import MlflowClient
from playwright.sync_api import expect, sync_playwright
from samples import HEADER, ROWS, SHOP, TEXTS, as_csv, column, save, workbook
from scripted import rows as scripted_rows

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
MARKUP = "The page shall show <img src=x onerror=window.hit=1> and ${window.hit=1} and {{value}} as text."
SHOP_TEXTS = column(SHOP, "text")

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="install Chromium to test the web page")
expect.set_options(timeout=90_000)


class Site:
    def __init__(self, folder):
        self.folder, self.port = folder, 0

    def start(self):
        own = {"REQCLASS_CACHE": str(self.folder / "cache"), "REQCLASS_HOME": str(self.folder / "home")}
        environment = {**os.environ, **own, "GRADIO_SERVER_NAME": "0.0.0.0", "PYTHONUNBUFFERED": "1"}
        environment.pop("MLFLOW_TRACKING_URI", None)
        command = [Path(sys.executable).with_name("reqclass"), "ui", "--no-browser", "--port", str(self.port)]
        self.process = subprocess.Popen(
            command, cwd=self.folder, env=environment, stdout=subprocess.PIPE, text=True
        )
        self.url = next(word for word in self.process.stdout.readline().split() if word.startswith("http"))
        self.port = httpx2.URL(self.url).port

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=30)


@pytest.fixture(scope="module")
def site(tmp_path_factory, empty_store):
    site = Site(tmp_path_factory.mktemp("site"))
    shutil.copy(empty_store, site.folder)
    features = tmp_path_factory.getbasetemp() / "classify" / "features"  # those of `shared_features`
    features.mkdir(parents=True, exist_ok=True)
    (site.folder / "cache").mkdir()
    (site.folder / "cache/features").symlink_to(features)
    site.start()
    yield site
    site.stop()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def new_tab(browser, site):
    """Afterwards, no tab may have asked another host for anything, or have run a text."""
    context, asked = browser.new_context(viewport={"width": 1200, "height": 900}), []
    context.set_default_timeout(90_000)
    context.on("request", lambda request: asked.append(request.url))

    def open_tab():
        page = context.new_page()
        page.goto(site.url)
        return page

    yield open_tab
    assert [url for url in asked if not url.startswith((site.url, "data:", "blob:"))] == []
    assert not any(page.evaluate("window.hit") for page in context.pages)
    context.close()


def choose(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def press(page, words):
    page.get_by_role("button", name=words, exact=True).click()


def download(page, words):
    with page.expect_download() as downloading:
        page.get_by_role("link", name=words, exact=True).click()
    return io.BytesIO(downloading.value.path().read_bytes())


def upload(page, path):
    page.locator("#label-file input[type=file]").set_input_files(path)
    expect(page.locator("#label-preview")).to_contain_text("requirements")


def start_labelling(page):
    page.get_by_role("radio", name="Fast").click()
    press(page, "Classify")
    expect(page.locator("#board .question")).to_be_visible()


def answer(page, key, answers):
    """Returns the text that was asked about."""
    text = page.locator("#board .question .text").inner_text()
    page.keyboard.press(key)
    expect(page.locator("#board [data-answers]")).to_have_attribute("data-answers", str(answers))
    return text


def test_labelling(new_tab, site):
    rows = [*ROWS, ["R-7", MARKUP, "low"], *([f"S-{at}", text, "low"] for at, text in enumerate(SHOP_TEXTS))]
    path = workbook("spec.xlsx", {"Cover": [["Till"]], "Needs": [HEADER, *rows]})
    page = new_tab()
    upload(page, path)
    expect(page.locator("#label-preview")).to_contain_text("67 requirements, under 'Requirement'")
    choose(page, "Task", "security")
    start_labelling(page)
    expect(page.locator("#board tr").nth(7)).to_contain_text(MARKUP)
    before = page.locator("#board table").inner_text()

    labels = {answer(page, "1", 1): "security", answer(page, "2", 2): "non-security"}
    undone = answer(page, "1", 3)
    answer(page, "u", 2)
    expect(page.locator("#board .question .text")).to_have_text(undone)
    assert page.locator("#board table").inner_text() != before
    corrected = next(text for text in TEXTS if text not in labels)
    page.locator("#board td.text", has_text=corrected).click()
    expect(page.locator("#board .question .text")).to_have_text(corrected)
    labels[answer(page, "1", 3)] = "security"
    after = page.locator("#board table").inner_text()

    other = new_tab()
    upload(other, path)
    expect(other.locator("#earlier")).to_contain_text("security, 3 answered")
    start_labelling(other)
    expect(other.locator("#board .status")).to_contain_text("0 labelled")
    press(other, "Check 30 random rows, for an accuracy")
    expect(other.locator("#board .question")).to_contain_text("30 of 30 are left")
    for count in range(1, 31):
        expect(other.locator("#board .summary")).not_to_contain_text("Accuracy")
        answer(other, "1", count)
    expect(other.locator("#board .summary")).to_contain_text("on 30 random rows that you checked")
    other.locator("#board .question .text").select_text()
    other.once("dialog", lambda dialog: dialog.accept())
    press(other, "Delete this work")
    expect(other.locator("#board")).to_contain_text("are deleted")
    assert len(list((site.folder / "home/labelling").iterdir())) == 1

    page.reload()
    expect(page.locator("#board .status")).to_contain_text("3 labelled")
    site.stop()
    page.keyboard.press("1")
    expect(page.locator("#board .offline")).to_be_visible()
    site.start()
    page.reload()
    expect(page.locator("#board .status")).to_contain_text("3 labelled")
    assert page.locator("#board table").inner_text() == after

    book = openpyxl.load_workbook(download(page, ".xlsx"))
    _, *written = book["Needs"].values
    assert (book.sheetnames, [list(row[:3]) for row in written]) == (["Cover", "Needs"], rows)
    assert {row[1]: row[5] for row in written if row[5]} == labels
    assert all(row[3] for row in written)


def test_unclear_files_are_settled_on_the_page(new_tab):
    page = new_tab()
    rows = [
        ["Left", "Right", "label"],
        *([text, other, "<b>Business</b>"] for text, other in zip(TEXTS, SHOP_TEXTS, strict=False)),
    ]
    upload(page, save("spec.csv", as_csv(rows)))
    expect(page.locator("#label-preview")).to_contain_text("Set “Text columns” to one or more of")
    choose(page, "Text columns", "Left")
    page.keyboard.press("Escape")
    expect(page.locator("#label-preview")).to_contain_text("'<b>Business</b>' (6x)")
    page.get_by_role("textbox", name="Label map").fill("*=functional")
    page.keyboard.press("Tab")
    expect(page.locator("#label-preview")).to_contain_text("Labelled already: 6 rows")


def test_optimising(new_tab, site, server):
    page = new_tab()
    page.get_by_role("tab", name="Optimise a prompt").click()
    choose(page, "Data", "your own file")
    choose(page, "Task to prompt for", "custom")
    data = save("rows.csv", as_csv([["text", "label"], *scripted_rows(range(20))]))
    page.locator("#study-file input[type=file]").set_input_files(data)
    expect(page.locator("#study-preview")).to_contain_text("Labelled already: 40 rows")
    page.get_by_role("textbox", name="Server address").fill(server.url)
    page.get_by_role("combobox", name="Model to prompt").fill("any")
    page.keyboard.press("Enter")
    choose(page, "Optimiser", "bt_race")
    expect(page.get_by_role("spinbutton", name="Patience")).to_have_value("5")
    for label, value in {"Pool %": 20, "Votes": 1, "Iterations": 6}.items():
        page.get_by_role("spinbutton", name=label).fill(str(value))
    press(page, "Check the data and settings")
    expect(page.locator("#study-data tr").nth(1)).to_have_text("alpha461020")

    press(page, "Next: the prompt")
    page.get_by_role("textbox", name="alpha").fill("knows 3 <i>")
    expect(page.locator("#study-prompt mark")).to_have_text("knows 3 <i>")
    press(page, "Next: the baselines")
    expect(page.locator("#study-baseline-cost")).to_be_visible()
    page.get_by_role("tab", name="Data").click()  # the definitions outlast a change of settings
    page.get_by_role("spinbutton", name="Patience").fill("2")
    press(page, "Next: the prompt")
    expect(page.get_by_role("textbox", name="alpha")).to_have_value("knows 3 <i>")
    press(page, "Next: the baselines")
    expect(page.locator("#study-baseline-cost")).to_contain_text(f"text goes to {server.url}")
    assert not server.requests
    press(page, "Run the four baselines")
    expect(page.locator("#study-baselines td:first-child")).to_have_text(
        ["zero_shot", "few_shot", "cot", "cot_few_shot"]
    )
    expect(page.locator("#study-baselines")).to_contain_text("F1 beta")
    expect(page.locator("#study-baselines .status")).to_have_count(0)
    assert all("knows 3 <i>" in request["messages"][0]["content"] for request in server.requests)

    press(page, "Next: the search")
    steps, status = page.locator("#study-search .step"), page.locator("#study-search .status")
    for count in (1, 2, 3):
        press(page, "One step")
        expect(steps).to_have_count(count)
        expect(status).to_have_text("Waiting for the next step.")
    press(page, "Stop and keep the best")
    expect(status).to_have_text("The search has ended.")
    expect(steps).to_have_count(3)
    press(page, "Run to the end")
    expect(steps).to_have_count(7)
    expect(status).to_have_text("The search has ended.")
    expect(page.locator("#study-search .step.accept").first).to_be_visible()
    expect(page.locator("#study-search .definitions ins").first).to_be_visible()

    press(page, "Next: the results")
    expect(page.locator("#study-results td:first-child")).to_have_count(5)
    expect(page.locator("#study-results")).to_contain_text("against the initial prompt")
    with zipfile.ZipFile(download(page, "Export")) as archive:
        assert {"results.csv", "definitions.yaml", "trace.jsonl", "classifier/target-0/prompt.json"} <= {
            *archive.namelist()
        }
        assert archive.read("definitions.yaml").startswith(b"# Without the threshold")
        assert archive.read("trace.jsonl").count(b"\n") == 7
    store = MlflowClient(f"sqlite:///{site.folder / 'mlflow.db'}")
    runs = store.search_runs([store.get_experiment_by_name("reqclass").experiment_id])
    found = {
        (run.data.params["method"], run.data.params.get("method.iterations"), run.info.status) for run in runs
    }
    baselines = {(name, None, "FINISHED") for name in ("zero_shot", "few_shot", "cot", "cot_few_shot")}
    assert found == baselines | {("bt_race", "2", "FINISHED"), ("bt_race", "6", "FINISHED")}


def test_the_server_answers_its_own_page_alone(site):
    with httpx2.Client(trust_env=False, timeout=60) as client:
        assert "default-src 'self'" in client.get(site.url).headers["content-security-policy"]
        assert client.get(f"{site.url}config").json()["analytics_enabled"] is False
        for headers in ({"Host": "elsewhere.test"}, {"Origin": "http://localhost:1"}):
            assert client.get(f"{site.url}config", headers=headers).status_code == 403
        assert client.get(f"{site.url}labelled/{'0' * 32}/csv").status_code == 400
        assert client.get(f"{site.url}gradio_api/file={site.folder / 'mlflow.db'}").status_code == 403
