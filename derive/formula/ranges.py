"""The ranges of eta and sd on which a formula is judged."""

import math
from bisect import bisect_left
from typing import Any

from derive.model import Model
from derive.quantity.definition import Quantity
from derive.quantity.existence import require_expectations
from numeric.arguments import Range, checked_range
from numeric.errors import InputError
from numeric.spread import chosen_spread

LARGEST_LIMIT = 1e4
# The default range of sd stops this far toward an infinite mean.
SHORT_OF_INFINITE = 0.9
SD_STEP = 0.01


def given_range(name: str, limits: Any) -> Range:
    return checked_range(name, limits, -LARGEST_LIMIT if name == "eta" else 0, LARGEST_LIMIT)


def sd_range(model: Model, sd: Any, var: Any, sides: list[Quantity], usual: Range) -> Range:
    """Return the range of sd, once no expectation on either side is seen to be infinite in it."""

    def require(high: float) -> None:
        model.require_mean(high)
        for side in sides:
            require_expectations(side, model, sd=high)

    def is_too_wide(high: float) -> bool:
        try:
            require(high / SHORT_OF_INFINITE)
        except InputError:
            return True
        return False

    if sd is None and var is None:
        low, high = usual
        require(SD_STEP)
        if is_too_wide(high):
            steps = [round(k * SD_STEP, 2) for k in range(1, round(high / SD_STEP))]
            high = steps[max(0, bisect_left(steps, True, key=is_too_wide) - 1)]
        return low if low < high else 0.0, high
    name, limits = chosen_spread(sd, var)
    low, high = (math.sqrt(limit) if name == "var" else limit for limit in given_range(name, limits))
    require(high)
    return low, high
