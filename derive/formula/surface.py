"""A formula's value and error over arrays of eta and sd, in ball arithmetic."""

from collections import Counter, defaultdict
from copy import copy
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from derive.algebra.balls import call_cost, exactly
from derive.algebra.terms import Term, call, negated, plus, raised, rewritten, times, uses
from derive.algebra.variables import ETA, SIGMA, P, V
from derive.model import Model
from derive.quantity.arrays import float_values
from derive.quantity.definition import Quantity
from derive.quantity.in_model import AVERAGES, ModelBalls, outer_nodes
from derive.quantity.names import NAMED, written_out
from derive.quantity.simple_means import in_simple_means, is_simple
from derive.quantity.values import precise_value, signed_parts
from derive.reading.parser import Formula
from derive.reading.printer import show
from numeric.arrays import FloatArray
from numeric.balls import precision
from numeric.errors import ConvergenceError, InputError
from numeric.quantities import TABLE

# The relative error allowed for in the float64 functions.
FLOAT_ACCURACY = 2e-12
UNNAMED_ACCURACY = 1e-10
LOGIT_NORMAL_ACCURACY = 5e-14
REFERENCE_DIGITS = 45
# Steps of 2**-k away from a point such as 0/0, the second to see whether the value settles.
NUDGES = (80, 160)
# Costs, in multiplications.
FLOAT_COST, REFERENCE_COST, OVERHEAD = 40, 20_000, 15
# The same for an expectation without a name: at a point if it is simple, if it is not, and for each call.
SIMPLE_COST, POINTWISE_COST, MEAN_OVERHEAD = 1500, 30_000, 100_000
LARGEST_EXPONENT = 10**5
RETRY_BITS = 1024
RETRY_WORK = 3e6

_balls = np.frompyfunc(arb, 1, 1)
_balls_with_radius = np.frompyfunc(arb, 2, 1)
_radii = np.frompyfunc(arb.rad, 1, 1)
_are_finite = np.frompyfunc(arb.is_finite, 1, 1)


def _floats(balls: Any) -> FloatArray:
    return np.asarray(balls, dtype=object).astype(float)


def radicands(model: Model, term: Term) -> list[Term]:
    """Return the parts that must not be negative if a term is to be real, such as those under a root."""
    return signed_parts(model.concrete(written_out(term, keep_names=True)))


class Measured(NamedTuple):
    """`value` is within `radius` of the truth. It is NaN where `undefined`, or where no digit was found."""

    value: FloatArray
    radius: FloatArray
    undefined: Any

    @property
    def noise(self) -> float:
        return float(self.radius[np.isfinite(self.value)].max(initial=0))


