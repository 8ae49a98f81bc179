"""NoRBERT's training steps on PROMISE NFR. Each turn takes the first steps of another fold."""

import time
from contextlib import suppress
from functools import partial

from contests.turns import LIMIT, TURNS, Contest, Side, Turn, method_of, rows_of

SETTING = "method=norbert dataset=promise_nfr scenario=mixed"
STEPS = 8  # timed in a turn: as many as Trainer sorts by length together. The one before them is the warm-up


def folds(stage):
    job = stage.job(SETTING)
    return method_of(job), [rows_of(job, fold, "train") for fold in range(TURNS)]


def between(ticks):
    return Turn(ticks[-1] - ticks[0], len(ticks) - 1)


def ours(stage):
    from reqclass.methods.contract import Example
    from reqclass.methods.observer import Observer

    class Clock(Observer):
        def progress(self, done):
            ticks.append(time.perf_counter())
            if len(ticks) > STEPS:
                raise TimeoutError

    method, parts = folds(stage)
    yield None
    for seed, rows in enumerate(parts):
        ticks = []
        with suppress(TimeoutError):
            method.fit([Example(*row) for row in rows], seed, Clock())
        yield between(ticks)


def trainer(stage, tuned):
    import transformers

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            ticks.append(time.perf_counter())  # Trainer has read the loss, which waits for the device
            control.should_training_stop = len(ticks) > STEPS

    method, parts = folds(stage)
    folder, recipe, classes = method.setup.checkpoint.folder, method.settings, method.setup.classes
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    best = {
        "bf16": stage.hardware.precision == "bf16",  # emulated, it would slow the peer down
        "optim": "adamw_torch_fused",
        "train_sampling_strategy": "group_by_length",
        "max_grad_norm": 0,  # the recipe clips nothing
    }
    yield None
    for seed, rows in enumerate(parts):
        ticks = []
        arguments = transformers.TrainingArguments(
            stage.folder / "trainer",
            per_device_train_batch_size=recipe.batch_size,
            learning_rate=recipe.learning_rate,
            weight_decay=recipe.weight_decay,
            seed=seed,
            use_cpu=stage.hardware.device == "cpu",
            save_strategy="no",
            disable_tqdm=True,
            **(best if tuned else {}),
        )
        transformers.Trainer(
            transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=len(classes)),
            arguments,
            train_dataset=[
                {
                    **tokenizer(text, truncation=True, max_length=recipe.max_length),
                    "label": classes.index(label),
                }
                for text, label in rows
            ],
            processing_class=tokenizer,  # pads to the longest row of each batch
            callbacks=[Clock()],
        ).train()
        yield between(ticks)


def limit(stage):
    from reqclass.models.pretrained import pretrained_tokenizer

    method, parts = folds(stage)
    folder, recipe = method.setup.checkpoint.folder, method.settings
    yield None
    for rows in parts:
        tokens = sum(map(len, pretrained_tokenizer(folder, recipe.max_length)([text for text, _ in rows])))
        yield Turn(3 * stage.seconds_at_peak(folder, tokens), len(rows) / recipe.batch_size)  # and backward


CONTEST = Contest(
    "A NoRBERT training step: BERT-base, 16 rows",
    {
        "reqclass": Side(ours),
        "Trainer, defaults": Side(partial(trainer, tuned=False)),
        "Trainer, tuned": Side(partial(trainer, tuned=True)),
        LIMIT: Side(limit),
    },
)
