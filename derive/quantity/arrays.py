"""The values of any quantity on arrays, in float64."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import ArrayLike

import numeric
from derive.algebra.balls import Balls
from derive.algebra.evaluation import Algebra
from derive.algebra.terms import ONE, Term, Unsupported, nodes
from derive.algebra.variables import ETA, SIGMA
from derive.floating.arithmetic import Double
from derive.floating.ladder import ATOL, Rounded, climbed, exact_rung
from derive.model import Model
from derive.quantity.definition import Quantity
from derive.quantity.existence import require_expectations
from derive.quantity.integrands import SUM, in_sum_alone, linear_parts
from derive.quantity.names import NAMED
from derive.quantity.values import SAMPLES, computable_term, precise_value, signed_parts
from numeric import float64
from numeric.arrays import FloatArray
from numeric.balls import precision
from numeric.errors import ConvergenceError

RTOL = 1e-10
_QUADRATURE_ERROR = 2e-13
_DIGITS, _RESCUE_BITS = 13, 256
_DOUBLE = Double()
_IN_NUMPY: dict[str, Callable[..., FloatArray]] = {
    **{name: getattr(np, name) for name in ("exp", "expm1", "log", "log1p", "sin", "cos", "sinh", "tanh")},
    **{name: getattr(np, name) for name in ("abs", "sign", "floor")},
    "atan": np.arctan,
    "asinh": np.arcsinh,
    "max": np.maximum,
    "min": np.minimum,
    "softplus": partial(np.logaddexp, 0),
}
_IN_SCIPY = {"Phi": "ndtr", "probit": "ndtri"} | {
    name: name for name in ("expit", "erf", "erfc", "gamma", "polygamma", "zeta")
}


def float_values(
    quantity: Quantity, model: Model, eta: ArrayLike, sd: ArrayLike, *, rtol: float = RTOL, atol: float = ATOL
) -> FloatArray:
    """Return the quantity where `eta` and `sd` broadcast, under the centred law scaled to that sd.

    Where a formula's estimated error passes the tolerance, more digits are used, which is slow: give the
    largest `atol` that will do. A point at which the formula is not a number gets NaN.

    >>> from derive.quantity.definition import resolve_quantity
    >>> float_values(resolve_quantity("g(eta + 1) - g"), Model("probit"), [0, 1], [0.75, 0])
    array([0.8, 1. ])
    """
    if quantity.name:
        return np.asarray(float64.evaluate(quantity.name, eta, sd=sd, link=model.values, law=model.law))
    points, spreads = np.broadcast_arrays(np.asarray(eta, float), np.asarray(sd, float))
    x, s, term = points.ravel(), spreads.ravel(), computable_term(quantity, model)
    if x.size:
        require_expectations(quantity, model, float(x[x.size // 2]), float(s.max()))

    def in_doubles(_: Any) -> Rounded:
        try:
            floats = _Floats(model, {ETA: Rounded(x, 0), SIGMA: Rounded(s, 0)})
            value, error = floats(term)
            for part in map(floats, signed_parts(term) if np.isnan(value).any() else []):
                error = np.where(np.isnan(value) & (part.value + part.error < 0), 0, error)
            return Rounded(value, error)
        except Unsupported as error:
            raise numeric.InputError(f"{quantity.label:.80} cannot be evaluated: it holds {error}.") from None

    def precisely(x: float, sd: float) -> Any:
        try:
            return precise_value(quantity, model, Fraction(x), Fraction(sd) ** 2, _DIGITS, atol=atol)
        except ValueError:
            return np.nan

    with np.errstate(all="ignore"):
        return climbed([in_doubles, exact_rung(precisely, x, s)], x.size, rtol, atol).reshape(points.shape)


def is_slow(quantity: Quantity, model: Model) -> bool:
    """Say whether each eta needs a quadrature of its own, which takes milliseconds."""
    means = [] if quantity.name else [x for x in nodes(computable_term(quantity, model)) if x.head == "E"]
    return any(ETA in part.free for mean in means for part in linear_parts(in_sum_alone(mean.args[0])))


class _Floats(Algebra):
    """Values with a running estimate of their error."""

    def __init__(self, model: Model, given: dict[Term, Rounded]) -> None:
        super().__init__(given)
        self._model = model

    def node(self, term: Term) -> Rounded:
        if term.head in ("+", "*"):
            return reduce(_DOUBLE.sum if term.head == "+" else _DOUBLE.product, map(self, term.args))
        if term.head == "^":
            return _DOUBLE.power(*map(self, term.args))
        if term.head == "E":
            parts = linear_parts(in_sum_alone(term.args[0])).items()
            return reduce(_DOUBLE.sum, (_DOUBLE.product(self(factor), self._mean(x)) for x, factor in parts))
        if term.head not in NAMED:
            return super().node(term)
        options = {"sd": self(SIGMA).value, "link": self._model.values, "law": self._model.law}
        value, error = _DOUBLE.apply(partial(float64.evaluate, term.head, **options), [self(term.args[0])])
        return Rounded(value, error + _QUADRATURE_ERROR * abs(value))

    def apply(self, name: str, *values: Any) -> Rounded:
        function = _in_numpy(name)
        return _DOUBLE.apply(function, list(values)) if function else super().apply(name, *values)

    def number(self, value: Fraction) -> Rounded:
        nearest = np.array([float(value) if abs(value) < 10**308 else np.nan])
        return Rounded(nearest, abs(nearest) * _DOUBLE.unit * (float(nearest[0]) != value))

    def pi(self) -> Rounded:
        return Rounded(np.array([np.pi]), np.pi * _DOUBLE.unit)

    def _mean(self, integrand: Term) -> Rounded:
        """Average a term in SUM. Rows go together unless some other part of it differs between them."""
        if integrand is ONE:
            return self(ONE)
        x, sd = self(ETA).value, self(SIGMA).value
        parts = {part for node in nodes(integrand) if node.is_random for part in node.args}
        fixed = {part: self(part) for part in parts if not part.is_random}
        samples = [_Floats(self._model, fixed | {SUM: Rounded(x + z * sd, 0)})(integrand) for z in SAMPLES]
        columns = {part: np.broadcast_to(y.value, x.shape) for part, y in fixed.items()}

        def average(rows: Any) -> FloatArray:
            function = partial(_integrand, integrand, {part: y[rows[0]] for part, y in columns.items()})
            try:
                return numeric.expect(function, x[rows], sd=sd[rows], law=self._model.law)
            except (ConvergenceError, numeric.InputError):  # left to more digits
                halves = np.array_split(rows, 2)
                return np.concatenate(list(map(average, halves))) if len(rows) > 1 else np.array([np.nan])

        value = np.empty(len(x))
        batch = np.unique(np.column_stack([0 * x, *columns.values()]), axis=0, return_inverse=True)[1].ravel()
        for rows in np.split(np.argsort(batch), np.cumsum(np.bincount(batch))[:-1]):
            value[rows] = average(rows)
        noise = sum(_QUADRATURE_ERROR * abs(sample.value) + sample.error for sample in samples) / len(samples)
        return Rounded(value, _QUADRATURE_ERROR * abs(value) + noise)


def _integrand(term: Term, fixed: dict[Term, float], at: FloatArray) -> FloatArray:
    """Where float64 overflows or underflows on the way, balls do not."""
    values = np.array(PlainFloats({**fixed, SUM: at})(term), float)
    if (lost := ~np.isfinite(values)).any():
        with precision(_RESCUE_BITS):
            points = np.array(list(map(arb, at[lost].tolist())))
            balls = Balls({part: arb(float(y)) for part, y in fixed.items()} | {SUM: points})(term)
            values[lost] = list(map(float, balls))
    return values


def _in_numpy(name: str) -> Callable[..., FloatArray] | None:
    from scipy import special

    return getattr(special, _IN_SCIPY[name]) if name in _IN_SCIPY else _IN_NUMPY.get(name)


class PlainFloats(Algebra):
    """Values alone."""

    number, pi = np.float64, staticmethod(lambda: np.pi)

    def node(self, term: Term) -> Any:
        if term.head == "log" and term.args[0].head == "Phi":  # near 1, rounding would never let it settle
            from scipy.special import log_ndtr

            return log_ndtr(self(term.args[0].args[0]))
        return super().node(term)

    def root(self, x: FloatArray, exponent: Fraction) -> FloatArray:
        return np.power(x, float(exponent))

    def power(self, base: Any, exponent: Any) -> Any:
        return np.power(base, exponent)

    def apply(self, name: str, *values: Any) -> Any:
        return function(*values) if (function := _in_numpy(name)) else super().apply(name, *values)
