"""The columns that classifying adds, and how a prediction is told from a correction typed over it.

A confidence has three decimals that count. Four more are a checksum of the class that was predicted, so the
file itself shows which predictions a person has changed, wherever it has been and however it was sorted.
"""

import re
import zlib
from contextlib import suppress
from functools import cache

from reqclass.data.tasks import TASK_NAMES, TASKS, spelling_key

_TARGETS = {"label", *(target for task in TASKS.values() for target in task.classes)}


def predicted_column(target: str) -> str:
    return f"{target}_predicted"


def confidence_column(target: str) -> str:
    return f"{target}_confidence"


def label_column(target: str) -> str:
    return f"{target}_label"


def next_column(task: str) -> str:
    return f"{task}_label_next"


def audit_column(task: str) -> str:
    return f"{task}_audit"


_OWN = frozenset(
    [make(target) for make in (predicted_column, confidence_column, label_column) for target in _TARGETS]
    + [make(task) for make in (next_column, audit_column) for task in TASK_NAMES]
)


def is_own(name: str) -> bool:
    """Of any task. "Security label" may be the user's own, so the underscore counts."""
    return name.strip().casefold() in _OWN


def sealed(confidence: float, predicted: str) -> float:
    """
    >>> sealed(0.87654, "security"), seal_in("0,8764321"), seal_in("87%")
    (0.8763726, '4321', None)
    """
    return float(f"0.{min(int(confidence * 1000), 999):03}{seal_of(predicted)}")


@cache
def seal_of(predicted: str) -> str:
    """It never ends in 0, which a spreadsheet would drop and rounding would bring."""
    number = zlib.crc32(spelling_key(predicted).encode()) % 9000
    return f"{number // 9:03}{number % 9 + 1}"


def seal_in(confidence: str) -> str | None:
    with suppress(ValueError):
        if (number := float(confidence.replace(",", "."))) < 1:
            return f"{number:.7f}"[-4:]
    # Where the dot groups thousands, Excel may have read 0.8764321 as 8.764.321.
    digits = re.sub(r"\D", "", confidence)
    return digits[-4:] if len(digits) >= 5 else None
