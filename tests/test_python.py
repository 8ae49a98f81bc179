"""What `import reqclass` offers."""

import re

import numpy as np
import pytest
from samples import HEADER, ROWS, TEXTS, as_csv, column, read_csv, save

import reqclass
from reqclass.data.tasks import TASKS
from reqclass.library import BUNDLED

pytestmark = pytest.mark.usefixtures("shared_features")


def test_the_python_example_in_the_docs():
    save(
        "spec.csv",
        as_csv([[*HEADER, "Type"], *([*row, ("F", "NFR", "")[min(n, 2)]] for n, row in enumerate(ROWS))]),
    )
    names = {}
    for code in re.findall(
        r"```python\n(.*?)```", (BUNDLED / "docs/python.md").read_text("utf-8"), re.DOTALL
    ):
        exec(code, names)
    assert names["classes"] == ["functional", "non-functional"]
    assert names["chances"].shape == (2, 2)
    assert column(read_csv("labelled.csv"), "fr_nfr_predicted")[:2] == ["functional", "non-functional"]


def test_python_with_several_targets_and_bad_input():
    classifier = reqclass.fit(
        TEXTS[:2], [{"quality": 0.0}, float("nan")], task="functional_quality", effort="fast"
    )
    assert classifier.classes == TASKS["functional_quality"].classes
    chances = classifier.predict_proba(TEXTS, "only_quality")
    functional, quality = (classifier.predict_proba(TEXTS, name) for name in ("functional", "quality"))
    np.testing.assert_allclose(chances[:, 0], functional[:, 1] * quality[:, 0])
    assert classifier.predict(TEXTS, "quality") == [
        ("quality", "non-quality")[at] for at in quality.argmax(1)
    ]
    assert classifier.predict([], "quality") == []
    for call, message in (
        (lambda: classifier.predict(TEXTS), "Set target to one of"),
        (lambda: classifier.predict(TEXTS[0], "quality"), "a list of texts"),
        (lambda: classifier.predict(["a", None], "quality"), "position 1"),
        (lambda: reqclass.fit(TEXTS, ["a"]), "6 texts and 1 labels"),
        (lambda: reqclass.fit(TEXTS[:2], ["a", "A"]), "two classes"),
        (lambda: reqclass.fit(TEXTS[:1], ["Business"], task="fr_nfr"), "'Business'"),
    ):
        with pytest.raises(reqclass.UserError, match=message):
            call()
