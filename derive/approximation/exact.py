"""The models whose quantities need no approximation: g is a line, or m is a finite sum."""

from collections.abc import Callable

import sympy
from sympy.codegen.cfunctions import expm1, log1p

from derive.algebra.functions import derivative, exp, log, sqrt
from derive.algebra.terms import HALF, ZERO, Term, negated, plus, rewritten
from derive.algebra.variables import ETA
from derive.approximation.form import Draft, Form, InEtaAndV, choose, components, minus, share, weighted
from derive.floating.tails import normal_cdf
from derive.model import Model
from derive.quantity.definition import resolve_quantity
from derive.symbols import eta, v
from numeric.model import laws

LINES = {
    "logit": ("bridge",),
    "probit": ("normal",),
    "log": ("normal", "laplace", "uniform", "logistic", "two-point", "discrete", "mixture"),
}
SUMS = {"probit": ("two-point", "discrete", "mixture"), "cloglog": ("two-point", "discrete")}
# f and 1 - f, each accurate in its small tail.
_INVERSES: dict[str, tuple[Callable[[sympy.Expr], sympy.Expr], ...]] = {
    "logit": (lambda x: 1 / (1 + sympy.exp(-x)), lambda x: 1 / (1 + sympy.exp(x))),
    "probit": (normal_cdf, lambda x: normal_cdf(-x)),
    "cloglog": (lambda x: -expm1(-sympy.exp(x)), lambda x: sympy.exp(-sympy.exp(x))),
    "log": (sympy.exp,),
}


def line(quantity: str, model: Model) -> Form:
    g, draft = _predictor(model), Draft()
    if quantity == "slope":
        slope = derivative(g, ETA)
        return Form(slope, slope, draft.program(InEtaAndV()(slope)))
    value = eta + _log_mean_exp(draft, model.law) if model.link.name == "log" else InEtaAndV()(g)
    if quantity == "g":
        return Form(g, g, draft.program(value))
    formula = _inverse(quantity, model, g)
    result = _INVERSES[model.link.name][quantity == "complement"](draft.let("g", value))
    return Form(formula, formula, draft.program(result))


def finite_sum(quantity: str, model: Model) -> Form:
    """Return m or its complement. Only under probit may a component have a spread."""
    points = [(p, x if sd is ZERO else x / sqrt(plus(1, sd**2))) for p, x, sd in components(model.law)]
    formula = weighted((p, _inverse(quantity, model, x)) for p, x in points)
    inverse = _INVERSES[model.link.name][quantity == "complement"]
    result = sympy.Add(*(sympy.Rational(p) * inverse(InEtaAndV()(x)) for p, x in points))
    return Form(formula, formula, Draft().program(result))


def _predictor(model: Model) -> Term:
    """Return g, as it is usually printed."""
    if isinstance(model.law, laws.Mixture):
        means = ((p, exp(x if sd is ZERO else x + sd**2 / 2)) for p, x, sd in components(model.law, ZERO))
        return ETA + log(weighted(means))

    def with_root(node: Term) -> Term:
        return 1 / sqrt(node.args[0]) if node.head == "^" and node.args[1] is -HALF else node

    return rewritten(model.closed(resolve_quantity("g").definition), with_root)


def _inverse(quantity: str, model: Model, x: Term) -> Term:
    if quantity == "m":
        return model.link.f(x)
    return exp(negated(exp(x))) if model.link.name == "cloglog" else model.link.f(minus(x))


def _log_mean_exp(draft: Draft, law: laws.Law) -> sympy.Expr:
    """Return log E exp(b), which is inf where that mean is infinite."""
    if law.name == "laplace":
        return -log1p(-choose(v < 2, v / 2, 1))
    reach = draft.let("reach", sympy.sqrt(3 * v))
    if law.name == "logistic":
        return -sympy.log(choose(reach < sympy.pi, choose(reach > 0, sympy.sin(reach) / reach, 1), 0))
    if law.name == "uniform":
        return reach + sympy.log(choose(reach > 0, -expm1(-2 * reach) / (2 * reach), 1))
    if law.name == "normal":
        return v / 2
    parts, value = components(law, ZERO), InEtaAndV()
    powers = [draft.let(f"power_{i}", value(x) + value(sd) ** 2 / 2) for i, (_, x, sd) in enumerate(parts)]
    top = draft.largest("top", powers)
    shares = (sympy.Rational(p) * share(power, top) for (p, _, _), power in zip(parts, powers, strict=True))
    return top + sympy.log(sympy.Add(*shares))
