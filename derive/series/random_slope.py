"""The marginal slope in a covariate x whose effect is random, so that v = z' cov z depends on x."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from derive.expressions import as_expression, numpy_function, without_floats
from derive.model.links import LinkLike
from derive.nonlinear.inputs import read_covariance
from derive.series.printing import equation as printing
from derive.series.series import Series, expand
from derive.symbols import eta, v
from numeric.arrays import FloatArray
from numeric.broadcasting import broadcast_call
from numeric.errors import InputError

_X = sympy.Symbol("x", real=True)


def expand_random_slope(
    order: int, *, beta: Any = None, cov: Any = None, z: Sequence[Any] = (1, _X), link: LinkLike = "logit"
) -> "RandomSlopeSeries":
    """Derive dg/dx through cov^order, for the predictor beta[0] + beta[1] x + z'b and normal b.

        dg/dx = (d eta/dx) * dg/d(eta) + (dv/dx) * dg/dv,    v = z' cov z.

    `beta` and `cov` hold numbers or symbols, and are symbols if left out. A longer `beta` adds
    powers of x. `z` may hold any expressions in a symbol named x.

    >>> expand_random_slope(1, link="log").expr
    Omega_01 + Omega_11*x + beta_1
    """
    slope = expand("slope", order, link=link)
    design = sympy.Matrix(_in_x("z", z))
    size = len(design)
    if cov is None:
        cov = sympy.Matrix(size, size, lambda i, j: sympy.Symbol(f"Omega_{min(i, j)}{max(i, j)}", real=True))
    omega = read_covariance(cov, sympy.symbols(f"b:{size}", cls=sympy.Dummy))
    fixed = _in_x("beta", sympy.symbols("beta_:2", real=True) if beta is None else beta)
    predictor = sympy.Add(*(coefficient * _X**power for power, coefficient in enumerate(fixed)))
    return RandomSlopeSeries(slope, predictor, design, omega)


def _in_x(name: str, entries: Any) -> list[sympy.Expr]:
    if isinstance(entries, str) or not np.iterable(entries) or not (listed := list(entries)):
        raise InputError(f"{name} must be a list of numbers or SymPy expressions, got {entries!r:.60}.")
    read = (without_floats(as_expression(f"Each of {name}", entry)) for entry in listed)
    return [entry.xreplace({s: _X for s in entry.free_symbols if s.name == _X.name}) for entry in read]


class RandomSlopeSeries:
    """dg/dx = `attenuated` + `extra`, as SymPy expressions in the symbol `x`.

    `attenuated` is what a random intercept of variance v(x) would give. `extra` comes from v
    changing with x. It does not shrink with beta, and so can reverse the sign of the slope.
    """

    x = _X

    def __init__(self, slope: Series, predictor: sympy.Expr, design: sympy.Matrix, cov: sympy.Matrix) -> None:
        self.order, self.link, self.predictor = slope.order, slope.link, predictor
        self.variance = sympy.expand_mul((design.T * cov * design)[0])
        # dg/d(eta) and dg/dv, as series in v.
        self.in_eta = slope
        self.in_v = Series(replace(expand("g", slope.order, link=slope.link).terms, in_v=True))

    @cached_property
    def attenuated(self) -> sympy.Expr:
        return self.predictor.diff(_X) * self._at_x(self.in_eta)

    @cached_property
    def extra(self) -> sympy.Expr:
        return self.variance.diff(_X) * self._at_x(self.in_v)

    @property
    def expr(self) -> sympy.Expr:
        return self.attenuated + self.extra

    def _at_x(self, series: Series) -> sympy.Expr:
        return series.expr.xreplace({eta: self.predictor, v: self.variance})

    def lambdify(self) -> Callable[[ArrayLike], Any]:
        """Return dg/dx as a NumPy function of x, for a `beta` and a `cov` of numbers.

        >>> slope = expand_random_slope(3, beta=[2, 0.05], cov=[[0.1, 0], [0, 0.1]]).lambdify()
        >>> slope([0, 1]).round(3)
        array([ 0.049, -0.022])
        """
        parts = sympy.Tuple(self.predictor, self.variance, self.predictor.diff(_X), self.variance.diff(_X))
        if parts.free_symbols - {_X}:
            raise InputError("To evaluate the slope, give beta and cov as numbers.")
        model, in_eta, in_v = numpy_function([_X], parts), self.in_eta.lambdify(), self.in_v.lambdify()

        def flat(x: FloatArray, _: FloatArray) -> FloatArray:
            predictor, variance, rise, growth = np.broadcast_arrays(*model(x), x)[:4]
            variance = np.maximum(variance, 0)  # a singular cov can round below 0
            return rise * in_eta(predictor, var=variance) + growth * in_v(predictor, var=variance)

        return lambda x: broadcast_call(flat, {"x": x, "": 0.0})

    def text(self) -> str:
        return self._equation(printing.Text())

    def latex(self) -> str:
        return self._equation(printing.Latex())

    def _equation(self, notation: printing.Text, longest: int | None = None) -> str:
        rise, growth = sympy.Symbol("eta_x"), sympy.Symbol("v_x")
        terms = [
            notation.fraction([notation.atom(rate), notation.sum(written)], [])
            for rate, series in ((rise, self.in_eta), (growth, self.in_v))
            if (written := printing.written_terms(series.terms, notation, longest))
        ]
        model = {eta: self.predictor, v: self.variance}
        model |= {rise: self.predictor.diff(_X), growth: self.variance.diff(_X)}
        legend = [
            f"{notation.expression(name)} = {notation.expression(value)}" for name, value in model.items()
        ]
        remainder = notation.remainder(sympy.Symbol("Omega") ** (self.order + 1))
        return notation.lines(
            notation.slope_in_x, [*terms, remainder], printing.legend(self.in_eta.terms, notation) + legend
        )

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Series of dg/dx through Omega^{self.order}, link {self.link.label}>"

    def _repr_latex_(self) -> str:
        return f"$${self._equation(printing.Latex(), printing.LONGEST_DISPLAYED)}$$"
