import re

import pytest
from made_runs import rows_of, words_of, written
from scipy import stats
from scripted import completion

from reqclass.analysis.continuations import Continuation
from reqclass.analysis.memorisation import memorisation_report


def test_a_model_that_knows_a_dataset_by_heart_is_found_out(command, server, load, public_data):
    known = [row.text for row in load("dataset=secreq").rows]

    def reply(request):
        prompt = request["messages"][0]["content"]
        beginning, missing = prompt.split("\n\n")[1], int(re.search(r"About (\d+) words", prompt)[1])
        whole = [
            text
            for text in known
            if text.startswith(beginning) and len(text.split()) == len(beginning.split()) + missing
        ]
        is_recalled = whole and request["model"] == "parrot"
        return completion(
            request, f"Sure! {whole[0]} Anything else?" if is_recalled else "the system of a user"
        )

    server.reply = reply
    line = (
        f"leakage --model parrot,fresh --dataset secreq,starter --rows 12 backend.base_url={server.url} "
        "-o report"
    )
    assert f"text goes to {server.url}" in command(line)
    overlaps = {(row["Model"], row["Dataset"]): float(row["Overlap"]) for row in written("overlap")}
    assert overlaps.pop(("parrot", "secreq")) > 0.9 > 0.2 > max(overlaps.values())
    assert [float(row["Holm"]) < 0.05 for row in written("between-datasets")] == [True, False]
    assert [float(row["Holm"]) < 0.05 for row in written("between-models")] == [True, False]
    samples = [
        [
            float(row["Overlap"])
            for row in written("continuations")
            if (row["Model"], row["Dataset"]) == ("fresh", name)
        ]
        for name in ("secreq", "starter")
    ]
    assert float(written("between-datasets")[1]["p"]) == pytest.approx(
        stats.ttest_ind(*samples, equal_var=False).pvalue, abs=1e-4
    )

    asked = len(server.requests)
    command(line)
    assert len(server.requests) == asked


def test_a_real_model_continues(command):
    said = command("leakage --model google/flan-t5-small --dataset starter --rows 3 -o report")
    assert "takes two of them" in said
    assert len(rows := written("continuations")) == 3
    assert all(
        row["Answer"] and 0 <= len(row["Real rest"].split()) - len(row["Beginning"].split()) <= 1
        for row in rows
    )


def test_silent_models_give_a_sentence():
    blocks = memorisation_report(
        [Continuation(m, d, str(at), "a b", "c d", "") for m in "mn" for d in "de" for at in range(3)]
    ).blocks
    assert {(row["Overlap"], row["No new word"]) for row in rows_of(blocks, "overlap")} == {(0, 3)}
    assert words_of(blocks).count("overlaps that vary") == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--dataset nothing", "no --dataset nothing"),
        ("--rows 1", "at least 2"),
        ("model=x", "Use --model"),
        ("method.shots=1", "no such setting"),
        ("budget=5", "no effect"),
    ],
)
def test_a_request_that_cannot_be_met(command, server, line, message):
    with pytest.raises(SystemExit, match=message):
        command(f"leakage --model any --dataset starter backend.base_url={server.url} {line}")
    assert not server.requests
