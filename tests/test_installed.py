"""The package as pip installs it, in a new environment that borrows only the dependencies."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from processes import users_environment

REPOSITORY = Path(__file__).parents[1]
# All commands in one process, which saves importing the libraries for each. Even an import may not connect.
DRIVER = """
import shlex, sys
from importlib.metadata import entry_points

def refuse(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print(event, details, file=sys.stderr)
        raise OSError

sys.addaudithook(refuse)
main = next(iter(entry_points(group="console_scripts", name="reqclass"))).load()
for line in sys.stdin:
    sys.argv = ["reqclass", *shlex.split(line)]
    main()
import reqclass.app.web.server
print(reqclass.__file__)
"""


def call(*command, **options):
    environment = users_environment() | options.pop("env", {})
    environment.pop("PYTHONPATH", None)
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def installed(folder, source):
    venv.create(folder)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    call(folder / "bin/python", "-m", "pip", "install", *options, source)
    return site


def contents(site):
    files = (path for path in (site / "reqclass").rglob("*") if path.is_file())
    return {path.relative_to(site): path.read_bytes() for path in files}


@pytest.mark.usefixtures("store")
def test_every_command_runs_from_a_wheel_and_git_installs_the_same(
    tmp_path_factory, tiny_models, write_csv, load
):
    place = tmp_path_factory.mktemp("installing")
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=REPOSITORY).stdout.splitlines():
        if (REPOSITORY / name).exists():
            (place / "clone" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, place / "clone" / name)
    for step in ("init", "add .", "-c user.name=any -c user.email=any@example.org commit -m all"):
        call("git", *step.split(), cwd=place / "clone")
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", place, cwd=place / "clone")
    site = installed(place / "of_wheel", next(place.glob("*.whl")))
    assert contents(site) == contents(installed(place / "of_git", f"git+file://{place / 'clone'}"))
    shutil.rmtree(place / "clone")

    bert, t5 = tiny_models["bert"], tiny_models["t5"]
    write_csv([(row.text, row.labels["fr_nfr"], row.project) for row in load().rows[:120:3]])
    Path("own/model").mkdir(parents=True)
    Path("own/model/mine.yaml").write_text(f"name: {bert}")
    lines = [
        "train scenario=final model=minilm n_train=8 method.epochs=1 output_dir=outputs/run",
        "evaluate classifier=outputs/run/classifier dataset=file dataset.path=spec.csv",
        "train sweep=finetune model=mine dry_run=true",
        f"optimize dataset=file dataset.path=spec.csv model.name={t5} proposer.name={t5} method.iterations=1",
        "classify spec.csv --task fr_nfr --fast --output out.xlsx model=mine",
        "advise spec.csv --fast model=mine",
        "report outputs --output report",
        f"leakage --model {t5} --dataset starter --rows 2 --output leakage",
        "cache",
    ]
    own = {"REQCLASS_CONFIG": "own"}
    done = call(place / "of_wheel/bin/python", "-c", DRIVER, input="\n".join(lines), env=own)
    assert (done.stderr, done.stdout.splitlines()[-1]) == ("", str(site / "reqclass/__init__.py"))
    for said in (
        "The classifier was trained on",
        "15 trials",
        "against the initial prompt",
        "Wrote out.xlsx",
    ):
        assert said in done.stdout
    assert "<style>" in Path("report/report.html").read_text("utf-8")
    assert (site / "reqclass/app/web/static/board.js").exists()
    assert "mine" in call(place / "of_git/bin/reqclass", "train", "--help", env=own).stdout


def test_every_library_that_the_source_imports_is_declared():
    declared = {normal(re.match(r"[\w.-]+", line)[0]) for line in requires("reqclass") if "'dev'" not in line}
    sources = "\n".join(path.read_text("utf-8") for path in (REPOSITORY / "src").rglob("*.py"))
    imported = set(re.findall(r"^ *(?:from (?=[\w.]+ import)|import )(\w+)", sources, re.MULTILINE))
    known = packages_distributions()
    others = imported - {*sys.stdlib_module_names, "reqclass"}
    assert not [name for name in others if not declared & set(map(normal, known.get(name, [name])))]


def normal(name):
    return name.lower().replace("_", "-")
