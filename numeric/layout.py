"""Printing numbers and tables."""

import math
from collections.abc import Container, Sequence
from itertools import zip_longest

_PLAIN_EXPONENTS = range(-5, 9)
_MOST_DIGITS = 15
_LARGEST_RELATIVE_SE = 0.9  # So that a positive number keeps two digits.
_FAR_APART = 100


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> str:
    """Return rows of text in columns. Those numbered in `right` are flush right.

    >>> print(aligned([["term", "se"], ["x", "0.25"]], right=[1]))
    term    se
    x     0.25
    """
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    cells = (
        [cell.rjust(widths[i]) if i in right else cell.ljust(widths[i]) for i, cell in enumerate(row)]
        for row in rows
    )
    return "\n".join("  ".join(row).rstrip() for row in cells)


def warranted(value: float, se: float) -> str:
    """Return `value` down to the second digit of its standard error, or to four digits without one.

    >>> warranted(1.23456, 0.0312), warranted(0.000312, 0.000312), warranted(1.23456, math.nan)
    ('1.235', '0.00031', '1.235')
    >>> warranted(1.234e-9, 2e-11), warranted(1234.5, 250)
    ('1.234e-09', '1234')
    """
    if not (math.isfinite(value) and 0 < se < math.inf):
        return f"{value:.4g}"
    size = math.floor(math.log10(max(abs(value), se)))
    last = max(int(f"{se:.1e}".partition("e")[2]) - 1, size + 1 - _MOST_DIGITS)
    if size in _PLAIN_EXPONENTS:
        return f"{value:z.{max(0, -last)}f}"
    return f"{value:.{max(0, size - last)}e}"


def positive_texts(values: Sequence[float], relative_se: float) -> list[str]:
    """Return a ratio or a mean and its interval's ends, to the digits that the se of its logarithm warrants.

    >>> positive_texts([5.321, 3.738, 7.573], 0.18), positive_texts([1.00001234], 2e-6)
    (['5.32', '3.74', '7.57'], ['1.0000123'])
    """
    # They share their last decimal place, unless they are far apart.
    sizes = [max(min(values), value / _FAR_APART) for value in values]
    return [
        "" if math.isnan(value) else warranted(value, size * min(relative_se, _LARGEST_RELATIVE_SE))
        for value, size in zip(values, sizes, strict=True)
    ]
