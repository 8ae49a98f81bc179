"""The error that users see as one line."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError


class UserError(Exception):
    """Something that the user can put right. The message names the cause and, if possible, the fix."""


class OutageError(UserError):
    """A service has failed, so any other work would fail too."""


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
