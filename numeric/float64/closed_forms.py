"""The expectations where g is a straight line: everywhere for some models, in the limit for the others."""

from collections.abc import Set

import numpy as np

from numeric.arrays import FloatArray
from numeric.float64.panels import integrate_over
from numeric.float64.rows import Indices
from numeric.model import Model
from numeric.model.lines import Shifted, Shrunk, Straight
from numeric.model.links import Link
from numeric.model.links.tail import Tail
from numeric.quantities import Expectations

_ALL = frozenset(Expectations._fields)
IDENTITY = Straight(0.0, 1.0, 0.0)
_WHOLE_LINE = 40.0  # asinh of a distance at which any exponential tail has ended


def in_closed_form(needs: Set[str], eta: FloatArray, sd: FloatArray, model: Model) -> Expectations | None:
    """Return the expectations, if the model's closed form gives those in `needs`."""
    form = model.line
    if form is None or ("scatter" in needs and not isinstance(form, Shifted)):
        return None
    if isinstance(form, Shifted) and "scatter" in needs and (sd > 0).any():
        form.require_variance(np.nanmax(sd) ** 2)
    line = form.floats(sd)
    found = on_line(eta, line, model.link, needs)
    if "drift" in needs and (found := found._replace(drift=form.drift(eta, line))).drift is None:
        return None
    if isinstance(form, Shifted) and not needs.isdisjoint({"shortfall", "scatter"}):
        found = found._replace(shortfall=-np.expm1(found.predictor), unit=1.0)
        if "scatter" in needs:
            excess = form.floats(2 * sd).intercept - 2 * line.intercept  # log(E q² / m²)
            scatter = np.exp(2 * found.predictor + excess + np.log(-np.expm1(-excess)))
            return found._replace(scatter=np.where((sd == 0) & ~np.isnan(eta), 0, scatter))
    return found


def on_line(eta: FloatArray, line: Straight, link: Link, needs: Set[str] = _ALL) -> Expectations:
    """Return the expectations along a line, with the scatter of no random effect and an unknown drift."""
    g = line.intercept + line.slope * eta
    found = {"predictor": g, "unit": 0.0}
    if "mean" in needs:
        found["mean"] = _mean(link, g)
    if "shortfall" in needs:
        found["shortfall"] = _shortfall(link, g)
    if "drift" in needs:
        found["drift"] = np.full(len(g), np.nan)
    for name, constant in (("steepness", line.slope), ("gap", line.attenuation), ("scatter", 0.0)):
        if name in needs:
            found[name] = np.where(np.isnan(g), g, constant)
    return Expectations(**found)


def _mean(link: Link, g: FloatArray) -> FloatArray:
    return np.where(np.isinf(g), np.clip(g, *link.bounds), link.inverse(g))


def _shortfall(link: Link, g: FloatArray) -> FloatArray:
    lower, upper = link.bounds
    if link.complement:
        return (1 - upper) + np.where(np.isinf(g), np.clip(-g, 0, upper - lower), link.complement(g))
    return _mean(link, -g) if link.symmetric and lower + upper == 1 else 1 - _mean(link, g)


def at_infinity(model: Model, sd: FloatArray, side: int) -> Expectations:
    """Return the limits at eta = -side * infinity. The heavier of two tails sets them."""
    link, (power, rate, deficit) = model.link, model.law.decay(sd, side)
    found = on_line(np.full(len(sd), -side * np.inf), IDENTITY, link)
    if not link.tails:
        # Only the variance is known, since q settles at a bound. A unit of 1 leaves the icc unknown.
        settled = np.isfinite(link.bounds[side < 0])
        return found._replace(
            steepness=np.nan, gap=np.nan, scatter=0.0 if settled else np.nan, unit=np.ones(1)
        )
    tail = link.tails[side < 0]
    if power == tail.power == 2:
        _, slope, gap = Shrunk(lambda pi: 1).floats(1 / rate)
    else:
        slope = np.minimum(rate, 1) if power == tail.power == 1 else float(power >= tail.power)
        gap = deficit if power == tail.power and deficit is not None else 1 - slope
    scatter = np.where(gap > 0, _square_share(tail, rate), 0) if power == 1 else float(power < 1)
    return found._replace(steepness=slope, gap=gap, scatter=scatter)


def _square_share(tail: Tail, rate: FloatArray) -> FloatArray:
    """Return E F² / E F, where the density of x is proportional to exp(-rate x)."""
    powers, rates = np.repeat([2, 1], len(rate)), np.tile(rate, 2)

    def sample(row: Indices, u: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
        x = np.sinh(u)
        return powers[row] * tail.log(x) - rates[row] * x, [np.cosh(u)]

    found = integrate_over((-_WHOLE_LINE, 0, _WHOLE_LINE), sample, len(rates))
    squares, plain = (found.scale + np.log(found.values[0])).reshape(2, -1)
    return np.exp(squares - plain)
