"""The `reqclass` command."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from reqclass.app.analysis_arguments import add_leakage_arguments, add_report_arguments
from reqclass.app.cache_command import show_cache
from reqclass.app.file_arguments import add_advise_arguments, add_classify_arguments
from reqclass.app.scripts import run_script
from reqclass.app.terminal import errors_as_one_line, importing, silence_libraries

_SCRIPTS = {
    "train": "fit and score methods under a scenario; takes KEY=VALUE settings",
    "optimize": "search for a better prompt and score it; takes KEY=VALUE settings",
    "evaluate": "score a saved classifier or an untrained method on a dataset; takes KEY=VALUE settings",
}


def main() -> None:
    if len(sys.argv) > 1 and sys.argv[1] in _SCRIPTS:
        run_script(sys.argv.pop(1))  # Hydra reads the other arguments
        return
    parser = _parser()
    arguments, rest = parser.parse_known_args()
    takes_settings = arguments.command in ("classify", "advise", "leakage")
    if unknown := [word for word in rest if not takes_settings or word[:1] == "-" or "=" not in word]:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    silence_libraries()
    with errors_as_one_line():
        with importing():
            command = _imported(arguments, rest)
        command()


def _imported(arguments: argparse.Namespace, settings: list[str]) -> Callable[[], None]:
    """Each takes seconds to import, so only the one that runs is."""
    match arguments.command:
        case "classify":
            from reqclass.app.classify_command import classify

            return partial(classify, arguments, settings)
        case "advise":
            from reqclass.app.advise_command import advise

            return partial(advise, arguments, settings)
        case "report":
            from reqclass.app.report_command import report

            return partial(report, arguments)
        case "leakage":
            from reqclass.app.leakage_command import leakage

            return partial(leakage, arguments, settings)
        case "ui":
            from reqclass.app.web.server import serve

            return partial(serve, arguments.port, opens_browser=not arguments.no_browser)
    return partial(show_cache, arguments.action)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("reqclass", description="Classify software requirements.")
    parser.add_argument("--version", action="version", version=version("reqclass"))
    commands = parser.add_subparsers(required=True, dest="command", metavar="COMMAND")
    add_classify_arguments(commands.add_parser("classify", help="label the requirements in a file"))
    add_advise_arguments(
        commands.add_parser("advise", help="say which method suits a file's labels, and what more would buy")
    )
    ui = commands.add_parser("ui", help="label a file or optimise a prompt in the browser")
    ui.add_argument("--port", type=int, help="on 127.0.0.1; by default the first free one from 7860")
    ui.add_argument("--no-browser", action="store_true", help="only print the address")
    for name, summary in _SCRIPTS.items():
        commands.add_parser(name, help=summary)
    add_report_arguments(commands.add_parser("report", help="turn runs into tables, tests and figures"))
    add_leakage_arguments(
        commands.add_parser("leakage", help="probe whether models have memorised public datasets")
    )
    cache = commands.add_parser(
        "cache", help="list or clear the fits, features and model answers kept for reuse"
    )
    cache.add_argument("action", nargs="?", choices=["list", "clear"], default="list")
    return parser
