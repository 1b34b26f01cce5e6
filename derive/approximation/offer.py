"""Which quantities, links and laws have a closed form, and the refusal of the rest."""

from collections.abc import Callable
from functools import partial

from derive.approximation import exact, logit
from derive.approximation.form import Form
from derive.model import Model
from derive.model.closed_forms import MAX_COMPONENTS
from numeric.errors import InputError
from numeric.model import laws

QUANTITIES = ("m", "complement", "g", "slope")
_MEANS = QUANTITIES[:2]


def construction(quantity: str, model: Model) -> Callable[[float], Form]:
    """Return the function that builds the form for a tolerance, or refuse."""
    link, law = model.link.name, model.law
    if quantity not in QUANTITIES:
        raise InputError(f"There is no closed form for {quantity:.60}. Choose from {', '.join(QUANTITIES)}.")
    if (quantity, link) == ("complement", "log"):
        raise InputError("Under the log link the mean is a rate, so no closed form is offered for 1 - m.")
    if isinstance(law, laws.Mixture) and len(law.components) > MAX_COMPONENTS:
        raise InputError(
            f"A closed form takes at most {MAX_COMPONENTS} components, got {len(law.components)}."
        )
    if law.name in exact.LINES.get(link, ()):
        return lambda _: exact.line(quantity, model)
    if link == "logit" and law.name in logit.LAWS:
        return partial(logit.form, quantity, law)
    sums = exact.SUMS.get(link, ()) if quantity in _MEANS else ()
    if law.name in sums:
        return lambda _: exact.finite_sum(quantity, model)
    others = [*logit.LAWS * (link == "logit"), *exact.LINES.get(link, ()), *sums]
    hints = [f"Under this link the laws that have one are: {', '.join(others)}."] * bool(others)
    hints += ["There is one for m."] * (law.name in exact.SUMS.get(link, ()))
    refusal = (
        f"No closed form is offered for {quantity} under the link {model.link.label} and the law {law.label}."
    )
    raise InputError(" ".join([refusal, *hints, "`derive eval` gives its values."]))


def offered(model: Model) -> list[str]:
    """Return the quantities that have a closed form."""
    found = []
    for quantity in QUANTITIES:
        try:
            construction(quantity, model)
        except InputError:
            continue
        found.append(quantity)
    return found
