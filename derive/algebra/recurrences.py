"""The next coefficient of a function of a power series, for the engine's series and for a formula's.

`x` maps each whole power to its coefficient, which may be a ball or an exact value. The other series need
only be known below the power `k`. The number 0 stands for a coefficient that is missing.
"""

from collections.abc import Callable, Mapping
from functools import reduce
from operator import add
from typing import Any


def of_function(x: Mapping[int, Any], slope: Any, k: int) -> Any:
    """Of F(x), by the chain rule, where `slope` is the series of F'(x). That of exp is the result itself.

    >>> of_function({1: 1.0}, [1.0, 1.0], 2)
    0.5
    """
    return _convolved(x, slope, k, lambda j: j, k)


def of_power(x: Mapping[int, Any], y: Any, k: int, above: int, below: int) -> Any:
    """Of y = x^(above/below), where x starts with 1. It follows from below x y' = above x' y."""
    return _convolved(x, y, k, lambda j: above * j - below * (k - j), below * k)


def of_log(x: Mapping[int, Any], y: Any, k: int) -> Any:
    """Of y = log x, where x starts with 1. It follows from x y' = x'."""
    return x.get(k, 0) + _convolved(x, y, k, lambda j: j - k, k)


def _convolved(x: Mapping[int, Any], y: Any, k: int, weight: Callable[[int], int], divisor: int) -> Any:
    # From the low terms of y upward, since a lazy series would otherwise recurse through all of them.
    parts = [x[j] * y[k - j] * weight(j) for j in reversed(list(x)) if 0 < j <= k and weight(j) and y[k - j]]
    return reduce(add, parts) / divisor if parts else 0
