"""Reading a user's number as the exact rational that it is."""

import numbers
from decimal import Decimal
from fractions import Fraction
from typing import Any

from numeric.errors import InputError

MAX_EXPONENT = 5000
MAX_LENGTH = 4000


def exact(name: str, value: Any) -> Fraction:
    """Return text, a Fraction or an mpmath number exactly, and a float as the double that it is.

    >>> exact("sd", "0.1"), exact("sd", "1/3"), exact("sd", 0.25)
    (Fraction(1, 10), Fraction(1, 3), Fraction(1, 4))
    """
    try:
        return _fraction(value)
    except (ValueError, TypeError, AttributeError, ArithmeticError):
        raise InputError(
            f"{name} must be one finite real number, with a decimal exponent within ±{MAX_EXPONENT}; "
            f"got {value!r:.60}."
        ) from None


def _fraction(value: Any) -> Fraction:
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, str):
        top, slash, bottom = value.replace("−", "-").partition("/")
        return _fraction(Decimal(top)) / (_fraction(Decimal(bottom)) if slash else 1)
    if isinstance(value, Decimal):
        if abs(value.adjusted()) > MAX_EXPONENT or len(value.as_tuple().digits) > MAX_LENGTH:
            raise OverflowError
    elif hasattr(value, "_mpf_"):
        negative, mantissa, exponent, bits = value._mpf_
        if bits < 0 or abs(exponent + bits) > MAX_EXPONENT * 10 // 3:  # bits < 0 marks NaN and infinity
            raise OverflowError
        return (-1) ** negative * int(mantissa) * Fraction(2) ** exponent
    elif getattr(value, "shape", None) == () and isinstance(value.item(), int | float):
        value = value.item()
    return Fraction(*value.as_integer_ratio())
