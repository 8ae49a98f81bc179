"""Numbers and lists as people read them."""

from collections import Counter
from collections.abc import Iterable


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


def listed(names: Iterable[str], most: int = 30) -> str:
    shown = [repr(name[:60]) for name in dict.fromkeys(names) if name]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return (", ".join(shown[:most]) or "nothing") + more


def counted(words: Counter[str], most: int = 30) -> str:
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(f"{word[:60]!r} ({count}x)" for word, count in words.most_common(most)) + more
