"""Reading the arguments, and choosing between a registered fast path and the general methods."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import numeric.float64.functions as functions
from numeric.arrays import FloatArray
from numeric.broadcasting import broadcast_call
from numeric.errors import InputError
from numeric.model import Model, resolve_model
from numeric.model.laws import LAWS, Law
from numeric.model.links import LOGIT, Link
from numeric.quantities import named
from numeric.spread import SpreadName, negative_spread

LARGEST_SPREAD = 1e100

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
    quantity, model = named(name), resolve_model(link, law)
    if quantity.of_probabilities:
        quantity.require_meaning(model.link)
    return over_spreads(
        lambda x, sds: functions.values(quantity, x, sds, model),
        {"g" if quantity.inverted else "eta": eta},
        model.spread(sd, var),
        _fast_routine(model, quantity.name),
    )


def contrast(eta0: ArrayLike, eta1: ArrayLike, sd: Any, var: Any, link: str | Link, law: str | Law) -> Any:
    model = resolve_model(link, law)
    return over_spreads(
        lambda start, end, sds: functions.contrast(start, end, sds, model),
        {"eta0": eta0, "eta1": eta1},
        model.spread(sd, var),
        _fast_routine(model, "contrast"),
    )


def over_spreads(
    general: Callable[..., FloatArray],
    points: dict[str, Any],
    spread: tuple[SpreadName, Any],
    fast: Callable[..., FloatArray | None] | None = None,
) -> Any:
    """Broadcast general(*points, sd), where sd is as long as the flat points or has length 1."""
    name, points[name] = spread

    def compute(*arrays: Any) -> Any:
        spreads = arrays[-1]
        if spreads.size > 1 or not 0 <= spreads.item() <= LARGEST_SPREAD:
            _check_range(name, spreads)
        if fast and (found := fast(*arrays, name == "var")) is not None:
            return found
        with np.errstate(all="ignore"):
            return general(*arrays[:-1], np.sqrt(spreads) if name == "var" else spreads)

    return broadcast_call(compute, points)


def _check_range(name: SpreadName, spreads: FloatArray) -> None:
    if (least := np.fmin.reduce(spreads)) < 0:
        raise negative_spread(name, least)
    if (most := np.fmax.reduce(spreads)) > LARGEST_SPREAD:
        raise InputError(f"{name} must be at most {LARGEST_SPREAD:g}, got {most}.")


def _fast_routine(model: Model, name: str) -> Callable[..., FloatArray | None] | None:
    module = _FAST_PATHS.get(model.pair)
    return _routines(module).get(name) if module else None


@cache
def _routines(module: str) -> dict[str, Callable[..., FloatArray | None]]:
    return import_module(module).ROUTINES
