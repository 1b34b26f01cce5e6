"""The links and laws whose g is a straight line."""

from typing import NamedTuple

import numpy as np

from numeric.laws import Law
from numeric.laws.bridge import Bridge
from numeric.links import LOG, LOGIT, PROBIT, Link
from numeric.spread import FloatArray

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
        spread = (sd > 0) & np.isfinite(sd)
        intercept = sd.copy()
        if (sd > 0).any():
            law.require_exponential_mean(np.nanmax(sd) ** 2)
            intercept[spread] = law.log_mean_exp(sd[spread])
        return Line(intercept, 1 + 0 * sd, 0 * sd)
    if link in (PROBIT, LOGIT) and (unit := _UNITS.get((link.name, law.name))):
        root = np.hypot(unit, sd)
        return Line(0.0, unit / root, np.where(np.isinf(sd), 1, sd / root * (sd / (root + unit))))
    return None
