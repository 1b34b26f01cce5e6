"""Sorting rows into those with a closed form, those with no answer, and those that need quadrature."""

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.closed_forms import Line, limit_of, line_of
from numeric.float64.curve import Curve
from numeric.model.laws import Law, Mixture
from numeric.model.links import Link

_IDENTITY = Line(0.0, 1.0, 0.0)


@np.errstate(all="ignore")
def evaluate(quantity: str, eta: FloatArray, sd: FloatArray, link: Link, law: Law) -> FloatArray:
    """Return m, g, slope or attenuation."""
    law, mean = _centred(law)
    return _evaluate(quantity, eta + mean, sd, link, law)


@np.errstate(all="ignore")
def contrast(eta0: FloatArray, eta1: FloatArray, sd: FloatArray, link: Link, law: Law) -> FloatArray:
    """Return g(eta1) - g(eta0)."""
    law, mean = _centred(law)
    width = eta1 - eta0
    if line := line_of(link, law, sd):
        return line.slope * width
    result, sd = np.where(np.isnan(sd), np.nan, width), np.broadcast_to(sd, width.shape)
    if (rows := np.isfinite(eta0) & np.isfinite(eta1) & (width != 0) & (sd > 0)).any():
        result[rows] = Curve(link, law).contrast(eta0[rows] + mean, eta1[rows] + mean, width[rows], sd[rows])
    return result


@np.errstate(all="ignore")
def invert(g: FloatArray, sd: FloatArray, link: Link, law: Law) -> FloatArray:
    """Return the eta at which the marginal predictor is g."""
    law, mean = _centred(law)
    if line := line_of(link, law, sd):
        return (g - line.intercept) / line.slope - mean
    result = np.where(np.isnan(sd), np.nan, g)
    if (rows := np.isfinite(result) & (sd > 0)).any():
        result[rows] = Curve(link, law).in_bulk("inverse", g[rows], np.broadcast_to(sd, g.shape)[rows])
    return result - mean


def _evaluate(quantity: str, eta: FloatArray, sd: FloatArray, link: Link, law: Law) -> FloatArray:
    if line := line_of(link, law, sd):
        return _on_line(quantity, eta, line, link)
    curve, sd = Curve(link, law), np.broadcast_to(sd, eta.shape)
    regular = np.isfinite(eta) & (sd > 0)
    if regular.all():
        return curve.in_bulk(quantity, eta, sd)
    result = _on_line(quantity, np.where(np.isnan(sd), np.nan, eta), _IDENTITY, link)
    result[regular] = curve.in_bulk(quantity, eta[regular], sd[regular])
    for side in (1, -1) if quantity in ("slope", "attenuation") else ():
        if (rows := (eta == -side * np.inf) & (sd > 0)).any():
            result[rows] = getattr(limit_of(link, law, sd[rows], side), quantity)
    return result


def _on_line(quantity: str, eta: FloatArray, line: Line, link: Link) -> FloatArray:
    if quantity in ("slope", "attenuation"):
        return np.where(np.isnan(eta), np.nan, getattr(line, quantity))
    g = line.intercept + line.slope * eta
    return g if quantity == "g" else np.where(np.isinf(g), np.clip(g, *link.bounds), link.inverse(g))


def _centred(law: Law) -> tuple[Law, float]:
    """Return the law less its mean, taking its spread from sd, and that mean."""
    if isinstance(law, Mixture) and law.own_sd is not None:
        return law.standardised() if law.variance else law, float(law.mean)
    return law, 0.0
