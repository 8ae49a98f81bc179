"""Which model reads a file, and what reaches it."""

import pytest
from samples import STARTER, TEXTS, as_csv, column, in_format, read_csv, save

from reqclass.models.checkpoint import find_checkpoint
from reqclass.models.hardware import Hardware
from reqclass.models.pretrained import load_tokenizer
from reqclass.workflows.language import foreign_language
from reqclass.workflows.probe_choice import model_for

FOREIGN = {
    "de": [
        "Alle Passwörter müssen verschlüsselt gespeichert werden.",
        "Die Kasse soll für jeden Verkauf einen Beleg drucken.",
    ],
    "es": [
        "Todas las contraseñas deben guardarse cifradas.",
        "La caja debe imprimir un recibo por cada venta.",
    ],
    "ja": ["すべてのパスワードは暗号化して保存すること。", "レジは販売ごとにレシートを印刷すること。"],
}


pytestmark = pytest.mark.usefixtures("shared_features")


def test_languages_are_told_apart():
    assert {code: foreign_language([*texts, TEXTS[0]]) for code, texts in FOREIGN.items()} == {
        code: code for code in FOREIGN
    }
    for start in range(0, len(STARTER), 4):
        assert foreign_language(column(STARTER[start : start + 4], "text")) is None
    assert foreign_language(["aaa", "Login via OAuth2 SSO", "CSV export", "...Anonymized..."]) is None


def test_japanese_goes_to_a_model_that_reads_it(classify):
    save("spec.txt", "\n".join(FOREIGN["ja"]))
    save("shop.csv", as_csv([["text", "label"], *([row["text"], row["class"]] for row in STARTER[::10])]))
    said = classify("spec.txt --task security --reference shop.csv -o out.csv")
    assert "not in English (ja), so it goes to the multilingual model" in said
    assert column(read_csv("out.csv"), "security_predicted") == ["security", "non-security"]


def test_symbols_reach_flan_t5_with_their_meaning():
    tokenizer = load_tokenizer(find_checkpoint("google/flan-t5-small").folder)
    read = tokenizer.decode(tokenizer.encode("≤2 s, ≥ 9, <= 3, < 4, ±1", add_special_tokens=False))
    assert read == "at most 2 s, at least 9, at most 3, less than 4, plus or minus 1"


def test_the_usual_probe_asks_flan_t5(classify):
    save("till.csv", as_csv([["text", "label"], [TEXTS[0], "no"], [TEXTS[1], "yes"]]))
    in_format("csv")
    usual = [model_for("usual", True, Hardware("cpu", precision)) for precision in ("fp32", "bf16")]
    assert usual == ["flan_t5_base", "flan_t5_large"]
    classify("spec.csv --task security --reference till.csv -o out.csv model.name=google/flan-t5-small")
    assert column(read_csv("out.csv"), "security_predicted")[:2] == ["non-security", "security"]
