"""Values of terms by mpmath, and of their means by SciPy, for the tests to hold bounds against."""

from fractions import Fraction
from functools import cache, reduce

import mpmath
import numpy as np
from flint import acb, arb
from scipy import special, stats

from derive.algebra.terms import call
from derive.algebra.variables import SIGMA, B

mp = mpmath.mp.clone()
mp.dps = 50
_IN_MPMATH = "exp", "expm1", "log", "log1p", "sqrt", "sinh", "tanh", "sin", "cos", "atan", "gamma"
FUNCTIONS = {name: getattr(mp, name) for name in _IN_MPMATH} | {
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
    "averaged": lambda whole, rate, x, place, order: whole / (x - place) ** order,
    "pole": lambda x, place: 1 / (x - place),
}
_OF_ARRAYS = {"+": np.add, "*": np.multiply, "^": np.power, "exp": np.exp, "tanh": np.tanh, "atan": np.arctan}
_OF_ARRAYS |= {
    "expit": special.expit,
    "Phi": special.ndtr,
    "log": lambda x: np.log(x + 1e-300),
    "abs": np.abs,
    "sign": np.sign,
}
LAWS = {
    "normal": stats.norm(),
    "uniform": stats.uniform(-(3**0.5), 12**0.5),
    "laplace": stats.laplace(scale=0.5**0.5),
    "logistic": stats.logistic(scale=3**0.5 / np.pi),
    "log-gamma(2)": stats.loggamma(2, *np.array([-special.psi(2), 1]) / special.zeta(2, 2) ** 0.5),
}


def expit(x):
    return call("expit", x)


def mean(x):
    return call("E", x)


def value(term, point, law="normal"):
    """Raises ArithmeticError where the term is not real, unless the point is complex."""
    if term in point or term.head == "number":
        x = point.get(term, term.value)
        return mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else mp.convert(x)
    if term.head == "E":
        return mp.mpf(_at_the_nodes(term.args[0], point, law) @ _rule(law)[1])
    arguments = [value(arg, point, law) for arg in term.args]
    result = mp.convert(FUNCTIONS[term.head](*arguments))
    if not mp.isfinite(result) or (result.imag and all(isinstance(x, mp.mpf) for x in arguments)):
        raise ArithmeticError(term.head)
    return result


@cache
def _rule(law):
    (roots, weights), reach = special.roots_legendre(12), min(40, LAWS[law].support()[1])
    z = (np.arange(-160, 160)[:, None] + (1 + roots) / 2).ravel() * reach / 160
    return z, np.tile(weights, 320) * reach / 320 * LAWS[law].pdf(z)


def _at_the_nodes(term, point, law):
    if term is B:
        return float(point[SIGMA]) * _rule(law)[0]
    if not term.is_random:
        return float(value(term, point, law))
    parts = [_at_the_nodes(arg, point, law) for arg in term.args]
    return reduce(_OF_ARRAYS[term.head], parts) if len(parts) > 1 else _OF_ARRAYS[term.head](*parts)


def near(x, tolerance=1e-14):
    """Return a ball about a computed value, which holds the true one."""
    if isinstance(x, mp.mpc):
        return acb(arb(x.real), arb(x.imag)) * acb(arb(1, tolerance), arb(0, tolerance))
    return arb(x) * arb(1, tolerance)
