"""What the command and the web page tell a user about their file."""

from collections.abc import Iterator

from reqclass.data.specification.label_columns import hints
from reqclass.data.specification.specification import HEADINGS, Specification
from reqclass.data.tasks import OUTSIDE_THE_TASK
from reqclass.wording import count, listed
from reqclass.workflows.audit import marked_rows
from reqclass.workflows.classifier import Classifier
from reqclass.workflows.labelling import Labelling
from reqclass.workflows.outcome import REVIEW_BELOW, Outcome


def reading_notes(specification: Specification) -> Iterator[str]:
    name, labels = specification.document.path.name, specification.labels
    yield (
        f"{name}: {count(len(specification.texts), 'requirement')}, under "
        f"{listed(specification.text_columns)}."
    )
    if len(specification.document.sheets) > 1:
        used = listed(table.sheet.name for table in specification.tables)
        yield f"Sheets taken: {used}. Skipped: {listed(specification.skipped_sheets)}."
    for reason, rows in specification.left_out.items():
        if rows:
            texts = (" ".join(map(row.cell, specification.text_columns)).strip() for row in rows)
            examples = f": {listed(texts, 5)}" if reason == HEADINGS else ""
            yield f"Not classified: {count(len(rows), 'row')} {reason}{examples}."
    columns = specification.label_columns.targets
    if labels.by_row:
        source = f", with the column {listed(columns)}" if columns else ""
        yield f"Labelled already: {count(len(labels.by_row), 'row')}{source}."
    if labels.corrections:
        yield f"Typed over a prediction, and now kept as a label: {count(labels.corrections, 'correction')}."
    if labels.overruled:
        yield (
            f"In {count(labels.overruled, 'case')} that column differs from the label typed for "
            "reqclass, which counts."
        )
    if marked_rows(specification) is None:
        yield (
            "The numbered audit rows were drawn among other rows than these, so they count as ordinary ones."
        )
    yield from hints(specification.label_columns)


def model_notes(labelling: Labelling) -> Iterator[str]:
    source, language = labelling.source, labelling.language
    if isinstance(source, Classifier):
        manifest = source.manifest
        yield (
            f"Using the saved {manifest.method['name']} classifier, made from {manifest.dataset}. "
            "It does not learn here."
        )
        if language:
            yield (
                f"The text is not in English ({language}). "
                "Check that the classifier was made for that language."
            )
        if (usage := source.usage_for(labelling.specification.distinct_texts)).calls:
            yield f"That takes up to {count(usage.calls, 'call')} and {usage.tokens:,} tokens."
        if known := manifest.count_seen(labelling.specification.texts[row] for row in labelling.drawn):
            yield f"It was trained on {known} of the drawn rows, so their accuracy flatters it."
        yield from (f"The requirements' text goes to {address}" for address in source.servers)
        return
    model = labelling.probes.model["name"]
    yield from language_notes(labelling)
    if source.texts:
        yield f"Learning from {count(len(source.texts), 'row')} of {source.source}, with {model}."
    if source.left_out:
        yield f"That is a random sample: {source.left_out:,} more would take too much memory."
    if source.task.name in ("nfr_subclass", "nfr_top4"):
        yield f"{source.task.name} gives every row one of its classes. --where can keep the others out."


def language_notes(labelling: Labelling) -> Iterator[str]:
    if language := labelling.language:
        model = labelling.probes.model["name"]
        kind = "multilingual model" if "multilingual" in model else "model that you named,"
        yield f"The text is not in English ({language}), so it goes to the {kind} {model}."


def truncation_notes(texts: int) -> Iterator[str]:
    if texts:
        yield f"Of {count(texts, 'long text')}, the model read only the beginning."


def outcome_notes(outcome: Outcome) -> Iterator[str]:
    if not any(own.any() for own in outcome.probabilities.values()) and outcome.learns:
        yield "There are no predictions until two classes have labels."
        return
    for target in outcome.answers:
        counts = outcome.counts(target)
        unanswered = len(outcome.specification.texts) - sum(counts.values())
        shown = counts | (
            {OUTSIDE_THE_TASK if outcome.learns else "without an answer": unanswered} if unanswered else {}
        )
        yield f"{target}: {', '.join(f'{number:,} {name}' for name, number in shown.items())}."
    yield f"To review: {count(int(outcome.doubtful.sum()), 'row')} with a confidence below {REVIEW_BELOW}."
    for target in outcome.probabilities:
        if found := outcome.accuracy(target):
            yield (
                f"Accuracy of {target}: {found.right / found.rows:.0%}, on {count(found.rows, 'random row')} "
                f"that you checked (95% interval {found.low:.0%} to {found.high:.0%})."
            )
