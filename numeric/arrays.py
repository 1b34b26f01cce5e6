"""The float64 array that all numeric code passes around."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from numeric.errors import InputError

FloatArray = NDArray[np.float64]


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
