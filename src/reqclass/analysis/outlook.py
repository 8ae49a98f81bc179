"""From cross-validated learning curves: the method to use, its score, and what more labels would buy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from reqclass.analysis.document.drawing import GREY, add_legend, drawn, label, look, panels
from reqclass.analysis.statistics.curves import extrapolate
from reqclass.metrics.intervals import (
    Scores,
    Tested,
    accuracy_interval,
    macro_f1,
    percentile_interval,
    resampled_macro_f1,
)

MORE_LABELS = (20, 40, 80)
_LUCK = 0.14  # the SD of a gain that comes from which rows are added, as a share of the error

Trials = dict[float, list[Tested]]  # by labels learned from, ascending: one for each target and repeat


class Estimate(NamedTuple):
    likely: float
    low: float
    high: float

    @classmethod
    def of(cls, likely: float, draws: Scores) -> "Estimate":
        low, high = percentile_interval(draws)
        return cls(likely, min(low, likely), max(high, likely))


@dataclass(frozen=True)
class Outlook:
    labels: int
    method: str
    curves: Mapping[str, Mapping[float, Estimate]]  # by method and labels, as measured
    leads: Mapping[str, Estimate]  # of the method over each other, with the most labels
    expected: Mapping[int, Estimate]  # by labels to add, from 0
    gains: Mapping[int, Estimate]


def outlook_of(trials: Mapping[str, Trials], classes: int, labels: int, preferred: str) -> Outlook:
    """Another method is chosen only if it beats the preferred one by more than noise."""
    everyone = [tested for own in trials.values() for some in own.values() for tested in some]
    columns = iter(resampled_macro_f1(everyone, classes).T)
    draws = {
        name: np.column_stack([np.mean([next(columns) for _ in some], 0) for some in own.values()])
        for name, own in trials.items()
    }
    scores = {
        name: np.array(
            [
                np.mean([macro_f1(each.gold, each.predicted, classes) for each in some])
                for some in own.values()
            ]
        )
        for name, own in trials.items()
    }

    def lead(first: str, second: str) -> Estimate:
        return Estimate.of(
            float(scores[first][-1] - scores[second][-1]), draws[first][:, -1] - draws[second][:, -1]
        )

    ahead = [name for name in trials if lead(name, preferred).low > 0]
    method = max(ahead, key=lambda name: scores[name][-1], default=preferred)
    curves = {
        name: dict(zip(own, map(Estimate.of, scores[name].tolist(), draws[name].T), strict=True))
        for name, own in trials.items()
    }
    leads = {name: lead(method, name) for name in trials if name != method}
    ahead_of_now = _forecast(list(trials[method]), np.vstack([scores[method], draws[method]]), labels)
    return Outlook(labels, method, curves, leads, *ahead_of_now)


def _forecast(
    sizes: Sequence[float], curves: Scores, labels: int
) -> tuple[dict[int, Estimate], dict[int, Estimate]]:
    """Scores and gains by labels to add. The first curve is the measured one, and the others are drawn."""
    more = np.array([0, *MORE_LABELS])
    # By Laplace's rule, or a dozen rows without an error would promise a perfect score.
    continued = extrapolate(sizes, (curves * labels + 1) / (labels + 2), (labels + more).tolist())
    now = float(continued[0, 0])
    luck = np.random.default_rng(0).normal(size=(len(curves), 1)) * _LUCK * np.sqrt(more / (labels + more))
    gains = continued - continued[:, :1] + luck * (1 - now)
    # Resampling cannot show errors that so few rows happen not to hold. Wilson's interval can.
    low, high = accuracy_interval(round(now * labels), labels)
    expected, gained = {}, {}
    for at, added in enumerate(more.tolist()):
        gain = float((continued[:, at] - continued[:, 0]).mean())
        drawn_score, kept = Estimate.of(now + gain, continued[:, 0] + gains[:, at]), 1 - gain / (1 - now)
        expected[added] = Estimate(
            now + gain, min(drawn_score.low, 1 - (1 - low) * kept), min(1, max(drawn_score.high, high))
        )
        gained[added] = Estimate.of(gain, gains[:, at])
    return expected, {added: gained[added] for added in MORE_LABELS}


@drawn
def outlook_chart(outlook: Outlook, title: str) -> Figure:
    figure, (axes,) = panels(1, 8, 3.8)
    lines = {}
    for number, (name, curve) in enumerate(outlook.curves.items()):
        style, (scores, lows, highs) = look(number), zip(*curve.values(), strict=True)
        (lines[f"{name}, measured"],) = axes.plot(list(curve), scores, **style)
        axes.fill_between(list(curve), lows, highs, color=style["color"], alpha=0.14, linewidth=0)
        if name == outlook.method:
            ahead = {max(curve): curve[max(curve)]} | {
                outlook.labels + more: each for more, each in outlook.expected.items()
            }
            scores, lows, highs = zip(*ahead.values(), strict=True)
            (lines[f"{name}, expected"],) = axes.plot(
                list(ahead), scores, "--", markerfacecolor="white", markevery=slice(1, None), **style
            )
            axes.fill_between(list(ahead), lows, highs, color=style["color"], alpha=0.07, linewidth=0)
    lines["your labels now"] = axes.axvline(outlook.labels, color=GREY, linestyle=":")
    axes.set(
        title=label(title, 70),
        xlabel="labelled rows",
        ylabel="macro-F1, with its 95% interval",
        xlim=(0, None),
    )
    axes.grid()
    add_legend(figure, lines)
    return figure
