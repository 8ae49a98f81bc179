"""Seeded, stratified ways to divide and to order rows."""

import random
from collections import defaultdict
from collections.abc import Hashable, Sequence


def deal(strata: Sequence[Hashable], groups: Sequence[Hashable], n_parts: int, seed: int) -> list[int]:
    """A part for each row, so that a group stays whole and every stratum is spread evenly.

    Unlike scikit-learn's splitters, this accepts classes with fewer rows than there are parts.

    >>> sorted(deal("aabb", range(4), n_parts=2, seed=0))
    [0, 0, 1, 1]
    """
    members = defaultdict(list)
    for row, group in enumerate(groups):
        members[group].append(row)
    hands = list(members.values())
    random.Random(seed).shuffle(hands)
    rank = {stratum: n for n, stratum in enumerate(dict.fromkeys(strata[rows[0]] for rows in hands))}
    hands.sort(key=lambda rows: (-len(rows), rank[strata[rows[0]]]))  # single rows last, to level the parts

    sizes = [0] * n_parts
    counts: dict[Hashable, list[int]] = defaultdict(lambda: [0] * n_parts)
    part_of = [0] * len(groups)
    for rows in hands:
        own = counts[strata[rows[0]]]
        *_, part = min(zip(own, sizes, range(n_parts), strict=True))
        for row in rows:
            part_of[row] = part
            counts[strata[row]][part] += 1
        sizes[part] += len(rows)
    return part_of


def stratified_order(strata: Sequence[Hashable], seed: int) -> list[int]:
    """A random order of the rows in which every prefix has about the strata's overall shares."""
    generator = random.Random(seed)
    members = defaultdict(list)
    for row, stratum in enumerate(strata):
        members[stratum].append(row)
    place = {}
    for rows in members.values():
        generator.shuffle(rows)
        offset = generator.random()
        place.update({row: (rank + offset) / len(rows) for rank, row in enumerate(rows)})
    return sorted(place, key=place.__getitem__)
