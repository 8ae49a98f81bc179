"""Read a user's table of scores."""

import re
import statistics
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from reqclass.analysis.grids import Cell, Grid
from reqclass.data.documents.document import Document
from reqclass.data.documents.formats import open_document
from reqclass.data.specification.table import cleaned
from reqclass.errors import UserError
from reqclass.wording import listed

_NAMES = ("dataset", "model", "method")
_SCORE, _OPTIONAL = "macro_f1", ("seed", "target", "scenario", "labels")
_NO_SCORE = {"", "-", "\N{EN DASH}", "na", "n/a", "nan"}
_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e-?\d+)?", re.ASCII | re.IGNORECASE)
_HEADER_WITHIN = 50  # rows
MOST_METHODS, MOST_CELLS, MOST_SETTINGS = 50, 1000, 50


class _Key(NamedTuple):
    setting: str
    method: str
    cell: Cell
    seed: str


@dataclass
class ScoreTable:
    grids: dict[str, Grid] = field(default_factory=dict)  # by scenario and number of labels
    scores: int = 0
    repeated: int = 0
    empty: int = 0


def read_score_table(path: Path) -> ScoreTable:
    table = ScoreTable()
    by_target: dict[_Key, dict[str, float]] = {}
    spellings: dict[tuple[str, str], str] = {}
    for place, given in _records(open_document(path)):
        row = {name: spellings.setdefault((name, cell.casefold()), cell) for name, cell in given.items()}
        if lacking := [name for name in ("dataset", "method") if not row[name]]:
            raise UserError(f"{place} has no {lacking[0]}.")
        if row[_SCORE].casefold() in _NO_SCORE:
            table.empty += 1
            continue
        setting = ", ".join(filter(None, [row["scenario"], row["labels"] and f"{row['labels']} labels"]))
        key = _Key(setting or path.name, row["method"], Cell(row["dataset"], row["model"]), row["seed"])
        own, score = by_target.setdefault(key, {}), _score(place, row[_SCORE])
        if own.get(row["target"], score) != score:
            raise UserError(
                f"{place} gives a second score for {key.method} with {row['model']} on {row['dataset']}. "
                f"Tell them apart by name, or in one of the columns {listed(_OPTIONAL)}."
            )
        table.repeated += row["target"] in own
        table.scores += row["target"] not in own
        own[row["target"]] = score
    _check_size(path, by_target)
    for (setting, method, cell, seed), own in by_target.items():
        values = table.grids.setdefault(setting, Grid(setting)).values.setdefault(method, {})
        values.setdefault(cell, {})[seed, frozenset(own)] = statistics.fmean(own.values())
    return table


def _check_size(path: Path, keys: Collection[_Key]) -> None:
    if not keys:
        raise UserError(f"{path} holds no scores.")
    settings, methods, cells, _ = (len(set(column)) for column in zip(*keys, strict=True))
    if settings > MOST_SETTINGS or methods > MOST_METHODS or cells > MOST_CELLS:
        raise UserError(
            f"{path} is over the limit of {MOST_METHODS} methods, {MOST_CELLS:,} pairs of dataset and "
            f"model, or {MOST_SETTINGS} of scenario and labels."
        )


def _records(document: Document) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows under the one header that names all columns, each with its place."""
    needed = [*_NAMES, _SCORE]
    headers = {
        number: at
        for number, sheet in enumerate(document.sheets)
        for at, row in reversed(list(enumerate(sheet.rows[:_HEADER_WITHIN])))
        if {*needed} <= {*map(_key, row)}
    }
    if len(headers) > 1:
        raise UserError(f"{document.path} has scores on several sheets. Keep one.")
    if not headers:
        first = next((row for sheet in document.sheets for row in sheet.rows if any(row)), ())
        raise UserError(f"{document.path} needs the columns {listed(needed)}, and has: {listed(first)}.")
    ((number, header),) = headers.items()
    keys, *rows = document.sheets[number].rows[header:]
    keys = list(map(_key, keys))
    if twice := [name for name in (*needed, *_OPTIONAL) if keys.count(name) > 1]:
        raise UserError(f"{document.path} has several columns named {twice[0]!r}. Keep one.")
    for at, row in enumerate(rows, header + 2):
        cells, place = [cleaned(cell) for cell in row], f"{document.path}, row {at}"
        if any(cells[len(keys) :]):
            raise UserError(f"{place} has more cells than the header. Quote a score with a decimal comma.")
        if any(cells) and list(map(_key, cells)) != keys:  # tables that were joined repeat their header
            given = dict(zip(keys, cells, strict=False))
            yield place, {name: given.get(name, "") for name in (*needed, *_OPTIONAL)}


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", cleaned(name).casefold())


def _score(place: str, cell: str) -> float:
    if not _NUMBER.fullmatch(cell) or (score := float(cell.replace(",", "."))) > 1:
        raise UserError(f"{place}: {_SCORE} is {cell[:60]!r}, and not a number from 0 to 1.")
    return score
