"""SymPy expressions evaluated by mpmath, in contexts of our own, to a confirmed precision."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import mpmath
import sympy
from flint import acb, arb
from sympy.printing.pycode import MpmathPrinter
from sympy.utilities.lambdify import MPMATH_TRANSLATIONS

from derive.algebra.balls import Balls
from numeric.balls import precision, working
from numeric.errors import ConvergenceError, InputError

_GUARD_BITS = 64
_DOUBLINGS = 6
_ZERO_BITS = 3000
_RENAMED = {
    **MPMATH_TRANSLATIONS,
    "Pow": "power",
    "Mod": "fmod",
    "lowergamma": "gammainc",
    "uppergamma": "gammainc",
}


def mpmath_name(kind: type) -> str:
    """Return mpmath's name for a function, or refuse it."""
    name = _RENAMED.get(kind.__name__, kind.__name__)
    sympys_own = kind in (sympy.Pow, sympy.Mod) or str(kind.__module__).startswith("sympy.functions")
    if not (sympys_own and hasattr(mpmath.mp, name)):
        raise InputError(
            f"{kind.__name__} cannot be evaluated on numbers. Write it with SymPy's own functions."
        )
    return name


class _ContextPrinter(MpmathPrinter):
    """Prints mp.exp(x) where SymPy would print mpmath.exp(x), so that the context is an argument."""

    def _module_format(self, fqn: str, register: bool = True) -> str:
        return fqn.replace("mpmath.", "mp.")

    def _print_not_supported(self, node: sympy.Basic) -> str:
        return f"mp.{mpmath_name(type(node))}({', '.join(map(self._print, node.args))})"

    def _print_exp(self, node: sympy.exp) -> str:
        return f"mp.exp(bounded(mp, {self._print(node.exp)}))"

    def _print_expm1(self, node: sympy.Function) -> str:
        return f"mp.expm1(bounded(mp, {self._print(node.args[0])}))"

    def _print_Float(self, node: sympy.Float) -> str:
        return self._print(sympy.Rational(node))

    def _print_polygamma(self, node: sympy.polygamma) -> str:
        return f"polygamma(mp, {node.args[0]}, {self._print(node.args[1])})"

    def _print_normal_cdf(self, node: sympy.Function) -> str:
        return f"normal_cdf(mp, bounded(mp, {self._print(node.args[0])}, 500))"


def _bounded(context: mpmath.MPContext, x: Any, bits: int = 4096) -> Any:
    """Take a vast exponent to be infinite: exp(-exp(1e9)) would need a billion bits to write down."""
    return x * context.inf if context.mag(x) > bits else x


def _polygamma(context: mpmath.MPContext, n: int, x: Any) -> Any:
    """Arb's is far faster than mpmath's."""
    with precision(context.prec + _GUARD_BITS):
        return context.mpf(acb(arb(x)).polygamma(n).real.mid())


def _normal_cdf(context: mpmath.MPContext, x: Any) -> Any:
    """So is this. The extra bits are those that x^2 has before its point."""
    if not context.isfinite(x):
        return context.ncdf(x)
    with precision(context.prec + _GUARD_BITS + 2 * max(context.mag(x), 0)):
        return context.mpf(Balls.Phi(arb(context.mpf(x))).mid())


@lru_cache(maxsize=256)
def in_context(arguments: Sequence[sympy.Symbol], expression: sympy.Basic) -> Callable[..., Any]:
    """Return function(context, *arguments), which computes in that mpmath context alone."""
    names = {"bounded": _bounded, "normal_cdf": _normal_cdf, "polygamma": _polygamma}
    return sympy.lambdify(
        [sympy.Symbol("mp"), *arguments], expression, [names], printer=_ContextPrinter, docstring_limit=0
    )


def confirmed(compute: Callable[[mpmath.MPContext], Any], bits: int, spare: int = 0) -> Any:
    """Double the working precision until two results agree to `bits` bits, and return the last.

    `spare` is the number of bits that are known to cancel.
    """
    with working(bits + spare + _GUARD_BITS) as context:
        value = context.nan
        for _ in range(_DOUBLINGS + 1):
            try:
                previous, value = value, compute(context)
            except ZeroDivisionError:  # a pole, or a denominator that has cancelled at this precision
                previous = value = context.nan
            context.prec *= 2
            # Two zeros may both be cancellation, so they count as agreement only at a high precision.
            if value == previous == 0 and context.prec > 4 * bits + _ZERO_BITS:
                return value
            if context.isinf(value) or abs(value - previous) < context.ldexp(abs(value), -bits - 4):
                return value
        if context.isnan(value):
            return value
        if abs(value) <= context.ldexp(1, -context.prec // 4):
            return context.zero
        raise ConvergenceError(f"The value did not settle at {context.prec // 2} bits of precision.")
