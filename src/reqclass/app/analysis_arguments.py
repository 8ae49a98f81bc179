"""The arguments of `reqclass report` and `reqclass leakage`."""

from argparse import ArgumentParser
from pathlib import Path

from reqclass.app.file_arguments import names, whole_number


def add_report_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        nargs="*",
        type=Path,
        metavar="RUN_FOLDER",
        help="or a folder that holds such, at any depth",
    )
    parser.add_argument(
        "--experiment", metavar="NAME", help="in place of folders: the runs of an MLflow experiment"
    )
    parser.add_argument(
        "--scores",
        type=Path,
        metavar="TABLE",
        help="in place of runs: the columns dataset, model, method and macro_f1",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", required=True)
    parser.add_argument(
        "--focus", metavar="METHOD", help="test this one against the others; by default, the leader"
    )
    parser.add_argument(
        "--all-searches",
        action="store_true",
        help="fit the prompt-feature model to all, however long it takes",
    )


def add_leakage_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "KEY=VALUE settings of evaluate.py may follow, such as backend.base_url=URL."
    parser.add_argument(
        "--model",
        type=names,
        action="extend",
        metavar="A,B",
        help="as in train.py, or by hub name or folder; by default flan_t5_base",
    )
    parser.add_argument(
        "--dataset", type=names, action="extend", metavar="A,B", help="by default promise_nfr,secreq"
    )
    parser.add_argument(
        "--rows", type=whole_number, default=100, metavar="N", help="drawn from each dataset; by default 100"
    )
    parser.add_argument("--seed", type=whole_number, default=0, metavar="N")
    parser.add_argument(
        "--prompt", default="continue", metavar="FILE", help="like data/prompts/leakage/continue.yaml"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="also write a report, with every continuation"
    )
