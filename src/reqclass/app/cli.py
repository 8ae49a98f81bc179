"""The `reqclass` command."""

import argparse
import sys
from importlib.metadata import version

from rich.filesize import decimal

from reqclass.app.scripts import run_script
from reqclass.app.terminal import errors_as_one_line, say
from reqclass.experiment.fit_cache import FitCache
from reqclass.models.llm.answer_cache import AnswerCache
from reqclass.models.shelf import feature_cache
from reqclass.storage import remove

_SCRIPTS = {
    "train": "fit and score methods under a scenario; takes KEY=VALUE settings",
    "optimize": "search for a better prompt and score it; takes KEY=VALUE settings",
    "evaluate": "score a saved classifier or an untrained method on a dataset; takes KEY=VALUE settings",
}


def main() -> None:
    if len(sys.argv) > 1 and sys.argv[1] in _SCRIPTS:
        run_script(sys.argv.pop(1))  # Hydra reads the other arguments
        return
    parser = argparse.ArgumentParser("reqclass", description="Classify software requirements.")
    parser.add_argument("--version", action="version", version=version("reqclass"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _SCRIPTS.items():
        commands.add_parser(name, help=summary)
    cache = commands.add_parser(
        "cache", help="list or clear the fits, features and model answers kept for reuse"
    )
    cache.add_argument("action", nargs="?", choices=["list", "clear"], default="list")
    arguments = parser.parse_args()
    with errors_as_one_line():
        _cache(arguments.action)


def _cache(action: str) -> None:
    cache, shelves = FitCache(), {"answers": AnswerCache.shared(), "feature vectors": feature_cache()}
    if action == "clear":
        removed = cache.shrink(limit=-1)
        for shelf in shelves.values():
            remove(shelf.path)
        size = decimal(sum(entry.size for entry in removed))
        say(f"Removed {len(removed)} fits ({size}), and all answers and features.")
    entries = cache.entries()
    for entry in entries:
        say(f"{entry.last_used:%Y-%m-%d %H:%M}  {decimal(entry.size):>9}  {entry.description}")
    for name, shelf in shelves.items():
        say(f"{len(shelf)} {name}, {decimal(shelf.path.stat().st_size)}, in {shelf.path.parent}")
    used = decimal(sum(entry.size for entry in entries))
    say(f"{len(entries)} fits, {used} of {decimal(cache.limit)}, in {cache.folder}")
