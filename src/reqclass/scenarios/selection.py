"""The rows on which a sweep judges its trials."""

from collections.abc import Sequence

from reqclass.data.requirements import Dataset
from reqclass.errors import UserError
from reqclass.scenarios.sampling import deal
from reqclass.scenarios.splits import OUTSIDE, Scenario, Split, strata_of
from reqclass.storage import derive_seed

_PARTS = 3


def selection_split(
    dataset: Dataset, scenario: Scenario, splits: Sequence[Split], seed: int, repeat: int
) -> Split:
    """The run's split without its test rows. A stratified third of the others takes their place.

    Every repeat keeps `seed`, since under another seed today's test rows would be training rows.
    """
    if not scenario.saves_classifier:
        raise UserError(
            f"Under scenario={scenario.name} every row is a test row of some fold, so a sweep has none to "
            "choose by. Use scenario=holdout or scenario=final, or a sweep with 'select: false'."
        )
    (split,) = splits
    rows = [dataset.by_id[row] for row in split.ids(*OUTSIDE)]
    strata, groups = strata_of(rows), [row.text_key for row in rows]
    if len(set(groups)) < _PARTS:
        raise UserError(f"A sweep needs at least {_PARTS} distinct rows that are not test rows.")
    parts = deal(strata, groups, _PARTS, derive_seed(seed, "selection", repeat // _PARTS))
    held = dict.fromkeys(row.id for row, part in zip(rows, parts, strict=True) if part == repeat % _PARTS)
    kept = {role: tuple(row for row in split.ids(role) if row not in held) for role in OUTSIDE}
    return Split(0, {**{role: ids for role, ids in kept.items() if ids}, "test": tuple(held)})
