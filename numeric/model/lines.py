"""The closed forms: links and laws under which g is a straight line, in float64 and in mpmath."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.model.laws import LAWS, Law
from numeric.model.links import LOG, LOGIT, PROBIT, Link

_NORMAL = LAWS["normal"]


class Straight(NamedTuple):
    """g = intercept + slope * eta."""

    intercept: Any
    slope: Any
    attenuation: Any


class Shrunk(NamedTuple):
    """g = eta / sqrt(1 + v / w), where w = latent_variance(π) is the variance of the link's own law."""

    latent_variance: Callable[[Any], Any]

    def floats(self, sd: FloatArray) -> Straight:
        ratio = sd / math.sqrt(self.latent_variance(math.pi))
        root = np.hypot(1, ratio)
        return Straight(0.0, 1 / root, ratio / root * (ratio / (root + 1)))

    def drift(self, eta: FloatArray, line: Straight) -> FloatArray | None:
        """Return ∂g/∂v, if it has a closed form."""
        return -eta * line.slope**3 / (2 * self.latent_variance(math.pi))

    def precise(self, mp: Any, variance: Fraction) -> Straight:
        slope = 1 / mp.sqrt(1 + mp.convert(variance) / self.latent_variance(mp.pi))
        return Straight(0, slope, 1 - slope)


class Shifted(NamedTuple):
    """The log link: g = eta + log E exp(b), and q² is q at twice the eta and twice the sd."""

    law: Law

    def floats(self, sd: FloatArray) -> Straight:
        intercept = sd.copy()
        if (spread := sd > 0).any():
            self.law.require_exponential_mean(np.nanmax(sd) ** 2)
            intercept[spread] = self.law.log_mean_exp(sd[spread])
        return Straight(intercept, 1 + 0 * sd, 0 * sd)

    def drift(self, eta: FloatArray, line: Straight) -> FloatArray | None:
        return np.where(np.isnan(eta), eta, line.slope / 2) if self.law == _NORMAL else None

    def precise(self, mp: Any, variance: Fraction) -> Straight:
        self.law.require_exponential_mean(variance)
        if self.law == _NORMAL:  # kept exact, because g can be 0
            return Straight(variance / 2, Fraction(1), Fraction(0))
        return Straight(self.law.mp_log_mean_exp(mp, mp.sqrt(variance)), Fraction(1), Fraction(0))

    def require_variance(self, variance: Any) -> None:
        try:
            self.law.require_exponential_mean(4 * variance)
        except InputError:
            raise InputError(
                f"Under the log link, the law {self.law.label} gives q an infinite variance: "
                f"E exp(2b) does not exist at sd = {math.sqrt(variance):g}."
            ) from None


_SHRUNK = {
    (PROBIT, _NORMAL): Shrunk(lambda pi: 1),
    (LOGIT, LAWS["bridge"]): Shrunk(lambda pi: pi**2 / 3),
}


def line_of(link: Link, law: Law) -> Shrunk | Shifted | None:
    return Shifted(law) if link is LOG else _SHRUNK.get((link, law))
