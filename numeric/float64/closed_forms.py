"""Where g is a straight line: everywhere for some links and laws, and in the limit for the others."""

from typing import NamedTuple

import numpy as np

from numeric.arrays import FloatArray
from numeric.model.laws import Law
from numeric.model.laws.bridge import Bridge
from numeric.model.links import LOG, LOGIT, PROBIT, Link

# g = eta / sqrt(1 + (sd / unit)²)
_UNITS = {(PROBIT.name, "normal"): 1.0, (LOGIT.name, "bridge"): Bridge.unit}


class Line(NamedTuple):
    """g = intercept + slope * eta."""

    intercept: FloatArray | float
    slope: FloatArray | float
    attenuation: FloatArray | float


def line_of(link: Link, law: Law, sd: FloatArray) -> Line | None:
    """Return g for a centred law, if it is known to be a line."""
    if link is LOG:
        intercept = sd.copy()
        if (spread := sd > 0).any():
            law.require_exponential_mean(np.nanmax(sd) ** 2)
            intercept[spread] = law.log_mean_exp(sd[spread])
        return Line(intercept, 1 + 0 * sd, 0 * sd)
    if link in (PROBIT, LOGIT) and (unit := _UNITS.get((link.name, law.name))):
        return _shrunken(sd / unit)
    return None


def limit_of(link: Link, law: Law, sd: FloatArray, side: int) -> Line:
    """Return the slope and the attenuation at eta = -side * infinity. The heavier of two tails sets them."""
    if not link.tails:
        return Line(np.nan, np.nan, np.nan)
    link_power, (power, rate) = link.tails[side < 0].power, law.decay(sd, side)
    if power == link_power == 2:
        return _shrunken(1 / rate)
    if power == link_power and isinstance(law, Bridge):  # 1 - rate would cancel at a small sd
        return _shrunken(sd / law.unit)
    slope = np.minimum(rate, 1) if power == link_power == 1 else float(power >= link_power)
    return Line(np.nan, slope, 1 - slope)


def _shrunken(ratio: FloatArray) -> Line:
    """Return g = eta / sqrt(1 + ratio²)."""
    root = np.hypot(1, ratio)
    return Line(0.0, 1 / root, ratio / root * (ratio / (root + 1)))
