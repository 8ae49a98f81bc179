"""Run the commands that the README and the manual show, with tiny models, and with no network."""

import re
import shlex
import shutil
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml
from openpyxl import Workbook
from scripted import completion

from reqclass.experiment.config import compose_request
from reqclass.library import BUNDLED, PACKAGE
from reqclass.models import checkpoint

PAGES = {path.name: path.read_text("utf-8") for path in [BUNDLED / "README.md", *BUNDLED.glob("docs/*.md")]}
# Installing and the servers have tests of their own. The benchmarks time real models.
ELSEWHERE = ("make ", "pip ", "python3 -m venv", "mlflow ui", "reqclass ui", "python benchmarks/")
# These are checked and estimated, but not run: they take long even with tiny models, or need a service.
TOO_LONG = r"sweep=|hydra/launcher=|dataset=promise_nfr,|dataset=secreq,|gpt_4_1"
SHORTER = {"method.epochs": 1, "method.iterations": 1}

_guard = {}


def _refuse_connections(event, details):
    if _guard and event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = details[1] if event in ("socket.connect", "socket.sendto") else details[:2]
        if address != _guard["allowed"]:
            _guard["refused"].append(address)
            raise OSError("no network")


sys.addaudithook(_refuse_connections)


@contextmanager
def no_network(but):
    """Also fails if a library swallows the error."""
    _guard.update(allowed=but, refused=(refused := []))
    try:
        yield
    finally:
        _guard.clear()
    assert not refused


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", PAGES[page], re.DOTALL)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines if not line.startswith(ELSEWHERE)]


def shrunk(words, server):
    words = [re.sub(r"http://localhost:\d+/v1", server.url, word) for word in words]
    words = [re.sub(r"^seed=0,1,.*", "seed=0", word) for word in words]
    name, *rest = [words[1].removesuffix(".py"), *words[2:]]
    if name == "leakage":
        return [name, *rest, "--rows", "2"]
    if name not in ("train", "optimize") or "dry_run=true" in rest:
        return [name, *rest]
    if re.search(TOO_LONG, " ".join(rest)):
        return [name, *rest, "dry_run=true"]
    methods = next(
        (word.removeprefix("method=").split(",") for word in rest if word.startswith("method=")), []
    )
    recipes = [
        compose_request(name, [f"method={each}"] if each else []).values["method"] for each in methods or [""]
    ]
    shorter = [f"{key}={value}" for key, value in SHORTER.items() if all(key[7:] in each for each in recipes)]
    return [name, *rest, *shorter, *["n_train=24"] * (not any(word.startswith("n_train") for word in rest))]


@pytest.fixture
def readers_folder(tiny_models, monkeypatch, load, write_csv, store, shared_features):
    """The files that the pages assume, and a tiny model behind every name on the hub."""

    def tiny(name, revision, local_files_only):
        kind = "t5" if re.search("t5|Instruct", name) else "bert"
        return checkpoint.Checkpoint(name, f"tiny-{kind}", tiny_models[kind])

    monkeypatch.setattr(checkpoint, "_snapshot", tiny)
    checkpoint.find_checkpoint.cache_clear()
    secure = {row.id: row.labels["security"] for row in load("task=security").rows}
    rows = [(row.text, row.labels["fr_nfr"], row.project, row.id) for row in load().rows[:240:4]]
    teams = ["billing", "reports", "access"] * 20
    write_csv(
        [(*row[:3], team) for row, team in zip(rows, teams, strict=True)],
        ("text", "label", "project", "Team"),
    )
    Path("own").mkdir()
    shutil.copy("spec.csv", "own/tills.csv")
    workbook = Workbook()
    for row in [("text", "label"), *((text, secure[key]) for text, *_, key in rows)]:
        workbook.active.append(row)
    workbook.save("spec.xlsx")
    Path("classes.yaml").write_text("functional: what it does\nnon-functional: how well")
    shutil.copy(BUNDLED / "data/published/zadenoori_definitions.csv", "scores.csv")
    yield
    checkpoint.find_checkpoint.cache_clear()


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("page", sorted(filter(commands, PAGES)))
def test_the_commands_of(page, command, server, monkeypatch, request):
    if re.search("secreq|promise", str(commands(page))):
        request.getfixturevalue("public_data")
    for name, content in re.findall(r"`(own/\S+)`:\n\n```\w+\n(.*?)```", PAGES[page], re.DOTALL):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content)
    if page == "report.md":
        command("train method=tfidf")
    server.reply = lambda asked: completion(asked, "1", top={"1": 0.6, "2": 0.3})
    with no_network(but=server.server_address):
        for words in commands(page):
            if words[0] == "export":
                monkeypatch.setenv(*words[1].split("="))
            elif "backend=vllm" in words:
                with pytest.raises(SystemExit, match=r"needs vLLM|vLLM cannot run"):
                    command(*shrunk(words, server))
            else:
                assert command(*shrunk(words, server)).strip(), words


def test_the_guard_notices_a_connection(server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(AssertionError), no_network(but=None), pytest.raises(OSError, match="no network"):
        direct.open(server.url)


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        folder = BUNDLED if page == "README.md" else BUNDLED / "docs"
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = folder / (path or page)
            assert target.exists(), (page, path)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert heading in [
                    re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles
                ], (page, heading)


def test_every_setting_and_variable_is_documented():
    keys = set()
    for path in [
        *BUNDLED.glob("conf/*.yaml"),
        *BUNDLED.glob("conf/method/**/*.yaml"),
        BUNDLED / "data/dataset/file.yaml",
    ]:
        for key, value in yaml.safe_load(path.read_bytes()).items():
            keys |= (
                set() if key in ("hydra", "defaults") else {key, *(value if isinstance(value, dict) else ())}
            )
    manual = "\n".join(PAGES.values())
    assert ", ".join(key for key in keys if not re.search(rf"`(\w*\.)?{key}\b", manual)) == ""
    variables = {
        name
        for path in PACKAGE.rglob("*.py")
        for name in re.findall(r"REQCLASS_\w+", path.read_text("utf-8"))
    }
    assert not [name for name in variables if f"| `{name}` |" not in PAGES["configuration.md"]]
