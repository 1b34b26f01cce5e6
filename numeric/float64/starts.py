"""First guesses at many roots of g, from one rough table, so that one quadrature can finish each."""

import numpy as np
from numpy.polynomial import chebyshev

from numeric.arrays import FloatArray
from numeric.float64.interpolation import polynomials
from numeric.float64.rows import Method, in_blocks

_SDS = 0.05, 20  # beyond these, g bends too sharply for the table
_REACH = 1.75  # the table ends at |eta| = sinh(_REACH) hypot(3, sd)
_NODES = chebyshev.chebpts1(64)
_NODES_PER_LOG_SD = 8
_POINTS_AT_ONCE = 4000


def tabled_roots(curve: Method, g: FloatArray, sd: FloatArray) -> FloatArray:
    """Return where an unchecked Chebyshev fit of curve(eta, sd) reaches g, and NaN outside the fit."""
    roots, rows = np.full(len(g), np.nan), np.flatnonzero((sd > _SDS[0]) & (sd < _SDS[1]))
    if not len(rows):
        return roots
    low, high = np.log([sd[rows].min(), sd[rows].max()])
    middle, radius = (low + high) / 2, (high - low) / 2
    across = chebyshev.chebpts1(int(6 + _NODES_PER_LOG_SD * 2 * radius) if radius else 1)
    if 2 * len(rows) < len(_NODES) * len(across):  # too few to repay the table
        return roots
    t, sds = np.meshgrid(_NODES, np.exp(middle + radius * across))
    samples = curve(_eta(t, sds).ravel(), sds.ravel()).reshape(t.shape)
    table = np.linalg.solve(chebyshev.chebvander(across, len(across) - 1), samples)

    def crossings(g: FloatArray, sd: FloatArray) -> FloatArray:
        weights = polynomials((np.log(sd) - middle) / (radius or 1), len(across))
        return _eta(_crossing(table.T @ weights - g), sd)

    roots[rows] = in_blocks(_POINTS_AT_ONCE, crossings, g[rows], sd[rows])
    return roots


def _eta(t: FloatArray, sd: FloatArray) -> FloatArray:
    return np.sinh(_REACH * t) * np.hypot(3, sd)


def _crossing(misses: FloatArray) -> FloatArray:
    """Return the zero of the polynomial through each increasing column, given at _NODES."""
    above, columns = np.clip((misses < 0).sum(axis=0), 1, len(_NODES) - 1), np.arange(misses.shape[1])
    before, after = misses[above - 1, columns], misses[above, columns]
    t = _NODES[above] - np.diff(_NODES)[above - 1] * after / (after - before)
    coefficients = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)) @ misses
    slopes = chebyshev.chebder(np.eye(len(_NODES))) @ coefficients
    for _ in range(2):
        basis = polynomials(t, len(_NODES))
        t -= np.einsum("ij,ij->j", basis, coefficients) / np.einsum("ij,ij->j", basis[:-1], slopes)
    return np.where((before * after <= 0) & (np.abs(t) < 1), t, np.nan)
