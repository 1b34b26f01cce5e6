"""The confidence level of an interval."""

from numbers import Real
from statistics import NormalDist

from numeric.errors import InputError


def critical_value(confidence: float) -> float:
    """Return how many standard errors a two-sided normal interval reaches to each side.

    >>> round(critical_value(0.95), 6)
    1.959964
    """
    if not isinstance(confidence, Real) or not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, got {confidence!r:.60}.")
    return -NormalDist().inv_cdf((1 - confidence) / 2)
