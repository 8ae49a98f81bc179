"""Hydra's side of a request: the resolvers that conf/ uses, and composing a config from Python."""

import copy
import json
import re
import threading
from collections.abc import Hashable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal, cast

from hydra import compose, initialize_config_dir
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue

from reqclass.errors import UserError
from reqclass.library import BUNDLED, named_files, own_folder

CONFIG_DIR = str(BUNDLED / "conf")
OUTPUTS = "outputs"
_COMPOSING = threading.Lock()  # Hydra's state is global, and the web page serves tabs in threads


class _Catalogue(SearchPathPlugin):
    """Adds the user's folder, and data/dataset, so that one file is all there is to a dataset."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        search_path.append("reqclass", f"file://{BUNDLED / 'data'}")
        if own := own_folder():
            for group in groups():
                choices(group)  # refuses a name that is taken
            search_path.append("REQCLASS_CONFIG", f"file://{own}")


Plugins.instance().register(_Catalogue)
OmegaConf.register_new_resolver(
    "if_model",
    lambda name, wanted, then, otherwise: then if str(name).split("/")[-1] == wanted else otherwise,
    replace=True,  # a launcher hands its jobs the resolvers too
)


@dataclass(frozen=True)
class Request:
    """One job as asked for: the resolved values, and the keys that the user set."""

    values: dict[str, Any]
    given: frozenset[str]
    in_multirun: bool = False
    selection: int | None = None  # in a sweep's trial: which selection part stands in for the test rows
    overrides: Sequence[str] = field(default=(), compare=False)
    node_device: Literal["cpu", "cuda"] | None = None  # what a launcher gives each job

    @classmethod
    def of(cls, config: DictConfig, overrides: Sequence[str], in_multirun: bool = False) -> "Request":
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        try:
            values = cast(dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True))
        except MissingMandatoryValue as error:
            raise UserError(f"Set {error.full_key}=... on the command line.") from None
        parsed = OverridesParser.create().parse_overrides(list(overrides))
        return cls(
            values,
            frozenset(override.key_or_group for override in parsed),
            in_multirun,
            None,
            tuple(overrides),
        )


def with_values(request: Request, values: Mapping[str, Any]) -> Request:
    """By dotted key. Unlike an override, a value is taken as it is, whatever characters it holds."""
    changed = copy.deepcopy(request.values)
    for key, value in values.items():
        group, _, name = key.rpartition(".")
        (changed[group] if group else changed)[name] = value
    return replace(request, values=changed, given=request.given.union(values))


def override(key: str, value: Any) -> str:
    """What to type so that Hydra reads this value, whatever characters it holds.

    >>> print(override("dataset.where", ["Status=Open", "b"]), override("seed", 1))
    dataset.where=['Status=Open',b] seed=1
    """
    return f"{key}={_typed(value)}"


def _typed(value: Any) -> str:
    if isinstance(value, Mapping):  # a label map. Hydra's own form takes no quote or umlaut in a key
        return _typed([f"{key}={own}" for key, own in value.items()])
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_typed, value))}]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = re.fullmatch(r"(?!(true|false|null|nan|inf)$)[a-z_/][\w./-]*", value, re.ASCII | re.IGNORECASE)
    literal = re.sub(r"(\\*)\$\{", r"\1\1\\${", value)  # OmegaConf would resolve it
    return value if is_plain else QuotedString(literal, Quote.single).with_quotes()


def groups() -> list[str]:
    """The settings that name a file, like `dataset` and `model`."""
    return sorted(["dataset", *(path.name for path in (BUNDLED / "conf").iterdir() if path.is_dir())])


def choices(group: str) -> list[str]:
    return list(named_files(f"{'data' if group == 'dataset' else 'conf'}/{group}"))


def compose_request(script: str, overrides: Sequence[str], in_multirun: bool = False) -> Request:
    """What `reqclass SCRIPT OVERRIDES...` asks for."""
    return Request.of(composed(script, overrides), overrides, in_multirun)


def composed(script: str, overrides: Sequence[str]) -> DictConfig:
    """Hydra takes a fifth of a second, so it composes each choice of files once, and values are set after."""
    with _COMPOSING:
        files = _files_in_reach()
        parsed = OverridesParser.create().parse_overrides(list(overrides))
        values = [each for each in parsed if _sets_a_value(each, script, files)]
        others = tuple(str(each.input_line) for each in parsed if each not in values)
        config = copy.deepcopy(_composed(script, others, files))
    ConfigLoaderImpl._apply_overrides_to_config(values, config)
    return config


def _sets_a_value(given: Override, script: str, files: Hashable) -> bool:
    key = given.key_or_group
    if given.is_sweep_override() or given.is_hydra_override() or given.package:
        return False
    return "." in key or (key not in groups() and key in _composed(script, (), files))


def _files_in_reach() -> Hashable:
    """Changes when a composed config may be out of date."""
    own = own_folder()
    edits = [(path, path.stat().st_mtime_ns) for path in own.glob("*/*.yaml")] if own else []
    running = GlobalHydra.instance().hydra  # a script's may have been given --config-dir
    return *edits, running and str(running.config_loader.get_search_path())


@lru_cache(maxsize=256)
def _composed(script: str, overrides: tuple[str, ...], files: Hashable) -> DictConfig:
    is_running = GlobalHydra.instance().is_initialized()
    with nullcontext() if is_running else initialize_config_dir(CONFIG_DIR, version_base="1.3"):
        return compose(script, list(overrides))
