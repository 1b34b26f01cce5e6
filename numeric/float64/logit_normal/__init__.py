"""The fast path for the logit link with a normal intercept.

Every function takes flat, contiguous arrays. `spread` has length 1 or that of the others.
"""

from collections.abc import Callable
from functools import partial

from numeric.arrays import FloatArray
from numeric.float64.logit_normal.codes import ATTENUATION, MEAN, PREDICTOR, SLOPE, VARIANCE
from numeric.float64.logit_normal.differences import contrast
from numeric.float64.logit_normal.inverse import invert
from numeric.float64.logit_normal.values import FIT_FROM, drift, evaluate

__all__ = ["FIT_FROM", "ROUTINES"]

ROUTINES: dict[str, Callable[..., FloatArray | None]] = {
    "m": partial(evaluate, MEAN),
    "complement": lambda eta, *spread: evaluate(MEAN, -eta, *spread),
    "g": partial(evaluate, PREDICTOR),
    "slope": partial(evaluate, SLOPE),
    "attenuation": partial(evaluate, ATTENUATION),
    "icc": partial(evaluate, ATTENUATION),
    "variance": partial(evaluate, VARIANCE),
    "inverse": invert,
    "contrast": contrast,
    "dg_dv": drift,
}
