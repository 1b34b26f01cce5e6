"""The checks on a whole number, a range and a choice, which every function shares."""

import numbers
from collections.abc import Collection
from typing import Any

from numeric.errors import InputError

Range = tuple[float, float]


def whole_number(name: str, value: Any, least: int, most: int) -> int:
    """Return `value` as an int, if it is a whole number from `least` to `most`.

    >>> whole_number("digits", 2.5, 1, 1000)
    Traceback (most recent call last):
    numeric.errors.InputError: digits must be a whole number from 1 to 1000, got 2.5.
    """
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
        shown = "a huge number" if isinstance(value, int) and abs(value) > 10**40 else f"{value!r:.60}"
        raise InputError(f"{name} must be a whole number from {least} to {most}, got {shown}.")
    return int(value)


def checked_range(name: str, limits: Any, least: float, most: float) -> Range:
    """Return (low, high) as floats within [`least`, `most`]. One number is a range of one point.

    >>> checked_range("eta", 2, -10, 10)
    (2.0, 2.0)
    >>> checked_range("sd", (3, 1), 0, 10)
    Traceback (most recent call last):
    numeric.errors.InputError: sd must rise, within [0, 10], got [3, 1].
    """
    try:
        low, high = map(float, (limits, limits) if isinstance(limits, numbers.Real | str) else limits)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a range of two numbers, got {limits!r:.40}.") from None
    if not least <= low <= high <= most:
        raise InputError(f"{name} must rise, within [{least:g}, {most:g}], got [{low:g}, {high:g}].")
    return low, high


def one_of(name: str, value: Any, known: Collection[str]) -> str:
    """Return `value`, if it is among the `known` names.

    >>> one_of("scale", "log", ["odds", "risk"])
    Traceback (most recent call last):
    numeric.errors.InputError: Unknown scale 'log'. Choose from odds, risk.
    """
    if not isinstance(value, str) or value not in known:
        raise InputError(f"Unknown {name} {value!r:.60}. Choose from {', '.join(known)}.")
    return value
