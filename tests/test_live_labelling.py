"""Answers one at a time, and the work that is kept of them."""

from pathlib import Path

import numpy as np
import pytest
from samples import SHOP, TEXTS, as_csv, in_format, save

import reqclass
from reqclass.workflows.labelling import Labelling, Options, begin_unobserved
from reqclass.workflows.live import SKIPPED, Answer, LiveLabelling
from reqclass.workflows.saved_work import SavedWork

pytestmark = pytest.mark.usefixtures("shared_features")


def test_answers_on_the_page_give_what_labels_in_the_file_would():
    def labelling(labels):
        rows = [[row["text"], labels.get(at, "")] for at, row in enumerate(SHOP, 1)]
        return Labelling.of(
            save("spec.csv", as_csv([["text", "fr_nfr_label"], *rows])), Options("fr_nfr", effort="fast")
        )

    live = LiveLabelling(labelling({1: "F"}), begin_unobserved, [], [])
    asked = []
    for word in ("functional", SKIPPED, "non-functional", "functional"):
        asked.append(live.question()[0])
        live.answer(Answer(asked[-1], "fr_nfr", word))
    assert len({1, *(row.at for row in asked)}) == 5
    assert live.undo().row == live.question()[0] == asked[3]
    live.answer(Answer(asked[0], "fr_nfr", "non-functional"))
    same = labelling({1: "F", asked[0].at: "NFR", asked[2].at: "NFR"})
    expected = same.outcome(same.classifier()).probabilities["fr_nfr"]
    np.testing.assert_allclose(live.final_outcome().probabilities["fr_nfr"], expected, atol=1e-4)


def test_work_of_format_1_opens():
    folder = Path("home/labelling", "a" * 32)
    (folder / "file").mkdir(parents=True)
    in_format("csv").rename(folder / "file/spec.csv")
    (folder / "work.json").write_text(
        '{"format": 1, "name": "spec.csv", "sha256": "", "task": "security", "effort": "fast", '
        '"selection": {"where": ["Priority=high"]}, "drawn": [[0, 5]], '
        '"answers": [[[0, 1], "security", "security"], [[0, 2], "security", ""]]}'
    )
    work = SavedWork(folder.name)
    live = work.resume(work.record(), begin_unobserved)
    texts = live.specification.texts
    assert {texts[row]: own for row, own in live.outcome.labels.items()} == {
        TEXTS[0]: {"security": "security"}
    }
    assert texts[live.question()[0]] == TEXTS[4]


def test_a_second_server_cannot_overwrite_newer_answers():
    work = SavedWork.create(Labelling.of(in_format("csv"), Options("fr_nfr", effort="fast")))
    record = work.record()
    live = work.resume(record, begin_unobserved)
    newer = work.keep(record, [Answer(*live.question(), "functional")], [])
    with pytest.raises(reqclass.UserError, match="Another reqclass"):
        work.keep(record, [], [])
    assert work.record() == newer
