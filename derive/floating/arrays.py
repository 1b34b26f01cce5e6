"""SymPy expressions and programs as NumPy functions."""

from collections.abc import Callable
from typing import Any

import sympy

from derive.floating.arithmetic import Double, Evaluation
from derive.floating.horner import array_horner
from derive.floating.ladder import Rounded
from derive.floating.program import Program
from derive.floating.tails import normal_cdf
from derive.symbols import eta, v
from numeric.arrays import FloatArray


def numpy_names() -> dict[str, Any]:
    """The functions that NumPy lacks, or that SciPy makes complex."""

    def lambertw(x: FloatArray) -> FloatArray:
        from scipy.special import lambertw

        return lambertw(x).real

    return {"normal_cdf": normal_cdf.on_arrays, "lambertw": lambertw}


def numpy_lambdify(
    arguments: list[sympy.Symbol], expression: sympy.Expr, steps: Any = (), **names: Any
) -> Any:
    """`sympy.lambdify` for NumPy, without its import of every NumPy submodule."""
    from sympy.printing.numpy import SciPyPrinter

    printer = SciPyPrinter({"fully_qualified_modules": False, "allow_unknown_functions": True})
    return sympy.lambdify(arguments, expression, [numpy_names() | names], printer, cse=lambda e: (steps, e))


def compiled(program: Program, exact: bool = True) -> Callable[[FloatArray, Any], FloatArray]:
    """Return function(eta, v), for a flat eta. Unless `exact`, a table stops at two doubles, as exported."""
    horner = array_horner(program, exact) if program.table else None
    return numpy_lambdify([eta, v], program.result, program.steps, horner=horner)


def estimated(program: Program, x: FloatArray, variance: FloatArray) -> Rounded:
    """Run a program that has no table, with a running estimate of its rounding."""
    evaluation = Evaluation(Double(), {eta: x, v: variance})
    for step in program.steps:
        evaluation.assign(*step)
    return evaluation(program.result)
