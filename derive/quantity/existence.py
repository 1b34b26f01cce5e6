"""Refuses an expectation that is seen not to exist. The integrand is sampled, so a fault can be missed."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

import numpy as np
from flint import arb

from derive.algebra.balls import Balls
from derive.algebra.functions import in_primitives
from derive.algebra.terms import ZERO, Term, Unsupported, nodes, rewritten, substitute
from derive.algebra.variables import ETA, SIGMA, B
from derive.model import Model
from derive.quantity.definition import Quantity
from numeric.balls import precision
from numeric.errors import InputError
from numeric.model.laws import Law, Mixture

# A series needs the expectation only for small sigma, and at a typical eta and typical parameters.
_SMALL_SD, _TYPICAL = 1e-3, 0.3719
_BITS = 256
_GRID = np.sinh(np.linspace(-9.01, 9, 120))
_FAR = [10.0**k for k in range(1, 13)]
_BISECTIONS = 100
# Towards a pole, a function grows at least this much between distances of 1e-10 and 1e-20.
_GROWTH_AT_A_POLE = 5e9
_SLACK = 1 - 1e-6
Along = Callable[[Term, arb | float], arb]


@lru_cache(maxsize=256)
def require_expectations(
    quantity: Quantity, model: Model, eta: float = _TYPICAL, sd: float = _SMALL_SD
) -> None:
    """Look for a pole, a value that is not real, or growth that the law's tail does not overcome."""
    law = model.law
    is_finite_sum = isinstance(law, Mixture) and not any(part.sd for part in law.components)
    if not sd or is_finite_sum or (quantity.name and model.link.bounded):
        return
    for mean in nodes(quantity.definition):
        if mean.head != "E" or any(x.head == "unknown" for x in mean.free):
            continue
        with precision(_BITS), suppress(Unsupported):
            integrand = model.concrete(rewritten(mean.args[0], _without_spread))
            balls = Balls(dict.fromkeys(integrand.free, arb(_TYPICAL)) | {ETA: arb(eta), SIGMA: arb(sd)})

            def along(term: Term, b: arb | float, balls: Balls = balls) -> arb:
                return balls.at({B: arb(b)})(term)

            if fault := _singularity(integrand, along, law, sd) or _growth(integrand, along, law, sd):
                raise InputError(f"An expectation in {quantity.label:.80} does not exist: {fault}.")


def _without_spread(node: Term) -> Term:
    """An inner mean matters little here, so it is taken at b = 0."""
    return substitute(node.args[0], {B: ZERO}) if node.head == "E" else node


def _singularity(integrand: Term, along: Along, law: Law, sd: float) -> str | None:
    grid = _GRID / _GRID[-1] * math.sqrt(3) * sd * _SLACK if getattr(law, "bounded", False) else _GRID
    for node in nodes(in_primitives(integrand, frozenset({"expit", "softplus", "phi", "tanh", "asinh"}))):
        exponent = node.args[1].integer if node.head == "^" else None
        if node.head not in ("^", "log") or not node.args[0].is_random or (exponent or -1) > 0:
            continue
        if exponent is None and any(along(node.args[0], b) < 0 for b in grid.tolist()):
            return "for some b it takes the logarithm or a root of a negative number"
        for root in (root for factor in _factors(node.args[0]) for root in _roots(factor, along, grid)):
            near, nearer = (abs(along(integrand, root + distance)) for distance in (1e-10, 1e-20))
            if nearer > _GROWTH_AT_A_POLE * near:
                return "what is averaged has a pole, where a divisor is 0"
    return None


def _factors(term: Term) -> list[Term]:
    """Return the random factors, without their powers: a square has a root where it keeps its sign."""
    if term.head not in ("*", "^", "abs"):
        return [term] if term.is_random else []
    return [factor for part in term.args[: 1 if term.head == "^" else None] for factor in _factors(part)]


def _roots(term: Term, along: Along, grid: np.ndarray) -> Iterator[arb]:
    for (low, first), (high, second) in pairwise((arb(b), along(term, b)) for b in grid.tolist()):
        if first * second < 0:
            for _ in range(_BISECTIONS):
                middle = ((low + high) / 2).mid()
                low, high = (middle, high) if along(term, middle) * first > 0 else (low, middle)
            yield low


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
            return f"the mean is infinite, as what is averaged outgrows the tails of the {law.label} law"
    return None
