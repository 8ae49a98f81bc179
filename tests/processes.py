"""Run `reqclass` in processes of their own, forked from one that has done the imports."""

import itertools
import multiprocessing
import os
import re
import shlex
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from multiprocessing import forkserver
from pathlib import Path
from unittest import mock

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["preloaded"])


def users_environment():
    """MLflow switches its telemetry off by itself under CI and pytest, which would hide a fault."""
    return {name: text for name, text in os.environ.items() if not re.match("CI$|PYTEST|.*TELEMETRY", name)}


class Command:
    """Starts at once. `before` is called in the new process."""

    def __init__(self, line, before=None, folder=".", **environment):
        path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
        with mock.patch.dict(os.environ, users_environment() | {"PYTHONPATH": path}, clear=True):
            forkserver.ensure_running()
        self._logs, self._words = tempfile.TemporaryDirectory(), shlex.split(line)
        place = Path(folder).resolve(), users_environment() | environment
        self._process = _CONTEXT.Process(target=_main, args=(self._words, before, self._logs.name, *place))
        self._process.start()

    def wait(self):
        self._process.join(300)
        self._process.kill()
        with self._logs as logs:
            texts = [Path(logs, name).read_text("utf-8") for name in ("1", "2")]
        return subprocess.CompletedProcess(self._words, self._process.exitcode, *texts)


def succeed(line, before=None, folder=".", **environment):
    """What the command printed."""
    done = Command(line, before, folder, **environment).wait()
    assert (done.returncode, done.stderr) == (0, ""), f"{line}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def fail(line, before=None, folder=".", **environment):
    """The command's one line of error."""
    done = Command(line, before, folder, **environment).wait()
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), f"{line}\n{done.stdout}\n{done.stderr}"
    return done.stderr


def _main(words, before, logs, folder, environment):
    from reqclass.app.cli import main

    switches = {name: text for name, text in os.environ.items() if re.search("TELEMETRY|HUB_|_STATS", name)}
    os.environ.clear()
    os.environ.update(switches | environment)
    os.chdir(folder)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for stream in (1, 2):
        os.dup2(os.open(Path(logs, str(stream)), os.O_WRONLY | os.O_CREAT), stream)
    sys.argv = ["reqclass", *words]
    if before:
        before()
    main()


def on_each_write(act):
    """Call `act` just before this process writes, renames or removes a file, or changes a database.

    It is given the arguments of an `open`.
    """
    from sqlalchemy import Engine, event

    def audit(name, details):
        is_write = (
            name == "open" and not isinstance(details[0], int) and details[2] & (os.O_WRONLY | os.O_RDWR)
        )
        if is_write:
            act(details[0], details[2])
        elif name in ("os.rename", "os.rmdir", "sqlite3.connect"):
            act()

    def execute(connection, cursor, statement, *rest):
        if not statement.lstrip().startswith(("SELECT", "PRAGMA")):
            act()

    event.listen(Engine, "before_cursor_execute", execute)
    sys.addaudithook(audit)


def tally_writes(path):
    tally = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    on_each_write(lambda *_: os.write(tally, b"."))


def kill_at_write(number):
    writes = itertools.count()

    def act(*opening):
        if next(writes) == number:
            if opening:  # the file is begun, and none of it is written
                with suppress(OSError):
                    os.open(*opening)
            os.kill(os.getpid(), signal.SIGKILL)

    on_each_write(act)


def query(path, statement):
    """The rows of an SQLite file that a command left."""
    if not path.exists():
        return []
    with closing(sqlite3.connect(path)) as database:
        has_tables = database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]
        return database.execute(statement).fetchall() if has_tables else []
