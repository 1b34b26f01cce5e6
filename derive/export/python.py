"""Python with NumPy, vectorised."""

import keyword

from derive.export.language import Language, Statements

_NORMAL_CDF = """\
    import math

    normal_cdf = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2, otypes=[float])
"""
_ERFCX = """\
    def erfcx(x):
        z = $z
        return $formula

"""
_PLAIN = """\
    polynomial = np.polyval
"""
_COMPENSATED = """\
    def halves(x):
        high = 134217729.0 * x - (134217729.0 * x - x)
        return high, x - high

    def polynomial(row, y):  # compensated Horner's rule; each coefficient is a pair of doubles
        value, lost, (c, d) = 0.0, 0.0, halves(y)
        for pair in zip(row[::2], row[1::2]):
            (a, b), value = halves(value), value * y
            lost = lost * y + (a * c - value + a * d + b * c + b * d)
            for number in pair:
                old, value = value, value + number
                lost += (old - (value - (value - old))) + (number - (value - old))
        return value + lost
"""
_HORNER = """\
    table = [
$rows,
    ]

$polynomial
    def horner(y, flip, step):
        terms = (np.where(flip, polynomial(row, y), polynomial(row[::-1], y)) for row in table[::-1])
        total = next(terms)
        for term in terms:
            total = total * step + term
        return total

"""
_FUNCTION = """\
import numpy as np


def $name(eta, v):
$helpers\
    eta, v = np.broadcast_arrays(np.asarray(eta, dtype=float), np.asarray(v, dtype=float))
    with np.errstate(all="ignore"):
$steps\
        return np.where((v >= 0) & ~np.isnan(eta), $result, np.nan)[()]
"""


LANGUAGE = Language(
    title="Python",
    comment="#",
    identifier=r"[A-Za-z_]\w*",
    reserved=[*keyword.kwlist, "float", r"__\w+__"],
    power="{}**{}",
    choice="np.where({}, {}, {})",
    statements=Statements(
        margin=8,
        indent=4,
        constant="{} = {}",
        variable="{} = {}",
        increase="{} += {}",
        column="{} = [{}]",
        loop="for k in range(1, {} + 1):",
        end="",
    ),
    function=_FUNCTION,
    helpers={"normal_cdf": _NORMAL_CDF, "horner": _HORNER, "erfcx": _ERFCX},
    row="        [{}]",
    plain=_PLAIN,
    compensated=_COMPENSATED,
    nan="np.nan",
    prefix="np.",
    renamed={f"a{name}": f"np.arc{name}" for name in ("sin", "cos", "tan", "tan2", "sinh")},
)
