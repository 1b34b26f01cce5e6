"""The particular links. Under any other name, f is any smooth rise onto (0, 1) with bounded derivatives."""

from functools import cache

from derive.algebra.collection import FULLY, collected
from derive.algebra.functions import X, applied, derivative
from derive.algebra.terms import HALF, PI, ZERO, Term, call

# Each inverse link, and its inverse.
FORMULAS = {
    "expit": (call("expit", X), call("logit", X)),
    "Phi": (call("Phi", X), call("probit", X)),
    "gompertz": (1 - call("exp", -call("exp", X)), call("cloglog", X)),
    "cauchy": (HALF + call("atan", X) / PI, call("tan", PI * (X - HALF))),
}


def formula(term: Term) -> Term | None:
    """Write f(x, k) or link(y) of a particular link in elementary functions."""
    if term.head not in ("f", "link") or term.value not in FORMULAS:
        return None
    template = (
        FORMULAS[term.value][1] if term.head == "link" else _derivative(term.value, term.args[1].integer)
    )
    return applied(template, term.args[0])


def simplified(term: Term) -> Term:
    """Cancel a link against its inverse, and write a derivative of expit as a polynomial in expit."""
    x, *order = term.args
    if x.value == term.value and (x.head, term.head) == ("link", "f") and order == [ZERO]:
        return x.args[0]
    if x.value == term.value and (x.head, term.head) == ("f", "link") and x.args[1] is ZERO:
        return x.args[0]
    if term.value == "expit" and order and order[0] is not ZERO:
        return collected(applied(_in_expit(order[0].integer), simplified(term.with_args([x, ZERO]))))
    return term


@cache
def _derivative(name: str, order: int) -> Term:
    return collected(derivative(_derivative(name, order - 1), X), FULLY) if order else FORMULAS[name][0]


@cache
def _in_expit(order: int) -> Term:
    return collected(derivative(_in_expit(order - 1), X) * X * (1 - X), FULLY) if order else X
