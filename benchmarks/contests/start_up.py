"""How long a user waits for help, or to hear of a typing error."""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from contests.turns import Contest, Side, Turn

LINES = ("--help", "classify --hlep", "train --help", "train mehtod=probe", "train method=prboe")


def waiting(stage, line):
    while True:
        start = time.perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name("reqclass"), *line.split()], cwd=stage.folder, capture_output=True
        )
        yield Turn(time.perf_counter() - start, 1)


CONTEST = Contest("Starting up", {f"reqclass {line}": Side(partial(waiting, line=line)) for line in LINES})
