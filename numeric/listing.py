"""Quoting users' labels in a message."""

from collections.abc import Iterable

_LONGEST_LABEL = 60


def listed(labels: Iterable[object], most: int = 12) -> str:
    """Return the first labels in quotes, and how many more there are.

    >>> print(listed(["a", "b", 3, 4], most=2))
    'a', 'b' and 2 more
    """
    shown = [repr(str(label)[:_LONGEST_LABEL]) for label in labels]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
