"""Refuses an expectation that does not exist.

Most are proved to exist by their form. The others are sampled, so there a fault can be missed.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np
from flint import arb

from derive.algebra.balls import Balls
from derive.algebra.cancellation import without_cancellation
from derive.algebra.functions import domain_parts
from derive.algebra.growth import growth
from derive.algebra.terms import Term, Unsupported, call, nodes, rewritten, substitute
from derive.algebra.variables import ETA, SIGMA, B
from derive.model import Model
from derive.quantity.definition import Quantity
from derive.quantity.integrable import is_integrable
from numeric.balls import precision
from numeric.errors import InputError
from numeric.model.laws import Law, Mixture

# A series needs the expectation only for small sigma and typical parameters, but wherever it has a value.
_SMALL_SD, _TYPICAL = 1e-3, 0.3719
_OTHER_ETAS = (-_TYPICAL, 2.93, -2.93, 13.17, -13.17, 1013.7, -1013.7)
_BITS = 1024
_FAR = [10.0**k for k in range(1, 13)]
_GRID = np.sinh(np.linspace(-9.01, 9, 120))
_WHOLE_LINE = np.union1d(_GRID, np.outer((-1.1, 1.1), _FAR[3:]))
_BISECTIONS, _TRISECTIONS = 350, 600
# Distances from a root, so small that a faint pole stands out.
# Towards a pole, a function changes at least so much more in each step.
_DISTANCES, _GROWTH_AT_A_POLE = (1e-60, 1e-68, 1e-76), 5e7
# Two limits that agree this well are one, and a dip this deep is a root.
_NEGLIGIBLE, _DEEP = 1e-9, 1e-150
_SLACK = 1 - 1e-6
Along = Callable[[Term, arb | float], arb]


@lru_cache(maxsize=256)
def require_expectations(
    quantity: Quantity, model: Model, eta: float = _TYPICAL, sd: float = _SMALL_SD, smooth: bool = False
) -> None:
    """Look for a pole, a value that is not real, or growth that the law's tail does not overcome.

    With `smooth`, which is for a series, also refuse a cusp or a jump, and try other values of eta.
    """
    if not sd or (quantity.name and model.link.bounded):
        return
    law = model.law
    if isinstance(law, Mixture) and not any(part.sd for part in law.components):
        return
    for mean in nodes(quantity.definition):
        if mean.head != "E" or any(x.head == "unknown" for x in mean.free):
            continue
        with precision(_BITS), suppress(Unsupported):
            integrand = without_cancellation(model.concrete(rewritten(mean.args[0], _at_two_points)))
            is_proved = is_integrable(model, mean.args[0])
            if is_proved and not smooth:
                continue
            grid, along = _support(law, sd), _along(integrand, eta, sd)
            fault = _singularity(integrand, along, grid, smooth)
            if fault := fault or (None if is_proved else _growth(integrand, along, law, sd)):
                raise InputError(f"An expectation in {quantity.label:.80} {fault}.")
            for other in _OTHER_ETAS if smooth and ETA in integrand.free else ():
                along = _along(integrand, other, sd)
                if along(integrand, 0).is_finite() and (
                    fault := _singularity(integrand, along, grid, smooth)
                ):
                    raise InputError(
                        f"At eta = {other}, an expectation in {quantity.label:.80} {fault}. "
                        "A series is for every eta: for one eta, use derive eval."
                    )


def _along(integrand: Term, eta: float, sd: float) -> Along:
    balls = Balls(dict.fromkeys(integrand.free, arb(_TYPICAL)) | {ETA: arb(eta), SIGMA: arb(sd)})
    return lambda term, b: balls.at({B: arb(b)})(term)


def _at_two_points(node: Term) -> Term:
    """An inner mean matters little here, so it is taken over b = sigma and b = -sigma."""
    if node.head != "E":
        return node
    return (substitute(node.args[0], {B: SIGMA}) + substitute(node.args[0], {B: -SIGMA})) / 2


def _support(law: Law, sd: float) -> list[arb]:
    if not getattr(law, "bounded", False):
        return list(map(arb, _WHOLE_LINE.tolist()))
    low, high = law.support  # type: ignore[attr-defined]
    return list(map(arb, (np.linspace(low, high, len(_GRID)) * sd * _SLACK).tolist()))


def _singularity(integrand: Term, along: Along, grid: list[arb], smooth: bool) -> str | None:
    for x, needs_sign in domain_parts(integrand):
        if not x.is_random or growth(call("log", x) if needs_sign else 1 / x) is not None:
            continue
        roots = [root for factor in _factors(x) for root in _roots(partial(along, factor), grid)]
        beside = [root + side * _DISTANCES[0] for root in roots for side in (-1, 1)]
        if needs_sign and any(along(x, b) < 0 for b in grid + beside):
            return "does not exist: for some b it takes the logarithm or a root of a negative number"
        for root in roots:
            left, right = ([along(integrand, root + side * d) for d in _DISTANCES] for side in (-1, 1))
            if any(abs(z - y) > _GROWTH_AT_A_POLE * abs(y - x) for x, y, z in (left, right)):
                return "does not exist: what is averaged has a pole, where a divisor is 0"
            if smooth and (needs_sign or abs(left[-1] - right[-1]) > _NEGLIGIBLE * (1 + abs(left[-1]))):
                return (
                    "has no series: what is averaged is not a smooth function of b, but has a kink or a jump"
                )
    return None


def _factors(term: Term) -> list[Term]:
    """Return the random factors, without their powers: a square has a root where it keeps its sign."""
    if term.head not in ("*", "^", "abs"):
        return [term] if term.is_random else []
    return [factor for part in term.args[: 1 if term.head == "^" else None] for factor in _factors(part)]


def _roots(function: Callable[[arb], arb], grid: list[arb]) -> Iterator[arb]:
    """Yield where the function changes sign between points of the grid, or dips to 0 and turns back."""
    points = [(b, function(b)) for b in grid]
    for (low, first), (high, second) in pairwise(points):
        if first * second < 0:
            yield _crossing(function, low, high)
    for (low, first), (_, middle), (high, last) in zip(points, points[1:], points[2:], strict=False):
        sign = 1 if middle > 0 else -1
        if sign * first > sign * middle > 0 and sign * last >= sign * middle:
            bottom = _lowest(function, sign, low, high)
            if sign * function(bottom) < 0:
                yield _crossing(function, low, bottom)
            elif abs(function(bottom)) < _DEEP * abs(first):
                yield bottom


def _crossing(function: Callable[[arb], arb], low: arb, high: arb) -> arb:
    first = function(low)
    for _ in range(_BISECTIONS):
        middle = ((low + high) / 2).mid()
        low, high = (middle, high) if function(middle) * first > 0 else (low, middle)
    return low


def _lowest(function: Callable[[arb], arb], sign: int, low: arb, high: arb) -> arb:
    for _ in range(_TRISECTIONS):
        left, right = ((2 * low + high) / 3).mid(), ((low + 2 * high) / 3).mid()
        low, high = (low, right) if sign * function(left) < sign * function(right) else (left, high)
    return low


def _growth(integrand: Term, along: Along, law: Law, sd: float) -> str | None:
    for side in (-1, 1):
        power, rate = law.decay(np.array(sd), side)[:2]
        sizes = [(b * max(sd, 1), along(integrand, side * b * max(sd, 1)).abs_lower().log()) for b in _FAR]
        if math.isinf(power) or len(sizes := [pair for pair in sizes if pair[1].is_finite()]) < 2:
            continue
        (near, before), (far, last) = sizes[-2:]
        if power:
            fall = ((float(rate) * far) ** power - (float(rate) * near) ** power) / power
        else:
            fall = float(law.parameters["df"]) * math.log(far / near)
        if last - before > fall * _SLACK:
            outgrown = f"what is averaged outgrows the tails of the {law.label} law"
            return f"does not exist: the mean is infinite, as {outgrown}"
    return None
