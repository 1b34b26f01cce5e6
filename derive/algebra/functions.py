"""What each function means: by its definition, or for the primitive ones by their derivative.

f(x, k) is derivative k of an inverse link, and link(y) is the inverse of f. Their `value` may name the link.
"""

from collections.abc import Callable
from functools import partial

from derive.algebra.terms import (
    HALF,
    ONE,
    PI,
    UNKNOWN,
    ZERO,
    Term,
    Unsupported,
    call,
    nodes,
    raised,
    rewritten,
    substitute,
    symbol,
)

X, Y = ARGUMENTS = symbol("#1"), symbol("#2")
exp, log, sqrt, Phi = (partial(call, name) for name in ("exp", "log", "sqrt", "Phi"))

KINKED = frozenset({"abs", "sign", "max", "min", "floor"})
_DEFINED_EVERYWHERE = frozenset({"expit", "softplus", "expm1", "phi", "tanh", "asinh"})
# Every function that is not primitive. Each is defined just where its definition is.
DEFINITIONS: dict[str, Term] = {
    "sqrt": raised(X, HALF),
    "expm1": exp(X) - 1,
    "log1p": log(1 + X),
    "softplus": log(1 + exp(X)),
    "expit": 1 / (1 + exp(-X)),
    "logit": log(X / (1 - X)),
    "dlogis": 1 / (2 + exp(X) + exp(-X)),
    "invcloglog": 1 - exp(-exp(X)),
    "cloglog": log(-log(1 - X)),
    "phi": exp(-(X**2) / 2) / sqrt(2 * PI),
    "erf": 1 - call("erfc", X),
    "erfc": 2 * Phi(-X * sqrt(2)),
    "erfinv": call("probit", (1 + X) / 2) / sqrt(2),
    "sinh": (exp(X) - exp(-X)) / 2,
    "cosh": (exp(X) + exp(-X)) / 2,
    "tanh": 1 - 2 / (1 + exp(2 * X)),
    "coth": 1 / call("tanh", X),
    "sech": 1 / call("cosh", X),
    "csch": 1 / call("sinh", X),
    "asinh": log(X + sqrt(1 + X**2)),
    "atanh": log((1 + X) / (1 - X)) / 2,
    "acosh": log(X + sqrt(X - 1) * sqrt(X + 1)),
    "asin": 2 * call("atan", X / (1 + sqrt(1 - X**2))),
    "acos": PI / 2 - call("asin", X),
    "cos": 1 - 2 * call("sin", X / 2) ** 2,
    "tan": call("sin", X) / call("cos", X),
    "max": (X + Y + call("abs", X - Y)) / 2,
    "min": (X + Y - call("abs", X - Y)) / 2,
}
# The derivative of each smooth primitive in its last argument, and of those others that have a neater one.
SLOPES: dict[str, Term] = {
    "exp": exp(X),
    "log": 1 / X,
    "sin": call("cos", X),
    "cos": -call("sin", X),
    "atan": 1 / (1 + X**2),
    "Phi": call("phi", X),
    "phi": -X * call("phi", X),
    "probit": 1 / call("phi", call("probit", X)),
    "gamma": call("gamma", X) * call("polygamma", 0, X),
    "polygamma": call("polygamma", X + 1, Y),
    "expit": call("expit", X) * call("expit", -X),
    "softplus": call("expit", X),
}


def applied(template: Term, *arguments: Term) -> Term:
    return substitute(template, dict(zip(ARGUMENTS, arguments, strict=False)))


def in_primitives(term: Term, keep: frozenset[str] = frozenset()) -> Term:
    """Replace each defined function by its definition, except those to `keep`."""

    def rule(node: Term) -> Term:
        if node.head in keep or node.head not in DEFINITIONS:
            return node
        return applied(in_primitives(DEFINITIONS[node.head], keep), *node.args)

    return rewritten(term, rule)


def domain_parts(term: Term) -> list[tuple[Term, bool]]:
    """Return each part at whose roots a term may be singular, and whether it must not be negative.

    >>> domain_parts(log(X) / Y)
    [(#1, True), (#2, False)]
    """
    found = []
    for node in nodes(in_primitives(term, _DEFINED_EVERYWHERE)):
        if node.head == "^" and (whole := node.args[1].integer) is not None:
            found += [(node.args[0], False)] * (whole < 0)
        elif node.head in ("^", "log", "probit"):
            found += [(node.args[0], True)] + [(1 - node.args[0], True)] * (node.head == "probit")
        elif node.head in ("gamma", "lgamma", "polygamma"):
            found.append((node.args[-1], False))
    return found


def derivative(term: Term, x: Term) -> Term:
    """Differentiate by rule. The caller answers for the term being smooth there, and dominated under E.

    >>> derivative(exp(3 * X), X)
    (3 * exp((3 * #1)))
    """
    done = {x: ONE}

    def slope(node: Term) -> Term:
        if x not in node.free:
            return ZERO
        if node not in done:
            done[node] = _rule(node, slope)
        return done[node]

    return slope(term)


def _rule(node: Term, slope: Callable[[Term], Term]) -> Term:
    head, args = node.head, node.args
    if head == "+":
        return sum(map(slope, args), ZERO)
    if head == "*":
        total = ZERO
        for i, factor in enumerate(args):
            if (part := slope(factor)) is ZERO:
                continue
            for other in args[:i] + args[i + 1 :]:
                part *= other
            total += part
        return total
    if head == "^":
        base, exponent = args
        return exponent * base ** (exponent - 1) * slope(base) + node * log(base) * slope(exponent)
    if head == "E":
        return call("E", slope(args[0]))
    if head == "f":
        return node.with_args([args[0], args[1] + 1]) * slope(args[0])
    if head == "link":
        return slope(args[0]) / Term("f", (node, ONE), node.value)
    if head == "solve":
        body, target = args
        pull, stiffness = (substitute(d, {UNKNOWN: node}) for d in (slope(body), derivative(body, UNKNOWN)))
        return (slope(target) - pull) / stiffness
    if head in SLOPES and all(slope(arg) is ZERO for arg in args[:-1]):
        return applied(SLOPES[head], *args) * slope(args[-1])
    if head in KINKED or head not in DEFINITIONS:
        raise Unsupported(f"{head} may have no derivative")
    return slope(applied(DEFINITIONS[head], *args))
