"""Pictures of a run's results."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

_MOST_CLASSES_WITH_COUNTS = 30


def confusion_picture(title: str, classes: Sequence[str], matrix: Sequence[Sequence[int]]) -> Figure:
    side = min(3.2 + 0.4 * len(classes), 20)
    figure = Figure(figsize=(side, side), layout="constrained")
    draw_confusion(figure.subplots(), title, classes, np.array(matrix))
    return figure


def draw_confusion(axes: Axes, title: str, classes: Sequence[str], counts: NDArray[np.int64]) -> None:
    """Shaded by the share of the gold class. A column more than there are classes is for no answer."""
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    names = [name[:30] for name in classes]
    answers = [*names, "no answer"][: counts.shape[1]]
    axes.set_xticks(range(len(answers)), answers, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set(title=title, xlabel="predicted", ylabel="gold")
    if len(classes) <= _MOST_CLASSES_WITH_COUNTS:
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
