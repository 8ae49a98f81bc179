"""The errors that users see as one line."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError


class UserError(Exception):
    """Something that the user can put right. The message names the cause and, if possible, the fix."""


class OutageError(UserError):
    """A service or the disk has failed, so any other work would fail too."""


@contextmanager
def explaining_shortage() -> Iterator[None]:
    """Of memory or disk space. Libraries wrap these errors in their own, and keep only the words."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if full := re.search(
            "No space left on device|Disk quota exceeded|database or disk is full", str(error)
        ):
            where = f" for {error.filename}" if isinstance(error, OSError) and error.filename else ""
            raise OutageError(
                f"The disk is full{where} ({full[0]}). Make room, as with `reqclass cache clear`. "
                "Finished work is kept; the same command resumes."
            ) from error
        if isinstance(error, MemoryError) or re.search(
            "out of memory|[Cc]an.{2,3} allocate memory", str(error)
        ):
            raise UserError(
                "Out of memory. Choose a smaller model; to fine-tune, lower method.batch_size or max_length."
            ) from error
        raise


class Settings(BaseModel):
    """Values from a config file, checked once and then fixed."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


def checked(kind: type[S], values: Mapping[str, Any], prefix: str = "") -> S:
    """Build settings, naming the first bad key as the user would type it."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        key = prefix + ".".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            raise UserError(f"{key} is missing.") from None
        if problem["type"] == "extra_forbidden":
            raise UserError(f"{key} is not a setting of this run.") from None
        if isinstance(problem["input"], dict):
            raise UserError(f"{key.rstrip(': .')}: {problem['msg']}.") from None
        raise UserError(f"{key}={problem['input']}: {problem['msg']}.") from None
