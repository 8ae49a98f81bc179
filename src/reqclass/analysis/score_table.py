"""Read a user's table of scores."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reqclass.analysis.grids import Cell, Grid
from reqclass.data.documents.document import Document
from reqclass.data.documents.formats import open_document
from reqclass.data.specification.selection import listed
from reqclass.data.specification.table import cleaned
from reqclass.errors import UserError

_NAMES = ("dataset", "model", "method")
_SCORE, _SEED = "macro_f1", "seed"
_NO_SCORE = {"", "-", "\N{EN DASH}", "na", "n/a", "nan"}
_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e-?\d+)?", re.ASCII | re.IGNORECASE)
_HEADER_WITHIN = 50  # rows
MOST_METHODS, MOST_CELLS = 50, 1000


@dataclass
class ScoreTable:
    grid: Grid
    scores: int = 0
    repeated: int = 0
    empty: int = 0


def read_score_table(path: Path) -> ScoreTable:
    table = ScoreTable(Grid(path.name))
    spellings: dict[tuple[str, str], str] = {}
    for place, row in _records(open_document(path)):
        if lacking := [name for name in ("dataset", "method") if not row[name]]:
            raise UserError(f"{place} has no {lacking[0]}.")
        if row[_SCORE].casefold() in _NO_SCORE:
            table.empty += 1
            continue
        dataset, model, method = (spellings.setdefault((n, row[n].casefold()), row[n]) for n in _NAMES)
        own = table.grid.values.setdefault(method, {}).setdefault(Cell(dataset, model), {})
        seed, score = row.get(_SEED, ""), _score(place, row[_SCORE])
        if own.get(seed, score) != score:
            raise UserError(
                f"{place} gives a second score for {method} with {model} on {dataset}. If they are of "
                f"different seeds, say so in a column {_SEED!r}; otherwise give them different names."
            )
        table.repeated += seed in own
        table.scores += seed not in own
        own[seed] = score
    cells = {cell for own in table.grid.values.values() for cell in own}
    if not cells:
        raise UserError(f"{path} holds no scores.")
    if len(table.grid.values) > MOST_METHODS or len(cells) > MOST_CELLS:
        raise UserError(
            f"{path} is over the limit of {MOST_METHODS} methods or {MOST_CELLS:,} pairs of dataset and "
            "model."
        )
    return table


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
    if twice := [name for name in (*needed, _SEED) if keys.count(name) > 1]:
        raise UserError(f"{document.path} has several columns named {twice[0]!r}. Keep one.")
    for at, row in enumerate(rows, header + 2):
        cells, place = [cleaned(cell) for cell in row], f"{document.path}, row {at}"
        if any(cells[len(keys) :]):
            raise UserError(f"{place} has more cells than the header. Quote a score with a decimal comma.")
        if any(cells) and list(map(_key, cells)) != keys:  # tables that were joined repeat their header
            yield place, dict.fromkeys(keys, "") | dict(zip(keys, cells, strict=False))


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", cleaned(name).casefold())


def _score(place: str, cell: str) -> float:
    if not _NUMBER.fullmatch(cell) or (score := float(cell.replace(",", "."))) > 1:
        raise UserError(f"{place}: {_SCORE} is {cell[:60]!r}, and not a number from 0 to 1.")
    return score
