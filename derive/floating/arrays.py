"""SymPy expressions as NumPy functions."""

from typing import Any

import sympy

from numeric.arrays import FloatArray


def numpy_names() -> dict[str, Any]:
    """The functions that NumPy lacks, or that SciPy makes complex."""

    def normal_cdf(x: FloatArray) -> FloatArray:
        from scipy.special import ndtr

        return ndtr(x)

    def lambertw(x: FloatArray) -> FloatArray:
        from scipy.special import lambertw

        return lambertw(x).real

    return {"normal_cdf": normal_cdf, "lambertw": lambertw}


def numpy_lambdify(
    arguments: list[sympy.Symbol], expression: sympy.Expr, steps: Any = (), **names: Any
) -> Any:
    """`sympy.lambdify` for NumPy, without its import of every NumPy submodule."""
    from sympy.printing.numpy import SciPyPrinter

    printer = SciPyPrinter({"fully_qualified_modules": False, "allow_unknown_functions": True})
    return sympy.lambdify(arguments, expression, [numpy_names() | names], printer, cse=lambda e: (steps, e))
