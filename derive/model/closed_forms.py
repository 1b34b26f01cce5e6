"""The mean E f(x + b) in closed form, for the links and laws that have one."""

from collections.abc import Callable
from functools import partial

from derive.algebra.collection import PRODUCTS, collected
from derive.algebra.functions import X, applied, derivative
from derive.algebra.terms import HALF, ONE, PI, UNKNOWN, ZERO, Term, call, number, plus, rewritten
from derive.algebra.variables import SIGMA, B
from derive.model.links import Link
from numeric.model import laws

MAX_COMPONENTS = 24
_log, _sqrt, _polygamma = (partial(call, name) for name in ("log", "sqrt", "polygamma"))
_V, _REACH = SIGMA**2, _sqrt(3) * SIGMA
# Where g is linear: a and c such that g = a eta + c.
_LINES = {
    ("probit", "normal"): ((1 + _V) ** -HALF, ZERO),
    ("logit", "bridge"): ((1 + 3 * _V / PI**2) ** -HALF, ZERO),
    ("log", "normal"): (ONE, _V / 2),
    ("log", "laplace"): (ONE, -_log(1 - _V / 2)),
    ("log", "logistic"): (ONE, _log(_REACH / call("sin", _REACH))),
    ("log", "uniform"): (ONE, _log(call("sinh", _REACH) / _REACH)),
}
# The integral of f, from which the mean under a uniform law follows.
_INTEGRALS = {"logit": call("softplus", X), "probit": X * call("Phi", X) + call("phi", X)}


def closed(term: Term, link: Link, law: laws.Law) -> Term:
    if (mean := _mean(link, law)) is None:
        return term
    line = _line(link, law)

    def rule(node: Term) -> Term:
        inner = node.args[0] if node.args else node
        if node.head == "link" and inner.head == "f" and inner.args[1] is ZERO:
            return inner.args[0]
        if node.head == "solve" and line and inner is applied(mean, UNKNOWN):
            return (rule(call("link", node.args[1])) - line[1]) / line[0]
        if node.head == "E" and inner.head == "f" and (x := _before_b(inner.args[0])):
            form = mean
            for _ in range(int(inner.args[1].value)):
                form = collected(derivative(form, X), PRODUCTS)
            return applied(form, x)
        return node

    return rewritten(term, rule)


def _before_b(term: Term) -> Term | None:
    """Return x, for a term that is x + b."""
    parts = list(term.args) if term.head == "+" else [term]
    rest = plus(*(part for part in parts if part is not B))
    return rest if parts.count(B) == 1 and not rest.is_random else None


def _f(x: Term) -> Term:
    return call("f", x, 0)


def _line(link: Link, law: laws.Law) -> tuple[Term, Term] | None:
    if (link.name, law.name) == ("log", "log-gamma"):
        shape = number(law.parameters["shape"])
        scale = SIGMA / _sqrt(_polygamma(1, shape))
        return ONE, _log(call("gamma", shape + scale) / call("gamma", shape)) - scale * _polygamma(0, shape)
    if link.name == "log" and (means := _over_components(law, lambda x, v: call("exp", x + v / 2))):
        return ONE, _log(means)
    return _LINES.get((link.name, law.name))


def _mean(link: Link, law: laws.Law) -> Term | None:
    if line := _line(link, law):
        return _f(X * line[0] + line[1])
    if law.name == "uniform" and (integral := _INTEGRALS.get(link.name)):
        return (applied(integral, X + _REACH) - applied(integral, X - _REACH)) / (2 * _REACH)
    if isinstance(law, laws.Mixture) and link.name != "probit" and any(part.sd for part in law.components):
        return None
    return _over_components(law, lambda x, v: _f(X + x if v is ZERO else (X + x) / _sqrt(1 + v)))


def _over_components(law: laws.Law, mean: Callable[[Term, Term], Term]) -> Term | None:
    """Average `mean(centre, variance)` over the normal components, or points, of a mixture."""
    if not isinstance(law, laws.Mixture) or len(law.components) > MAX_COMPONENTS:
        return None
    parts = (
        probability * mean(SIGMA * (centre - law.mean) / _sqrt(law.variance), _V * (sd**2 / law.variance))
        for centre, sd, probability in law.components
    )
    return sum(parts, ZERO)
