"""Read the YAML files of styles, definitions and proposer instructions, bundled or the user's own."""

from collections.abc import Mapping, Sequence
from string import Template
from typing import Any

import yaml

from reqclass.data.requirements import one_line
from reqclass.data.tasks import TASKS, YES_NO, spelling_key
from reqclass.errors import S, Settings, UserError, checked
from reqclass.library import named_or_path


class _Loader(yaml.BaseLoader):
    """Every value is text, so that a class called "no" stays one, and no key is lost to a second copy."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [spelling_key(str(key.value)) for key, _ in node.value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"{twice[0]} stands twice")
        return super().construct_mapping(node, deep)


def _read(key: str, name: str, folder: str) -> dict[str, Any]:
    path = named_or_path(key, name, f"data/prompts/{folder}")
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except yaml.reader.ReaderError:
        raise UserError(f"{key}={name} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        hint = "Quote any text that holds a colon, and indent with spaces."
        raise UserError(f"{key}={name} is not valid YAML: {error}. {hint}") from None
    if not isinstance(content, dict):
        raise UserError(f"{key}={name} must hold lines of the form NAME: TEXT.")
    return content


def read_templates(kind: type[S], key: str, name: str, folder: str) -> S:
    return checked(kind, _read(key, name, folder), f"{key}={name}: ")


def check_fields(templates: Settings, name: str, allowed: str, required: str = "") -> None:
    """For pydantic validators. Both lists are names with spaces between."""
    text = getattr(templates, name)
    template = Template(text if isinstance(text, str) else " ".join(text))
    used = set(template.get_identifiers())
    if not template.is_valid():
        raise ValueError(f"in {name}, write $$ for a dollar sign")
    if unknown := used - {*allowed.split(), *required.split()}:
        raise ValueError(f"in {name}, ${min(unknown)} is not one of: {required} {allowed}")
    if missing := set(required.split()) - used:
        raise ValueError(f"{name} lacks ${min(missing)}")


def shown_names(target: str, classes: Sequence[str]) -> tuple[str, ...]:
    """What the prompt calls the classes. A bare "yes" would not say to what."""
    return (target, "other") if _is_aspect(target, classes) else tuple(classes)


def _is_aspect(target: str, classes: Sequence[str]) -> bool:
    return tuple(classes) == YES_NO and target in TASKS["nfr_multilabel"].classes


def read_definitions(name: str, target: str, classes: Sequence[str]) -> tuple[str, ...]:
    """One for each class. The bundled files leave a team's own classes undefined."""
    key = "method.definitions"
    content = _read(key, name, "definitions")
    if name in ("simple", "informed"):
        if _is_aspect(target, classes):
            return content["nfr_subclass"][target], content["other"]
        content = content.get("nfr_subclass" if target == "nfr_top4" else target, dict.fromkeys(classes, ""))
    elif isinstance(own := _by_spelling(content).get(spelling_key(target)), dict):
        content = own
    texts = _by_spelling(content)
    found = [
        texts.get(spelling_key(each), texts.get(spelling_key(shown)))
        for each, shown in zip(classes, shown_names(target, classes), strict=True)
    ]
    if missing := [each for each, text in zip(classes, found, strict=True) if not isinstance(text, str)]:
        raise UserError(f"{key}={name} has no text for these classes of {target}: {', '.join(missing)}.")
    return tuple(one_line(str(text)) for text in found)


def _by_spelling(content: Mapping[str, Any]) -> dict[str, Any]:
    return {spelling_key(name): value for name, value in content.items()}
