"""Taking users' numbers and SymPy expressions in, and evaluating them on arrays, without running text."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import arb

from derive.algebra.balls import Balls
from derive.algebra.conversion import from_sympy
from derive.algebra.terms import Unsupported
from numeric.arrays import FloatArray, as_floats
from numeric.balls import precision
from numeric.broadcasting import flat_view
from numeric.errors import InputError
from numeric.progress import progress

_FIRST_DIGITS = 30
_SPARE_DIGITS = 1000  # A number that cancels this far beyond the digits of its fractions is taken as 0.


def as_expression(name: str, value: object) -> sympy.Expr:
    """Return a finite real number or a SymPy expression as an expression. Text is refused, never parsed."""
    if isinstance(value, float | np.floating | Decimal):
        value = sympy.Float(float(value))
    elif isinstance(value, numbers.Rational):
        return sympy.Rational(int(value.numerator), int(value.denominator))
    if not isinstance(value, sympy.Expr) or value.is_Matrix:
        raise InputError(f"{name} must be a real number or a SymPy expression, got {value!r}.")
    if value.has(sympy.nan) or value.is_finite is False or value.is_extended_real is False:
        raise InputError(f"{name} must be finite and real, got {value}.")
    return value


def without_floats(expression: sympy.Expr) -> sympy.Expr:
    """Replace each float by the shortest decimal that rounds to it, so that 0.1 becomes 1/10."""
    floats = expression.atoms(sympy.Float)
    return expression.xreplace({x: sympy.Rational(Fraction(repr(float(x)))) for x in floats})


def vanishes(expression: sympy.Expr, tolerance: float = 0) -> bool:
    """Say whether an expression is 0 for every value of its symbols, or a number within `tolerance`."""
    if expression.is_Rational:
        return bool(abs(expression) <= tolerance)
    if symbols := sorted(expression.free_symbols, key=sympy.default_sort_key):
        # One point settles nearly every case, and spares a slow simplification.
        point = {symbol: sympy.Rational(1, sympy.prime(i + 4)) for i, symbol in enumerate(symbols)}
        sample = expression.xreplace(point)
        if sample.is_number and sample.is_finite and not vanishes(sample):
            return False
        factored = expression.replace(sympy.log, lambda inner: sympy.log(sympy.factor(inner)))
        return sympy.simplify(sympy.expand_log(factored, force=True, factor=True)) == 0
    # With fewer digits than a fraction has, SymPy takes the logarithm of one near 1 to be exactly 0.
    digits = 20 + max((number.q.bit_length() for number in expression.atoms(sympy.Rational)), default=0)
    with suppress(Unsupported):  # Where balls can decide, they are several times as fast.
        term = from_sympy(expression)
        for places in (_FIRST_DIGITS, digits + _SPARE_DIGITS):
            with precision(4 * places):
                size = abs(Balls({})(term))
                if size > float(tolerance) or (places > _FIRST_DIGITS and size.rad() < arb(10) ** -places):
                    return not size > float(tolerance)
    try:
        return bool(abs(expression.evalf(digits, maxn=digits + _SPARE_DIGITS, strict=True)) <= tolerance)
    except sympy.PrecisionExhausted:
        return True


def argument_symbols(given: Iterable[sympy.Symbol] | None, needed: set[sympy.Symbol]) -> list[sympy.Symbol]:
    """Return the arguments of a lambdified function: those given, or else all needed, sorted by name."""
    if given is None:
        return sorted(needed, key=sympy.default_sort_key)
    symbols = list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(symbol, sympy.Symbol) for symbol in symbols) or len(set(symbols)) < len(symbols):
        raise InputError(f"The arguments must be distinct SymPy symbols, got {given!r}.")
    if missing := needed.difference(symbols):
        raise InputError(f"The arguments must include {', '.join(sorted(map(str, missing)))}.")
    return symbols


def bind_arrays(
    symbols: Sequence[sympy.Symbol], positional: Sequence[Any], named: Mapping[str, Any]
) -> tuple[FloatArray, ...]:
    """Return one float array for each symbol, all of one shape, from values given in order or by name."""
    names = [symbol.name for symbol in symbols]
    rest = names[len(positional) :]
    if len(positional) > len(names) or sorted(named) != sorted(rest):
        raise InputError(f"Give exactly one value for each of ({', '.join(names)}), in order or by name.")
    values = [*positional, *(named[name] for name in rest)]
    arrays = [as_floats(name, value) for name, value in zip(names, values, strict=True)]
    try:
        return np.broadcast_arrays(*arrays)
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in zip(names, arrays, strict=True))
        raise InputError(f"These shapes do not broadcast: {shapes}.") from None


def is_shared(array: FloatArray) -> bool:
    """Say whether a broadcast array holds one value for every point."""
    return array.size == 1 or not any(array.strides)


def in_blocks(
    function: Callable[[list[FloatArray], int], Any], arrays: Sequence[FloatArray], block: int
) -> Any:
    """Return `function(columns, count)` over blocks of points. A shared value is a column of length 1."""
    result = np.empty(arrays[0].shape if arrays else ())
    sources = list(map(flat_view, arrays))
    with np.errstate(all="ignore"):
        for start in progress(range(0, result.size, block), "blocks of points"):
            span = slice(start, start + block)
            columns = [
                source[:1] if is_shared(array) else source[span]
                for array, source in zip(arrays, sources, strict=True)
            ]
            result.reshape(-1)[span] = function(columns, min(block, result.size - start))
    return result[()]


def numpy_function(symbols: Sequence[sympy.Symbol], expressions: Sequence[sympy.Expr]) -> Callable[..., list]:
    """Lambdify under names of our own, because `sympy.lambdify` executes the names it is given."""
    if unknown := sympy.Tuple(*expressions).atoms(sympy.core.function.AppliedUndef):
        raise InputError(f"{min(map(str, unknown))} has no definition, so it cannot be evaluated.")
    renamed = {symbol: sympy.Symbol(f"argument{i}") for i, symbol in enumerate(symbols)}
    bodies = [expression.xreplace(renamed) for expression in expressions]
    return sympy.lambdify(list(renamed.values()), bodies, "numpy", cse=True, docstring_limit=0)
