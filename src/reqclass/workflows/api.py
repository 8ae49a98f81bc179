"""What `import reqclass` offers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from reqclass.data.labelling import distinct_classes
from reqclass.data.requirements import Requirement
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.specification import read_specification, task_named
from reqclass.data.tasks import custom_task
from reqclass.errors import UserError, checked
from reqclass.workflows.classifier import Classifier, checked_texts, open_classifier
from reqclass.workflows.given_labels import Label, classes_by_target, words_by_target
from reqclass.workflows.labelling import Labelling, Options
from reqclass.workflows.language import foreign_language
from reqclass.workflows.lesson import Lesson
from reqclass.workflows.output import Output
from reqclass.workflows.probe_choice import Effort
from reqclass.workflows.references import classes_of, load_references

File = str | PathLike[str]


@dataclass(frozen=True)
class Requirements:
    texts: list[str]
    labels: list[Label]  # None where a text has none


def read(file: File, task: str = "custom", **selection: Any) -> Requirements:
    """A file's requirements. `selection` takes `text_column`, `sheet`, `where`, `label_column` and so on."""
    found = read_specification(Path(file).expanduser(), task_named(task), checked(Selection, selection))
    labels = [found.labels.by_row.get(row) for row in found.texts]
    (first, *others) = found.task.targets
    return Requirements(
        list(found.texts.values()), [own if others or not own else own[first.name] for own in labels]
    )


def fit(
    texts: Iterable[str] = (),
    labels: Iterable[Label] | None = None,
    *,
    task: str = "custom",
    reference: Sequence[File] | None = None,
    effort: Effort = "usual",
    settings: Sequence[str] = (),
) -> Classifier:
    """Learn from the labelled texts and the references. All texts count for telling the language."""
    own = checked_texts(texts)
    given = [None] * len(own) if labels is None else list(labels)
    if len(given) != len(own):
        raise UserError(f"There are {len(own)} texts and {len(given)} labels.")
    kind = task_named(task)
    references = load_references(_names(reference), kind, Selection())
    words = [words_by_target(kind, label) for label in given]
    if not kind.has_classes:
        spellings = Counter(word for each in words for word in each.values())
        kind = custom_task(distinct_classes(spellings, classes_of(references)))
    pairs = zip(own, classes_by_target(kind, words), strict=True)
    rows = [Requirement("", "", text, classes) for text, classes in pairs if classes]
    lesson = Lesson.of(kind, "the given texts", rows, references)
    if lesson.untaught:
        raise UserError(f"{', '.join(sorted(lesson.untaught))} needs labels of two classes or more.")
    return lesson.teach(lesson.probes(effort, not foreign_language(own), settings))


def load(folder: File, settings: Sequence[str] = ()) -> Classifier:
    """Any saved classifier. One that prompts a server needs `settings=["backend.base_url=URL"]`."""
    return open_classifier(Path(folder), settings)


def classify(
    file: File,
    output: File,
    *,
    task: str | None = None,
    reference: Sequence[File] | None = None,
    effort: Effort = "usual",
    classifier: File | None = None,
    audit: int | None = None,
    settings: Sequence[str] = (),
    **selection: Any,
) -> Classifier:
    """Do what `reqclass classify` does, without a word, and return the classifier."""
    saved = Path(classifier) if classifier else None
    options = Options(task, checked(Selection, selection), _names(reference), effort, saved, audit, settings)
    labelling = Labelling.of(Path(file).expanduser(), options)
    target = Output.checked(Path(output).expanduser(), labelling)
    used = labelling.classifier()
    target.write(labelling.outcome(used))
    return used


def _names(reference: Sequence[File] | None) -> list[str] | None:
    if isinstance(reference, str | PathLike):
        return [fspath(reference)]
    return None if reference is None else [fspath(each) for each in reference]
