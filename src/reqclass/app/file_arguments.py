"""The arguments of `reqclass classify` and `reqclass advise`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reqclass.data.specification.selection import Selection, parse_classes, parse_label_map
from reqclass.data.tasks import TASK_NAMES


def add_classify_arguments(parser: ArgumentParser) -> None:
    _add_file(parser)
    output = parser.add_mutually_exclusive_group(required=True)
    output.add_argument(
        "-o", "--output", type=Path, metavar="OUT", help="xlsx, csv, tsv, jsonl, or ReqIF from ReqIF"
    )
    output.add_argument("--in-place", action="store_true", help="write into FILE itself")
    parser.add_argument(
        "--audit", type=whole_number, metavar="N", help="draw N random rows for you to check, for an accuracy"
    )
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep the classifier")
    _add_selection(parser)
    _add_classifier(parser).add_argument(
        "--classifier", type=Path, metavar="DIR", help="use a saved classifier or prompt"
    )


def add_advise_arguments(parser: ArgumentParser) -> None:
    _add_file(parser)
    parser.add_argument(
        "--method",
        type=names,
        action="extend",
        default=[],
        metavar="A,B",
        help="to compare besides probe and tfidf, such as setfit",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PLOT.svg",
        help="by default FILE's name with -advice.svg, in this folder",
    )
    _add_selection(parser)
    _add_classifier(parser)


def selection_in(arguments: Namespace) -> Selection:
    return Selection(
        text_column=arguments.text_column,
        sheet=arguments.sheet,
        where=arguments.where,
        label_column=arguments.label_column,
        label_map=parse_label_map(arguments.label_map),
        no_labels=arguments.no_labels,
        classes=parse_classes(arguments.classes),
    )


def lasting_options(arguments: Namespace) -> Iterator[str]:
    """Those that the next command on this file needs again."""
    for name in ("task", "classifier", "reference", *Selection.model_fields):
        given = getattr(arguments, name, None)
        for value in given if isinstance(given, list) else filter(None, [given]):
            yield f"--{name.replace('_', '-')}"
            if value is not True:
                yield str(value)
    if arguments.effort:
        yield f"--{arguments.effort}"


def _add_file(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="CSV, TSV, xlsx, JSON Lines, ARFF, ReqIF(z), docx or txt"
    )
    parser.add_argument("--task", choices=TASK_NAMES, metavar="NAME", help=", ".join(TASK_NAMES))


def _add_selection(parser: ArgumentParser) -> None:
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


def _add_classifier(parser: ArgumentParser) -> Any:
    """Returns the group of options that exclude each other."""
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
    return kind


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def names(text: str) -> list[str]:
    if not (found := [name.strip() for name in text.split(",") if name.strip()]):
        raise ArgumentTypeError("it needs a name")
    return found
