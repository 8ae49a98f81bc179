"""Classify a specification with its own labels, and choose the rows to label next."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from reqclass.data.documents.document import Document
from reqclass.data.requirements import Requirement, text_key
from reqclass.data.specification.own_columns import label_column
from reqclass.data.specification.selection import Selection
from reqclass.data.specification.specification import Specification, read_specification, task_named
from reqclass.data.specification.table import Row
from reqclass.errors import UserError, explaining_shortage
from reqclass.experiment.choosing import choose_batch
from reqclass.methods.contract import Probabilities
from reqclass.methods.observer import UNOBSERVED, Observer, Stage
from reqclass.workflows.audit import draw, held_out, marked_rows
from reqclass.workflows.classifier import Classifier, open_classifier
from reqclass.workflows.language import foreign_language
from reqclass.workflows.lesson import Lesson
from reqclass.workflows.outcome import Outcome
from reqclass.workflows.probe_choice import Effort, Probes
from reqclass.workflows.references import classes_of, load_references

NEXT_ROWS = 20
_CANDIDATES = 2000  # the least sure texts, among which the next rows are chosen

Begin = Callable[[float], Observer]  # told about how many seconds the models will take


def begin_unobserved(seconds: float) -> Observer:
    return UNOBSERVED


@dataclass(frozen=True)
class Options:
    task: str | None = None  # None: the classifier's
    selection: Selection = field(default_factory=Selection)
    references: Sequence[str] | None = None
    effort: Effort = "usual"
    classifier: Path | None = None
    audit: int | None = None  # how many drawn rows there are to be
    settings: Sequence[str] = ()  # as KEY=VALUE


@dataclass(frozen=True)
class Labelling:
    """A file that has been read and checked. No text has gone to a model yet."""

    options: Options
    specification: Specification
    drawn: Sequence[Row]
    source: Lesson | Classifier

    @classmethod
    def of(cls, file: Path | Document, options: Options) -> "Labelling":
        if options.classifier:
            return cls._with_saved(file, options, open_classifier(options.classifier, options.settings))
        if not options.task:
            raise UserError("Name a --task, or a --classifier.")
        task, selection = task_named(options.task), options.selection
        references = load_references(options.references, task, selection)
        if not task.has_classes:
            selection = selection.model_copy(
                update={"classes": (*selection.classes, *classes_of(references))}
            )
        specification = read_specification(file, task, selection)
        if len(specification.task.targets[0].classes) < 2:
            columns = ", ".join(map(repr, specification.label_columns.passed_over))
            raise UserError(
                "The task custom needs two classes or more. Name them with --classes, or a column that holds "
                f"them with --label-column{f', such as {columns}' if columns else ''}."
            )
        drawn = _drawn(specification, options.audit)
        is_held_out = held_out(specification, drawn)
        own = [
            Requirement(row.place, "", specification.texts[row], labels)
            for row, given in specification.labels.by_row.items()
            if not is_held_out(specification.texts[row])
            and (labels := {target: label for target, label in given.items() if label})
        ]
        references = [
            replace(each, rows=tuple(r for r in each.rows if not is_held_out(r.text))) for each in references
        ]
        lesson = Lesson.of(specification.task, specification.document.path.name, own, references)
        return cls(options, specification, drawn, lesson)

    @classmethod
    def _with_saved(cls, file: Path | Document, options: Options, saved: Classifier) -> "Labelling":
        if options.task not in (None, saved.task.name):
            raise UserError(f"--task {options.task}, but the classifier was trained for {saved.task.name}.")
        if options.references or options.effort != "usual":
            raise UserError("A saved classifier is used as it is, without --reference, --fast or --thorough.")
        specification = read_specification(file, saved.task, options.selection)
        return cls(options, specification, _drawn(specification, options.audit), saved)

    @cached_property
    def language(self) -> str | None:
        """If it is not English."""
        return foreign_language(self.specification.distinct_texts)

    @cached_property
    def probes(self) -> Probes:
        assert isinstance(self.source, Lesson)
        return self.source.probes(self.options.effort, not self.language, self.options.settings)

    def classifier(self, begin: Begin = begin_unobserved) -> Classifier:
        """A probe reads all texts now, so that predicting takes moments."""
        if isinstance(self.source, Classifier):
            return self.source
        self.read([*self.source.texts, *self.specification.distinct_texts], begin)
        with explaining_shortage():
            return self.source.teach(self.probes)

    def read(self, texts: Sequence[str], begin: Begin) -> None:
        """Have the probe's models read the texts that they have not read before."""
        texts = list(dict.fromkeys(texts))
        sources = dict.fromkeys(source for each in self.probes.methods.values() for source in each.sources)
        seconds = {source: sum(source.missing_seconds(texts).values()) for source in sources}
        total, done = sum(seconds.values()), 0.0
        observer = begin(total)
        with explaining_shortage():
            for source in (source for source in sources if seconds[source]):
                source.compute(
                    texts, Stage(observer, done / total, (done + seconds[source]) / total).progress
                )
                done += seconds[source]

    def outcome(self, classifier: Classifier, begin: Begin = begin_unobserved) -> Outcome:
        specification, learns = self.specification, isinstance(self.source, Lesson)
        texts = specification.distinct_texts
        with explaining_shortage():
            observer = UNOBSERVED if learns else begin(classifier.seconds_for(texts))
            probabilities = classifier.probabilities(texts, observer)
        candidates = self._least_sure(probabilities)
        if learns and candidates:
            among = [specification.texts[row] for row in candidates]
            choosers = {target: method.chooser(among) for target, method in classifier.methods.items()}
            candidates = [candidates[at] for at in choose_batch(choosers, min(NEXT_ROWS, len(candidates)))]
        labels = specification.labels.by_row
        return Outcome(specification, probabilities, labels, self.drawn, candidates[:NEXT_ROWS], learns)

    @cached_property
    def open_rows(self) -> list[Row]:
        """Those worth asking about: one of each text, unless a copy is labelled, ignored or drawn."""
        specification, targets = self.specification, self.specification.task.targets
        labels, drawn = specification.labels.by_row, set(self.drawn)
        first: dict[str, Row] = {}
        closed = set()
        for row, text in specification.texts.items():
            first.setdefault(key := text_key(text), row)
            if row in drawn or all(
                t.name in labels.get(row, {}) or row.cells(label_column(t.name)) for t in targets
            ):
                closed.add(key)
        return [row for key, row in first.items() if key not in closed]

    def _least_sure(self, probabilities: Mapping[str, Probabilities]) -> list[Row]:
        ranked = [np.sort(own, axis=1) for own in probabilities.values()]
        lead = np.sum([own[:, -1] - own[:, -2] for own in ranked], axis=0)[self.specification.text_numbers]
        rows = self.open_rows
        # Without predictions all tie, and the candidates should come from the whole file.
        ties = np.random.default_rng(0).permutation(len(rows))
        order = np.lexsort((ties, lead[[self.specification.positions[row] for row in rows]]))
        return [rows[at] for at in order[:_CANDIDATES]]


def _drawn(specification: Specification, size: int | None) -> list[Row]:
    marked = marked_rows(specification) or []
    return marked if size is None else draw(specification, marked, specification.labels.by_row, size)
