"""The arguments of `reqclass classify`."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from reqclass.data.tasks import TASK_NAMES


def add_classify_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="CSV, TSV, xlsx, JSON Lines, ARFF, ReqIF(z), docx or txt"
    )
    parser.add_argument("--task", choices=TASK_NAMES, metavar="NAME", help=", ".join(TASK_NAMES))
    output = parser.add_mutually_exclusive_group(required=True)
    output.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="xlsx, csv, tsv, jsonl, or ReqIF from ReqIF"
    )
    output.add_argument("--in-place", action="store_true", help="write into FILE itself")
    parser.add_argument(
        "--audit",
        type=_whole_number,
        metavar="N",
        help="draw N random rows for you to check, for an accuracy",
    )
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the classifier")

    rows = parser.add_argument_group(
        "rows", "Found from the content where that is clear. Each can be repeated."
    )
    rows.add_argument("--text-column", action="append", metavar="NAME")
    rows.add_argument("--sheet", action="append", metavar="NAME")
    rows.add_argument("--where", action="append", metavar="COLUMN=VALUE", help="or COLUMN!=VALUE")

    labels = parser.add_argument_group("labels", "What you type into TARGET_label always counts.")
    source = labels.add_mutually_exclusive_group()
    source.add_argument("--label-column", metavar="NAME", help="a column of your own that holds labels")
    source.add_argument("--no-labels", action="store_true", help="take none of your own columns for labels")
    labels.add_argument(
        "--label-map",
        action="append",
        default=[],
        metavar="YOURS=CLASS",
        help="repeatable; CLASS may be 'ignore', and '*' stands for all others",
    )
    labels.add_argument(
        "--classes", default="", metavar="A,B", help="for --task custom, before they have labels"
    )

    model = parser.add_argument_group(
        "classifier", "KEY=VALUE settings of train.py or evaluate.py may follow, such as device=cpu."
    )
    model.add_argument(
        "--reference",
        action="append",
        metavar="DATASET_OR_FILE",
        help="repeatable; labelled data to learn from, in place of the starter corpus, or 'none'",
    )
    kind = model.add_mutually_exclusive_group()
    for effort, summary in (("fast", "a small model, for very large files"), ("thorough", "a large model")):
        kind.add_argument(f"--{effort}", dest="effort", action="store_const", const=effort, help=summary)
    kind.add_argument("--classifier", type=Path, metavar="DIR", help="use a saved classifier or prompt")


def _whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a number of rows")
    return int(text)
