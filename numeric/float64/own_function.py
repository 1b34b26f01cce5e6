"""The mean of a user's function, of which nothing is known beforehand.

So the function is surveyed first: far out, for how much of the law's tails matters, and on a fine lattice,
for kinks, jumps and spikes. Then two quadratures on different nodes must agree: trapezoid rules if
all looks smooth under a normal law, and otherwise adaptive ones.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import FloatArray, as_floats
from numeric.errors import ConvergenceError, InputError
from numeric.float64.dispatch import broadcasting
from numeric.float64.expectation import Placement
from numeric.float64.panels import integrate
from numeric.float64.rows import Function, Indices, in_blocks
from numeric.float64.smooth import COVERED, smooth_means
from numeric.float64.survey import features, reach
from numeric.model import Model
from numeric.model.laws import Density, Law
from numeric.model.laws.classical import NORMAL

TOLERANCE = 1e-12  # relative to E|h|

_ROUNDING = 4e-15  # a mean below this share of E|h| is taken for 0
_PROBES = np.linspace(-0.11, 0.17, 7)  # in sds
_SAME = 1e-9
_PARTS = 64
_ORDERS = 32, 22
_MOST_PANELS = 4000
_ROWS_AT_ONCE = 200
_LADDER = 2.0 ** np.arange(-3, 60)  # the distances from x = 0 at which a function is apt to change
_BESIDE_ZERO = 1e-300  # stands for x = 0, where sin(x)/x and log|x| have no value


def expect(
    h: Callable[[FloatArray], ArrayLike],
    x: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    law: str | Law = "normal",
) -> Any:
    """Return E h(x + b), for a function h that acts on each element of a NumPy array.

    It aims at 1e-12 of E|h|, and raises `ConvergenceError` unless two rules agree so far. That is no bound:
    h is only sampled, so a spike narrower than sd / 2000, or more than 8 sd out, can go unseen.

    >>> expect(lambda x: np.maximum(x, 0), [0, 1], sd=2).round(6)
    array([0.797885, 1.395593])
    """
    return broadcasting(Model(law=law), partial(_means, h), "x")(sd, var, x)


def _means(h: Callable[[FloatArray], ArrayLike], eta: FloatArray, sd: FloatArray, model: Model) -> FloatArray:
    eta, sd = eta + float(model.shift), np.broadcast_to(sd, eta.shape)
    function, result = _on_any_shape(h), np.full(len(eta), np.nan)
    regular = np.isfinite(eta) & (sd > 0)
    if (usable := np.isfinite(eta + sd)).any():
        row = np.argmax(usable)
        _require_elementwise(h, eta[row] + sd[row] * _PROBES)
    if (plain := ~regular & ~np.isnan(eta + sd)).any():
        result[plain] = _finite(function, eta[plain], np.isinf(eta[plain]))
    if regular.any():
        over_law = partial(_over_law, function, model.law, {})
        result[regular] = in_blocks(_ROWS_AT_ONCE, over_law, eta[regular], sd[regular])
    return result


def _over_law(
    h: Function, law: Law, surveyed: dict[Any, FloatArray], eta: FloatArray, sd: FloatArray
) -> FloatArray:
    shape, offsets, widths, log_weights = Placement(law, 1, eta, sd).components()
    centres, points = eta + offsets * (not shape.bounded), ~widths.any(axis=1)
    parts = np.empty((2, *centres.shape))
    if points.any():
        parts[:, points] = (values := _finite(h, centres[points])), np.abs(values)
    for k in np.flatnonzero(~points):
        cuts = features(h, centres[k], widths[k], surveyed)
        parts[:, k] = _over_density(h, shape, centres[k], widths[k], cuts)
    mean, size = np.exp(log_weights[:, 0]) @ parts
    return np.where(np.abs(mean) <= _ROUNDING * size, 0, mean)


def _over_density(
    h: Function, law: Density, centre: FloatArray, sd: FloatArray, cuts: FloatArray
) -> FloatArray:
    """Return the mean of h(centre + sd z), and the sum of the sizes of its parts."""
    found = np.full((2, len(sd)), np.nan)
    if law is NORMAL and (smooth := ~(np.abs(cuts.T - centre) < COVERED * sd).any(axis=0)).any():
        found[:, smooth] = smooth_means(h, centre[smooth], sd[smooth])
    if (left := np.isnan(found[0])).any():
        found[:, left] = _by_panels(h, law, centre[left], sd[left], cuts[left])
    return found


def _by_panels(
    h: Function, law: Density, centre: FloatArray, sd: FloatArray, known_cuts: FloatArray
) -> tuple[FloatArray, FloatArray]:
    low, high = (side * reach(h, law, centre, sd, side) for side in (-1, 1))
    core = np.minimum(law.core(sd), 2) / 4 + 0 * sd
    steps = core[:, None] * 2 ** np.arange(0, np.log2((np.maximum(high, -low) / core).max()), 0.5)
    # Rungs that are further apart than the law's own steps would add nothing.
    rungs = np.where((sd + np.abs(centre))[:, None] / 2 > _LADDER, _LADDER, 0)
    marks = (np.hstack([rungs, -rungs, known_cuts]) - centre[:, None]) / sd[:, None]
    cuts = np.column_stack([low, high, 0 * low, steps, -steps, np.nan_to_num(marks)])
    cuts = np.sort(np.clip(cuts, low[:, None], high[:, None]), axis=1)
    rows, columns = np.nonzero(np.diff(cuts) > 0)

    def sample(piece: Indices, z: FloatArray) -> tuple[FloatArray, list[FloatArray]]:
        row = rows[piece]
        x = centre[row] + sd[row] * z
        values = _finite(h, np.where(x == 0, _BESIDE_ZERO, x))
        density = law.log_density(np.clip(z, *law.support), sd[row])
        return np.log(np.abs(values)) + density, [np.sign(values)]

    starts, ends = cuts[rows, columns], cuts[rows, columns + 1]
    most = _MOST_PANELS + cuts.shape[1]
    first, second = (integrate(sample, rows, starts, ends, len(sd), n, most, np.inf) for n in _ORDERS)
    mean, check, size = first.plain[0], second.plain[0], np.exp(first.scale) * first.size
    agreed = np.abs(mean - check) <= TOLERANCE * size + np.finfo(float).tiny
    if not (settled := agreed & (first.error < TOLERANCE)).all():
        row = np.argmin(settled)
        raise ConvergenceError(
            f"Cannot confirm the mean of h at x = {centre[row]:g}, sd = {sd[row]:g}. It may not exist, or h "
            "may oscillate too fast or lose digits to rounding. numeric.reference.expect has more digits."
        )
    return mean, size


def _on_any_shape(h: Callable[[FloatArray], ArrayLike]) -> Function:
    if not callable(h):
        raise InputError(f"h must be a function of a NumPy array, got {h!r:.60}.")

    def function(x: FloatArray) -> FloatArray:
        try:
            return _called(h, x)
        except InputError:
            raise
        except (ArithmeticError, ValueError) as error:  # as from `math`, where NumPy would give inf or NaN
            if x.size == 1:
                return np.full(x.shape, np.inf if isinstance(error, OverflowError) else np.nan)
        parts = np.array_split(x.ravel(), min(x.size, _PARTS))
        return np.concatenate([function(part) for part in parts]).reshape(x.shape)

    return function


def _called(h: Callable[[FloatArray], ArrayLike], x: FloatArray) -> FloatArray:
    given = h(x.flatten())
    values = as_floats("The values of h", np.ma.filled(given, np.nan) if np.ma.is_masked(given) else given)
    if values.shape != (x.size,):
        raise _not_elementwise(f"for shape {(x.size,)} it returned shape {values.shape}")
    return values.reshape(x.shape)


def _require_elementwise(h: Callable[[FloatArray], ArrayLike], x: FloatArray) -> None:
    try:
        whole, parts = _called(h, x), np.concatenate([_called(h, x[:3]), _called(h, x[:2:-1])[::-1]])
    except InputError:
        raise
    except (TypeError, ValueError, ArithmeticError) as error:
        raise _not_elementwise(f"on an array from {x[0]:g} to {x[-1]:g} it raised {error!r:.100}") from error
    if (whole != parts).any() and not np.allclose(whole, parts, rtol=_SAME, atol=0, equal_nan=True):
        raise _not_elementwise("its value at a point depends on the other points, or on chance")


def _not_elementwise(symptom: str) -> InputError:
    return InputError(
        f"h must act on each element of a NumPy array, but {symptom}. "
        "For a function of one number, pass np.vectorize(h, otypes=[float])."
    )


def _finite(h: Function, x: FloatArray, excused: Any = False) -> FloatArray:
    values = h(x)
    if (bad := ~(np.isfinite(values) | excused)).any():
        raise ConvergenceError(f"h is {values[bad][0]} at {x[bad][0]:g}, where the law has weight.")
    return values
