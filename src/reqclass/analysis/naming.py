"""Tell from a run's configuration what was tested where, and name it by what sets it apart."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import Any

from omegaconf import OmegaConf

from reqclass.experiment.config import choices, composed
from reqclass.library import configured_models
from reqclass.scenarios.splits import Scenario

Flat = dict[str, Any]  # by dotted key

_NO_EFFECT = re.compile(r"seed$|splits$|run\.|experiment$|classifier\.path$|dataset\.(?!name$|hash$)")
_OF_PLACE = re.compile(r"dataset\.|task\.|scenario\.|keep_duplicates_together$|rows$")
_OF_INTERNAL_ROWS = re.compile(r"scenario\.inner_folds$|n_internal$|select|chooser\.")
_OPAQUE = re.compile(r"files$|versions\.|revision$|hash$|version$")
# Shown in a method's name whenever they differ from these values.
_PLAIN = {"n_train": None, "select": "random", "select_batch": 1, "budget.limit": None}


def _flat(config: Mapping[str, Any], prefix: str = "") -> Flat:
    flat: Flat = {}
    for key, value in config.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def settings_of(config: Mapping[str, Any]) -> Flat:
    """All that affects a result, but the seed."""
    settings = {key: value for key, value in _flat(config).items() if not _NO_EFFECT.match(key)}
    return without_internal_rows(settings) if settings.get("n_internal") == 0 else settings


def without_internal_rows(settings: Flat) -> Flat:
    """What intra_cross is with no internal rows."""
    outside = {key: value for key, value in settings.items() if not _OF_INTERNAL_ROWS.match(key)}
    return outside | {"scenario.name": "cross"}


def size_key(settings: Flat) -> str:
    """The setting along which a learning curve runs."""
    return "n_internal" if "n_internal" in settings else "n_train"


def variant_of(settings: Flat) -> Flat:
    """The method, with all that it ran on, but not where or with how many labels."""
    kept = {key: value for key, value in settings.items() if not _OF_PLACE.match(key)}
    return {key: value for key, value in kept.items() if key != size_key(settings) and _is_set(key, value)}


def _is_set(key: str, value: Any) -> bool:
    return key not in _PLAIN or value != _PLAIN[key]


def scenario_options(settings: Flat) -> str:
    """Those that differ from the usual."""
    usual = Scenario.model_validate({"name": "cross"}).model_dump(mode="json") | {"rows": "all"}
    options = {
        key.removeprefix("scenario."): value
        for key, value in settings.items()
        if key.startswith(("scenario.", "rows"))
    }
    return _words({k: v for k, v in options.items() if k not in ("name", "folds") and v != usual.get(k)})


def model_name(name: str) -> str:
    """As on the command line, if it has a name there."""
    short = PurePosixPath(name).name
    return _model_choices().get(name) or (name if short in _model_choices().values() else short)


_model_choices = cache(configured_models)


def method_name(variant: Flat) -> str:
    """With the settings that differ from the method's own recipe."""
    name = str(variant["method.name"])
    usual = _recipe(name, re.sub(r"[^\w.-]", "_", PurePosixPath(variant.get("model.name", "")).name))
    changed = {
        key.removeprefix("method."): value
        for key, value in sorted(variant.items())
        if key in _PLAIN
        or (key.startswith("method.") and usual and (key not in usual or usual[key] != value))
    }
    if variant.get("proposer.name") not in (None, variant.get("model.name")):
        changed["proposer"] = model_name(variant["proposer.name"])
    words = [
        "saved" * ("classifier.hash" in variant),
        name,
        _words(changed),
        "oversample" * bool(variant.get("oversample")),
    ]
    return " ".join(filter(None, words))


@cache
def _recipe(method: str, model: str) -> Flat:
    """A few of its values depend on the model's name."""
    if method not in choices("method"):
        return {}
    config = composed("train", [f"method={method}"])
    config.model.name = model
    return _flat({"method": OmegaConf.to_container(config.method, resolve=True)})


def distinctions(variants: Sequence[Flat]) -> list[str]:
    """For each of several with one name, the fewest and most readable settings that tell them apart."""
    keys: list[str] = []

    def told_apart(among: Sequence[str]) -> int:
        return len({repr([variant.get(key) for key in among]) for variant in variants})

    for key in sorted({key for each in variants for key in each}, key=_readable_first):
        if told_apart([*keys, key]) > told_apart(keys):
            keys.append(key)
    return [_words({key.removesuffix(".name"): each.get(key) for key in keys}) for each in variants]


def _readable_first(key: str) -> tuple[bool, bool, str]:
    return bool(_OPAQUE.search(key)), not key.endswith(".name"), key


def _words(values: Mapping[str, Any]) -> str:
    return " ".join(f"{key}={_word(value)}" for key, value in values.items())


def _word(value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(value, separators=(",", ":"))
    return value[:8] if re.fullmatch(r"[0-9a-f]{12,}", value) else _model_choices().get(value, value)
