"""E μ(b) for normal b, with an estimate of its error."""

import numbers
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from numeric.arguments import one_of
from numeric.arrays import FloatArray
from numeric.covariance import checked_covariance, covariance_root
from numeric.errors import ConvergenceError, InputError
from numeric.population.integrand import Integrand, PointsMixed
from numeric.population.rules import REPLICATES, Round, sobol, trapezoid
from numeric.population.scouts import Scouts

# Each method's rule, and the relative error that it aims at by default.
METHODS = {"quadrature": (trapezoid, 1e-10), "qmc": (sobol, 1e-4)}
MAX_QUADRATURE_RANK = 4
# Default budgets, for a function that takes arrays and for one that takes a point at a time.
ARRAY_BUDGET, POINT_BUDGET = 1 << 22, 1 << 19
LEAST_BUDGET = 256


@dataclass(frozen=True)
class PopulationMean:
    """The mean and its estimated absolute error, each shaped like the mean function's result."""

    estimate: FloatArray
    error: FloatArray
    method: str
    evaluations: int

    def __float__(self) -> float:
        return float(self.estimate)


def population_mean(
    mean: Callable[[FloatArray], ArrayLike],
    cov: ArrayLike,
    *,
    method: Literal["auto", "quadrature", "qmc"] = "auto",
    rtol: float | None = None,
    max_evaluations: int | None = None,
    seed: int = 0,
) -> PopulationMean:
    """Return E mean(b) for b ~ N(0, `cov`), which may be singular.

    `mean` takes b, with b[i] the i-th effect, and returns a number or an array. A function that is seen to
    give the same results when each b[i] is an array of points is called that way, which is far faster.

    "auto" is quadrature up to rank 4 and quasi-Monte Carlo beyond. Without `rtol`, the result is the best
    found in `max_evaluations`, with its error; an `rtol` that is not met raises ConvergenceError. It is
    relative to E|mean(b)|. The error is an estimate from sampled points, and no bound.

    >>> result = population_mean(lambda b: np.exp(b[0] + b[1]), [[1, 0.25], [0.25, 0.5]])
    >>> print(f"{result.estimate:.9f}", result.error < 1e-9)
    2.718281828 True
    """
    _check_options(method, rtol, max_evaluations, seed)
    integrand = Integrand(mean, covariance_root(checked_covariance("cov", cov)))
    try:
        return _integrate(integrand, method, rtol, max_evaluations, seed)
    except PointsMixed:
        integrand.takes_arrays = False
        return _integrate(integrand, method, rtol, max_evaluations, seed)


def _integrate(
    integrand: Integrand, method: str, rtol: float | None, max_evaluations: int | None, seed: int
) -> PopulationMean:
    budget = max_evaluations or (ARRAY_BUDGET if integrand.takes_arrays else POINT_BUDGET)
    if integrand.rank == 0:
        ((_, values),) = integrand.batches(np.empty((0, 1)))
        return PopulationMean(
            _shaped(values, integrand), _shaped(np.zeros_like(values), integrand), "exact", 1
        )

    plan: dict[str, int] = {method: budget}
    if method == "auto":
        # Quadrature leaves a share to quasi-Monte Carlo, which copes better with a kink or a step.
        share = 0 if integrand.rank > MAX_QUADRATURE_RANK else budget * 3 // 4
        plan = {"quadrature": share, "qmc": budget}
    scouts = Scouts(integrand, np.random.default_rng(seed), budget)
    results: dict[str, Round] = {}
    used = 0
    for name, limit in plan.items():
        rule, default_rtol = METHODS[name]
        aim = rtol or default_rtol
        for results[name] in rule(integrand, scouts, np.random.default_rng(seed), limit - used, aim):
            if _relative_error(results[name]) <= aim:
                break
        if name in results:
            used += results[name].evaluations
            if not aim < _relative_error(results[name]) < np.inf:
                break
    if not results:
        raise InputError(
            f"Quadrature in {integrand.rank} dimensions needs more than {budget:,} evaluations. "
            "Use method='qmc', or raise max_evaluations."
        )
    name, best = min(results.items(), key=lambda item: (item[1].blind, _relative_error(item[1])))
    _check_accuracy(best, rtol, used)
    error = best.error
    if best.blind:
        # An event that no point met can have a chance of a few in `used`. Its size is taken to be 1.
        error = error + np.maximum(best.scale, 1) * REPLICATES / used
    return PopulationMean(_shaped(best.estimate, integrand), _shaped(error, integrand), name, used)


def _shaped(values: FloatArray, integrand: Integrand) -> FloatArray:
    return values.reshape(integrand.shape).copy()[()]


def _relative_error(result: Round) -> float:
    """Return the worst of the elements. It is 1 where nothing is known of the size."""
    unknown = 1.0 * (result.error > 0)
    relative = np.divide(result.error, result.scale, out=unknown, where=result.scale > 0)
    return float(np.max(relative, initial=result.blind))


def _check_accuracy(result: Round, rtol: float | None, used: int) -> None:
    if rtol is not None and result.blind:
        raise ConvergenceError(
            f"The mean function gave the same result at all {used:,} points, so a rare event cannot be told "
            "from none. Raise max_evaluations, or leave out rtol."
        )
    if not np.isfinite(error := _relative_error(result)):
        raise ConvergenceError(
            "The mean function outgrows the normal density as far out as was sampled, so its expectation "
            "may not exist."
        )
    if rtol is not None and error > rtol:
        raise ConvergenceError(
            f"The relative error is about {error:.1e} after {used:,} evaluations, not {rtol:g}. "
            "Raise rtol or max_evaluations."
        )


def _check_options(method: Any, rtol: Any, max_evaluations: Any, seed: Any) -> None:
    one_of("method", method, ["auto", *METHODS])
    if rtol is not None and not (isinstance(rtol, numbers.Real) and 1e-14 <= float(rtol) < 1):
        raise InputError(f"rtol must be at least 1e-14 and below 1, got {rtol!r}.")
    for name, value, least in (("max_evaluations", max_evaluations, LEAST_BUDGET), ("seed", seed, 0)):
        if value is not None and not (isinstance(value, numbers.Integral) and int(value) >= least):
            raise InputError(f"{name} must be a whole number, {least} or more, got {value!r}.")
