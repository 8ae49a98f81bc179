"""Learn from other projects and classify new ones, with MiniLM on every side. Each turn is one whole fold."""

import os
import tempfile
import time
from functools import partial

from contests.turns import TURNS, Contest, Side, Turn, method_of, rows_of

SETTING = "dataset=promise_nfr scenario=cross model=minilm"


def fold_turns(job, learn_and_classify):
    learn_and_classify(rows_of(job, -1, "train")[::30], ["A warm-up."])
    yield None
    for fold in range(TURNS):
        texts, gold = map(list, zip(*rows_of(job, fold, "test"), strict=True))
        start = time.perf_counter()
        predicted = learn_and_classify(rows_of(job, fold, "train"), texts)
        yield Turn(time.perf_counter() - start, 1, gold, predicted)


def ours(stage, name):
    from reqclass.methods.contract import Example

    job = stage.job(f"{SETTING} method={name}")

    def learn_and_classify(rows, texts):
        # A study's folds would share features.
        os.environ["REQCLASS_CACHE"] = tempfile.mkdtemp(dir=stage.folder)
        method = method_of(job).fit([Example(*row) for row in rows], 0)
        return [method.setup.classes[at] for at in method.predict_proba(texts).argmax(1)]

    return fold_turns(job, learn_and_classify)


def setfit(stage):
    """With as many steps as our setfit recipe. Its default, all pairs, would take hours a fold."""
    import datasets
    import setfit

    job = stage.job(f"{SETTING} method=setfit")
    method = method_of(job)
    recipe = method.settings

    def learn_and_classify(rows, texts):
        model = setfit.SetFitModel.from_pretrained(method.setup.checkpoint.name, device=stage.hardware.device)
        arguments = setfit.TrainingArguments(
            str(stage.folder / "setfit"),
            batch_size=recipe.batch_size,
            max_steps=min(recipe.pairs // recipe.batch_size, len(rows) // 4),
            use_amp=stage.hardware.device == "cuda",
            save_strategy="no",
            report_to="none",
            show_progress_bar=False,
        )
        table = datasets.Dataset.from_list([{"text": text, "label": label} for text, label in rows])
        setfit.Trainer(model, arguments, train_dataset=table).train()
        return list(map(str, model.predict(texts)))

    return fold_turns(job, learn_and_classify)


CONTEST = Contest(
    "One cross-project fold of PROMISE NFR, from an empty cache",
    {
        "reqclass": Side(partial(ours, name="probe")),
        "reqclass, method=setfit": Side(partial(ours, name="setfit")),
        "the setfit package": Side(setfit, "setfit"),
    },
)
