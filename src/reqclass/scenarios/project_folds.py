"""Which projects are tested together. These folds do not depend on the seed."""

import random
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations

from reqclass.errors import UserError

# Dalpiaz, Dell'Anna, Aydemir and Çevikol (2019), for the 15 PROMISE projects.
_DALPIAZ = "3,9,11 1,5,12 6,10,13 1,8,14 3,12,15 2,5,11 6,9,14 7,8,13 2,4,15 4,7,10"
_SEARCH_STEPS = 20_000


def dalpiaz_folds(sizes: Mapping[str, int]) -> list[list[str]]:
    folds = [fold.split(",") for fold in _DALPIAZ.split()]
    if set(sizes) != {project for fold in folds for project in fold}:
        raise UserError("scenario.folds=dalpiaz needs PROMISE's projects 1 to 15. Use balanced or project.")
    return folds


def balanced_folds(sizes: Mapping[str, int], n_folds: int, repeats: int) -> list[list[str]]:
    """Folds of about equal size that test each project `repeats` times, and no two together twice.

    >>> sorted(balanced_folds({"a": 9, "b": 5, "c": 4, "d": 1}, n_folds=2, repeats=1))
    [['a', 'd'], ['b', 'c']]
    """
    projects = sorted(sizes, key=lambda project: (-sizes[project], project))
    if n_folds > len(projects):
        raise UserError(
            f"scenario.outer_folds={n_folds} needs as many projects. At most {len(projects)} would fit."
        )
    if repeats == 2 and len(projects) > n_folds * (n_folds - 1) // 2:
        raise UserError(
            f"{n_folds} folds cannot test {len(projects)} projects twice without repeating a pair. "
            "Raise scenario.outer_folds or set scenario.repeats=1."
        )
    seats = _levelled_seats(tuple(sizes[project] for project in projects), n_folds, repeats)
    return [
        sorted(project for project, seat in zip(projects, seats, strict=True) if fold in seat)
        for fold in range(n_folds)
    ]


def _seats(n_projects: int, n_folds: int, repeats: int) -> list[tuple[int, ...]]:
    """For each project the folds that test it, such that the folds hold equally many projects."""
    if repeats == 1:
        return [(project % n_folds,) for project in range(n_projects)]
    # Two projects meet twice only if they have the same pair of folds, so hand out each pair once.
    pairs = sorted(combinations(range(n_folds), 2), key=lambda pair: _ring_order(pair, n_folds))
    return list(pairs[:n_projects])


def _ring_order(pair: tuple[int, int], n_folds: int) -> tuple[int, int]:
    """Neighbours on a ring of folds come first, then the farthest pairs: each round loads all folds alike."""
    distance = min(pair[1] - pair[0], n_folds - pair[1] + pair[0])
    return (0 if distance == 1 else n_folds - distance), pair[0]


@cache  # every job of a multirun asks for the same
def _levelled_seats(sizes: tuple[int, ...], n_folds: int, repeats: int) -> Sequence[tuple[int, ...]]:
    """Let projects swap seats until the folds' row counts are close (threshold accepting)."""
    generator, seats = random.Random(0), _seats(len(sizes), n_folds, repeats)
    totals = [0] * n_folds
    for size, seat in zip(sizes, seats, strict=True):
        for fold in seat:
            totals[fold] += size
    spread = sum(total**2 for total in totals)
    best, best_spread = list(seats), spread
    for step in range(_SEARCH_STEPS):
        a, b = generator.sample(range(len(sizes)), 2)
        trial = list(totals)
        for fold in seats[a]:
            trial[fold] += sizes[b] - sizes[a]
        for fold in seats[b]:
            trial[fold] += sizes[a] - sizes[b]
        trial_spread = sum(total**2 for total in trial)
        tolerance = (sum(sizes) / len(sizes)) ** 2 / 2 * (1 - step / _SEARCH_STEPS)
        if trial_spread <= spread + tolerance:
            seats[a], seats[b] = seats[b], seats[a]
            totals, spread = trial, trial_spread
            if spread < best_spread:
                best, best_spread = list(seats), spread
    return best
