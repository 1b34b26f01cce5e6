"""The closed forms of `derive approximate`, each held to its bound against quadrature."""

from collections.abc import Iterator

import numpy as np

from derive.approximation.approximation import ROUNDING, Approximation
from derive.approximation.offer import offered
from derive.model import Model
from derive.verification.report import Check
from numeric import float64
from numeric.testing.properties import LOGIT_NORMAL

TOLERANCES = (1e-2, 1e-6, 1e-12)
# The error peaks at a small sigma, just beside eta = 0.
ETAS = (-300, -30, -4, -1, -1e-3, 0, 1e-3, 0.4, 2, 9, 300)
SDS = (0, 1e-4, 0.3, 1, 2, 5, 20, 1000)
# The accuracy of the float64 functions outside logit with a normal law.
_QUADRATURE = 1e-12
_SMALLEST = 1e-300


def checks(model: Model) -> Iterator[Check]:
    eta, sd = np.meshgrid(ETAS, list(filter(model.has_mean, SDS)))
    slack = ROUNDING + _QUADRATURE * ((model.values, model.law) != LOGIT_NORMAL)
    for name in offered(model):
        truth = float64.evaluate(name, eta, sd=sd, link=model.values, law=model.law)
        passed, findings = True, []
        for tolerance in TOLERANCES:
            form = Approximation(name, tolerance, model.link, model.law)
            error = _largest_error(form.lambdify()(eta, sd=sd), truth, form.is_relative)
            passed &= form.error_bound <= tolerance and error <= form.error_bound + slack
            bound = f"bound {form.error_bound:.1e}" if form.terms else "exact"
            findings.append(f"{error:.1e} ({bound})")
            if not form.terms:
                break
        yield Check("Closed forms", f"{name}, at any sigma", passed, f"errs by {', '.join(findings)}")


@np.errstate(all="ignore")
def _largest_error(found: np.ndarray, truth: np.ndarray, relative: bool) -> float:
    error = abs(found - truth)
    error = error / np.maximum(truth, _SMALLEST) if relative else error - 2 * np.spacing(abs(truth))
    return float(np.max(np.where(found == truth, 0, error)))
