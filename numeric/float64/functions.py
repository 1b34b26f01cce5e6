"""Sorting rows into those with a closed form, those with no answer, and those that need quadrature.

The functions take flat arrays, where sd has the same length or length 1.
"""

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.closed_forms import IDENTITY, at_infinity, in_closed_form, on_line
from numeric.float64.curve import Curve
from numeric.model import Model
from numeric.quantities import NamedQuantity

# Below the first sd, v is about to underflow. Under a user's link its integrand is of size 1/sd, and
# below the second its rounding exceeds the drift's own change.
_LEAST_SD_OF_DRIFT, _LEAST_SD_OF_OWN_DRIFT = 1e-150, 2e-7
# Stands for sd = 0 under a law whose shape changes with sd.
_SD_OF_LIMIT = 1e-30


def values(quantity: NamedQuantity, eta: FloatArray, sd: FloatArray, model: Model) -> FloatArray:
    if quantity.inverted:
        return _inverse(quantity, eta, sd, model) - float(model.shift)
    eta = eta + float(model.shift) if model.shift else eta
    if (known := in_closed_form(quantity.needs, eta, sd, model)) is not None:
        return quantity.of(known)
    if drifting := "drift" in quantity.needs and model.own_variance != 0:
        sd = _drifting_sd(sd, model)
    curve, sd = Curve(model), np.broadcast_to(sd, eta.shape)
    regular = np.isfinite(eta) & (sd > 0)
    if regular.all():
        return curve.in_bulk(quantity, eta, sd)
    result = quantity.of(on_line(eta + 0 * sd, IDENTITY, model.link))
    result[regular] = curve.in_bulk(quantity, eta[regular], sd[regular])
    plain = np.isfinite(eta) & (sd == 0)
    if drifting and model.link.tails and plain.any():
        # With no spread it is f''/(2 f'). No small sd can stand in, as a heavy tail outweighs any tiny f.
        (lower, upper), x = model.link.tails, eta[plain]
        result[plain] = np.where(x <= 0, lower.bend(x), -upper.bend(-x)) / 2
    if "shortfall" in quantity.needs and not model.link.tails and plain.any():
        # A user's 1 - f may cancel, which only the curve knows how to mend.
        tiny = np.full(plain.sum(), np.finfo(float).tiny)
        result[plain] = Curve(Model(model.link, "two-point")).values(quantity, eta[plain], tiny)
    for side in (1, -1):
        if (rows := (eta == -side * np.inf) & (sd > 0)).any():
            result[rows] = quantity.of(at_infinity(model, sd[rows], side))
    return result


def _drifting_sd(sd: FloatArray, model: Model) -> FloatArray:
    """Return the sd at which the drift is taken. It stays 0 only where the limit has a closed form."""
    if not model.link.tails:
        return np.maximum(sd, _LEAST_SD_OF_OWN_DRIFT)
    if not model.law.keeps_shape:
        return np.maximum(sd, _SD_OF_LIMIT)
    return np.where(sd == 0, 0, np.maximum(sd, _LEAST_SD_OF_DRIFT))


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
