"""Builds the `numeric.Link` of a user's inverse link."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import sympy
from numpy.typing import ArrayLike

import numeric
from derive.floating.arrays import numpy_lambdify
from derive.floating.precise import confirmed, in_context
from derive.floating.tails import tail_safe
from derive.symbols import eta
from numeric.arrays import FloatArray
from numeric.errors import InputError

_PROBES = np.geomspace(0.37, 1e9, 36)
_EPSILON = np.finfo(float).eps


@lru_cache(maxsize=64)
def described_by_values(
    label: str, f: sympy.Expr, slope: sympy.Expr, limits: tuple[sympy.Expr, sympy.Expr]
) -> "numeric.Link":
    if symbols := f.free_symbols - {eta}:
        raise InputError(f"The link holds symbols without a value ({', '.join(sorted(map(str, symbols)))}).")
    if not all(end.is_extended_real for end in limits):
        raise InputError(f"An inverse link must be increasing. SymPy finds no real limits of {f!s:.60}.")
    inverse, derivative = _array_function(f), _array_function(slope)
    grid = np.linspace(-12, 12, 193) + 1 / 64
    values = inverse(grid)
    rising = np.all(np.diff(values) >= -4 * _EPSILON * np.abs(values[1:])) and values[-1] > values[0]
    if not (rising and np.all(derivative(grid) >= 0)):
        raise InputError(f"The inverse link must be real and increasing for every eta; {f!s:.60} is not.")
    lower, upper = limits
    size = sympy.Dummy(positive=True)
    mirrored = slope.subs(eta, size) - slope.subs(eta, -size)
    return numeric.Link(
        inverse,
        derivative,
        _forward(inverse, float(lower), float(upper)),
        name=label,
        symmetric=np.allclose(derivative(grid), derivative(-grid))
        and sympy.simplify(mirrored.rewrite(sympy.exp)) == 0,
        bounds=(float(lower), float(upper)),
        complement=_array_function(upper - f) if upper.is_finite else None,
        mp_inverse=in_context((eta,), tail_safe(f)),
        mp_derivative=in_context((eta,), tail_safe(slope)),
    )


def _array_function(function: sympy.Expr) -> Callable[[ArrayLike], FloatArray]:
    """Evaluate by NumPy as far from 0 as that is seen to be accurate, and by mpmath beyond."""
    safe = tail_safe(function)
    fast, in_mpmath = numpy_lambdify([eta], safe), in_context((eta,), safe)

    def precise(x: float) -> float:
        value = confirmed(lambda context: context.convert(in_mpmath(context, context.mpf(x))), 53)
        return np.nan if value.imag else float(value.real)

    @np.errstate(all="ignore")
    def reach(probes: FloatArray) -> float:
        for trusted, x in zip([0.0, *probes], probes, strict=False):
            found, truth = fast(np.array(x)), precise(x)
            # exp(x) inherits the rounding of x, so small values are allowed a little more.
            allowed = 16 * _EPSILON * (2 + abs(np.log(abs(truth) + 1e-300).clip(max=710)))
            if not np.isclose(found, truth, rtol=allowed, atol=1e-300):
                return trusted
            if not 0 < abs(truth) < np.inf:
                break
        return probes[-1] * np.inf

    low, high = reach(-_PROBES), reach(_PROBES)

    @np.errstate(all="ignore")
    def evaluate(points: ArrayLike) -> FloatArray:
        x = np.asarray(points, dtype=float)
        values = np.array(np.broadcast_to(fast(x), x.shape), dtype=float)
        doubtful = np.isfinite(x) & ((x < low) | (x > high) | np.isnan(values))
        values[doubtful] = [precise(point) for point in x[doubtful]]
        return values[()]

    return evaluate


def _forward(
    inverse: Callable[[ArrayLike], FloatArray], lower: float, upper: float
) -> Callable[[ArrayLike], FloatArray]:
    def forward(means: ArrayLike) -> FloatArray:
        """Invert f by a bracketing root search, which needs only that f increases."""
        from scipy.optimize import elementwise

        def miss(x: FloatArray, target: FloatArray) -> FloatArray:
            return inverse(x) - target

        m = np.asarray(means, dtype=float)
        x = np.select([m == lower, m == upper], [-np.inf, np.inf], np.nan)
        target = m[(inside := (m > lower) & (m < upper))]
        with np.errstate(all="ignore"):
            bracket = elementwise.bracket_root(miss, -1.0, 1.0, factor=4, args=(target,)).bracket
            tolerances = {"xatol": 1e-18, "fatol": 0.0}
            x[inside] = elementwise.find_root(miss, bracket, args=(target,), tolerances=tolerances).x
        return x[()]

    return forward
