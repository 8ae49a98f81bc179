"""The fast paths against transformers' own computation, one row at a time."""

import copy
import shutil

import pytest
import torch
from transformers import AutoConfig, AutoModel

from reqclass.errors import UserError
from reqclass.models import bert
from reqclass.models.checkpoint import find_checkpoint
from reqclass.models.encoder import Encoder
from reqclass.models.hardware import Hardware, choose_hardware
from reqclass.models.packing import Pack
from reqclass.models.pretrained import Tokenizer

SIZES = {"vocab_size": 99, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
ROWS = [[5 + (7 * n + length) % 90 for n in range(length)] for length in (9, 3, 60, 9, 1, 120, 14, 100)]


@pytest.fixture(scope="module")
def texts(load):
    return [row.text for row in load().rows[::45]]


def one_by_one(encoder, rows):
    outputs = [encoder.backbone(input_ids=torch.tensor([row])) for row in rows]
    if encoder.pooling == "pooled":
        return torch.cat([output.pooler_output for output in outputs])
    return torch.cat([output.last_hidden_state.mean(1) for output in outputs])


def gradients(encoder, vectors):
    encoder.zero_grad()
    (vectors * torch.linspace(-1, 1, vectors.numel()).view_as(vectors)).sum().backward()
    return {name: w.grad.clone() for name, w in encoder.named_parameters() if w.grad is not None}


@pytest.mark.parametrize(
    ("kind", "pooling"),
    [("bert", "pooled"), ("bert", "mean"), ("roberta", "pooled"), ("xlm-roberta", "pooled")]
    + [(kind, "mean") for kind in ("mpnet", "distilbert", "t5", "llama", "electra")],
)
def test_packed_rows_give_the_plain_vectors_and_gradients(kind, pooling, tmp_path):
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, **SIZES, intermediate_size=48, initializer_range=0.2)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    encoder = Encoder(tmp_path, pooling, Hardware()).eval()
    packed, plain = encoder(ROWS), one_by_one(encoder, ROWS)
    torch.testing.assert_close(packed, plain, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(gradients(encoder, packed), gradients(encoder, plain), atol=1e-3, rtol=1e-3)


def test_a_real_model_in_fp32_and_bf16(minilm, texts):
    rows = Tokenizer(minilm.folder, 128)(texts)
    exact = Encoder(minilm.folder, "mean", Hardware())
    torch.testing.assert_close(exact.vectors(rows), one_by_one(exact, rows), atol=1e-5, rtol=1e-4)
    rounded = Encoder(minilm.folder, "mean", Hardware(precision="bf16")).vectors(rows)
    assert 0 < (rounded - exact.vectors(rows)).abs().max() < 0.02


@pytest.mark.parametrize("first_only", [True, False])
def test_the_gpus_masked_attention_equals_the_cpus(small_bert, first_only):
    model, pack = Encoder(small_bert, "pooled", Hardware()).eval().backbone, Pack.of(ROWS, "cpu")
    masked, by_length = (bert.bert_states(model, pack, first_only, masked) for masked in (True, False))
    torch.testing.assert_close(masked, by_length, atol=1e-4, rtol=1e-4)


def test_training_attention_equals_inference_when_nothing_drops(small_bert, monkeypatch):
    encoder = Encoder(small_bert, "pooled", Hardware())
    expected = encoder.eval()(ROWS)
    monkeypatch.setattr(bert, "_dropout", lambda values, dropout: values)
    torch.testing.assert_close(encoder.train()(ROWS), expected, atol=1e-4, rtol=1e-4)


def test_no_layer_sees_padding(small_bert):
    encoder, seen = Encoder(small_bert, "pooled", Hardware()), []
    for layer in encoder.backbone.encoder.layer:
        layer.intermediate.register_forward_hook(lambda _, inputs, output: seen.append(len(output)))
    encoder(ROWS)
    assert seen == [sum(map(len, ROWS)), len(ROWS)]


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = bert._dropout(torch.ones(100_001, 4), torch.nn.Dropout(0.1))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([0.1] * 4, abs=0.004)
    assert dropped.max().item() == pytest.approx(1 / 0.9)


def test_training_only_the_used_embeddings_gives_the_same_weights(small_bert):
    def train(encoder):
        optimizer = torch.optim.AdamW(encoder.parameters(), 1e-3, weight_decay=5)
        for rows in (ROWS[:2], ROWS[3:5], ROWS[:2]):
            optimizer.zero_grad()
            encoder(rows).square().sum().backward()
            optimizer.step()

    fast = Encoder(small_bert, "pooled", Hardware()).eval()
    plain = copy.deepcopy(fast)
    train(plain)
    with fast.training_on(ROWS):
        assert len(fast.backbone.get_input_embeddings().weight) < 100
        train(fast)
    torch.testing.assert_close(fast.state_dict(), plain.state_dict())


def test_tokenizer_counts_what_it_cuts_and_reads_markers_as_text(minilm):
    tokenizer = Tokenizer(minilm.folder, max_length=6)
    assert tokenizer.count_truncated(["a b c", "a b c d", "a b c d e", "a " * 900]) == 2
    (row,) = tokenizer(["[SEP]"])
    assert row.count(row[-1]) == 1
    assert len(Tokenizer(minilm.folder, max_length=9999)(["a " * 900])[0]) == 512


@pytest.mark.parametrize(
    ("cuda", "mps", "cpu_features", "expected"),
    [
        ("ampere", False, {}, ("cuda", "bf16")),
        ("turing", False, {"avx512_bf16": True}, ("cuda", "fp32")),
        (None, True, {}, ("mps", "fp32")),
        (None, False, {"avx512_bf16": True}, ("cpu", "bf16")),
        (None, False, {"avx512_f": True, "avx512_bf16": False}, ("cpu", "fp32")),
    ],
)
def test_bf16_is_chosen_only_where_native(monkeypatch, cuda, mps, cpu_features, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(cuda))
    monkeypatch.setattr(
        torch.cuda,
        "is_bf16_supported",
        lambda including_emulation=True: including_emulation or cuda == "ampere",
    )
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu_features)
    assert choose_hardware() == Hardware(*expected)


def test_a_folders_revision_follows_its_contents(small_bert, tmp_path):
    same, edited = (shutil.copytree(small_bert, tmp_path / name) for name in ("same", "edited"))
    with (edited / "config.json").open("a") as config:
        config.write("\n")
    revisions = [find_checkpoint(str(folder)).revision for folder in (small_bert, same, edited)]
    assert revisions[0] == revisions[1] != revisions[2]
    with pytest.raises(UserError, match=r"lacks config\.json"):
        find_checkpoint(str(tmp_path))


def test_a_model_with_parts_missing_is_refused(small_bert, tmp_path):
    AutoModel.from_pretrained(small_bert).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="tokenizer files are missing"):
        Tokenizer(tmp_path, 128)
    AutoConfig.from_pretrained(small_bert, num_hidden_layers=3).save_pretrained(tmp_path)
    with pytest.raises(UserError, match="weights are missing"):
        Encoder(tmp_path, "pooled", Hardware())
