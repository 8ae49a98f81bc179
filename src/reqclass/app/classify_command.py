"""`reqclass classify`, as the user follows it."""

import shlex
from argparse import Namespace
from collections.abc import Iterator, Sequence

from reqclass.app.file_arguments import lasting_options, selection_in
from reqclass.app.file_notes import model_notes, outcome_notes, reading_notes, truncation_notes
from reqclass.app.progress import Shown
from reqclass.app.terminal import say
from reqclass.data.specification.own_columns import audit_column, label_column, next_column
from reqclass.errors import UserError
from reqclass.wording import count
from reqclass.workflows.audit import USUAL_ROWS
from reqclass.workflows.classifier import check_free_for_classifier
from reqclass.workflows.labelling import Labelling, Options
from reqclass.workflows.outcome import Outcome
from reqclass.workflows.output import Output
from reqclass.workflows.probe_choice import Effort


def classify(arguments: Namespace, settings: Sequence[str]) -> None:
    options = _options(arguments, settings)
    if arguments.save:
        if options.classifier:
            raise UserError(
                "--save keeps a new classifier, and --classifier names one that is saved already."
            )
        check_free_for_classifier(folder := arguments.save.expanduser())
        if (arguments.output or arguments.file).expanduser().resolve().is_relative_to(folder.resolve()):
            raise UserError(f"--save replaces all of {folder}. Name an output elsewhere.")
    labelling = Labelling.of(arguments.file.expanduser(), options)
    specification = labelling.specification
    output = Output.checked(arguments.output and arguments.output.expanduser(), labelling)
    for notes in (reading_notes(specification), model_notes(labelling)):
        for note in notes:
            say(note)
    with Shown("Reading the texts") as shown:
        classifier = labelling.classifier(shown.begin)
        outcome = labelling.outcome(classifier, shown.begin)
    output.write(outcome)
    cut = truncation_notes(classifier.count_truncated(specification.distinct_texts))
    for note in (*cut, *outcome_notes(outcome), *_next_steps(outcome, output, arguments, settings)):
        say(note)
    if arguments.save:
        classifier.save(arguments.save)
        say(f"Classifier: {arguments.save}")


def _options(arguments: Namespace, settings: Sequence[str]) -> Options:
    effort: Effort = arguments.effort or "usual"
    return Options(
        arguments.task,
        selection_in(arguments),
        arguments.reference,
        effort,
        arguments.classifier,
        arguments.audit,
        settings,
    )


def _next_steps(
    outcome: Outcome, output: Output, arguments: Namespace, settings: Sequence[str]
) -> Iterator[str]:
    task = outcome.specification.task
    labels = label_column(task.targets[0].name if len(task.targets) == 1 else "each TARGET")
    yield f"Wrote {output.path}"
    if outcome.specification.loses_parts_as(output.path.suffix.lower()):
        yield (
            "That format has no place for skipped sheets or rows above a header. An .xlsx output keeps them."
        )
    if improvable := outcome.learns and outcome.next_rows:
        yield (
            f"To improve it, fill in {labels} on the {count(len(improvable), 'row')} numbered in "
            f"{next_column(task.name)}."
        )
    if outcome.unchecked:
        yield (
            f"For an accuracy, fill in {labels} on all rows numbered in {audit_column(task.name)}: "
            f"{len(outcome.unchecked)} of {len(outcome.drawn)} are still open."
        )
    elif arguments.audit and not outcome.drawn:
        yield "No row was drawn: an accuracy is only given for rows that have no label yet."
    elif outcome.next_rows and not outcome.drawn:
        yield f"The accuracy on this file is unknown. --audit {USUAL_ROWS} draws random rows to check."
    if improvable or outcome.unchecked:
        words = [
            "reqclass",
            "classify",
            str(output.path),
            "--in-place",
            *lasting_options(arguments),
            *settings,
        ]
        yield f"Then run: {shlex.join(words)}"
