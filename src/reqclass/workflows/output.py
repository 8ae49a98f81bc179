"""Write a classified file, but never over a person's work."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from reqclass.data.documents.document import Document
from reqclass.data.documents.formats import check_writable, open_document
from reqclass.data.specification.own_columns import next_column
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.specification import Specification, read_specification, task_named
from reqclass.data.tasks import TASK_NAMES, spelling_key
from reqclass.errors import UserError
from reqclass.storage import atomically
from reqclass.workflows.columns import classified_file
from reqclass.workflows.labelling import Labelling
from reqclass.workflows.outcome import Outcome


@dataclass(frozen=True)
class Output:
    path: Path
    before: bytes | None  # what the file held when it was checked

    @classmethod
    def checked(cls, path: Path | None, labelling: Labelling) -> "Output":
        """Without a path, it is the input itself."""
        specification, options = labelling.specification, labelling.options
        document = specification.document
        if path and any(
            path.resolve() == Path(name).expanduser().resolve() for name in options.references or ()
        ):
            raise UserError(f"{path} is a --reference. Name another output.")
        if path and path.exists() and path.samefile(document.path):
            raise UserError(f"{path} is the input. To overwrite it, give --in-place.")
        target = path or document.path
        if target.is_dir():
            raise UserError(f"{target} is a folder. Name a file.")
        check_writable(document, target.suffix.lower())
        target.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise UserError(f"{target} cannot be written: it or its folder is read-only.")
        if path and path.exists():
            before = path.read_bytes()
            _check_loses_no_label(path, specification, options.selection)
            return cls(path, before)
        return cls(target, None if path else document.content)

    def write(self, outcome: Outcome) -> None:
        content, path = classified_file(outcome, self.path.suffix.lower()), self.path.resolve()
        with atomically(path) as draft:
            draft.touch(mode=0o600)
            draft.write_bytes(content)
            # It holds all that the input does, so no more people may read it.
            shutil.copymode(path if path.exists() else outcome.specification.document.path, draft)
            draft.chmod(draft.stat().st_mode | 0o200)
            if path.exists() and path.read_bytes() != self.before:
                raise UserError(
                    f"{self.path} was changed in the meantime, so it was left as it is. Run this again."
                )


def _check_loses_no_label(path: Path, specification: Specification, selection: Selection) -> None:
    try:
        earlier = open_document(path)
    except UserError:
        return  # then it is no output of ours
    cells = {cell.casefold() for sheet in earlier.sheets for row in sheet.rows[:200] for cell in row}
    for task in (name for name in TASK_NAMES if next_column(name) in cells):
        try:
            kept = set(_labels(specification)) if task == specification.task.name else set()
            theirs = set(_typed_labels(earlier, task, selection)) - kept
            lost = theirs and theirs - set(_typed_labels(specification.document, task, selection))
        except UserError as error:
            raise UserError(f"{path} exists and may hold labels, so name another output. {error}") from error
        if lost:
            raise UserError(
                f"{path} holds labels that {specification.document.path} lacks ({len(lost)}). "
                "To go on with them, classify that file, with --in-place. "
                "Otherwise name another output, or delete it."
            )


def _typed_labels(document: Document, task: str, selection: Selection) -> Iterator[tuple[str, str, str]]:
    plain = Selection(
        text_column=selection.text_column,
        label_map=selection.label_map if task == "custom" else {},
        no_labels=True,
    )
    return _labels(read_specification(document, task_named(task), plain))


def _labels(specification: Specification) -> Iterator[tuple[str, str, str]]:
    for row, labels in specification.labels.by_row.items():
        for target, label in labels.items():
            yield specification.texts[row], target, spelling_key(label or "")
