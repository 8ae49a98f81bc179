"""Numbers as people read them."""


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return count(max(1, round(seconds)), "second")
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"


def money(amount: float) -> str:
    """
    >>> money(12.345), money(0.00123)
    ('12.35', '0.0012')
    """
    return f"{amount:,.2f}" if amount >= 0.1 else f"{amount:.2g}"
