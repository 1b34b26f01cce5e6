"""The named quantities. This table is all that `derive` knows of each."""

from collections.abc import Callable
from typing import NamedTuple

from derive.algebra.terms import HALF, UNKNOWN, ZERO, Term, call, rewritten
from derive.algebra.variables import ETA, SIGMA, B, P, Q, V
from numeric.errors import InputError


class Named(NamedTuple):
    """`definition` gives the quantity at a predictor x, and may use the earlier names."""

    shown: str
    meaning: str
    definition: Callable[[Term], Term]


def _mean(x: Term, order: int = 0) -> Term:
    return call("E", call("f", x + B, order))


NAMED = {
    "m": Named("m", "the marginal mean E f(eta + b)", _mean),
    "complement": Named("complement", "the complement 1 - E f(eta + b)", lambda x: 1 - call("m", x)),
    "g": Named("g", "the marginal predictor f^-1(E f(eta + b))", lambda x: call("link", call("m", x))),
    "slope": Named(
        "g'",
        "the slope dg/d(eta) of the marginal predictor g = f^-1(E f(eta + b))",
        lambda x: _mean(x, 1) / call("f", call("g", x), 1),
    ),
    "attenuation": Named("attenuation", "the attenuation 1 - dg/d(eta)", lambda x: 1 - call("slope", x)),
    "variance": Named(
        "variance",
        "the variance of f(eta + b)",
        lambda x: call("E", call("f", x + B, 0) ** 2) - call("m", x) ** 2,
    ),
    "icc": Named(
        "icc",
        "the correlation Var f(eta + b) / (m (1 - m)) of two binary outcomes in one cluster",
        lambda x: call("variance", x) / (call("m", x) * call("complement", x)),
    ),
    "inverse": Named(
        "inverse",
        "the conditional predictor at which the marginal one equals eta",
        lambda x: call("solve", call("m", UNKNOWN), call("f", x, 0)),
    ),
}
# The values at eta = 0 under a symmetric link and law.
AT_THE_CENTRE = {call(name, ETA): HALF for name in ("m", "complement")}
AT_THE_CENTRE |= {call(name, ETA): ZERO for name in ("g", "inverse")}
_ABBREVIATIONS = {V: SIGMA**2, P: call("f", ETA, 0), Q: call("f", ETA + B, 0)}


def written_out(term: Term, keep_names: bool = False) -> Term:
    """Replace names, abbreviations, Var and Cov by their meaning, in eta, sigma, b, f, link, E and solve.

    >>> written_out(call("g", ETA + V))
    link(E(f((eta + (sigma ^ 2) + b), 0)))
    """

    def rule(node: Term) -> Term:
        if node.head in ("Var", "Cov"):
            first, second = node.args[0], node.args[-1]
            if first is second:
                return call("E", first**2) - call("E", first) ** 2
            return call("E", first * second) - call("E", first) * call("E", second)
        if node.head not in NAMED:
            return _ABBREVIATIONS.get(node, node)
        (x,) = node.args
        if x.is_random:
            raise InputError(f"{node.head} has already averaged over b, so its argument cannot hold b or q.")
        return node if keep_names else rewritten(NAMED[node.head].definition(x), rule)

    return rewritten(term, rule)


_BY_DEFINITION = {written_out(call(name, ETA)): call(name, ETA) for name in NAMED}


def by_name(term: Term) -> Term | None:
    """Return the named quantity at eta whose definition this is, as Var(q) is the variance's."""
    return _BY_DEFINITION.get(written_out(term))
