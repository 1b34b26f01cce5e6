"""The other forms of a series: its SymPy expression, its mpmath function and its NumPy function."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from derive.series.series import Series
from derive.verification.report import Check
from derive.verification.sample import CheckPoint
from numeric import float64
from numeric.progress import progress
from numeric.testing.properties import LOGIT_NORMAL

SD = Fraction(1, 4)
ETAS = (-4.0, -1.0, 0.0, 0.5, 1.5)
FAR_ETAS = (-800.0, -20.0, 20.0, 800.0)
ROUNDING = 1e-13
LAST_STABLE_ORDER = 60
Function = Callable[..., Any]


def checks(series: Mapping[str, Series], samples: Sequence[CheckPoint]) -> Iterator[Check]:
    link, law = samples[0].link.numeric(), samples[0].law.numeric()
    # Small enough for the series to be of use, whatever its order and however far the law reaches.
    degree = 2 * max(samples[0].order, 1)
    reach = float(samples[0].mp.root(samples[0].evaluate(samples[0].law.moment(degree)), degree))
    sd = min(0.1, 1 / (degree + 1), 0.2 / reach)
    for name, one in progress(series.items(), "Generated functions"):
        function, precise = one.lambdify(), one.lambdify("mpmath")
        yield _exact_forms(name, one, precise, samples)
        rounding = _rounding_error(one, function, precise, sd)
        error = max(abs(function(ETAS, sd=sd) - float64.evaluate(name, ETAS, sd=sd, link=link, law=law)))
        detail = f"rounding error {rounding:.0e}; {error:.0e} from quadrature at v = {sd**2:.2g}"
        yield Check("Generated functions", f"{name}, NumPy", rounding <= ROUNDING, detail)


def _exact_forms(name: str, series: Series, precise: Function, samples: Sequence[CheckPoint]) -> Check:
    def differs(sample: CheckPoint, value: Any) -> bool:
        sd = sample.mp.convert(SD)
        terms = [c * sd**j for j, c in enumerate(sample.values(name)[: 2 * series.order + 1])]
        return not sample.cancel([*terms, 0 - sample.mp.convert(value)])

    digits = samples[0].digits
    forms = {
        "the mpmath function": any(differs(s, precise(s.x, sd=SD, digits=digits + 5)) for s in samples),
        "the expression": differs(samples[0], samples[0].evaluate(series.expr, SD**2)),
    }
    wrong = [form for form, different in forms.items() if different]
    detail = f"both equal the sum of the terms to {digits} digits"
    if wrong:
        detail = f"the sum of the terms differs from {' and '.join(wrong)}"
    return Check("Generated functions", f"{name}, SymPy and mpmath", not wrong, detail)


def _rounding_error(series: Series, function: Function, precise: Function, sd: float) -> float:
    """Return the NumPy function's largest distance from the exact truncated series, over max(1, |value|)."""
    points = [(x, sd**2) for x in ETAS]
    if (
        series.link.numeric(),
        series.law.numeric(),
    ) == LOGIT_NORMAL and 0 < series.order <= LAST_STABLE_ORDER:
        # Here rounding is promised to be harmless up to the largest v at which the order is of any use.
        points += [(x, (math.pi**2 + min(x**2, 400)) / (2 * series.order)) for x in ETAS + FAR_ETAS]
    exact = np.array([float(precise(x, var=variance, digits=17)) for x, variance in points])
    etas, variances = np.transpose(points)
    return float(np.max(abs(function(etas, var=variances) - exact) / np.maximum(1, abs(exact))))