class Points(ModelBalls):
    """Balls over arrays, which the terms measured there share. Each point is moved by about 2**-nudge.

    `outside` marks where an argument certainly lay outside its function's domain.
    """

    def __init__(self, surface: "Surface", eta: FloatArray, sd: FloatArray, bits: int = 0, nudge: int = 0):
        self.surface, self.axes, self.bits = surface, (eta, sd), bits or surface.bits
        with precision(self.bits), np.errstate(all="ignore"):
            step = arb(2) ** -nudge if nudge else 0
            super().__init__(surface.model, _balls(eta) + step, _balls(sd) + step * 0.75)
        self.outside = np.zeros(np.broadcast(eta, sd).shape, dtype=bool)
        surface.work += surface.cost(eta.size, sd.size, self.outside.size, self.bits)

    @np.errstate(all="ignore")
    def measured(self, term: Term) -> Measured:
        """Where the term gives no number, take the limit from nearby, at a higher precision."""
        surface, result = self.surface, self.as_it_stands(term)
        doubtful = np.isnan(result.value) & ~result.undefined
        if not surface.has_averages:
            doubtful |= result.radius > 1e-9 * np.maximum(1, np.abs(result.value))
        bits = self.bits + RETRY_BITS
        each = (surface.cost(2, 2, 2, bits) - surface.cost(1, 1, 1, bits)) * len(NUDGES)
        chosen = np.flatnonzero(doubtful)[: max(1, int(RETRY_WORK / max(1, each)))]
        if chosen.size:
            eta, sd = (np.broadcast_to(x, doubtful.shape).flat[chosen] for x in self.axes)
            far, near = (Points(surface, eta, sd, bits, nudge).as_it_stands(term) for nudge in NUDGES)
            grows = (np.abs(near.value) > 1.5 * np.abs(far.value) + 1) | np.isinf(near.value)
            result.value.flat[chosen] = np.where(grows, np.copysign(np.inf, near.value), near.value)
            result.radius.flat[chosen] = np.where(grows, 0, near.radius + np.abs(near.value - far.value))
            result.undefined.flat[chosen] = near.undefined
        return result

    @np.errstate(all="ignore")
    def as_it_stands(self, term: Term) -> Measured:
        with precision(self.bits):
            balls = np.broadcast_to(np.asarray(self(term), dtype=object), self.outside.shape)
            value, radius = _floats(balls), _floats(_radii(balls))
            # A ball beyond the floats' range counts as infinite if it is certainly large.
            for index in np.flatnonzero(np.isinf(value) | np.isinf(radius)):
                huge = balls.flat[index].abs_lower() > 1e300
                value.flat[index], radius.flat[index] = value.flat[index] if huge else np.nan, 0
            value[~_are_finite(balls).astype(bool) | self.outside] = np.nan
        return Measured(value, radius, self.outside.copy())

    @np.errstate(all="ignore")
    def signs(self, term: Term) -> FloatArray:
        """It is 0 where it is in doubt."""
        with precision(self.bits):
            return np.zeros(self.outside.shape) + (self(term) > 0) - (self(term) < 0)

    def log(self, x: Any) -> Any:
        self.outside |= x < 0
        return super().log(x)

    def root(self, x: Any, exponent: Fraction) -> Any:
        self.outside |= x < 0
        return super().root(x, exponent)

    def log1p(self, x: Any) -> Any:
        self.outside |= x < -1
        return super().log1p(x)

    def power(self, x: Any, exponent: Any) -> Any:
        self.outside |= x < 0
        return super().power(x, exponent)

    def probit(self, x: Any) -> Any:
        self.outside |= x * (1 - x) < 0
        return super().probit(x)

    def average(self, term: Term) -> Any:
        surface, model, x = self.surface, self.model, self(ETA)
        if term.head in NAMED:
            term, x = call(term.head, ETA), self(term.args[0])
        quantity = Quantity(show(term), term)
        if surface.precise:
            value = np.frompyfunc(lambda x, sd: surface.reference_near(quantity, x, sd), 2, 1)(x, self(SIGMA))
            accuracy = 10.0 ** (2 - REFERENCE_DIGITS)
        else:
            tolerance = dict.fromkeys(("rtol", "atol"), UNNAMED_ACCURACY / 2)
            try:
                value = float_values(quantity, model, _floats(x), _floats(self(SIGMA)), **tolerance)
            except ConvergenceError:
                raise InputError(f"{quantity.label:.80} could not be computed: it may not exist.") from None
            accuracy = LOGIT_NORMAL_ACCURACY if surface.is_logit_normal else FLOAT_ACCURACY
            accuracy = accuracy if quantity.name else UNNAMED_ACCURACY
        # One that dies away in the tails keeps its relative accuracy, though rounding x costs more there.
        is_relative = bool(quantity.name) and TABLE[term.head].bounds(model.values)[0] == 0
        size = np.abs(_floats(value)) + (not is_relative)
        steepness = np.clip(np.abs(_floats(x)) / 20, 1, 40) if is_relative else 1
        radius = size * accuracy * steepness + (size * 4 if is_relative else 1.5) * _floats(_radii(x))
        return _balls_with_radius(value, np.where(np.isnan(radius), np.inf, radius))


