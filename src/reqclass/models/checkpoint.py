"""Find a pretrained model's files and say exactly which version they are."""

import re
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import httpx2
from huggingface_hub import snapshot_download

from reqclass.errors import UserError, explaining_shortage
from reqclass.library import configured_models
from reqclass.storage import hash_files, read_json

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]  # in order of preference


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: str  # the hub's commit, or a hash of a folder's files
    folder: Path

    @property
    def is_sentence_encoder(self) -> bool:
        return (self.folder / "modules.json").is_file()


@cache
def find_checkpoint(name: str, revision: str | None = None, key: str = "model.name") -> Checkpoint:
    """A folder, or a hub model. A model that is on disk already needs no network."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        if not _is_complete(folder):
            raise UserError(f"{key}={name}: that folder lacks config.json or the model's weights.")
        return Checkpoint(name, hash_files(folder, _SMALL_FILES + _WEIGHTS)[:40], folder.resolve())
    with suppress(OSError, ValueError):
        return _snapshot(name, revision, local_files_only=True)
    if sys.stderr.isatty():
        print(f"Downloading {name} from the Hugging Face hub, once.", file=sys.stderr)
    try:
        with explaining_shortage():
            return _snapshot(name, revision, local_files_only=False)
    except (OSError, ValueError, httpx2.HTTPError) as error:
        raise UserError(
            f"{key}={name} is no folder, and the Hugging Face hub did not supply it "
            f"({type(error).__name__}). Check the name and the network; the same command goes on."
        ) from error


def find_recorded_checkpoint(name: str, revision: str) -> Checkpoint:
    """For a name in a saved classifier, which may be a stranger's: only a configured model is downloaded."""
    if re.match(r"[/\\]{2}", name):
        raise UserError(f"The classifier names a model on another machine. To use it, set model.name={name}")
    if not (name in configured_models() or Path(name).expanduser().is_dir()):
        try:
            _snapshot(name, revision, local_files_only=True)
        except (OSError, ValueError):
            command = shlex.join(["hf", "download", "--revision", revision, "--", name])
            raise UserError(
                f"The classifier needs the model {name}, which is not on this machine. Name its folder with "
                f"model.name; or, if it is on the hub and you trust it, run: {command}"
            ) from None
    checkpoint = find_checkpoint(name, revision)
    refuse_pickles(checkpoint.folder)
    return checkpoint


def refuse_pickles(folder: Path) -> None:
    """transformers unpickles weights if it finds no safetensors, and any that an index or adapter names."""
    indexes = folder.glob("*.safetensors.index.json")
    try:
        shards = [str(name) for index in indexes for name in read_json(index)["weight_map"].values()]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UserError(f"The index of the weights in {folder} is damaged.") from None
    is_found = any(
        (folder / name).is_file() for name in ("model.safetensors", "model.safetensors.index.json")
    )
    if (
        not is_found
        or any(folder.glob("adapter*"))
        or not all(name.endswith(".safetensors") for name in shards)
    ):
        raise UserError(
            f"The classifier's model in {folder} is not plain safetensors, and a pickle can hold code. "
            "A prompt or a probe takes a model that you trust as model.name."
        )


def _snapshot(name: str, revision: str | None, local_files_only: bool) -> Checkpoint:
    for weights in _WEIGHTS:
        path = snapshot_download(
            name,
            revision=revision,
            allow_patterns=[*_SMALL_FILES, weights],
            ignore_patterns=["*/*"],
            local_files_only=local_files_only,
        )
        if _is_complete(folder := Path(path)):
            return Checkpoint(name, folder.name, folder)
    raise FileNotFoundError(name)


def _is_complete(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(any(folder.glob(weights)) for weights in _WEIGHTS)
