"""Sorting rows into those with a closed form, those with no answer, and those that need quadrature.

The functions take flat arrays, where sd has the same length or length 1.
"""

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.closed_forms import IDENTITY, at_infinity, in_closed_form, on_line
from numeric.float64.curve import Curve
from numeric.model import Model
from numeric.quantities import NamedQuantity

# The drift at sd = 0 is a limit, for which the first stands. Under a user's link its integrand is of size
# 1/sd, and below the second its rounding exceeds the drift's own change.
_LEAST_SD_OF_DRIFT, _LEAST_SD_OF_OWN_DRIFT = 1e-30, 2e-7


def values(quantity: NamedQuantity, eta: FloatArray, sd: FloatArray, model: Model) -> FloatArray:
    if quantity.inverted:
        return _inverse(quantity, eta, sd, model) - float(model.shift)
    eta = eta + float(model.shift) if model.shift else eta
    if (known := in_closed_form(quantity.needs, eta, sd, model)) is not None:
        return quantity.of(known)
    if "drift" in quantity.needs and model.own_variance != 0:
        sd = np.maximum(sd, _LEAST_SD_OF_DRIFT if model.link.tails else _LEAST_SD_OF_OWN_DRIFT)
    curve, sd = Curve(model), np.broadcast_to(sd, eta.shape)
    regular = np.isfinite(eta) & (sd > 0)
    if regular.all():
        return curve.in_bulk(quantity, eta, sd)
    result = quantity.of(on_line(eta + 0 * sd, IDENTITY, model.link))
    result[regular] = curve.in_bulk(quantity, eta[regular], sd[regular])
    plain = np.isfinite(eta) & (sd == 0)
    if "shortfall" in quantity.needs and not model.link.tails and plain.any():
        # A user's 1 - f may cancel, which only the curve knows how to mend.
        least = np.full(plain.sum(), np.finfo(float).tiny)
        result[plain] = Curve(Model(model.link, "two-point")).values(quantity, eta[plain], least)
    for side in (1, -1):
        if (rows := (eta == -side * np.inf) & (sd > 0)).any():
            result[rows] = quantity.of(at_infinity(model, sd[rows], side))
    return result


def differences(eta0: FloatArray, eta1: FloatArray, sd: FloatArray, model: Model) -> FloatArray:
    """Return g(eta1) - g(eta0)."""
    width, shift = eta1 - eta0, float(model.shift)
    if model.line:
        return model.line.floats(sd).slope * width
    result, sd = np.where(np.isnan(sd), np.nan, width), np.broadcast_to(sd, width.shape)
    if (rows := np.isfinite(eta0) & np.isfinite(eta1) & (width != 0) & (sd > 0)).any():
        result[rows] = Curve(model).contrast(eta0[rows] + shift, eta1[rows] + shift, width[rows], sd[rows])
    return result


def _inverse(quantity: NamedQuantity, g: FloatArray, sd: FloatArray, model: Model) -> FloatArray:
    if model.line:
        line = model.line.floats(sd)
        return (g - line.intercept) / line.slope
    result = np.where(np.isnan(sd), np.nan, g)
    if (rows := np.isfinite(result) & (sd > 0)).any():
        result[rows] = Curve(model).in_bulk(quantity, g[rows], np.broadcast_to(sd, g.shape)[rows])
    return result
