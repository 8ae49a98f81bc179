"""What the probe asks about each requirement."""

from collections.abc import Sequence
from functools import cache
from string import Template
from typing import Any

import yaml

from reqclass.data.tasks import TASKS
from reqclass.methods.prompts.files import read_definitions, shown_names
from reqclass.methods.prompts.prompt import either, one_line
from reqclass.storage import BUNDLED

_LONGEST_LIST = 400  # characters of class names; a longer list would take most of the model's time


@cache
def _bundled() -> Any:
    return yaml.safe_load((BUNDLED / "data/prompts/questions.yaml").read_bytes())


def questions_for(target: str, classes: Sequence[str], definitions: str | None) -> list[str]:
    """A bundled task's own, unless there are definitions to build one from.

    >>> questions_for("label", ["billing", "reports", "other"], None)
    ['What is it about: billing, reports or other?']
    """
    task = next((task.name for task in TASKS.values() if target in task.classes), None)
    if task and not definitions:
        return list(_bundled()[task])
    names = [one_line(name) for name in shown_names(target, classes)]
    if definitions:
        texts = read_definitions(definitions, target, classes)
        names = [
            f"{name} ({text.rstrip('.')})" if text else name for name, text in zip(names, texts, strict=True)
        ]
    elif len(either(names)) > _LONGEST_LIST:
        return [_bundled()["many_classes"]]
    return [Template(_bundled()["custom"]).substitute(classes=either(names))]
