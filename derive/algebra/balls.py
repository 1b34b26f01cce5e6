"""The one ball evaluator: each value is an Arb ball, or an array of them, that holds the true value."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import acb, arb, fmpq

from derive.algebra.evaluation import Algebra

# Beyond these, Arb's time grows with the argument.
LARGEST_GAMMA = 10**6
LARGEST_SINE = 10**30
_CALL_COSTS = {
    **dict.fromkeys(["Phi", "erf", "erfc", "f", "gamma"], 50),
    **dict.fromkeys(["probit", "erfinv", "link", "zeta", "polygamma"], 600),
}


def call_cost(name: str, bits: int) -> float:
    """Return about how many multiplications of short balls one call takes."""
    return _CALL_COSTS.get(name, 8) * max(1, bits / 400) ** 1.5


def ball(value: Fraction) -> arb:
    return arb(fmpq(value.numerator, value.denominator))


def exactly(point: arb) -> Fraction:
    """Return a finite ball of radius 0, such as `x.lower()`, as a Fraction."""
    mantissa, exponent = point.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


def _each(function: Callable[..., arb]) -> Any:
    """Return `function` as a static method that also maps over arrays, and keeps NaN."""

    def strict(*xs: Any) -> arb:
        # Arb's sine of NaN is [-1, 1], which would pass for the value of something undefined.
        for x in xs:
            if isinstance(x, arb) and x.is_nan():
                return arb.nan()
        return function(*xs)

    def mapped(*xs: Any) -> Any:
        return np.frompyfunc(strict, len(xs), 1)(*xs) if np.ndarray in map(type, xs) else strict(*xs)

    return staticmethod(mapped)


def _from_zero(x: arb, power: Callable[[arb], arb]) -> arb:
    """Return a power of |x| on a ball that holds 0, where Arb's own is NaN or dips below 0."""
    return arb(0) if x.is_zero() else power(x.abs_upper()).union(0).nonnegative_part()


def _whole_power(x: arb, n: int) -> arb:
    if n <= 0 or not x.contains(0):
        return x**n
    return _from_zero(x, lambda size: size**n) if n % 2 == 0 else (x.lower() ** n).union(x.upper() ** n)


def _power(x: arb, exponent: arb) -> arb:
    if x > 0:
        return x.sqrt() if exponent == 0.5 else x**exponent
    if exponent.is_integer() and abs(exponent) < LARGEST_GAMMA:
        return _whole_power(x, int(exponent.unique_fmpz()))
    return _from_zero(x, lambda size: size**exponent) if x >= 0 and exponent > 0 else arb.nan()


def _expit(x: arb) -> arb:
    """On a wide ball, 1 + exp(-x) would hold 0."""
    if x.rad() < 1 / 4:
        return 1 / (1 + (-x).exp())
    return _expit(x.lower()).union(_expit(x.upper())) if x.is_finite() else arb.nan()


def _limited(function: Callable[..., arb], largest: int) -> Callable[..., arb]:
    return lambda *xs: function(*xs) if all(abs(x) < largest for x in xs) else arb.nan()


def _zeta(s: arb, x: Any = 1) -> arb:
    return s.zeta(x) if x > 0 else arb.nan()


def _polygamma(order: arb, x: arb) -> arb:
    return acb(x).polygamma(order).real if x > 0 else arb.nan()


class Balls(Algebra):
    """Use inside `numeric.balls.precision`. A term that may be undefined gets a ball that is not finite.

    >>> from derive.algebra.variables import ETA
    >>> Balls({ETA: arb(0, 1)})(ETA**2) >= 0
    True
    """

    number = staticmethod(ball)
    pi = staticmethod(arb.pi)
    whole_power = _each(_whole_power)
    power = _each(_power)
    exp = _each(arb.exp)
    expit = _each(_expit)
    expm1 = _each(arb.expm1)
    log = _each(arb.log)
    log1p = _each(arb.log1p)
    erf = _each(arb.erf)
    erfc = _each(arb.erfc)
    Phi = _each(lambda x: (x / -arb(2).sqrt()).erfc() / 2)
    probit = _each(lambda x: -(2 * x).erfcinv() * arb(2).sqrt() if 0 < x < 1 else arb.nan())
    tanh = _each(arb.tanh)
    asinh = _each(arb.asinh)
    atan = _each(arb.atan)
    sin = _each(_limited(arb.sin, LARGEST_SINE))
    cos = _each(_limited(arb.cos, LARGEST_SINE))
    gamma = _each(_limited(arb.gamma, LARGEST_GAMMA))
    lgamma = _each(lambda x: x.lgamma() if x > 0 else arb.nan())
    polygamma = _each(_limited(_polygamma, LARGEST_GAMMA))
    zeta = _each(_limited(_zeta, LARGEST_GAMMA))
    abs = _each(lambda x: abs(x).nonnegative_part())
    sign = _each(arb.sgn)
    floor = _each(arb.floor)
    max = _each(arb.max)
    min = _each(arb.min)

    def root(self, x: Any, exponent: Fraction) -> Any:
        return self.power(x, ball(exponent))
