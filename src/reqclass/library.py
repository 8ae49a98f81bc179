"""What settings can name: the bundled configs, sweeps, prompts and modules, and those that a user adds."""

import os
import sys
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path, PurePosixPath
from types import ModuleType

import yaml

from reqclass.errors import UserError
from reqclass.storage import hash_files

PACKAGE = Path(__file__).parent
# A wheel carries conf/, data/ and sweeps/ inside the package; a checkout reads the live ones.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]


def own_folder() -> Path | None:
    """The user's additions, in a folder for each kind."""
    if not (name := os.environ.get("REQCLASS_CONFIG")):
        return None
    if not (folder := Path(name).expanduser()).is_dir():
        raise UserError(f"REQCLASS_CONFIG={name} is no folder.")
    return folder.resolve()


def named_files(folder: str) -> dict[str, Path]:
    """The YAML files of a bundled folder, and of the user's folder with the same last name."""
    files = {path.stem: path for path in (BUNDLED / folder).glob("*.yaml")}
    for name, path in _own_files(PurePosixPath(folder).name, ".yaml").items():
        if files.setdefault(name, path) != path:
            raise UserError(f"{path} has the name of a bundled file, and would be ignored. Rename it.")
    return dict(sorted(files.items()))


def named_or_path(key: str, name: str, folder: str) -> Path:
    """The YAML file that a setting stands for."""
    named = named_files(folder)
    path = named.get(name) or Path(name).expanduser()
    if not path.is_file():
        raise UserError(f"{key}={name} is no file, and not one of: {', '.join(named)}.")
    if path.stat().st_size > 1e6:
        raise UserError(f"{key}={name} is over the limit of 1 MB.")
    return path


def configured_models() -> dict[str, str]:
    """The choices of `model`, by their names on the hub."""
    files = named_files("conf/model")
    return {yaml.safe_load(path.read_bytes()).get("name"): choice for choice, path in files.items()}


def named_module(package: str, group: str, name: str) -> ModuleType | None:
    """Of that package, or beside the user's configs. No other counts, as the name may be a stranger's."""
    bundled = {path.stem for path in PACKAGE.joinpath(*package.split(".")).glob("*.py")}
    own = _own_files(group, ".py")
    if name in own and name in bundled:
        raise UserError(f"{own[name]} has the name of a bundled module, and would be ignored. Rename it.")
    if name in own:
        return _loaded(own[name])
    return import_module(f"reqclass.{package}.{name}") if name in bundled else None


def own_code(group: str, name: str) -> dict[str, str]:
    """A hash of that module if it is the user's, so that an edit meets no earlier result."""
    path = _own_files(group, ".py").get(name)
    return {"own_code": hash_files(path.parent, [path.name])[:12]} if path else {}


def _own_files(group: str, suffix: str) -> dict[str, Path]:
    return {path.stem: path for path in (own / group).glob(f"*{suffix}")} if (own := own_folder()) else {}


@cache
def _loaded(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"reqclass_own_{path.parent.name}_{path.stem}", path)
    assert spec
    assert spec.loader
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
