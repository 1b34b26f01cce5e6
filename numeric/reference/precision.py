"""Working precision, and the check that every returned digit passes."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import mpmath
from mpmath.libmp import from_rational, normalize

from numeric.balls import private_context, working
from numeric.errors import ConvergenceError

Real = Any  # an mpmath number

mp = private_context()  # the reference computes in this one alone

_GUARD_BITS = (12, 36, 100, 130, 400, 430, 1300, 1330, 4500, 4530)
_VANISHING_BITS = 200  # a value that shrinks by so many as the precision rises is rounding alone


def real(value: Fraction | Real) -> Real:
    if not isinstance(value, Fraction):
        return value
    return mp.make_mpf(from_rational(value.numerator, value.denominator, mp.prec, "n"))


def log2(value: Fraction) -> int:
    """Return log2 |value| to within 1, and 0 for 0."""
    return value.numerator.bit_length() - value.denominator.bit_length() if value else 0


def confirmed(compute: Callable[[int], Sequence[Real]], digits: int, runs: int | None = None) -> list[Real]:
    """Return `compute(bits)` once two runs, of different precision and on different nodes, agree.

    Cancellation shows as disagreement, and is met with more bits. An exact value is given as a
    Fraction; a computed 0 has no correct digit and is never accepted. `runs` limits the attempts.
    """
    bits = math.ceil(digits * math.log2(10)) + 7
    first: Sequence[Real] = ()
    earlier: Sequence[Real] = ()
    for guard in _GUARD_BITS[:runs]:
        with working(bits + guard + 16):
            values = compute(bits + guard)
            if earlier and all(_agree(*pair, bits) for pair in zip(earlier, values, strict=True)):
                return [_handed_over(value, bits + 10) for value in values]
        earlier = values
        first = first or values
    if any(map(_vanishes, first, earlier)):
        raise ConvergenceError(
            "The value cancels at every precision tried, so it may be exactly 0, as the mean of an odd "
            "function is by symmetry. 0 has no significant digits: add 1 to it for an absolute accuracy."
        )
    raise ConvergenceError(f"Could not confirm {digits} digits: two computations still differ.")


def _vanishes(first: Real, last: Real) -> bool:
    return not isinstance(last, Fraction) and abs(last) <= mp.ldexp(abs(real(first)) or 1, -_VANISHING_BITS)


def _agree(earlier: Real, later: Real, bits: int) -> bool:
    if isinstance(later, Fraction):
        return True
    return not isinstance(earlier, Fraction) and abs(earlier - later) < mp.ldexp(abs(later), -bits)


def _handed_over(value: Real, bits: int) -> Real:
    """Return a number of mpmath's usual type, not rounded to the caller's precision."""
    return mpmath.mp.make_mpf(normalize(*real(value)._mpf_, bits, "n"))


def increasing_root(function: Callable[[Real], tuple[Real, Real]], start: Real, bits: int) -> Real:
    """Solve function(x) = 0, given its value and slope, by Newton's method inside a growing bracket."""
    x, low, high = start, mp.ninf, mp.inf
    reach, last = 1 + abs(start), mp.inf
    for _ in range(400 + bits):
        value, slope = function(x)
        if not value:
            return x
        low, high = (x, high) if value < 0 else (low, x)
        step = -value / slope if slope and mp.isfinite(value) else -mp.sign(value) * reach
        if min(abs(step), high - low) <= mp.ldexp(1 + abs(x), -bits):
            return min(max(x + step, low), high)
        crawling = abs(step) > last / 2
        last = abs(step)
        if mp.isinf(high - low):
            if crawling or abs(step) >= reach:
                step, reach = mp.sign(step) * reach, 4 * reach
        elif crawling or not low < x + step < high:
            step = (low + high) / 2 - x
        x += step
    raise ConvergenceError("Could not invert the curve: Newton's method did not settle.")
