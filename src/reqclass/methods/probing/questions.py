"""What the probe asks about each requirement."""

from collections.abc import Sequence
from functools import cache
from string import Template
from typing import Any, NamedTuple

import yaml

from reqclass.data.requirements import one_line
from reqclass.data.tasks import TASKS
from reqclass.library import BUNDLED
from reqclass.methods.prompts.files import read_definitions, shown_names
from reqclass.methods.prompts.prompt import either

_LONGEST_LIST = 400  # characters of class names; a longer list would take most of the model's time


class Question(NamedTuple):
    text: str
    yes_means: str | None = None  # a class, if the model's own answer is worth hearing


@cache
def _bundled() -> Any:
    return yaml.safe_load((BUNDLED / "data/prompts/questions.yaml").read_bytes())


def questions_for(target: str, classes: Sequence[str], definitions: str | None) -> list[Question]:
    """A bundled task's own, unless there are definitions to build one from.

    >>> questions_for("label", ["billing", "reports", "other"], None)[0].text
    'What is it about: billing, reports or other?'
    """
    # By name alone, "security" would be a target of two tasks.
    task = next((task.name for task in TASKS.values() if task.classes.get(target) == tuple(classes)), None)
    if task and not definitions:
        return [Question(**each) for each in _bundled()[task]]
    names = [one_line(name) for name in shown_names(target, classes)]
    if definitions:
        texts = [text.rstrip(".") for text in read_definitions(definitions, target, classes)]
        names = [f"{name} ({text})" if text else name for name, text in zip(names, texts, strict=True)]
    elif len(either(names)) > _LONGEST_LIST:
        return [Question(_bundled()["many_classes"])]
    return [Question(Template(_bundled()["custom"]).substitute(classes=either(names)))]
