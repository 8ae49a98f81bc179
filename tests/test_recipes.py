"""What sets each fine-tuning method apart."""

from collections import defaultdict

import numpy as np
import pytest
import torch
from torch import nn

from reqclass.errors import UserError
from reqclass.experiment.config import compose_request
from reqclass.methods import finetune
from reqclass.methods.contract import Example
from reqclass.methods.observer import Observer
from reqclass.methods.training import Batches, Recipe, train


class Curves(Observer):
    def __init__(self):
        self.points = defaultdict(list)

    def loss(self, curve, value):
        self.points[curve].append(value)


@pytest.fixture
def method_for(plan, small_bert):
    return lambda line: plan(
        f"task=security model.name={small_bert} device=cpu precision=fp32 {line}"
    ).method("security")


@pytest.fixture(scope="module")
def examples(load):
    return [Example(row.text, row.labels["security"]) for row in load("task=security").rows[:60]]


@pytest.mark.parametrize(
    ("line", "model", "recipe"),
    [
        ("method=norbert", "bert-base-uncased", (128, 10, 16, 2e-5, 0.01)),
        ("method=norbert model=bert_large", "bert-large-uncased", (50, 10, 16, 2e-5, 0.01)),
        ("model=bert_large model.name=roberta-base", "roberta-base", (128, 10, 16, 2e-5, 0.01)),
        ("method=eltahier", "bert-base-uncased", (256, 8, 8, 1e-5, 0.01)),
    ],
)
def test_published_settings(line, model, recipe):
    values = compose_request("train", line.split()).values
    keys = ("max_length", "epochs", "batch_size", "learning_rate", "weight_decay")
    assert values["model"]["name"].endswith(model)
    assert tuple(values["method"][key] for key in keys) == recipe


def linear_problem(**changes):
    torch.manual_seed(0)
    network = nn.Linear(4, 2)
    network.register_forward_pre_hook(lambda _, inputs: torch.stack(inputs[0]))
    inputs = torch.randn(10, 4)
    settings = {"epochs": 5, "batch_size": 4, "learning_rate": 0.1, "weight_decay": 0.01}
    return network, list(inputs), (inputs[:, 0] > 0).long().tolist(), Recipe(**settings | changes)


def test_lightning_follows_a_plain_one_cycle_loop():
    network, inputs, classes, recipe = linear_problem(schedule="one_cycle")
    curves = Curves()
    train(network, recipe, Batches(inputs, classes, 4), None, "cpu", curves)

    plain, *_ = linear_problem(schedule="one_cycle")
    optimizer = torch.optim.AdamW(plain.parameters(), weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, 15, pct_start=0.3, cycle_momentum=False)
    losses = []
    for start in [0, 4, 8] * 5:
        loss = nn.functional.cross_entropy(
            plain(inputs[start : start + 4]), torch.tensor(classes[start : start + 4])
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    assert curves.points["train_loss"] == pytest.approx(losses, abs=1e-5)
    torch.testing.assert_close(network.weight, plain.weight)


def test_the_best_epoch_is_kept():
    network, inputs, classes, recipe = linear_problem(schedule="constant")
    opposite, curves = [1 - c for c in classes], Curves()
    train(network, recipe, Batches(inputs, classes, 4), Batches(inputs, opposite, 4), "cpu", curves)
    losses = curves.points["validation_loss"]
    assert len(losses) == 5
    assert min(losses) < losses[-1]
    assert nn.functional.cross_entropy(network(inputs), torch.tensor(opposite)).item() == pytest.approx(
        min(losses)
    )


def test_a_nan_loss_stops_the_fit():
    network, inputs, classes, recipe = linear_problem(schedule="constant")
    with pytest.raises(UserError, match="loss became nan"):
        train(network, recipe, Batches([x * torch.nan for x in inputs], classes, 4), None, "cpu", Observer())


def test_eltahier_oversamples_after_holding_out_and_not_when_continuing(method_for, examples, monkeypatch):
    calls = []
    monkeypatch.setattr(
        finetune, "train", lambda _, __, rows, validation, *___: calls.append((rows, validation))
    )
    method_for("method=eltahier oversample=true").fit(examples * 2, seed=0).continue_on(examples, seed=0)
    (rows, validation), (_, no_validation) = calls
    assert len(validation.inputs) == 12
    assert not set(map(tuple, rows.inputs)) & set(map(tuple, validation.inputs))
    assert rows.classes.count(0) == rows.classes.count(1)
    assert no_validation is None


def test_which_weights_train(method_for, examples):
    changed = {}
    for name in ("norbert", "dora", "head"):
        first = method_for(f"method={name} method.epochs=2 method.learning_rate=1e-3").fit(examples[:4], 0)
        before, after = (
            dict(m.network.named_parameters()) for m in (first, first.continue_on(examples[:4], 1))
        )
        changed[name] = {key for key in before if not torch.equal(before[key], after[key])}
        if name == "norbert":
            assert changed[name] == set(before)
    assert changed["head"] == {"head.weight", "head.bias"}
    adapter = changed["dora"] - changed["head"]
    assert all("lora_" in key for key in adapter)
    assert sum("magnitude" in key for key in adapter) == 2 * 6  # layers * projections


@pytest.mark.parametrize("model", ["{small_bert}", "google/flan-t5-small"])
def test_merged_dora_equals_the_adapter(plan, examples, small_bert, model, tmp_path):
    line = f"method=dora model.name={model.format(small_bert=small_bert)} device=cpu precision=fp32"
    method = plan(f"{line} task=security method.epochs=3 method.learning_rate=3e-3").method("security")
    fitted, texts = method.fit(examples[:8], seed=0), [example.text for example in examples[8:12]]
    unmerged = fitted.network.eval()(fitted._tokens(texts)).softmax(-1).detach()
    np.testing.assert_allclose(fitted.predict_proba(texts), unmerged, atol=1e-4)
    fitted.save(tmp_path)
    np.testing.assert_array_equal(method.load(tmp_path).predict_proba(texts), fitted.predict_proba(texts))


@pytest.mark.parametrize("name", ["norbert", "dora"])
def test_bf16_training_stays_close_to_fp32(method_for, examples, name):
    texts = [example.text for example in examples[:4]]
    exact, rounded = (
        method_for(f"method={name} method.epochs=2 precision={precision}")
        .fit(examples[:4], 0)
        .predict_proba(texts)
        for precision in ("fp32", "bf16")
    )
    assert 0 < np.abs(exact - rounded).max() < 0.02


def test_head_encodes_a_text_once_for_all_fits(method_for, examples):
    first, encoded = method_for("method=head method.epochs=1").fit(examples[:10], seed=0), []
    hook = first.network.encoder.register_forward_hook(lambda _, inputs, __: encoded.extend(inputs[0]))
    new = Example("No other test uses these words.", "security")
    method_for("method=head method.epochs=1 oversample=true").fit([*examples[:10], new], 1).predict_proba(
        [new.text]
    )
    hook.remove()
    assert len(encoded) == 1
