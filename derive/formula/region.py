"""The ranges of eta and sd on which a formula is judged."""

import math
from bisect import bisect_left
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from derive.algebra.terms import Term, call
from derive.algebra.variables import ETA, SIGMA
from derive.model import Model
from derive.quantity.definition import Quantity
from derive.quantity.existence import require_expectations
from derive.quantity.limits import Limit
from numeric.arguments import Range, checked_range
from numeric.errors import InputError
from numeric.spread import chosen_spread

LARGEST_LIMIT = 1e4
# The default range of sd stops this far toward an infinite mean.
SHORT_OF_INFINITE = 0.9
SD_STEP = 0.01
_ROOT_SCALE = 10**20


def decimal(value: float) -> Fraction:
    """A float means the decimal that it prints as."""
    return Fraction(value if isinstance(value, int | Fraction) else repr(float(value)))


class Region(NamedTuple):
    """Ranges of eta and sd. Their ends mean decimals: those of eta, and the exact `variances`."""

    etas: Range
    sds: Range
    variances: tuple[Fraction, Fraction]

    @classmethod
    def of(cls, etas: Range, sds: Range) -> "Region":
        return cls(etas, sds, (decimal(sds[0]) ** 2, decimal(sds[1]) ** 2))

    def box(self) -> dict[Term, tuple[Fraction, Fraction]]:
        """Return a box that holds the region. It is a little wider where a root is irrational."""
        (left, right), (least, most) = map(decimal, self.etas), self.variances
        return {ETA: (left, right), SIGMA: (_roots(least)[0], _roots(most)[1])}

    def holds(self, eta: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """Mark the doubles that lie in the region. The one nearest to an end such as 0.1 may not."""
        axes = (self.box()[ETA], eta, 1), (self.variances, sd, 2)
        rows, columns = (
            [low <= Fraction(x) ** power <= high for x in points.flat] for (low, high), points, power in axes
        )
        return np.outer(rows, columns)

    def nearest(self, eta: Fraction, sd: Fraction) -> dict[Term, Term | Fraction]:
        variance = min(max(sd**2, self.variances[0]), self.variances[1])
        sigma = sd if variance == sd**2 else call("sqrt", variance)
        return {ETA: min(max(eta, decimal(self.etas[0])), decimal(self.etas[1])), SIGMA: sigma}


def _roots(variance: Fraction) -> tuple[Fraction, Fraction]:
    scale = variance.denominator * _ROOT_SCALE
    low = Fraction(math.isqrt(int(variance * scale**2)), scale)
    return low, low if low**2 == variance else low + Fraction(1, scale)


def region_asked(model: Model, sides: list[Quantity], limit: Limit, eta: Any, sd: Any, var: Any) -> Region:
    """Return the ranges given, or else the limit's, once no expectation of the `sides` is infinite there."""

    def require(high: float) -> None:
        model.require_mean(high)
        for side in sides:
            require_expectations(side, model, sd=high)

    def is_too_wide(high: float) -> bool:
        try:
            require(high / SHORT_OF_INFINITE)
        except InputError:
            return True
        return False

    etas = limit.etas if eta is None else checked_range("eta", eta, -LARGEST_LIMIT, LARGEST_LIMIT)
    if sd is None and var is None:
        low, high = limit.sds
        require(SD_STEP)
        if is_too_wide(high):
            steps = [round(k * SD_STEP, 2) for k in range(1, round(high / SD_STEP))]
            high = steps[max(0, bisect_left(steps, True, key=is_too_wide) - 1)]
        return Region.of(etas, (low if low < high else 0.0, high))
    low, high = checked_range(*chosen_spread(sd, var), 0, LARGEST_LIMIT)
    in_variances = Region(etas, (math.sqrt(low), math.sqrt(high)), (decimal(low), decimal(high)))
    region = Region.of(etas, (low, high)) if var is None else in_variances
    require(region.sds[1])
    return region
