"""A run for a node to do, and how it ended, as files that both machines see."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reqclass.errors import OutageError, UserError
from reqclass.storage import read_json, write_json


@dataclass(frozen=True)
class Ticket:
    path: Path

    def issue(self, request: dict[str, Any], run_hash: str) -> None:
        write_json(self.path, {"request": request, "hash": run_hash})

    def read(self) -> tuple[dict[str, Any], str]:
        content = read_json(self.path)
        return content["request"], content["hash"]

    def close(self, error: UserError | None) -> None:
        write_json(
            self._outcome, {"error": error and str(error), "is_outage": isinstance(error, OutageError)}
        )

    @property
    def is_closed(self) -> bool:
        return self._outcome.exists()

    @property
    def error(self) -> UserError | None:
        outcome = read_json(self._outcome)
        kind = OutageError if outcome["is_outage"] else UserError
        return None if outcome["error"] is None else kind(outcome["error"])

    @property
    def _outcome(self) -> Path:
        return self.path.with_suffix(".outcome")


def ticket(folder: Path, number: int) -> Ticket:
    return Ticket(folder / f"{number}.json")
