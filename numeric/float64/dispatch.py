"""Reading the arguments, and choosing between a registered fast path and the general methods."""

from collections.abc import Callable
from functools import lru_cache, partial
from importlib import import_module
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import FloatArray
from numeric.broadcasting import broadcast_call
from numeric.errors import InputError
from numeric.float64.curve import BULK, NEAR_ZERO, G, lattice_of
from numeric.float64.functions import differences, values
from numeric.float64.rise import difference
from numeric.float64.rows import Method
from numeric.float64.switches import COMPILED, may_compile
from numeric.model import Model
from numeric.model.laws import LAWS, Law
from numeric.model.links import LOGIT, Link
from numeric.quantities import named
from numeric.spread import SpreadName, negative_spread

Routine = Callable[..., FloatArray | None]

LARGEST_SPREAD = 1e100
_CONTRAST = "contrast"

# Each is imported when first used. Its ROUTINES map a name to a function of the flat points, the spreads and
# whether those are variances, which may decline by returning None.
_FAST_PATHS = {(LOGIT, LAWS["normal"]): "numeric.float64.logit_normal"}


def evaluate(
    name: str,
    eta: ArrayLike,
    *,
    sd: ArrayLike | None = None,
    var: ArrayLike | None = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
) -> Any:
    """Return the quantity of that name.

    >>> print(f"{evaluate('icc', 0, sd=1, link='probit'):.12f}")
    0.333333333333
    """
    return _plan(named(name).name, link, law)(sd, var, eta)


def contrast(eta0: ArrayLike, eta1: ArrayLike, sd: Any, var: Any, link: str | Link, law: str | Law) -> Any:
    return _plan(_CONTRAST, link, law)(sd, var, eta0, eta1)


def _plan(name: str, link: str | Link, law: str | Law) -> Callable[..., Any]:
    """A short call costs less than resolving its names, so the outcome is remembered."""
    try:
        return _new_plan(name, link, law, COMPILED.get())
    except TypeError:  # What cannot be a key is no link or law either, and gets its own message.
        return _new_plan.__wrapped__(name, link, law, COMPILED.get())


@lru_cache(maxsize=256)
def _new_plan(name: str, link: str | Link, law: str | Law, _compiled: bool) -> Callable[..., Any]:
    model = Model(link, law)
    fast = _fast_routine(model, name)
    if name == _CONTRAST:
        return broadcasting(model, differences, "eta0", "eta1", fast=fast)
    (quantity := named(name)).require_meaning(model.link)
    return broadcasting(model, partial(values, quantity), "g" if quantity.inverted else "eta", fast=fast)


def broadcasting(
    model: Model, general: Method, *labels: str, fast: Routine | None = None
) -> Callable[..., Any]:
    """Return a function of (sd, var, *points) that broadcasts general(*flat points, flat sd, model)."""

    def on_flat_arrays(name: SpreadName) -> Callable[..., Any]:
        def compute(*arrays: Any) -> Any:
            spreads = arrays[-1]
            if spreads.size > 1 or not 0 <= spreads.item() <= LARGEST_SPREAD:
                _check_range(name, spreads)
            if fast and (found := fast(*arrays, name == "var")) is not None:
                return found
            with np.errstate(all="ignore"):
                return general(*arrays[:-1], np.sqrt(spreads) if name == "var" else spreads, model)

        return compute

    computes = {name: on_flat_arrays(name) for name in get_args(SpreadName)}

    def call(sd: Any, var: Any, first: Any, second: Any = None) -> Any:
        name, spread = model.spread(sd, var)
        if len(labels) == 1:
            return broadcast_call(computes[name], {labels[0]: first, name: spread})
        return broadcast_call(computes[name], {labels[0]: first, labels[1]: second, name: spread})

    return call


def _check_range(name: SpreadName, spreads: FloatArray) -> None:
    if (least := np.fmin.reduce(spreads)) < 0:
        raise negative_spread(name, least)
    if (most := np.fmax.reduce(spreads)) > LARGEST_SPREAD:
        raise InputError(f"{name} must be at most {LARGEST_SPREAD:g}, got {most}.")


def _fast_routine(model: Model, name: str) -> Routine | None:
    if module := _FAST_PATHS.get(model.pair):
        return import_module(module).ROUTINES.get(name) if may_compile() else None
    if not (lattice := lattice_of(model)):
        return None
    if name != _CONTRAST:
        return partial(_short_cut, lattice(named(name)))
    g = lattice(G)
    return partial(_short_cut, lambda eta0, eta1, sd: difference(g(eta0, sd), g(eta1, sd), NEAR_ZERO))


@np.errstate(all="ignore")
def _short_cut(rule: Method, *arguments: Any) -> FloatArray | None:
    """Send a few points straight to the lattice, since sorting them would cost more than it does."""
    *points, spread, is_variance = arguments
    if points[0].size >= BULK:
        return None
    found = rule(*points, np.sqrt(spread) if is_variance else spread)
    return None if np.count_nonzero(np.isnan(found)) else found
