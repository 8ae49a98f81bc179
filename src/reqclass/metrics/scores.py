"""Classification metrics, through torchmetrics."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchmetrics.functional import classification as tm

from reqclass.metrics.predictions import CALIBRATION_BINS, NO_ANSWER, Prediction, chosen_class

HEADLINE = ("macro_f1", "weighted_f1", "accuracy", "n")


def score(predictions: Sequence[Prediction], classes: Sequence[str]) -> dict[str, Any]:
    """All metrics for the predictions of one target. An answer that names no class counts as wrong.

    Macro means are over the classes that occur as gold or predicted label, as in scikit-learn.
    """
    number = {name: at for at, name in enumerate([*classes, NO_ANSWER])}
    gold = torch.tensor([number[p.gold] for p in predictions])
    predicted = torch.tensor([number[p.predicted] for p in predictions])
    labels: dict[str, Any] = {"preds": predicted, "target": gold, "num_classes": len(number)}
    per_class = {
        "precision": tm.multiclass_precision(**labels, average=None)[:-1],
        "recall": tm.multiclass_recall(**labels, average=None)[:-1],
        "f1": tm.multiclass_f1_score(**labels, average=None)[:-1],
        "f2": tm.multiclass_fbeta_score(**labels, beta=2.0, average=None)[:-1],
    }
    confusion = tm.multiclass_confusion_matrix(**labels)[:-1]
    support = confusion.sum(1)
    occurs = (support + confusion.sum(0)[:-1]) > 0
    answered = predicted != number[NO_ANSWER]

    scores: dict[str, Any] = {f"macro_{name}": _plain(v[occurs].mean()) for name, v in per_class.items()}
    scores |= {f"weighted_{name}": _plain((v * support).sum() / len(gold)) for name, v in per_class.items()}
    confidence = torch.tensor([p.confidence for p in predictions], dtype=torch.float64)
    return scores | {
        "accuracy": _plain(tm.multiclass_accuracy(**labels, average="micro")),
        "mcc": _plain(tm.multiclass_matthews_corrcoef(**labels)),
        "calibration_error": _calibration_error(confidence[answered], (predicted == gold)[answered]),
        "unanswered": _plain(1 - answered.float().mean()),
        "n": len(predictions),
        "per_class": {
            name: {metric: _plain(v[at]) for metric, v in per_class.items()} | {"support": int(support[at])}
            for at, name in enumerate(classes)
        },
        "confusion": {"classes": list(classes), "matrix": confusion[:, :-1].tolist()},
    }


def score_probabilities(probabilities: NDArray[np.float64], gold: Sequence[int]) -> dict[str, Any]:
    """`score`, for a column per class and gold classes given by their position."""
    rows = [
        Prediction("", "", "", "", 0, str(true), NO_ANSWER if answer is None else str(answer), 1)
        for true, answer in zip(gold, map(chosen_class, probabilities.tolist()), strict=True)
    ]
    return score(rows, [str(at) for at in range(probabilities.shape[1])])


def score_targets(
    predictions: Sequence[Prediction], classes: Mapping[str, Sequence[str]]
) -> dict[str, dict[str, Any]]:
    """For each target the metrics of all folds pooled, and under "folds" the main ones of each fold."""
    grouped: dict[str, dict[int, list[Prediction]]] = defaultdict(lambda: defaultdict(list))
    for prediction in predictions:
        grouped[prediction.target][prediction.fold].append(prediction)
    results = {}
    for target, folds in grouped.items():
        results[target] = score([p for rows in folds.values() for p in rows], classes[target])
        results[target]["folds"] = [
            {"fold": fold} | {key: scores[key] for key in HEADLINE}
            for fold, rows in folds.items()
            for scores in [score(rows, classes[target])]
        ]
    return results


def _calibration_error(confidence: Tensor, correct: Tensor) -> float | None:
    if not len(confidence):
        return None
    # torchmetrics would give a confidence of exactly 1 a bin of its own.
    confidence = confidence.clamp(max=1 - 1e-9)
    return _plain(tm.binary_calibration_error(confidence, correct.long(), n_bins=CALIBRATION_BINS))


def _plain(value: Tensor) -> float:
    return round(value.item(), 6)
