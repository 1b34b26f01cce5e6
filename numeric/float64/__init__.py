"""The quantities in float64 for any link and law: closed forms, fast paths, or else adaptive quadrature."""

from numeric.float64.curve import unaided
from numeric.float64.dispatch import contrast, evaluate

__all__ = ["contrast", "evaluate", "unaided"]
