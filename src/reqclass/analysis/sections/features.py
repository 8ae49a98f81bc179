"""Which features of a prompt go with a higher validation score."""

import random
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reqclass.analysis.conditions import grouped
from reqclass.analysis.document.blocks import (
    READING,
    SCORE,
    TEXT,
    WHOLE,
    Block,
    Figure,
    Missing,
    P,
    Table,
    Text,
    appendix,
)
from reqclass.analysis.document.drawing import intervals_chart
from reqclass.analysis.prompt_features import (
    DRIFT,
    SET_UP_PARSER,
    Prompt,
    embedded,
    has_parser,
    wording_features,
)
from reqclass.analysis.sections.remedies import search_command
from reqclass.analysis.statistics import LEVEL, TooLittleDataError
from reqclass.analysis.statistics.mixed_model import (
    Effect,
    Features,
    MixedFit,
    check_enough,
    fit_mixed_model,
    least_squares,
)
from reqclass.analysis.trajectories import Trajectory
from reqclass.errors import UserError

_MOST_WORDS = 25_000  # to parse and embed, which takes two cores about ten seconds


class _Scored(NamedTuple):
    search: int
    prompt: Prompt
    previous: Prompt
    score: float
    is_final: bool


def features(trajectories: Sequence[Trajectory], all_searches: bool) -> Iterator[Block]:
    objectives = grouped(trajectories, lambda each: each.steps[0].measure)
    objective, alike = max(objectives.items(), key=lambda each: len(each[1]))
    chosen = alike if all_searches else _sample(alike)
    prompts = _distinct_prompts(chosen)
    searches = len({each.search for each in prompts})
    remedy = search_command([each.condition for each in alike], "method=bt_ape,pe2", "seed=0,1,2,3,4")
    try:
        check_enough(len(prompts), searches)
        if not has_parser():
            yield Missing("This model needs spaCy and its English parser.", SET_UP_PARSER)
            return
        values = wording_features([each.prompt for each in prompts])
        try:
            values[DRIFT] = _drifts(prompts)
        except UserError as error:
            yield Missing(f"The {DRIFT} is left out. {error}")
        fit = fit_mixed_model(values, [each.score for each in prompts], [each.search for each in prompts])
    except TooLittleDataError as error:
        yield Missing(str(error), remedy)
        return
    yield Text(
        f"A linear mixed model (REML) of the validation {objective} on standardised features of the class "
        "definitions, with an intercept for each search. A prompt that several searches share on one split "
        "counts once. The proposer chose these prompts, so the model shows what goes together, "
        "not what an edit would cause."
    )
    if len(alike) < len(trajectories):
        yield Text(f"Searches that rank by another score are left out: {len(trajectories) - len(alike):,}.")
    if len(chosen) < len(alike):
        yield Text(
            f"It rests on a random {len(chosen):,} of the {len(alike):,} searches. "
            "--all-searches takes all, and longer."
        )
    columns = {
        "Prompts": WHOLE,
        "Searches": WHOLE,
        "Marginal R²": SCORE,
        "Conditional R²": SCORE,
        "ICC": SCORE,
    }
    caption = (
        "Marginal R² is what the features explain, and conditional R² what they and the searches do. "
        "The ICC is the searches' share of the rest."
    )
    yield Table("feature-model", caption, columns, [(len(prompts), searches, *fit[1:])])
    yield from _effects(fit, values, prompts, remedy)
    rows = []
    for each, *measured in zip(prompts, *values.values(), strict=True):
        own = chosen[each.search]
        rows.append((own.setting, own.condition.name, own.run.seed, own.fold, each.score, *measured))
    names = "setting", "search", "seed", "fold", "score", *values
    yield appendix("prompt-features", "Each prompt's features:", names, rows)


def _sample(trajectories: Sequence[Trajectory]) -> list[Trajectory]:
    """Whole searches, up to a number of words."""
    order = random.Random(0).sample(range(len(trajectories)), len(trajectories))
    texts: set[str] = set()
    words, chosen = 0, []
    for at in order:
        if words > _MOST_WORDS:
            break
        new = {text for step, _ in trajectories[at].scored for text in step.definitions.values()} - texts
        texts |= new
        words += sum(len(text.split()) for text in new)
        chosen.append(at)
    return [trajectories[at] for at in sorted(chosen)]


def _distinct_prompts(trajectories: Sequence[Trajectory]) -> list[_Scored]:
    """Searches with one seed begin alike, and a short one may be the start of a long one."""
    seen: dict[Hashable, _Scored] = {}
    for number, each in enumerate(trajectories):
        previous, (final, _) = None, each.best
        for step, score in each.scored:
            prompt = tuple(step.definitions.values())
            key = each.setting, each.condition.model, each.run.seed, each.fold, prompt, score
            first = seen.get(key) or _Scored(number, prompt, previous or prompt, score, is_final=False)
            seen[key] = first._replace(is_final=first.is_final or step is final)
            previous = prompt
    return list(seen.values())


def _drifts(prompts: Sequence[_Scored]) -> list[float]:
    now, before = np.split(
        embedded([*(each.prompt for each in prompts), *(each.previous for each in prompts)]), 2
    )
    drifts: list[float] = (1 - (now * before).sum(1)).round(9).clip(min=0).tolist()
    return drifts


def _effects(fit: MixedFit, values: Features, prompts: Sequence[_Scored], remedy: str) -> Iterator[Block]:
    finals = [at for at, each in enumerate(prompts) if each.is_final]
    of_finals = {name: [column[at] for at in finals] for name, column in values.items() if name != DRIFT}
    try:
        signs, lack = least_squares(of_finals, [prompts[at].score for at in finals]), []
    except TooLittleDataError as error:
        signs, lack = {}, [Missing(str(error), remedy)]
    columns = {
        "Feature": TEXT,
        "Per SD": "+.4f",
        "95% from": "+.4f",
        "95% to": "+.4f",
        "p": P,
        "Holm": P,
        "On final prompts": "+.4f",
        "Reading": READING,
    }
    rows = [
        (name, *effect, signs.get(name), _reading(name, effect, signs))
        for name, effect in fit.effects.items()
    ]
    yield Table(
        "feature-effects",
        "The change in score for one SD more of a feature, with the others held. "
        "The sign check is least squares on each search's best prompt.",
        columns,
        rows,
    )
    chart = intervals_chart(
        {name: effect[:3] for name, effect in fit.effects.items()}, "change in validation score per SD"
    )
    yield Figure("feature-effects", "The coefficients, with 95% intervals before correction.", chart)
    if dropped := [name for name in values if name not in fit.effects]:
        yield Text(f"Left out, as they do not vary or follow from the others: {', '.join(dropped)}.")
    yield from lack


def _reading(name: str, effect: Effect, signs: Mapping[str, float]) -> str:
    if effect.p_holm >= LEVEL:
        return "Noise could explain this, which does not show that the feature has no effect."
    link = f"More of it goes with a {'higher' if effect.coefficient > 0 else 'lower'} score"
    if name == DRIFT:
        return f"{link}; that describes the search, and is no advice for writing a prompt."
    if name not in signs:
        return f"{link}, but the final prompts could not be used to check that."
    if signs[name] * effect.coefficient > 0:
        return f"{link}, and the final prompts agree; that does not show a cause."
    return f"{link}, but the final prompts disagree, so it is no advice for writing a prompt."
