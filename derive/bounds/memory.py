"""Results that neighbouring boxes, mirrored boxes and other formulas for one quantity all need."""

from collections.abc import Callable
from typing import Any, TypeVar

import flint
from flint import arb

from derive.algebra.evaluation import Budget

Result = TypeVar("Result")
_MOST_REMEMBERED = 2000
_remembered: dict[Any, tuple[Any, float]] = {}


def remembered(function: Callable[..., Result], *arguments: Any, budget: Budget) -> Result:
    """Return `function(*arguments, budget)`. A result that is known costs the same steps as a new one."""
    key = function, flint.ctx.prec, *map(_hashable, arguments)
    if known := _remembered.get(key):
        budget.spend(known[1])
        return known[0]
    left, result = budget.left, function(*arguments, budget)
    if len(_remembered) >= _MOST_REMEMBERED:
        _remembered.clear()
    _remembered[key] = result, left - budget.left
    return result


def _hashable(argument: Any) -> Any:
    if isinstance(argument, dict):
        return tuple((name, _hashable(value)) for name, value in argument.items())
    return (argument.mid().man_exp(), argument.rad().man_exp()) if isinstance(argument, arb) else argument
