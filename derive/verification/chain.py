"""Which checks apply to a link and a law, and running them in turn."""

from collections.abc import Callable, Iterable
from functools import partial

from derive.model import Model
from derive.model.laws import Law, LawLike
from derive.model.links import LinkLike
from derive.quantity.definition import resolve_quantity
from derive.quantity.existence import require_expectations
from derive.quantity.names import NAMED
from derive.series.engine.terms import MAX_ORDER
from derive.series.series import Series, expand
from derive.verification import approximations, coefficients, convergence, generated, khb, properties
from derive.verification.report import Check, Report
from derive.verification.sample import samples_of
from numeric.arguments import whole_number
from numeric.errors import ConvergenceError, InputError
from numeric.progress import progress
from numeric.quantities import TABLE

DEFAULT_ORDER = 6
Stage = Callable[[], Iterable[Check]]


def verify(order: int | None = None, *, link: LinkLike = "logit", law: LawLike = "normal") -> Report:
    """Derive each named quantity's series, lambdify it, compare it with quadrature and run the properties.

    `order` defaults to 6, or to the last order that the law has moments for.

    >>> verify(2, link="log").passed
    True
    """
    model = Model(link, law)
    order = None if order is None else whole_number("The order", order, 0, MAX_ORDER)
    stages: list[Stage] = []
    if (moments := law if isinstance(law, Law) else model.moments) is None:
        order = None
    else:
        order = min(DEFAULT_ORDER, moments.last_order) if order is None else order
        series, further = _series(model, moments, order)
        samples = samples_of(further, order)
        stages += [partial(part.checks, series, samples) for part in (coefficients, generated, convergence)]
        stages.append(partial(properties.truncation_checks, (series if order else further)["slope"]))
    stages.append(partial(approximations.checks, model))
    paths = properties.Paths(model.values, model.law)
    stages += [paths.reference_checks, paths.float64_checks]
    if paths.compiled:
        stages.append(khb.checks)
    checks = [check for stage in progress(stages, "Verifying") for check in _run(stage)]
    return Report(model.link.label, model.law.label, order, tuple(checks))


def _series(model: Model, law: Law, order: int) -> tuple[dict[str, Series], dict[str, Series]]:
    """Return the series by name, and each one order further: its next term sets how fast the error falls."""
    derived = partial(expand, link=model.link, law=law)
    derived(next(iter(NAMED)), order)  # refuses an order, or a model, at which not even the mean has a series
    series, further = {}, {}
    for name in filter(partial(_exists, model), NAMED):
        last = min(derived(name, 0).terms.limit, law.last_order)
        series[name], further[name] = (derived(name, min(n, last)) for n in (order, order + 1))
    return series, further


def _exists(model: Model, name: str) -> bool:
    try:
        require_expectations(resolve_quantity(name), model)
    except InputError:
        return False
    return TABLE[name].applies_to(model.values)


def _run(stage: Stage) -> list[Check]:
    checks: list[Check] = []
    try:
        checks.extend(stage())
    except ConvergenceError as error:
        checks.append(Check("Unfinished", "convergence", False, str(error)))
    return checks
