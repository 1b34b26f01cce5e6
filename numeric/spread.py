"""The rule that a spread is given as exactly one of `sd=` and `var=`."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import FloatArray, as_floats
from numeric.errors import InputError

SpreadName = Literal["sd", "var"]


def chosen_spread(sd: Any, var: Any) -> tuple[SpreadName, Any]:
    """Return the keyword that was given and its value, untouched."""
    if sd is not None and var is not None:
        raise InputError("Give either sd or var, not both: var is the square of sd.")
    if sd is None and var is None:
        raise InputError("Give the spread of the random effect, as sd or as var.")
    return ("sd", sd) if var is None else ("var", var)


def negative_spread(name: SpreadName, value: object) -> InputError:
    hint = " For a variance, pass var=." if name == "sd" else ""
    return InputError(f"{name} must be 0 or more, got {value}.{hint}")


def float_spread(sd: ArrayLike | None, var: ArrayLike | None) -> tuple[SpreadName, FloatArray]:
    """Return the keyword that was given and its value as floats. NaN passes; a negative value raises."""
    name, given = chosen_spread(sd, var)
    values = as_floats(name, given)
    if values.size and (least := np.fmin.reduce(values, axis=None)) < 0:
        raise negative_spread(name, least)
    return name, values
