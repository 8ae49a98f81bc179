"""Classify PROMISE+ rows with one saved BERT-base. Each turn takes other rows, and is scaled to 10,000."""

import contextlib
import random
from functools import partial

from contests.turns import LIMIT, TURNS, Contest, Side, Turn, classifying_turns, rows_of

ROWS_IN_ALL = 10_000
ROWS_A_TURN, BATCH = {"cpu": 200, "mps": 1000, "cuda": 1000}, {"cpu": 8, "mps": 32, "cuda": 128}
# Just enough training for answers that differ, so that equal scores show equal work.
TRAINING = (
    "method=norbert scenario=final output_dir=bert "
    "n_train=160 oversample=true method.epochs=2 method.learning_rate=4e-5"
)


def prepare(stage):
    from reqclass.experiment.runner import run_job

    with contextlib.chdir(stage.folder):
        run_job(stage.job(TRAINING))


def parts(stage):
    rows = rows_of(stage.job("method=probe model=minilm dataset=promise_plus scenario=final"), 0, "train")
    rows, size = random.Random(0).sample(rows, len(rows)), ROWS_A_TURN[stage.hardware.device]
    return [rows[-8:], *(rows[at * size :][:size] for at in range(TURNS))]


def saved_parts(stage):
    (folder,) = (stage.folder / "bert" / "classifier").glob("target-*")
    return folder


def ours(stage):
    import reqclass

    classifier = reqclass.load(stage.folder / "bert" / "classifier", stage.settings)
    return classifying_turns(classifier.predict, parts(stage), ROWS_IN_ALL)


def pipeline(stage, sorts):
    import transformers
    from safetensors.torch import load_file

    folder, hardware = saved_parts(stage), stage.hardware
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder / "encoder", id2label=dict(enumerate(("functional", "non-functional"))), dtype=hardware.dtype
    )
    model.classifier.load_state_dict(load_file(folder / "head.safetensors"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder / "encoder")
    pipe = transformers.pipeline("text-classification", model, tokenizer=tokenizer, device=hardware.device)

    def classify(texts):
        order = sorted(texts, key=lambda text: len(tokenizer.tokenize(text))) if sorts else texts
        answers = pipe(order, batch_size=BATCH[hardware.device], truncation=True, max_length=128)
        labels = {text: answer["label"] for text, answer in zip(order, answers, strict=True)}
        return [labels[text] for text in texts]

    return classifying_turns(classify, parts(stage), ROWS_IN_ALL)


def limit(stage):
    from reqclass.models.pretrained import pretrained_tokenizer

    folder = saved_parts(stage) / "encoder"
    for part in parts(stage):
        tokens = sum(map(len, pretrained_tokenizer(folder, 128)([text for text, _ in part])))
        yield Turn(stage.seconds_at_peak(folder, tokens), len(part) / ROWS_IN_ALL)


CONTEST = Contest(
    f"Classifying {ROWS_IN_ALL:,} rows with a saved BERT-base",
    {
        "reqclass": Side(ours),
        "pipeline, batched": Side(partial(pipeline, sorts=False)),
        "pipeline, batched, on sorted rows": Side(partial(pipeline, sorts=True)),
        LIMIT: Side(limit),
    },
    prepare,
)
