"""The few mpmath functions that built-in links and laws use, on Arb's numbers, which are far quicker.

Only the midpoints of the balls count. The digits are confirmed as for any other arithmetic.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq

from numeric.reference.precision import Real, mp, real

_ZERO = arb(0)


def to_arb(value: Any) -> arb:
    """Return an mpmath number exactly, and a Fraction at the working precision."""
    if isinstance(value, Fraction):
        return arb(fmpq(value.numerator, value.denominator)).mid()
    return value if isinstance(value, arb) else arb(mp.convert(value)).mid()


def to_mpmath(value: arb) -> Real:
    if not (middle := value.mid()).is_finite():
        return mp.nan
    return mp.mpf(tuple(map(int, middle.man_exp())))


def _saturating(function: Callable[[arb], arb]) -> Any:
    """Past 2**precision, an argument's rounding exceeds 1 and Arb gives up. Such a value never matters."""

    def saturated(x: arb) -> arb:
        if not (value := function(x.mid())).is_finite():
            return function(arb((1 if x > 0 else -1, ctx.prec)))
        return value.mid() if value != _ZERO else _ZERO

    return staticmethod(saturated)


def _by_mpmath(name: str) -> Any:
    return staticmethod(lambda *arguments: to_arb(getattr(mp, name)(*map(_as_mpmath, arguments))))


def _as_mpmath(value: Any) -> Real:
    return to_mpmath(value) if isinstance(value, arb) else real(value)


class FastContext:
    zero, one = arb(0), arb(1)
    convert = staticmethod(to_arb)
    exp, expm1, sinh, cosh = map(_saturating, (arb.exp, arb.expm1, arb.sinh, arb.cosh))
    ncdf = _saturating(lambda x: (-x * arb(0.5).sqrt()).mid().erfc() / 2)
    npdf = _saturating(lambda x: (-x * x / 2).mid().exp() * (2 * arb.pi()).rsqrt())
    # These only set up a density.
    sqrt, log, cospi, psi = map(_by_mpmath, ("sqrt", "log", "cospi", "psi"))

    @property
    def pi(self) -> arb:
        return arb.pi()


fast = FastContext()
