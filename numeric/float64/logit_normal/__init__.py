"""The logit link with a normal intercept, in float64.

Every function takes flat, contiguous arrays. `spread` has length 1 or that of the others.
"""

from numeric.float64.logit_normal.differences import contrast
from numeric.float64.logit_normal.inverse import invert
from numeric.float64.logit_normal.values import FIT_FROM, evaluate

__all__ = ["FIT_FROM", "contrast", "evaluate", "invert"]
