"""SymPy expressions and programs as NumPy functions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy
from sympy.printing.numpy import SciPyPrinter

from derive.algebra.evaluation import by_squaring
from derive.floating.arithmetic import LONGEST_PRODUCT, Double, Evaluation, erfcx_on_arrays
from derive.floating.horner import array_horner
from derive.floating.ladder import Rounded
from derive.floating.program import INDEX, Loop, Program
from derive.floating.tails import normal_cdf
from derive.symbols import eta, v
from numeric.arrays import FloatArray

# Below this, 1 - exp(-x) would lose more than four bits.
_SHORT = 1 / 16
# An evaluation holds every intermediate value of this many points.
_BLOCK = 2**14


class _ArrayPrinter(SciPyPrinter):
    """Avoids what NumPy does slowly: `select`, and `pow` for whole powers."""

    def _print_Piecewise(self, node: sympy.Piecewise) -> str:
        written = "nan"
        for value, condition in reversed(node.args):
            branch = self._print(value)
            chosen = f"choose({self._print(condition)}, lambda: {branch}, lambda: {written})"
            written = branch if condition is sympy.true else chosen
        return written

    def _print_Pow(self, node: sympy.Pow, rational: bool = False) -> str:
        if not (node.exp.is_Integer and abs(node.exp) <= LONGEST_PRODUCT):
            return super()._print_Pow(node, rational)
        power = f"by_squaring({self._print(node.base)}, {abs(node.exp)})"
        return power if node.exp > 0 else f"divide(1.0, {power})"


def _choose(condition: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    if (count := np.count_nonzero(condition)) in (0, np.size(condition)):
        return if_true() if count else if_false()
    return np.where(condition, if_true(), if_false())


def _half_tanh(x: FloatArray, y: FloatArray) -> FloatArray:
    value = np.copysign((1 - y) / (1 + y), x)
    short = np.flatnonzero(y > 1 - _SHORT)
    value[short] = np.tanh(x[short] / 2)
    return value


def _lambertw(x: FloatArray) -> FloatArray:
    from scipy.special import lambertw

    return lambertw(x).real


_NAMES = {
    "by_squaring": by_squaring,
    "choose": _choose,
    "divide": np.divide,
    "erfcx": erfcx_on_arrays,
    "nan": np.nan,
    "half_tanh": _half_tanh,
    "lambertw": _lambertw,
    "normal_cdf": normal_cdf.on_arrays,
}


def numpy_lambdify(
    arguments: list[sympy.Symbol], expression: sympy.Expr, steps: Any = (), **names: Any
) -> Any:
    """`sympy.lambdify` for NumPy, without its import of every NumPy submodule. A constant stays a number."""
    printer = _ArrayPrinter({"fully_qualified_modules": False, "allow_unknown_functions": True})
    return sympy.lambdify(
        arguments, expression, [_NAMES | names], printer, cse=lambda e: (steps, e), docstring_limit=0
    )


def compiled(program: Program, exact: bool = True) -> Callable[[FloatArray, FloatArray], FloatArray]:
    """Return function(eta, v), for a flat eta. Unless `exact`, a table stops at two doubles, as exported."""
    horner = array_horner(program, exact) if program.table else None
    known = [eta, v, *(name for loop in program.loops for name, _ in (*loop.setup, *loop.sums))]
    finish = numpy_lambdify(known, program.result, program.steps, horner=horner)
    loops = list(map(_compiled_loop, program.loops))

    def run(x: FloatArray, variance: FloatArray) -> FloatArray:
        point = x, variance[0] if len(variance) == 1 and not loops else variance
        return finish(*point, *(value for loop in loops for value in loop(*point)))

    return run


def _compiled_loop(loop: Loop) -> Callable[..., list[Any]]:
    """Return function(eta, v), which gives the values of the setup and then the sums."""
    names = [name for name, _ in loop.setup]
    setup = numpy_lambdify([eta, v], sympy.Tuple(*names), loop.setup)
    terms = sympy.Tuple(*(term for _, term in loop.sums))
    body = numpy_lambdify([eta, v, *names, INDEX, *loop.columns], terms, loop.body)

    def run(*point: Any) -> list[Any]:
        values, sums = setup(*point), [0.0] * len(terms)
        for k, entries in enumerate(zip(*loop.columns.values(), strict=True), 1):
            sums = [old + new for old, new in zip(sums, body(*point, *values, k, *entries), strict=True)]
        return [*values, *sums]

    return run


def estimated(
    program: Program, results: Sequence[sympy.Expr], x: FloatArray, variance: FloatArray
) -> Rounded:
    """Return a row for each of `results`, which use the program's assignments, and estimate its rounding."""
    value, error = np.empty((2, len(results), len(x)))
    # A step is computed only if it is needed, so each sign of eta is spared the other's.
    for side in (np.flatnonzero(x > 0), np.flatnonzero(~(x > 0))):
        for start in range(0, len(side), _BLOCK):
            points = side[start : start + _BLOCK]
            inputs = {eta: x[points], v: variance[points] if len(variance) > 1 else variance}
            evaluation = Evaluation(Double(), inputs, dict(program.assignments))
            for i, result in enumerate(results):
                value[i, points], error[i, points] = evaluation(result)
    return Rounded(value, error)
