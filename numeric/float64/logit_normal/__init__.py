"""The fast path for the logit link with a normal intercept.

Every function takes flat, contiguous arrays. `spread` has length 1 or that of the others.
"""

from collections.abc import Callable
from functools import partial

import numba

from numeric.arrays import FloatArray
from numeric.float64.logit_normal.differences import contrast
from numeric.float64.logit_normal.inverse import invert
from numeric.float64.logit_normal.values import FIT_FROM, drift, evaluate

__all__ = ["FIT_FROM", "ROUTINES"]

ROUTINES: dict[str, Callable[..., FloatArray | None]] = {
    **{name: partial(evaluate, name) for name in ("m", "g", "slope", "attenuation", "variance")},
    "complement": lambda eta, *spread: evaluate("m", -eta, *spread),
    "icc": partial(evaluate, "attenuation"),
    "inverse": invert,
    "contrast": contrast,
    "dg_dv": drift,
}
if numba.config.DISABLE_JIT:  # The kernels rely on compiled arithmetic, so the general methods take over.
    ROUTINES.clear()
