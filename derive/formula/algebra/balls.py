"""Values as Arb balls, alone or in arrays: each carries a rigorous bound on its own rounding error."""

from collections.abc import Callable
from typing import Any

import numpy as np
from flint import acb, arb, fmpq
from sympy import Expr

from derive.formula.tree import Algebra, by_squaring

# Beyond these, Arb's time grows with the argument.
LARGEST_GAMMA = 10**6
LARGEST_SINE = 10**30
CALL_COSTS = {
    **dict.fromkeys(["Phi", "erf", "erfc", "f", "gamma"], 50),
    **dict.fromkeys(["probit", "erfinv", "link", "zeta", "polygamma"], 600),
}


def call_cost(name: str, bits: int) -> float:
    """Return about how many multiplications of short balls one call takes."""
    return CALL_COSTS.get(name, 8) * max(1, bits / 400) ** 1.5


def each(function: Callable[..., Any], count: int = 1) -> Any:
    """Return `function` as a static method that also maps over arrays."""
    return staticmethod(np.frompyfunc(function, count, 1))


def _root(x: arb, exponent: arb) -> arb:
    return arb(0) if x.is_zero() and exponent > 0 else x.sqrt() if exponent == 0.5 else x**exponent


def _probit(x: arb) -> arb:
    return -(2 * x).erfcinv() * arb(2).sqrt()


def _polygamma(order: arb, x: arb) -> arb:
    return acb(x).polygamma(order).real if x > 0 else arb.nan()


def _limited(function: Callable[..., arb], largest: int) -> Callable[..., arb]:
    return lambda *xs: function(*xs) if all(abs(x) < largest for x in xs) else arb.nan()


_roots = np.frompyfunc(_root, 2, 1)
_erfc = np.frompyfunc(arb.erfc, 1, 1)


class Balls(Algebra):
    """Use inside `numeric.balls.precision`. A value that is not real is a ball that is not finite."""

    pi = staticmethod(arb.pi)
    exp = each(arb.exp)
    log = each(arb.log)
    abs = each(abs)
    erfc = each(arb.erfc)
    probit = each(_probit)
    sign = each(arb.sgn)
    tanh = each(arb.tanh)
    atan = each(arb.atan)
    sin = each(_limited(arb.sin, LARGEST_SINE))
    gamma = each(_limited(arb.gamma, LARGEST_GAMMA))
    polygamma = each(_limited(_polygamma, LARGEST_GAMMA), 2)
    _hurwitz = each(_limited(lambda s, x: s.zeta(x) if x > 0 else arb.nan(), LARGEST_GAMMA), 2)

    def _power(self, base: Any, exponent: Expr) -> Any:
        # Arb's own power of a ball centred on 0 is NaN.
        if exponent.is_Integer and exponent > 0:
            return by_squaring(base, int(exponent))
        return super()._power(base, exponent)

    def number(self, value: Expr) -> arb:
        return arb(fmpq(value.p, value.q))

    def root(self, x: Any, exponent: Expr) -> Any:
        return _roots(x, self.number(exponent))

    def Phi(self, x: Any) -> Any:
        return _erfc(x / -arb(2).sqrt()) / 2

    def zeta(self, s: arb, x: Any = None) -> Any:
        return self._hurwitz(s, arb(1) if x is None else x)

    @staticmethod
    def vanishes(x: arb) -> bool:
        return bool(x.contains(0))
