"""The quantities in float64 for any link and law: closed forms, or else adaptive quadrature.

The functions take flat arrays, where sd has the same length or length 1.
"""

from numeric.general.functions import contrast, evaluate, invert

__all__ = ["contrast", "evaluate", "invert"]
