"""What all figures share: their look, and text that stays text."""

import io
import math
import textwrap
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reqclass.analysis.document.blocks import printable

Arguments = ParamSpec("Arguments")

GREY = "#6b7280"
# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vP"
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "reqclass",  # the same runs give the same file
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "lines.markersize": 4.5,
}


def drawn(draw: Callable[Arguments, Figure]) -> Callable[Arguments, bytes]:
    """Turns a function that makes a figure into one that gives SVG."""

    @wraps(draw)
    def as_svg(*arguments: Arguments.args, **named: Arguments.kwargs) -> bytes:
        with matplotlib.style.context(["default", _STYLE]), io.BytesIO() as file:
            draw(*arguments, **named).savefig(file, format="svg", metadata={"Date": None, "Creator": None})
            return file.getvalue()

    return as_svg


def panels(
    count: int, width: float, height: float, across: int = 3, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Each of this many inches."""
    columns, rows = min(count, across), math.ceil(count / across)
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def look(number: int) -> dict[str, Any]:
    """Of the nth series."""
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def label(text: str, width: int = 36) -> str:
    return textwrap.fill(printable(text), width, max_lines=3, placeholder="…", break_on_hyphens=False)


def add_legend(figure: Figure, lines: Mapping[str, Any]) -> None:
    # Names go in afterwards, since matplotlib drops those that start with "_".
    legend = figure.legend(list(lines.values()), ["name"] * len(lines), loc="outside right upper")
    for text, name in zip(legend.get_texts(), lines, strict=True):
        text.set_text(label(name))


@drawn
def intervals_chart(intervals: Mapping[str, tuple[float, float, float]], axis: str) -> Figure:
    """Each is an estimate and its two ends."""
    figure, (axes,) = panels(1, 7, 0.9 + 0.34 * len(intervals))
    middles, lows, highs = zip(*intervals.values(), strict=True)
    rows = range(len(intervals))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, lows, highs, color=_COLOURS[0])
    axes.plot(middles, rows, linestyle="", **look(0))
    axes.set_yticks(rows, [label(name, 48) for name in intervals])
    axes.set(xlabel=label(axis, 70), ylim=(len(intervals) - 0.4, -0.6))
    axes.grid(axis="x")
    return figure
