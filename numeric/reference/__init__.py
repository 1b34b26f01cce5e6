"""Reference values: the named quantities, and any expectation, to any number of digits.

Digits are relative. Text, Fractions and mpmath numbers are taken exactly, and floats as the doubles
that they are. Every result is computed twice, on different nodes, and returned only if both agree.
"""

from numeric.reference.functions import (
    MAX_DIGITS,
    attenuation,
    combine,
    complement,
    conditional_predictor,
    evaluate,
    expect,
    icc,
    marginal_contrast,
    marginal_mean,
    marginal_predictor,
    marginal_slope,
    value,
    variance,
)

__all__ = [
    "MAX_DIGITS",
    "attenuation",
    "combine",
    "complement",
    "conditional_predictor",
    "evaluate",
    "expect",
    "icc",
    "marginal_contrast",
    "marginal_mean",
    "marginal_predictor",
    "marginal_slope",
    "value",
    "variance",
]
