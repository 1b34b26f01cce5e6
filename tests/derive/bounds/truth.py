"""Values of terms by mpmath, at real and complex points, for the tests to hold bounds against."""

from fractions import Fraction

import mpmath
from flint import acb, arb

mp = mpmath.mp.clone()
mp.dps = 50
_SHARED = "exp", "expm1", "log", "log1p", "sqrt", "sinh", "tanh", "sin", "cos", "atan", "gamma"
FUNCTIONS = {name: getattr(mp, name) for name in _SHARED} | {
    "+": lambda *x: mp.fsum(x),
    "*": lambda *x: mp.fprod(x),
    "^": pow,
    "pi": lambda: +mp.pi,
    "max": max,
    "min": min,
    "sign": lambda x: mp.sign(x.real),
    "abs": lambda x: x * mp.sign(x.real),
    "floor": lambda x: mp.floor(x.real),
    "expit": lambda x: 1 / (1 + mp.exp(-x)),
    "logit": lambda x: mp.log(x / (1 - x)),
    "softplus": lambda x: x + mp.log1p(mp.exp(-x)) if x.real > 0 else mp.log1p(mp.exp(x)),
    "Phi": lambda x: mp.erfc(-x / mp.sqrt(2)) / 2,
    "probit": lambda x: mp.sqrt(2) * mp.erfinv(2 * x - 1) if 0 < x < 1 else mp.nan,
}


def value(term, point):
    if term in point or term.head == "number":
        x = point.get(term, term.value)
        return mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else mp.convert(x)
    return mp.convert(FUNCTIONS[term.head](*(value(arg, point) for arg in term.args)))


def near(x, tolerance=1e-14):
    """Return a ball about a computed value, which holds the true one."""
    if isinstance(x, mp.mpc):
        return acb(arb(x.real), arb(x.imag)) * acb(arb(1, tolerance), arb(0, tolerance))
    return arb(x) * arb(1, tolerance)
