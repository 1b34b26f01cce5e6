"""m, g, the slope, the attenuation, contrasts and the inverse of g, in float64.

All six broadcast like ufuncs, return a scalar for scalars, keep a pandas index and are thread-safe.
"""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import FloatArray
from numeric.broadcasting import broadcast_call
from numeric.errors import InputError
from numeric.model.laws import LAWS, Law, resolve_law
from numeric.model.links import LOGIT, Link, resolve_link
from numeric.spread import SpreadName, chosen_spread, negative_spread

LARGEST_SPREAD = 1e100
_NORMAL = LAWS["normal"]


def marginal_mean(
    eta: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
) -> Any:
    """Return m(eta) = E f(eta + b), where f is the inverse link.

    >>> print(f"{marginal_mean(-1.5, var=25):.14f}")
    0.38876953623394
    """
    return _apply("m", {"eta": eta}, sd, var, link, law)


def marginal_predictor(
    eta: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
) -> Any:
    """Return g(eta) = f^-1(m(eta)): the marginal log odds, under the logit link.

    Stays accurate where m itself underflows.

    >>> print(marginal_predictor(-5000, sd=1))
    -4999.5
    """
    return _apply("g", {"eta": eta}, sd, var, link, law)


def marginal_slope(
    eta: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
) -> Any:
    """Return g'(eta), the factor that turns a conditional coefficient into a marginal slope.

    >>> marginal_slope([0, 2], sd=1).round(6)
    array([0.826484, 0.881671])
    """
    return _apply("slope", {"eta": eta}, sd, var, link, law)


def attenuation(
    eta: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
) -> Any:
    """Return 1 - g'(eta). Under the logit link it is Var(q) / (m (1 - m)), with q = expit(eta + b).

    Stays accurate where g' itself rounds to 1.

    >>> print(f"{attenuation(-40, sd=0.5):.3e}")
    1.367e-18
    """
    return _apply("attenuation", {"eta": eta}, sd, var, link, law)


def marginal_contrast(
    eta0: ArrayLike,
    eta1: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
) -> Any:
    """Return g(eta1) - g(eta0): the marginal log odds ratio, under the logit link.

    Stays accurate, and keeps its sign, for nearly equal arguments.

    >>> print(f"{marginal_contrast(-0.4, 0.6, var=0.16):.6f}")
    0.963564
    """
    return _apply("contrast", {"eta0": eta0, "eta1": eta1}, sd, var, link, law)


def conditional_predictor(
    g: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
) -> Any:
    """Return the eta at which the marginal predictor equals g.

    >>> print(f"{conditional_predictor(1.6923844541208125, sd=1):.12f}")
    2.000000000000
    """
    return _apply("inverse", {"g": g}, sd, var, link, law)


def _apply(job: str, points: dict[str, Any], sd: Any, var: Any, link: str | Link, law: str | Law) -> Any:
    link, law = resolve_link(link), resolve_law(law)
    if law.own_sd is not None:
        if sd is not None or var is not None:
            raise InputError(f"The law {law.label:.60} carries its own spread: give neither sd nor var.")
        sd = law.own_sd
    name, spread = chosen_spread(sd, var)

    points[name] = spread
    compiled = link is LOGIT and law is _NORMAL

    def compute(*arrays: Any) -> Any:
        spreads = arrays[-1]
        if spreads.size > 1 or not 0 <= spreads.item() <= LARGEST_SPREAD:
            _check_range(name, spreads)
        if compiled:
            return _routine(job, "numeric.float64.logit_normal")(*arrays, name == "var")
        sds = np.sqrt(spreads) if name == "var" else spreads
        return _routine(job, "numeric.float64.functions")(*arrays[:-1], sds, link, law)

    return broadcast_call(compute, points)


def _check_range(name: SpreadName, spreads: FloatArray) -> None:
    if (least := np.fmin.reduce(spreads)) < 0:
        raise negative_spread(name, least)
    if (most := np.fmax.reduce(spreads)) > LARGEST_SPREAD:
        raise InputError(f"{name} must be at most {LARGEST_SPREAD:g}, got {most}.")


@cache
def _routine(job: str, module: str) -> Callable[..., FloatArray]:
    method = import_module(module)  # Only now, because one of the two loads Numba and the other SciPy.
    return {"contrast": method.contrast, "inverse": method.invert}.get(job) or partial(method.evaluate, job)
