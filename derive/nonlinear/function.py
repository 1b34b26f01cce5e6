"""A series as a NumPy function that spends more digits on the points at which its terms cancel."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import sympy

from derive.expressions import bind_arrays, in_blocks, is_shared
from derive.floating.arithmetic import Double, Evaluation, Multiple, require_computable
from derive.floating.ladder import ATOL, RTOL, Rounded, climbed, last_rung
from derive.nonlinear.horner import Horner
from derive.nonlinear.ring import Polynomial, Ring, factors
from numeric.arrays import FloatArray
from numeric.balls import working
from numeric.covariance import checked_covariance
from numeric.errors import InputError

FIRST_BITS = 192
ATTEMPTS = 4
# A limit is approached from these distances, in bits, until two in a row give one value.
DISTANCES = (64, 80, 256, 1280, 1536, 12_000, 13_000)
BLOCK = 1 << 17


class MeanFunction:
    """Takes a value or an array for each of `arguments`, in order or by name."""

    def __init__(
        self,
        ring: Ring,
        polynomial: Polynomial,
        arguments: Sequence[sympy.Symbol],
        omega: sympy.Matrix,
    ) -> None:
        self.arguments = list(arguments)
        self._omega = omega
        self._ring = ring
        self._polynomial = polynomial
        self._plans: dict[tuple[sympy.Symbol, ...], Horner] = {}
        powers = {factor for monomial in polynomial for factor in factors(monomial)}
        parts = sympy.Tuple(*{ring.parts[index] for index, _ in powers})
        require_computable(sympy.Tuple(parts, *omega))
        singular = [ring.parts[index] for index, exponent in powers if exponent < 0]
        singular += [
            node.base for node in parts.atoms(sympy.Pow) if not (node.exp.is_Integer and node.exp > 0)
        ]
        singular += [
            node for node in parts.atoms(sympy.Function) if node.func not in (sympy.exp, sympy.Piecewise)
        ]
        self._singular_symbols = sympy.Tuple(*singular).free_symbols

    def __call__(self, /, *positional: Any, **named: Any) -> FloatArray:
        arrays = bind_arrays(self.arguments, positional, named)
        for symbol, array in zip(self.arguments, arrays, strict=True):
            if symbol in set(self._omega.diagonal()) and (array < 0).any():
                raise InputError(f"The variance {symbol} must be 0 or more, got {np.nanmin(array)}.")
        plan = self._plan([not is_shared(array) for array in arrays])
        return in_blocks(partial(self._block, plan), arrays, max(BLOCK // plan.width, 64))

    def _plan(self, varies: Sequence[bool]) -> Horner:
        varying = tuple(symbol for symbol, flag in zip(self.arguments, varies, strict=True) if flag)
        if varying not in self._plans:
            self._plans[varying] = Horner(self._ring, self._polynomial, varying)
        return self._plans[varying]

    def _block(self, plan: Horner, columns: list[FloatArray], count: int) -> FloatArray:
        inputs = dict(zip(self.arguments, columns, strict=True))
        if self._omega.free_symbols:
            _require_covariances(self._omega, inputs)
        # The first column stands in where the series has no symbols.
        carefully = last_rung(lambda points: self._carefully(points.T[1:]), np.zeros(count), *columns)
        return climbed([lambda _: plan.in_doubles(inputs), carefully], count)

    def _carefully(self, points: FloatArray) -> FloatArray:
        """Return the value at each column of `points`, or else the limit."""
        values, given = np.full(points.shape[1], np.nan), ~np.isnan(points).any(axis=0)
        values[given] = self._precisely(points[:, given], FIRST_BITS)
        if (singular := given & np.isnan(values)).any() and self._singular_symbols:
            values[singular] = self._limit(points[:, singular])
        return values

    def _precisely(
        self, points: FloatArray, bits: int, nudge: Callable[..., Any] | None = None
    ) -> FloatArray:
        """Evaluate at each column of `points`, tripling the precision until the result can be trusted."""

        def rung(bits: int, at: Any) -> Rounded:
            rows = [row[:1] if (row == row[0]).all() else row for row in points[:, at]]
            plan = self._plan([len(row) > 1 for row in rows])
            with working(bits) as context:
                arithmetic = Multiple(context)
                inputs = dict(zip(self.arguments, map(arithmetic.array, rows), strict=True))
                value, error = plan.in_balls(arithmetic, nudge(arithmetic, inputs) if nudge else inputs)
            # More digits cannot mend a division by 0, unless the point has been moved off it.
            return Rounded(value, np.where(np.equal(value, value) | bool(nudge), error, 0))

        rungs = (partial(rung, bits * 3**attempt) for attempt in range(ATTEMPTS if points.shape[1] else 0))
        return climbed(rungs, points.shape[1])

    def _limit(self, points: FloatArray) -> FloatArray:
        """Return the limit at each point, taken from alternate sides, or NaN if there is none."""
        pole_order = self._plan([False] * len(points)).pole_order
        result, previous = np.full((2, points.shape[1]), np.nan)
        pending = np.arange(len(result))
        for turn, distance in enumerate(DISTANCES):
            nudge = self._nudge(distance, (-1) ** turn)
            values = self._precisely(points[:, pending], FIRST_BITS + distance * (pole_order + 1), nudge)
            settled = np.abs(values - previous) <= RTOL * np.abs(values) + ATOL
            settled &= np.isfinite(values)
            result[pending[settled]] = values[settled]
            going = ~settled & np.isfinite(values)
            pending, previous = pending[going], values[going]
        return result

    def _nudge(self, distance: int, side: int) -> Callable[..., Any]:
        def moved(arithmetic: Multiple, inputs: dict[sympy.Symbol, np.ndarray]) -> dict:
            for i, (symbol, values) in enumerate(inputs.items()):
                if symbol in self._singular_symbols:
                    # Unrelated steps leave every surface on which a divisor is 0. A dose of 0 only rises.
                    step = arithmetic.constant(sympy.Rational(1, 2**distance)) * math.exp(math.sin(i + 1))
                    inputs[symbol] = np.where(values == 0, step, values + values * step * side)
            return inputs

        return moved


def _require_covariances(omega: sympy.Matrix, inputs: dict[sympy.Symbol, np.ndarray]) -> None:
    """Refuse values at which a symbolic covariance is none. Only the worst point is examined in full."""
    evaluation = Evaluation(Double(), inputs)
    entries = np.broadcast_arrays(*(evaluation(entry).value for entry in omega))
    matrices = np.stack(entries, axis=1).reshape(-1, *omega.shape)
    if len(matrices := matrices[np.isfinite(matrices).all(axis=(1, 2))]):
        roots = np.linalg.eigvalsh(matrices)
        worst = np.argmin(roots[:, 0] / np.maximum(abs(roots).max(axis=1), Double.underflow))
        checked_covariance("cov", matrices[worst])
