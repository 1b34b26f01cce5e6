"""Which expectations certainly exist. No identity is called exact unless all of its own do."""

from derive.algebra.growth import BOUNDED, EXPONENTIAL, GAUSSIAN, Growth, growth
from derive.algebra.terms import Term, nodes, rewritten
from derive.algebra.variables import B
from derive.model import Model
from derive.quantity.names import written_out
from numeric.model import laws

_EXPONENTIAL_TAILS = ("laplace", "logistic", "log-gamma", "bridge")


def doubtful_expectation(model: Model, *terms: Term) -> Term | None:
    """Return an expectation in `terms` that was not shown to exist, if there is one."""
    means = (node for term in terms for node in nodes(written_out(term)) if node.head == "E")
    others = (mean for mean in means if not _is_models_own(model, mean.args[0]))
    return next((mean for mean in others if not is_integrable(model, mean.args[0])), None)


def _is_models_own(model: Model, integrand: Term) -> bool:
    """The model itself answers for its mean and its slope."""
    return (
        integrand.head == "f"
        and _is_shifted_effect(integrand.args[0])
        and (model.link.name == "log" or integrand.args[1].integer in (0, 1))
    )


def is_integrable(model: Model, integrand: Term) -> bool:
    """Tell whether it is shown to be defined for every b, and to have a mean at every eta and spread."""
    derivatives_kept = rewritten(
        integrand, lambda x: model.concrete(x) if x.head == "f" and not x.args[1].integer else x
    )
    if model.link.bounded and _is_slow_enough(model.law, growth(derivatives_kept, bounded_link=True)):
        return True
    return _is_slow_enough(model.law, growth(model.concrete(integrand)))


def _is_shifted_effect(x: Term) -> bool:
    return [part for part in (x.args if x.head == "+" else [x]) if part.is_random] == [B]


def _is_slow_enough(law: laws.Law, size: Growth | None) -> bool:
    if size is None or size == BOUNDED:
        return size is not None
    if isinstance(law, laws.Mixture):
        return size < GAUSSIAN or not any(part.sd for part in law.components)
    if law.name == "t":
        return size < Growth(0, law.parameters["df"])
    if law.name in _EXPONENTIAL_TAILS:
        return size < EXPONENTIAL
    return law.name == "uniform" or (law.name == "normal" and size < GAUSSIAN)
