"""The rule that a spread is given as exactly one of `sd=` and `var=`."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numeric.errors import InputError

FloatArray = NDArray[np.float64]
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


def as_floats(name: str, values: ArrayLike) -> FloatArray:
    """Return `values` as a float64 array, without a copy where it is one already."""
    try:
        # NumPy would drop an imaginary part, and count a date in its units.
        if values is None or (array := np.asarray(values)).dtype.kind in "cmM":
            raise TypeError(f"got {values!r:.60}")
        # Anything but plain numbers converts itself, as pandas does with its missing values.
        return np.asarray(array if array.dtype.kind in "fiub" else values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be real numbers: {error}.") from None


def float_spread(sd: ArrayLike | None, var: ArrayLike | None) -> tuple[SpreadName, FloatArray]:
    """Return the keyword that was given and its value as floats. NaN passes; a negative value raises."""
    name, given = chosen_spread(sd, var)
    values = as_floats(name, given)
    if values.size and (least := np.fmin.reduce(values, axis=None)) < 0:
        raise negative_spread(name, least)
    return name, values
