"""The quantities in float64 for any link and law: closed forms, fast paths, or else adaptive quadrature."""

from numeric.float64.dispatch import contrast, evaluate
from numeric.float64.switches import unaided, uncompiled

__all__ = ["contrast", "evaluate", "unaided", "uncompiled"]
