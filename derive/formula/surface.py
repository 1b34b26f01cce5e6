"""A formula's value and error over arrays of eta and sd, in ball arithmetic."""

from collections import Counter, defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb
from sympy import Expr

import numeric
from derive.formula.algebra.balls import Balls, call_cost
from derive.formula.model import Model
from derive.formula.reading.parser import Formula
from derive.formula.tree import call, nodes, uses
from derive.formula.vocabulary import MARGINALS
from derive.symbols import eta as eta_symbol
from derive.symbols import p, sigma, v
from numeric.arrays import FloatArray
from numeric.balls import precision
from numeric.errors import ConvergenceError, InputError

FLOAT_FUNCTIONS = {"m": "marginal_mean", "g": "marginal_predictor", "slope": "marginal_slope"}
# The relative error allowed for in the float64 functions.
FLOAT_ACCURACY = 2e-12
LOGIT_NORMAL_ACCURACY = 5e-14
REFERENCE_DIGITS = 45
# Steps of 2**-k away from a point such as 0/0, the second to see whether the value settles.
NUDGES = (80, 160)
# Costs, in multiplications.
FLOAT_COST, REFERENCE_COST, OVERHEAD = 40, 20_000, 15
RETRY_BITS = 1024
RETRY_WORK = 3e6

_balls = np.frompyfunc(arb, 1, 1)
_balls_with_radius = np.frompyfunc(arb, 2, 1)
_radii = np.frompyfunc(arb.rad, 1, 1)
_are_finite = np.frompyfunc(arb.is_finite, 1, 1)


def _floats(balls: Any) -> FloatArray:
    return np.asarray(balls, dtype=object).astype(float)


class Values(NamedTuple):
    """`value` is within `radius` of the truth. It is NaN where `undefined`, or where no digit was found."""

    value: FloatArray
    radius: FloatArray
    undefined: Any

    @property
    def noise(self) -> float:
        return float(self.radius[np.isfinite(self.value)].max(initial=0))


class Points(Balls):
    """Balls over arrays. Notes where an argument certainly lies outside its function's domain."""

    def __init__(self, surface: "Surface", eta: Any, sd: Any) -> None:
        super().__init__(surface.model, eta, sd)
        self.surface = surface
        self.outside = np.zeros(np.broadcast(eta, sd).shape, dtype=bool)

    def log(self, x: Any) -> Any:
        self.outside |= x < 0
        return super().log(x)

    def root(self, x: Any, exponent: Expr) -> Any:
        self.outside |= x < 0
        return super().root(x, exponent)

    def probit(self, x: Any) -> Any:
        self.outside |= x * (1 - x) < 0
        return super().probit(x)

    def marginal(self, quantity: str, x: Any) -> Any:
        model = self.model
        if self.surface.precise and self.surface.has_closed_form:
            if (closed := model.closed_form(quantity)) is not None:
                return self.at(x)(closed)
            g = self.apply("link", self.marginal("m", x))
            return (
                g
                if quantity == "g"
                else self.at(x)(model.closed_form("dm")) / self.at(g)(model.derivative(1))
            )
        if self.surface.precise:
            value = np.frompyfunc(lambda x, sd: self.surface.reference(quantity, x, sd), 2, 1)(x, self(sigma))
            accuracy = 10.0 ** (2 - REFERENCE_DIGITS)
        else:
            function = getattr(numeric, FLOAT_FUNCTIONS[quantity])
            value = _balls(function(_floats(x), sd=_floats(self(sigma)), link=model.values, law=model.law))
            accuracy = LOGIT_NORMAL_ACCURACY if model.has_recurrence else FLOAT_ACCURACY
        size = np.abs(_floats(value)) + (quantity != "m")
        # Rounding x to a float costs m more in the tails, where it falls fast.
        steepness = np.clip(np.abs(_floats(x)) / 20, 1, 40) if quantity == "m" else 1
        radius = size * accuracy * steepness + (size * 4 if quantity == "m" else 1.5) * _floats(_radii(x))
        return value + _balls_with_radius(0, np.nan_to_num(radius, nan=np.inf))