class Surface:
    """The truth comes from the float64 functions or, if `precise`, from a closed form or the reference."""

    def __init__(self, model: Model, quantity: Quantity, formula: Formula, precise: bool = False) -> None:
        self.model, self.quantity, self.formula, self.precise = model, quantity, formula, precise
        self.truth = quantity.term
        sides = (in_simple_means(x, model) for x in (formula.tree, self.truth))
        self.claimed, self.true = (rewritten(x, self._closed) if precise else x for x in sides)
        self.error = plus(self.claimed, negated(self.true))
        self.bits = 192 + 4 * formula.digits + 256 * precise
        self.has_averages = uses(formula.tree, AVERAGES)
        self.is_logit_normal = model.is_normal and model.link.name == "logit"
        self.reference = cache(self._reference)
        self._operations = self._count_operations()
        # The cost of all that was evaluated so far, by which searches limit themselves.
        self.work = 0.0

    def closer(self) -> "Surface | None":
        """Return the precise surface, unless it would be slow, as the reference is for most models."""
        precise = Surface(self.model, self.quantity, self.formula, precise=True)
        return precise if self.is_logit_normal or not uses(precise.error, AVERAGES) else None

    def relative(self) -> "Surface":
        """Return the surface whose error is a share of the truth."""
        shares = copy(self)
        shares.error = times(self.error, raised(self.true, -1))
        return shares

    def _closed(self, node: Term) -> Term:
        closed = self.model.closed(written_out(node)) if node.head in AVERAGES else node
        return node if closed is node or uses(self.model.concrete(closed), ("E", "solve")) else closed

    def _reference(self, quantity: Quantity, x: Fraction, sd: Fraction) -> arb:
        try:
            return arb(precise_value(quantity, self.model, x, sd**2, REFERENCE_DIGITS))
        except (InputError, ConvergenceError):
            return arb.nan()

    def reference_near(self, quantity: Quantity, *point: arb) -> arb:
        if all(x.is_finite() and abs(x.mid().man_exp()[1]) <= LARGEST_EXPONENT for x in point):
            return self.reference(quantity, *(exactly(x.mid()) for x in point))
        return arb.nan()

    @property
    def is_pointwise(self) -> bool:
        """Whether some expectation needs its own integration at each point."""
        return "pointwise" in self._operations[True, True]

    def _count_operations(self) -> dict[tuple[bool, bool], Counter[str]]:
        """Count the operations by name, apart for those that vary with eta, with sd, or with both."""
        varies = {ETA: {ETA}, P: {ETA}, SIGMA: {SIGMA}, V: {SIGMA}}

        def variables(node: Term) -> set[Term]:
            if node not in varies:
                own = {SIGMA} if node.head in NAMED else {ETA, SIGMA} if node.head in AVERAGES else set()
                varies[node] = own.union(*map(variables, node.args))
            return varies[node]

        counts: dict[tuple[bool, bool], Counter[str]] = defaultdict(Counter)
        for node in outer_nodes(self.error):
            count = counts[ETA in variables(node), SIGMA in variables(node)]
            count["*"] += max(0, len(node.args) - 1)
            if node.head == "E":
                count["E" if is_simple(node) else "pointwise"] += 1
                counts[False, False]["integration"] += 1
            elif node.args and node.head not in ("+", "*"):
                count[node.head] += 1 + (int(node.args[1].value) // 3 if node.head == "f" else 0)
        return counts

    def _cost_of(self, name: str, bits: int) -> float:
        if name == "integration":
            return MEAN_OVERHEAD
        if name in ("E", "pointwise"):
            return 5 * REFERENCE_COST if self.precise else SIMPLE_COST if name == "E" else POINTWISE_COST
        if name in NAMED:
            return REFERENCE_COST if self.precise else FLOAT_COST
        return max(1, bits / 1000) if name == "*" else call_cost(name, bits)

    def cost(self, etas: int, sds: int, points: int | None = None, bits: int = 0) -> float:
        """Return about how many multiplications a grid takes, or `points` scattered points."""
        total = 0.0
        for (by_eta, by_sd), counts in self._operations.items():
            size = (points or etas * sds) if by_eta and by_sd else etas**by_eta * sds**by_sd
            total += sum(
                n * (OVERHEAD + size * self._cost_of(name, bits or self.bits)) for name, n in counts.items()
            )
        return total

    def values(self, eta: FloatArray, sd: FloatArray) -> Measured:
        return Points(self, eta, sd).measured(self.claimed)

    def errors(self, eta: FloatArray, sd: FloatArray) -> Measured:
        return Points(self, eta, sd).measured(self.error)
