"""One plain sentence on what a test does and does not show."""

from reqclass.analysis.statistics import LEVEL


def reading(
    first: str,
    second: str,
    difference: float,
    p_holm: float,
    where: str,
    limit: str,
    verb: str = "scores higher than",
) -> str:
    """
    >>> reading("a", "b", -0.1, 0.01, "on these rows", "of other rows")
    'b scores higher than a on these rows, by more than noise; that says nothing of other rows.'
    """
    if p_holm >= LEVEL:
        return f"Noise could explain the gap between {first} and {second}; that does not make them equal."
    ahead, behind = (first, second) if difference > 0 else (second, first)
    return f"{ahead} {verb} {behind} {where}, by more than noise; that says nothing {limit}."
