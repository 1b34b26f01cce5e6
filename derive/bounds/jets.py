"""Taylor coefficients of a function of one variable, and bounds on the coefficient that comes next."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import lru_cache

import flint
from flint import arb, arb_series

from derive.algebra.balls import Balls, ball
from derive.algebra.evaluation import Algebra, by_squaring
from derive.algebra.functions import X
from derive.algebra.terms import Term, Unsupported
from derive.bounds.analytic import Rectangles
from derive.bounds.panels import constant_parts
from derive.bounds.taylor import INFINITY, above
from numeric.balls import precision

# Cauchy's estimate is tried on discs of these radii. The logistic function has poles at a distance of pi.
_DISCS = (11.2, 5.6, 2.8, 1.4, 0.7, 0.35, 0.1, 0.02, 0.001)
_GRID = 2  # ranges are widened to multiples of 1/2, so that boxes share their estimates
_FURTHER = 16
_MOST_PIECES = 24  # a wider range is bounded as a whole


@contextmanager
def _terms(count: int) -> Iterator[None]:
    """FLINT cuts every series at one length, which is global like its precision."""
    with precision(flint.ctx.prec):
        before, flint.ctx.cap = flint.ctx.cap, count
        try:
            yield
        finally:
            flint.ctx.cap = before


def _positive(x: arb_series) -> arb_series:
    if not x[0] > 0:
        raise Unsupported("a value that may not be positive")
    return x


def _anchored(series: arb_series, value: arb) -> arb_series:
    """Replace the constant by one that has more digits."""
    return arb_series([value, *series.coeffs()[1:]])


class Jets(Algebra):
    """Power series with balls for coefficients. What may not be smooth raises Unsupported."""

    exp = staticmethod(arb_series.exp)
    sin = staticmethod(arb_series.sin)
    atan = staticmethod(arb_series.atan)

    def number(self, value: Fraction) -> arb_series:
        return arb_series([ball(value)])

    def whole_power(self, x: arb_series, exponent: int) -> arb_series:
        if exponent < 0:
            x = (x * self.sign(x)).inv() * self.sign(x)
        return by_squaring(x, abs(exponent)) if exponent else arb_series([1])

    def root(self, x: arb_series, exponent: Fraction) -> arb_series:
        return self.power(x, self.number(exponent))

    def log(self, x: arb_series) -> arb_series:
        return _positive(x).log()

    def expm1(self, x: arb_series) -> arb_series:
        return _anchored(x.exp(), x[0].expm1())

    def log1p(self, x: arb_series) -> arb_series:
        return _anchored(self.log(1 + x), x[0].log1p())

    def expit(self, x: arb_series) -> arb_series:
        if x[0].mid() > 0:
            return _positive(1 + (-x).exp()).inv()
        return (odds := x.exp()) * _positive(1 + odds).inv()

    def softplus(self, x: arb_series) -> arb_series:
        return x + self.log1p((-x).exp()) if x[0].mid() > 0 else self.log1p(x.exp())

    def tanh(self, x: arb_series) -> arb_series:
        return _anchored(2 * self.expit(2 * x), x[0].tanh())

    def Phi(self, x: arb_series) -> arb_series:
        return (x * (-1 / arb(2).sqrt())).erfc() * arb(0.5)

    def probit(self, x: arb_series) -> arb_series:
        """Each pass through q' = x' / phi(q) gains a term."""
        start = Balls.probit(x[0])
        result, slope = arb_series([start]), x.derivative() * (2 * arb.pi()).sqrt()
        for _ in range(flint.ctx.cap):
            result = arb_series((slope * (result * result * arb(0.5)).exp()).integral().coeffs()) + start
        return result

    def gamma(self, x: arb_series) -> arb_series:
        return _positive(x).gamma()

    def sign(self, x: arb_series) -> arb_series:
        if x[0].contains(0):
            raise Unsupported("a value that may be 0")
        return arb_series([x[0].sgn()])

    def abs(self, x: arb_series) -> arb_series:
        return x * self.sign(x)

    def floor(self, x: arb_series) -> arb_series:
        if x[0].contains_integer():
            raise Unsupported("a value that may be whole")
        return arb_series([x[0].floor()])


def _constants(function: Term) -> Mapping[Term, arb]:
    balls = Balls()
    return {part: balls(part) for part in constant_parts(function, variable=X)}


def coefficients(function: Term, points: list[arb], order: int) -> list[list[arb]]:
    """Return the Taylor coefficients of a term in X, through `order`, about each point."""
    rows = []
    with _terms(order + 1):
        constants = {part: arb_series([value]) for part, value in _constants(function).items()}
        for point in points:
            series = Jets({**constants, X: arb_series([point, 1])})(function)
            if series.prec <= order:
                raise Unsupported("a series that stops short")
            row = series.coeffs()
            rows.append(row + [arb(0)] * (order + 1 - len(row)))
    return rows


def largest_coefficient(function: Term, values: arb, degree: int) -> arb:
    """Bound the size of the Taylor coefficient of a degree above 0, about every point of `values`."""
    if not abs(scaled := values * _GRID) < 2**40:
        return INFINITY
    bound = _on_the_grid(
        function, int(scaled.lower().floor().fmpz()), int(scaled.upper().ceil().fmpz()), degree
    )
    return bound if bound.is_finite() else _by_cauchy(function, values.mid(), values.rad(), degree)


@lru_cache(maxsize=2**15)
def _on_the_grid(function: Term, low: int, high: int, degree: int) -> arb:
    if 1 < high - low <= _MOST_PIECES:
        return max(_on_the_grid(function, k, k + 1, degree) for k in range(low, high))
    centre, half = arb(low + high) / (2 * _GRID), arb(high - low) / (2 * _GRID)
    bound = _by_cauchy(function, centre, half, degree)
    if high - low > 1 or not bound.is_finite():
        return bound
    # The coefficient has a Taylor series of its own, whose remainder is a smaller share of it.
    with suppress(Unsupported):
        (series,) = coefficients(function, [centre], degree + _FURTHER - 1)
        sizes = [*map(abs, series[degree:]), _by_cauchy(function, centre, half, degree + _FURTHER)]
        closer = sum((math.comb(degree + j, j) * size * half**j for j, size in enumerate(sizes)), arb(0))
        bound = min(bound, above(closer))
    return bound


def _by_cauchy(function: Term, centre: arb, half: arb, degree: int) -> arb:
    best, constants = INFINITY, _constants(function)
    for radius in map(arb, _DISCS):
        try:
            values = Rectangles(X, centre, half + radius, radius, constants)(function)
        except Unsupported:
            continue
        # Taking a constant away changes no coefficient but the first.
        bound = above(min(values.size(), above(values.flat().rad())) / radius**degree)
        if bound > best:
            break
        best = bound
    return best
