"""Python with NumPy, vectorised."""

import keyword

from derive.export.language import Language, Program

_NORMAL_CDF = """\
    normal_cdf = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2, otypes=[float])
"""
_HORNER = """\
    table = [
{rows},
    ]

    def horner(y, flip, step):
        terms = (np.where(flip, np.polyval(row, y), np.polyval(row[::-1], y)) for row in table[::-1])
        total = next(terms)
        for term in terms:
            total = total * step + term
        return total

"""
_FUNCTION = """\
{imports}import numpy as np


def {name}(eta, v):
{helpers}\
    eta, v = np.broadcast_arrays(np.asarray(eta, dtype=float), np.asarray(v, dtype=float))
    with np.errstate(all="ignore"):
{steps}\
        return np.where((v >= 0) & ~np.isnan(eta), {result}, np.nan)[()]
"""


def _write(program: Program) -> str:
    normal = program.calls("normal_cdf")
    return _FUNCTION.format(
        imports="import math\n\n" * normal,
        name=program.name,
        helpers=_NORMAL_CDF * normal + _HORNER.format(rows=program.table("[", "]", 8)) * bool(program.rows),
        steps=program.lines("        {} = {}"),
        result=program.result,
    )


LANGUAGE = Language(
    title="Python",
    comment="#",
    identifier=r"[A-Za-z_]\w*",
    reserved=frozenset({*keyword.kwlist, "float", "__debug__"}),
    power="{}**{}",
    choice="np.where({}, {}, {})",
    write=_write,
    prefix="np.",
    renamed={"atan": "np.arctan", "atan2": "np.arctan2", "asinh": "np.arcsinh"},
)
