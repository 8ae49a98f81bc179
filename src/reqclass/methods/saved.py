"""A classifier folder: a manifest, a model card, and what each target's method learned."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import model_validator
from safetensors import SafetensorError

from reqclass.data.requirements import Dataset, Requirement, text_key
from reqclass.data.tasks import TASKS, Task, custom_task
from reqclass.errors import Settings, UserError
from reqclass.methods.contract import Method, Setup, build_method
from reqclass.storage import digest, hash_files, read_json, write_json

FORMAT = 1
MANIFEST = "classifier.json"
# What reading a folder with missing, cut or edited files raises.
_DAMAGE = (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError)

_WEIGHTS_NOTE = (
    "The folder holds no requirement text. Its weights, vectors and fingerprints can still reveal what it "
    "was trained on, so keep it as confidential as the data."
)
_PROMPT_NOTE = (
    "Each target's `prompt.json` holds the `messages` that were scored. To use them elsewhere, put a "
    "requirement, on one line, in place of the `placeholder`. The model answers with one of the `labels`, "
    "which stand for the `classes` in order. If there is a `threshold`, take the class with the highest "
    "`scale` times its label's log-probability plus its offset. With `examples=nearest` the messages are "
    "only a specimen, as each text gets its own examples. Examples are rows of the data, and definitions "
    "may echo them, so keep the folder as confidential as the data."
)


class Manifest(Settings):
    format: int = FORMAT
    task: str
    classes: dict[str, tuple[str, ...]]  # by learned target
    method: dict[str, Any]
    model: dict[str, str] | None
    backend: dict[str, Any] | None = None  # of a method that prompts
    oversample: bool
    dataset: str
    credit: str
    versions: dict[str, str]
    trained_on: list[str]  # a fingerprint for each row
    tested_on: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _names_its_parts(self) -> "Manifest":
        if not {"name", "module"} <= self.method.keys() or (
            self.model and self.model.keys() != {"name", "revision"}
        ):
            raise ValueError("the method's name or module, or the model's name or revision, is missing")
        return self

    def count_seen(self, texts: Iterable[str]) -> int:
        """How many of the texts the classifier was trained on."""
        seen = set(self.trained_on)
        return sum(fingerprint(text) in seen for text in texts)


def fingerprint(text: str) -> str:
    """Recognises a text that was trained on, without storing it."""
    return digest(text_key(text))[:16]


def row_fingerprint(row: Requirement) -> str:
    """Tells a row from copies of its text."""
    return digest([row.id, row.text_key])[:16]


def target_folder(classifier: Path, task: Task, target: str) -> Path:
    return classifier / f"target-{list(task.classes).index(target)}"


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_json(folder / MANIFEST, manifest.model_dump())
    (folder / "README.md").write_text(_model_card(manifest), "utf-8")


def _model_card(manifest: Manifest) -> str:
    model = f"{manifest.model['name']}, revision {manifest.model['revision']}" if manifest.model else "none"
    facts = [
        f"Task:       {manifest.task}",
        *(f"Target:     {target} ({', '.join(names)})" for target, names in manifest.classes.items()),
        f"Method:     {', '.join(f'{key}={value}' for key, value in manifest.method.items())}",
        f"Base model: {model}",
        f"Data:       {len(manifest.trained_on)} rows of {manifest.dataset}",
        f"Credit:     {manifest.credit or 'the owner of the data'}",
        f"Made with:  reqclass {manifest.versions['reqclass']} (format {manifest.format})",
    ]
    # As a code block, where the user's class and file names cannot turn into markup.
    block = "\n".join(f"    {' '.join(fact.splitlines())}" for fact in facts)
    return (
        f"# Requirement classifier\n\n{block}\n\n"
        "Score it with `reqclass evaluate classifier=THIS_FOLDER dataset=NAME`. It is likely to do worse on "
        "projects unlike those it learned from.\n\n"
        f"{_PROMPT_NOTE if manifest.backend else _WEIGHTS_NOTE}\n"
    )


@dataclass(frozen=True)
class SavedClassifier:
    folder: Path
    manifest: Manifest
    task: Task

    @classmethod
    def open(cls, folder: Path) -> "SavedClassifier":
        if not (folder / MANIFEST).is_file():
            raise UserError(
                f"classifier={folder} has no {MANIFEST}. "
                "Name the classifier folder of a run with scenario=final or scenario=holdout."
            )
        with _reading(folder):
            stored = dict(read_json(folder / MANIFEST))
            if stored["format"] != FORMAT:
                raise UserError(
                    f"{folder} has format {stored['format']}, and this reqclass reads format {FORMAT}. "
                    "Upgrade reqclass."
                )
            manifest = Manifest.model_validate(stored)
            task = (
                custom_task(manifest.classes["label"]) if manifest.task == "custom" else TASKS[manifest.task]
            )
        return cls(folder, manifest, task)

    def hash(self) -> str:
        return hash_files(self.folder, ["**/*.json", "**/*.safetensors"])

    def method(self, setup: Setup) -> Method[Any]:
        """The classifier of `setup.target`."""
        with _reading(self.folder):
            own = replace(
                setup, classes=self.manifest.classes[setup.target], oversample=self.manifest.oversample
            )
            return build_method(self.manifest.method, own).load(
                target_folder(self.folder, self.task, own.target)
            )

    def test_rows(self, dataset: Dataset) -> list[Requirement]:
        """The rows that the classifier's own run scored it on."""
        tested = set(self.manifest.tested_on)
        if not tested:
            raise UserError("rows=test: the classifier learned from every row, and was tested on none.")
        rows = [row for row in dataset.rows if row_fingerprint(row) in tested]
        if len(rows) < len(tested):
            raise UserError(
                f"rows=test: {dataset.name} has {len(rows)} of the classifier's {len(tested)} test rows. "
                f"Name the dataset that it was made on: {self.manifest.dataset}."
            )
        return rows


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UserError(f"The classifier in {folder} is damaged: {type(error).__name__}: {error}") from error
