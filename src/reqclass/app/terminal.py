"""What every command does at the terminal: errors as one line, and no chatter from libraries."""

import gc
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf.errors import OmegaConfBaseException
from rich.console import Console

from reqclass.errors import UserError, explaining_shortage

_ESCAPE = "\x1b"
_EXTRA_OF_LAUNCHER = {"ray": "ray", "submitit_slurm": "slurm", "submitit_local": "slurm"}

# Without markup, so that users' names and paths are shown as they are.
console = Console(markup=False, highlight=False, emoji=False)


def say(line: str) -> None:
    line = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line)  # a model's words must not steer the terminal
    # A name that the terminal cannot show must not end a run.
    console.print(line.encode(console.encoding, "replace").decode(console.encoding), soft_wrap=True)


def silence_libraries() -> None:
    """Call before the libraries are imported. REQCLASS_DEBUG=1 lets them speak."""
    if not os.environ.get("REQCLASS_DEBUG"):
        logging.disable(logging.WARNING)
        warnings.simplefilter("ignore")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        os.environ.setdefault("VLLM_LOGGING_LEVEL", "ERROR")  # its engine is a process of its own


@contextmanager
def importing() -> Iterator[None]:
    """For the imports that take seconds, which --help and a mistyped option should not wait for."""
    gc.disable()  # a fifth of that would go on searching modules for garbage
    yield
    gc.freeze()
    gc.enable()


@contextmanager
def errors_as_one_line() -> Iterator[None]:
    try:
        with explaining_shortage():
            yield
    except Exception as error:
        if os.environ.get("REQCLASS_DEBUG") or not _is_foreseen(error):
            raise
        sys.exit(f"Error: {' '.join(_explain(error).replace(_ESCAPE, ' ').split())}")
    except KeyboardInterrupt:
        print("Stopped. Finished work is kept; the same command resumes.", file=sys.stderr)
        sys.exit(130)


def _is_foreseen(error: Exception) -> bool:
    """Anything else is a fault of ours, and keeps its traceback."""
    if isinstance(error, UserError | HydraException | OmegaConfBaseException | OSError):
        return True
    return str(error).startswith("Config group override")  # Hydra's plain ValueError for "scenario=10"


def _explain(error: Exception) -> str:
    first = str(error).strip().partition("\n")[0]
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        if group == "hydra/launcher" and (extra := _EXTRA_OF_LAUNCHER.get(name)):
            return f"{group}={name} needs an extra. In the repository, run: pip install '.[{extra}]'"
        return f"There is no {group}={name}. Choose from: {', '.join(error.options)}."
    if isinstance(error, OverrideParseException):
        key, _, value = error.override.partition("=")
        return (
            f"Cannot read {error.override!r}. Write KEY=VALUE, and quote a value that holds non-ASCII "
            f"letters, brackets or '=' twice: \"{key}='{value or 'VALUE'}'\"."
        )
    if first.startswith("Could not override"):
        attempt = first.partition(". ")[0].rstrip(".")
        return f"{attempt}: no such setting. --help lists them; under -m, every job must have it."
    if first.startswith("Ambiguous value"):
        return f"{first}. To run each value, add -m; if the comma is part of the value, quote it twice."
    return first if isinstance(error, HydraException | OmegaConfBaseException) else str(error)
