"""g(eta1) - g(eta0), by the narrow rule for pairs, or else by whichever of three forms does not cancel."""

import math

import numpy as np
from numba import types

from numeric.arrays import FloatArray
from numeric.float64.compiler import READ, kernel
from numeric.float64.logit_normal.codes import OFFSET, PREDICTOR, SLOPE
from numeric.float64.logit_normal.narrow import contrasts, variance
from numeric.float64.logit_normal.values import evaluate, is_fitted
from numeric.float64.rows import in_turn

_PLAIN, _CLOSE, _OUTER = range(3)
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
# Each form is the gap times a mean of slopes, or a difference of two values of this quantity.
_SAMPLED = {_PLAIN: PREDICTOR, _CLOSE: SLOPE, _OUTER: OFFSET}
_FORMS = types.Array(types.uint8, 1, "C")


@kernel((READ, READ, READ, types.boolean, _FORMS))
def _choose(
    eta0: FloatArray, eta1: FloatArray, spread: FloatArray, is_variance: bool, forms: np.ndarray
) -> tuple[int, int, int]:
    """Fill in the form for each pair, and return how many pairs have each."""
    close = outer = 0
    for index in range(eta0.size):
        v = variance(spread[index if spread.size > 1 else 0], is_variance)
        gap, middle = abs(eta1[index] - eta0[index]), abs(eta0[index] / 2 + eta1[index] / 2)
        forms[index] = _PLAIN
        if gap < middle / 2:
            # The slope bends on the scale of sd, near 0 and near v. Far from both it is smoother still.
            if gap <= max(math.sqrt(v + 2), min(middle, abs(middle - v)) / 3):
                forms[index] = _CLOSE
                close += 1
            elif middle > v / 2:
                forms[index] = _OUTER
                outer += 1
    return eta0.size - close - outer, close, outer


@kernel((types.intp, types.intp, _FORMS, READ, READ, READ))
def _sample_points(
    form: int, count: int, forms: np.ndarray, eta0: FloatArray, eta1: FloatArray, spread: FloatArray
) -> tuple[FloatArray, FloatArray]:
    each = _NODES.size if form == _CLOSE else 2
    points, spreads = np.empty(count * each), np.empty(count * each if spread.size > 1 else 1)
    spreads[0], place = spread[0], 0
    for index in range(forms.size):
        if forms[index] == form:
            for node in range(each):
                if form == _CLOSE:
                    points[place] = eta0[index] + (eta1[index] - eta0[index]) * ((1 + _NODES[node]) / 2)
                else:
                    points[place] = eta1[index] if node else eta0[index]
                if spread.size > 1:
                    spreads[place] = spread[index]
                place += 1
    return points, spreads


@kernel((types.intp, _FORMS, READ, READ, READ, types.float64[::1]))
def _combine(
    form: int, forms: np.ndarray, eta0: FloatArray, eta1: FloatArray, values: FloatArray, out: FloatArray
) -> None:
    place = 0
    for index in range(forms.size):
        if forms[index] != form:
            continue
        gap, change = eta1[index] - eta0[index], 0.0
        if form == _CLOSE:
            # Averaging the differences from one slope keeps a constant slope exact.
            for node in range(1, _NODES.size):
                change += _WEIGHTS[node] / 2 * (values[place + node] - values[place])
            size = abs(gap) * (values[place] + change)
            place += _NODES.size
        else:
            change = values[place + 1] - values[place]
            size = abs(change if form == _PLAIN else gap - math.copysign(1, eta0[index]) * change)
            place += 2
        out[index] = math.copysign(abs(gap) if size > abs(gap) else size, gap)


def contrast(eta0: FloatArray, eta1: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    methods = [_from_values] if is_fitted(eta0, spread) else [contrasts, _from_values]
    return in_turn(methods, eta0, eta1, spread, is_variance)


def _from_values(eta0: FloatArray, eta1: FloatArray, spread: FloatArray, is_variance: bool) -> FloatArray:
    forms, out = np.empty(eta0.size, np.uint8), np.empty(eta0.size)
    for form, count in enumerate(_choose(eta0, eta1, spread, is_variance, forms)):
        if count:
            points, spreads = _sample_points(form, count, forms, eta0, eta1, spread)
            _combine(form, forms, eta0, eta1, evaluate(_SAMPLED[form], points, spreads, is_variance), out)
    return out