class Surface:
    """The truth comes from the float64 functions or, if `precise`, from a closed form or the reference."""

    def __init__(self, model: Model, quantity: str, formula: Formula, precise: bool = False) -> None:
        self.model, self.quantity, self.formula, self.precise = model, quantity, formula, precise
        self.truth = call(quantity, eta_symbol)
        self.bits = 192 + 4 * formula.digits + 256 * precise
        self.has_marginals = uses(formula.tree, MARGINALS)
        self.has_closed_form = (
            precise and model.link.forward is not None and model.closed_form("m") is not None
        )
        self._evaluate = cache(self._reference_values)
        self._operations = self._count_operations()
        # The cost of all that was evaluated so far, by which searches limit themselves.
        self.work = 0.0

    def closer(self) -> "Surface | None":
        """Return the precise surface, unless it would be slow, as the reference is for most models."""
        precise = Surface(self.model, self.quantity, self.formula, precise=True)
        return precise if precise.has_closed_form or self.model.has_recurrence else None

    def reference(self, quantity: str, x: arb, sd: arb) -> arb:
        try:
            return arb(self._evaluate(_fraction(x), _fraction(sd))[quantity])
        except (InputError, ConvergenceError, ValueError):
            return arb.nan()

    def _reference_values(self, x: Fraction, sd: Fraction) -> dict[str, Any]:
        link, law = self.model.values, self.model.law
        return numeric.reference.evaluate(x, sd=sd, link=link, law=law, digits=REFERENCE_DIGITS)

    def _count_operations(self) -> dict[tuple[bool, bool], Counter[str]]:
        """Count the operations by name, apart for those that vary with eta, with sd, or with both."""
        varies = {eta_symbol: {eta_symbol}, p: {eta_symbol}, sigma: {sigma}, v: {sigma}}

        def variables(node: Expr) -> set[Expr]:
            if node not in varies:
                own = {sigma} if node.func.__name__ in MARGINALS else set()
                varies[node] = own.union(*map(variables, node.args))
            return varies[node]

        counts: dict[tuple[bool, bool], Counter[str]] = defaultdict(Counter)
        for node in {*nodes(self.formula.tree), self.truth}:
            count = counts[eta_symbol in variables(node), sigma in variables(node)]
            count["*"] += max(0, len(node.args) - 1)
            if node.is_Function or node.is_Pow:
                count[node.func.__name__] += 1 + (int(node.args[1]) // 3 if node.func.__name__ == "f" else 0)
        return counts

    def _cost_of(self, name: str, bits: int) -> float:
        if name not in MARGINALS:
            return max(1, bits / 1000) if name == "*" else call_cost(name, bits)
        if self.has_closed_form:
            return 2 * call_cost("link", bits)
        return REFERENCE_COST if self.precise else FLOAT_COST

    def cost(self, etas: int, sds: int, points: int | None = None, bits: int = 0) -> float:
        """Return about how many multiplications a grid takes, or `points` scattered points."""
        total = 0.0
        for (by_eta, by_sd), counts in self._operations.items():
            size = (points or etas * sds) if by_eta and by_sd else etas**by_eta * sds**by_sd
            total += sum(
                n * (OVERHEAD + size * self._cost_of(name, bits or self.bits)) for name, n in counts.items()
            )
        return total

    def values(self, eta: FloatArray, sd: FloatArray) -> Values:
        return self._settled(lambda points: points(self.formula.tree), eta, sd)

    def errors(self, eta: FloatArray, sd: FloatArray) -> Values:
        return self._settled(lambda points: points(self.formula.tree) - points(self.truth), eta, sd)

    def signs(self, trees: list[Expr], eta: FloatArray, sd: FloatArray) -> list[FloatArray]:
        """Return the sign of each tree: 0 where it is in doubt."""
        with precision(self.bits), np.errstate(all="ignore"):
            points = Points(self, _balls(eta), _balls(sd))
            self.work += self.cost(eta.size, sd.size, points.outside.size)
            return [np.zeros(points.outside.shape) + (x > 0) - (x < 0) for x in map(points, trees)]

    def _settled(self, job: Callable[[Points], Any], eta: FloatArray, sd: FloatArray) -> Values:
        """Run `job`. Where it gives no number, take the limit from nearby, at a higher precision."""
        result = self._run(job, eta, sd, self.bits)
        doubtful = np.isnan(result.value) & ~result.undefined
        if not self.has_marginals:
            doubtful |= result.radius > 1e-9 * np.maximum(1, np.abs(result.value))
        bits = self.bits + RETRY_BITS
        each = (self.cost(2, 2, 2, bits) - self.cost(1, 1, 1, bits)) * len(NUDGES)
        chosen = np.flatnonzero(doubtful)[: max(1, int(RETRY_WORK / each))]
        if chosen.size:
            flat = [np.broadcast_to(x, doubtful.shape).flat[chosen] for x in (eta, sd)]
            far, near = (self._run(job, flat[0], flat[1], bits, nudge) for nudge in NUDGES)
            with np.errstate(all="ignore"):
                grows = (np.abs(near.value) > 1.5 * np.abs(far.value) + 1) | np.isinf(near.value)
                radius = near.radius + np.abs(near.value - far.value)
            result.value.flat[chosen] = np.where(grows, np.copysign(np.inf, near.value), near.value)
            result.radius.flat[chosen] = np.where(grows, 0, radius)
            result.undefined.flat[chosen] = near.undefined
        return result

    def _run(self, job: Callable[[Points], Any], eta: Any, sd: Any, bits: int, nudge: int = 0) -> Values:
        with precision(bits), np.errstate(all="ignore"):
            step = arb(2) ** -nudge if nudge else 0
            points = Points(self, _balls(eta) + step, _balls(sd) + step * 0.75)
            self.work += self.cost(eta.size, sd.size, points.outside.size, bits)
            balls = np.broadcast_to(np.asarray(job(points), dtype=object), points.outside.shape)
            value, radius = _floats(balls), _floats(_radii(balls))
            # A ball beyond the floats' range counts as infinite if it is certainly large.
            for index in np.flatnonzero(np.isinf(value) | np.isinf(radius)):
                huge = balls.flat[index].abs_lower() > 1e300
                value.flat[index], radius.flat[index] = value.flat[index] if huge else np.nan, 0
            value[~_are_finite(balls).astype(bool) | points.outside] = np.nan
        return Values(value, radius, points.outside)


def _fraction(x: arb) -> Fraction:
    mantissa, exponent = x.mid().man_exp()
    if abs(exponent) > 10**5:
        raise ValueError("too large or too small for the reference")
    return int(mantissa) * Fraction(2) ** int(exponent)
