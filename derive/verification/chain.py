"""Which checks apply to a link and a law, and running them in turn."""

from collections.abc import Callable, Iterable
from functools import partial

import numeric.model.laws
from derive.expressions import whole_number
from derive.model.laws import Law, LawLike, resolve_law
from derive.model.links import LinkLike, resolve_link
from derive.series.engine.terms import MAX_ORDER, order_limit
from derive.series.series import expand
from derive.verification import coefficients, convergence, generated, khb, properties
from derive.verification.report import Check, Report
from derive.verification.sample import ETAS, Sample
from numeric.errors import ConvergenceError
from numeric.progress import progress
from numeric.quantities import SERIES_QUANTITIES

DEFAULT_ORDER = 6
Stage = Callable[[], Iterable[Check]]


def verify(order: int | None = None, *, link: LinkLike = "logit", law: LawLike = "normal") -> Report:
    """Derive the three series, lambdify them, compare them with quadrature and run the properties.

    `order` defaults to 6, or to the last order that the law has moments for.

    >>> verify(2, link="log").passed
    True
    """
    link, shape = resolve_link(link), _numeric_law(law)
    order = None if order is None else whole_number("The order", order, MAX_ORDER)
    stages: list[Stage] = []
    if shape.name == "bridge":
        order = None
    else:
        law = resolve_law(law)
        last = min(order_limit(link, law), law.last_order)
        order = min(DEFAULT_ORDER, last) if order is None else order
        # The first omitted terms say how fast the error should fall.
        series, further = (
            {name: expand(name, n, link=link, law=law) for name in SERIES_QUANTITIES}
            for n in (order, min(order + 1, last))
        )
        samples = [Sample(x, further, order) for x in ETAS]
        stages += [
            partial(coefficients.checks, series, samples),
            partial(generated.checks, series, samples),
            partial(convergence.checks, series, samples),
            partial(properties.truncation_checks, link, law, order),
        ]
    paths = properties.Paths(link.numeric(), shape)
    stages += [paths.reference_checks, paths.float64_checks]
    if (link.name, shape.name) == ("logit", "normal"):
        stages.append(khb.checks)
    checks = [check for stage in progress(stages, "Verifying") for check in _run(stage)]
    return Report(link.label, shape.label, order, tuple(checks))


def _numeric_law(law: LawLike) -> numeric.model.laws.Law:
    if isinstance(law, Law) or (isinstance(law, str) and law.strip().lower() == "symbolic"):
        return resolve_law(law).numeric()
    return numeric.model.laws.resolve_law(law).standardised()


def _run(stage: Stage) -> list[Check]:
    checks: list[Check] = []
    try:
        checks.extend(stage())
    except ConvergenceError as error:
        checks.append(Check("Unfinished", "convergence", False, str(error)))
    return checks
