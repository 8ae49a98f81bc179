"""`reqclass advise`, as the user follows it."""

import shlex
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from reqclass.analysis.outlook import Estimate, Outlook, outlook_chart
from reqclass.app.file_arguments import lasting_options, selection_in
from reqclass.app.file_notes import language_notes, reading_notes
from reqclass.app.progress import Shown
from reqclass.app.terminal import say
from reqclass.data.documents.formats import open_document, output_suffixes
from reqclass.data.requirements import text_key
from reqclass.data.specification.own_columns import next_column
from reqclass.errors import UserError
from reqclass.experiment.config import override
from reqclass.storage import atomically
from reqclass.wording import count, counted, listed
from reqclass.workflows.advice import FOLDS, Advice, class_counts
from reqclass.workflows.candidates import FLOOR, PROBE, hardware_settings
from reqclass.workflows.labelling import Labelling, Options
from reqclass.workflows.representativeness import differ_in_wording
from reqclass.workflows.task_guess import task_of

_RARE = 5  # labels of a class


def advise(arguments: Namespace, settings: Sequence[str]) -> None:
    plot = _plot_path(arguments)
    document, selection = open_document(arguments.file.expanduser()), selection_in(arguments)
    arguments.task = arguments.task or task_of(document, selection)
    options = Options(
        arguments.task, selection, arguments.reference, arguments.effort or "usual", settings=settings
    )
    labelling = Labelling.of(document, options)
    for note in reading_notes(labelling.specification):
        say(note)
    advice = Advice.of(labelling, arguments.method)
    for note in language_notes(labelling):
        say(note)
    with Shown("Reading the texts") as reading:
        labelling.read(advice.texts, reading.begin)
    with Shown("Comparing the methods") as comparing:
        outlook = advice.outlook(comparing.begin(advice.seconds()))
    for line in (*_answer(advice, outlook, labelling), *_caveats(advice, labelling)):
        say(line)
    with atomically(plot) as draft:
        draft.write_bytes(outlook_chart(outlook, f"{document.path.name}, {arguments.task}"))
    say(f"Plot: {plot}")
    for words in _commands(outlook.method, labelling, arguments, settings):
        say(f"Then run: {shlex.join(words)}")


def _plot_path(arguments: Namespace) -> Path:
    path = Path(arguments.output or f"{arguments.file.stem}-advice.svg").expanduser()
    if path.suffix.lower() != ".svg" or path.is_dir():
        raise UserError(f"--output {path} must name a file that ends in .svg.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent} for the plot.")
    return path


def _answer(advice: Advice, outlook: Outlook, labelling: Labelling) -> Iterator[str]:
    lesson, now = advice.lesson, outlook.expected[0]
    start = f", starting from {', '.join(lesson.references)}" if lesson.references else ""
    how = f" ({labelling.probes.model['name']}{start})" if outlook.method == PROBE else ""
    yield f"For the task {lesson.task.name}, use {outlook.method}{how}."
    for name, lead in outlook.leads.items():
        noise = "more than noise" if lead.low > 0 or lead.high < 0 else "within noise"
        yield f"  Its lead over {name} is {_change(lead)}, which is {noise}."
    yield (
        f"With your {count(outlook.labels, 'label')}, expect a macro-F1 of {now.likely:.2f} (95% interval "
        f"{now.low:.2f} to {now.high:.2f}), by {FOLDS}-fold cross-validation."
    )
    for more, gain in outlook.gains.items():
        yield f"  {more} more would likely bring {outlook.expected[more].likely:.2f}: {_change(gain)}."


def _change(estimate: Estimate) -> str:
    return "{:+z.2f} ({:+z.2f} to {:+z.2f})".format(*estimate)


def _caveats(advice: Advice, labelling: Labelling) -> Iterator[str]:
    specification, task = labelling.specification, advice.lesson.task
    yield (
        "The gains are extrapolated, for rows taken at random. "
        "Those that reqclass classify picks usually bring more."
    )
    if len(advice.rows) < advice.labels:
        yield f"The methods were compared on a random {len(advice.rows):,} of the labels."
    if len(task.targets) > 1:
        left_out = [target.name for target in task.targets if target not in advice.targets]
        yield "Scores are means over the targets" + (
            f", without those that have too few labels: {listed(left_out)}." if left_out else "."
        )
    elif rare := Counter(
        {name: rows for name, rows in class_counts(advice.rows, task.targets[0]).items() if rows < _RARE}
    ):
        yield f"Every class weighs the same in macro-F1, and these have few labels: {counted(rare)}."
    labelled = {row.text_key: row.text for row in advice.lesson.own}
    others = [text for text in specification.distinct_texts if text_key(text) not in labelled]
    if others and any(table.positions(next_column(task.name)) for table in specification.tables):
        yield (
            "If these are the rows that reqclass classify picked, they are the hardest, so the score on the "
            "others is likely higher and the gains smaller. Its --audit measures that."
        )
    elif differ_in_wording(list(labelled.values()), others):
        yield (
            "The labelled rows are worded unlike the others, so the score on those may be lower. "
            "reqclass classify --audit measures that."
        )


def _commands(
    method: str, labelling: Labelling, arguments: Namespace, settings: Sequence[str]
) -> Iterator[list[str]]:
    file = arguments.file.expanduser()
    output = f"{file.stem}-labelled{output_suffixes(labelling.specification.document)[0]}"
    classify = ["reqclass", "classify", str(file), "--output", output]
    if method == PROBE:
        yield [*classify, *lasting_options(arguments), *settings]
        return
    folder, given = f"{file.stem}-{method}", labelling.options.selection.model_dump(exclude_defaults=True)
    values = {
        "method": method,
        "task": arguments.task,
        "scenario": "final",
        "output_dir": folder,
        "dataset": "file",
        "dataset.path": str(file),
    }
    values |= {f"++dataset.{key}": value for key, value in given.items() if value}
    hardware = hardware_settings(settings) * (method != FLOOR)
    yield ["reqclass", "train", *(override(key, value) for key, value in values.items()), *hardware]
    saved = Namespace(
        **vars(arguments)
        | {"classifier": f"{folder}/classifier", "reference": None, "effort": None, "classes": ""}
    )
    yield [*classify, *lasting_options(saved), *hardware]
