"""Confidence intervals: Wald's on any scale, and Fieller's for a ratio."""

import math
from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.inference.linearised import Function


class Interval(NamedTuple):
    """Numbers, or arrays of one shape."""

    estimate: Any
    se: Any = np.nan
    low: Any = np.nan
    high: Any = np.nan


@dataclass(frozen=True)
class Scale:
    """An increasing map from the scale on which an interval is symmetric to the scale that is reported."""

    back: Function
    slope: Function


IDENTITY = Scale(np.positive, np.ones_like)
LOG = Scale(np.exp, np.exp)
LOGIT = Scale(lambda x: np.exp(-np.logaddexp(0, -x)), lambda x: np.exp(-abs(x)) / (1 + np.exp(-abs(x))) ** 2)


def critical_value(confidence: float, degrees_of_freedom: float = math.inf) -> float:
    """Return how many standard errors a two-sided interval reaches to each side: normal, or Student's t.

    >>> round(critical_value(0.95), 6), round(critical_value(0.95, 10), 6)
    (1.959964, 2.228139)
    """
    if not isinstance(confidence, Real) or not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, got {confidence!r:.60}.")
    if degrees_of_freedom == math.inf:
        return -NormalDist().inv_cdf((1 - confidence) / 2)
    from scipy.special import stdtrit

    return -float(stdtrit(degrees_of_freedom, (1 - confidence) / 2))


def wald(value: Any, se: Any, critical: float, scale: Scale = IDENTITY) -> Interval:
    """Return `value` ± `critical` standard errors, carried to the reported scale. A NaN `se` gives no limits.

    >>> print(np.round(wald(0.0, 0.5, 2, LOG), 3))
    [1.    0.5   0.368 2.718]
    """
    if np.isnan(se).all():
        return Interval(scale.back(value), se, se, se)
    reach = critical * se
    return Interval(
        scale.back(value), scale.slope(value) * se, scale.back(value - reach), scale.back(value + reach)
    )


def fieller(top: float, bottom: float, covariance: FloatArray, critical: float) -> Interval:
    """Return top / bottom, its delta-method se, and the ratios r where top - r * bottom could be 0.

    Those ratios are unbounded when `bottom` itself is within `critical` standard errors of 0.

    >>> fieller(1, 1, np.eye(2), 1.96)[2:]
    (-inf, inf)
    """
    ratio = top / bottom
    # Written for the distance from `ratio`, the quadratic loses no digits when the interval is narrow.
    variance = np.maximum(covariance[0, 0] - 2 * ratio * covariance[0, 1] + ratio**2 * covariance[1, 1], 0)
    tilt = critical**2 * (ratio * covariance[1, 1] - covariance[0, 1])
    leading = bottom**2 - critical**2 * covariance[1, 1]
    se = np.sqrt(variance) / abs(bottom)
    if leading <= 0:
        return Interval(ratio, se, -np.inf, np.inf)
    reach = np.sqrt(tilt**2 + leading * critical**2 * variance)
    return Interval(ratio, se, ratio + (tilt - reach) / leading, ratio + (tilt + reach) / leading)
