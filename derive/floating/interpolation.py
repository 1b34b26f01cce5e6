"""A dear function on a long array: it is computed at a few nodes, and polynomials fill in between.

The line is cut into spans, and each span into as many equal cells as it needs. Every width is a power
of 2, so that neither a node nor a point's place in its cell is rounded.
In a steep tail, it is the logarithm that is fitted.
"""

from collections.abc import Callable
from itertools import islice

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial, chebyshev

from derive.floating.ladder import ATOL, UNIT, Rounded
from derive.floating.matrices import product
from numeric.arrays import FloatArray

# A function that changes e-fold within 1 / STEEPEST cannot hide a bump between the nodes.
STEEPEST = 64
_SPANS_IN_ONE, _SPANS, _FIRST_CELLS = 2, 4096, 4
# Two more coefficients are fitted than are kept, and their size is the error.
_KEPT, _FITTED = 8, 10
_NODES = np.round((1 + chebyshev.chebpts2(_FITTED)) * 2**7) / 2**8
_TO_CHEBYSHEV: np.ndarray = np.linalg.inv(chebyshev.chebvander(2 * _NODES - 1, _FITTED - 1))
_IN_POWERS = (Chebyshev.basis(n, [0, 1]).convert(kind=Polynomial).coef for n in range(_KEPT))
_TO_POWERS = np.transpose([np.pad(row, (0, _KEPT - len(row))) for row in _IN_POWERS])
# Cells are halved until they err by this share of the value, or until a node serves fewer points than this.
_AIM, _POINTS_A_NODE = 2e-14, 4
# What is dropped is really lost, whereas the error at a node is a worst case. They are weighed accordingly.
_CAUTION = 3
# One point in so many shows where they are crowded.
_STRIDE = 17


class Interpolated:
    """Fits `function` where `x` is crowded, and gives NaN elsewhere.

    `function` takes a column of nodes for each cell, and stacks the terms of a sum, the leading one first.

    >>> exp = lambda x: Rounded(np.exp([x]), np.zeros((1, *x.shape)))
    >>> value, error = Interpolated(exp, np.linspace(0, 1, 10**4))(np.array([0.3, 5.0]))
    >>> print(value.round(12), error < 1e-13)
    [[1.34985881        nan]] [[ True False]]
    """

    @np.errstate(all="ignore")
    def __init__(self, function: Callable[[FloatArray], Rounded], x: FloatArray) -> None:
        crowds = np.bincount(_span(x[::_STRIDE]).clip(0, _SPANS - 1), minlength=_SPANS) * _STRIDE
        affordable = crowds / (_POINTS_A_NODE * _FITTED)
        affordable[[0, -1]] = 0  # these two hold all the rest of the line
        # Cell 0 is no fit. Point x lies in cell floor(x * scale) + offset, for the two numbers of its span.
        self._scales, self._offsets = np.zeros((2, _SPANS))
        spans, counts = np.arange(_SPANS), np.full(_SPANS, _FIRST_CELLS)
        fits: list[FloatArray] = []
        while (going := counts <= affordable[spans]).any():
            spans, counts = spans[going], counts[going]
            starts, self._scales[spans] = np.cumsum(counts) - counts, counts * _SPANS_IN_ONE
            offsets = starts - (spans - _SPANS // 2) * counts
            self._offsets[spans] = offsets + 1 + sum(fit.shape[-1] for fit in fits)
            cells = np.arange(counts.sum()) - offsets.repeat(counts)
            fit, excess = _fitted(function, (cells + _NODES[:, None]) / self._scales[spans].repeat(counts))
            fits.append(fit)
            rough = (excess := np.fmax.reduceat(excess, starts)) > 1
            spans, counts = spans[rough], counts[rough] << np.ceil(np.log2(excess[rough]) / _KEPT).astype(int)
        # By term and cell: a factor, the error, and the falling coefficients. Where the factor is not 0, the
        # value is that times the exponential of the polynomial, and the error is relative.
        unfitted = np.full((2 + _KEPT, len(fits[0][0]) if fits else 1, 1), np.nan)
        self._table = np.concatenate([unfitted, *fits], axis=-1)

    def __call__(self, x: FloatArray) -> Rounded:
        spans = _span(x)
        place = x * self._scales.take(spans, mode="clip")
        cells = np.floor(place)
        place -= cells
        cells += self._offsets.take(spans, mode="clip")
        index = cells.astype(np.intp)
        columns = (column.take(index, axis=1, mode="clip") for column in self._table)
        factor, error, value = islice(columns, 3)
        for column in columns:
            value *= place
            value += column
        steep = np.flatnonzero(factor != 0)
        whole = factor.take(steep) * np.exp(value.take(steep))
        value.put(steep, whole)
        error.put(steep, error.take(steep) * abs(whole))
        return Rounded(value, error)


def _span(x: FloatArray) -> np.ndarray:
    return (np.floor(x * _SPANS_IN_ONE) + _SPANS // 2).astype(np.intp)


def _fitted(function: Callable[[FloatArray], Rounded], nodes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the table for cells with these columns of nodes, and by what factor each misses the aim."""
    values, errors = function(nodes)
    size, first = abs(values).max(axis=1), values[:, 0]
    aim = _AIM * np.maximum.accumulate(size) + ATOL
    powers, dropped = _polynomials(values)
    log_powers, log_dropped = _polynomials(np.log(values / first[:, None]))
    is_steep = (dropped > aim) & (log_dropped * size < dropped)
    powers, dropped = np.where(is_steep, log_powers, powers), np.where(is_steep, log_dropped * size, dropped)
    noise = np.where(is_steep, (errors / abs(values)).max(axis=1) * size, errors.max(axis=1))
    error = _CAUTION * (dropped + UNIT * size) + noise / _CAUTION
    error = np.where(size == 0, 0, np.where(is_steep, error / size, error))
    excess = dropped / (aim + noise / _CAUTION)
    return np.array([first * is_steep, error, *powers[::-1]]), excess.max(axis=0)


def _polynomials(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the rising coefficients of each term in each cell, and the size of those that are dropped."""
    coefficients = np.array([product(_TO_CHEBYSHEV, term - term[0]) for term in values])
    powers = np.stack([product(_TO_POWERS, term[:_KEPT]) for term in coefficients], axis=1)
    powers[0] += values[:, 0]
    return powers, abs(coefficients[:, _KEPT:]).sum(axis=1)
