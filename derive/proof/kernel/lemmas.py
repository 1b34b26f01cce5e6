"""The standard lemmas: all the analysis that is taken on trust.

A step only names one. The checker looks the name up here, proves what the lemma `needs`,
and only then accepts what it `gives`. z is a standard normal, and t a symbol that nothing is assumed of.
"""

from fractions import Fraction
from functools import partial, reduce
from math import factorial
from types import MappingProxyType
from typing import NamedTuple

from derive.algebra.functions import exp, sqrt
from derive.algebra.terms import Term, call, plus, substitute, symbol, times, uses
from derive.bounds.search import STEPS
from derive.proof.kernel.bounding import STEPS_UNASKED, inside
from derive.proof.kernel.expectation import has_all_moments, is_normal
from derive.proof.kernel.logic import RELATIONS, Unproved, both, compare, implies
from derive.proof.kernel.reading import HIGHEST_ORDER, read
from derive.proof.kernel.statement import Citation, variables_of

E, D, at = (partial(call, head) for head in ("E", "D", "at"))
_Y = symbol("#y")


class Rule(NamedTuple):
    needs: list[Term]
    gives: list[Term]
    # The needs are to hold for every value of these, so neither the assumptions nor `fixed` may name them.
    generic: tuple[Term, ...] = ()
    fixed: tuple[Term, ...] = ()
    steps: float = STEPS_UNASKED


def _positivity(relation: Term, equal_only_if: Term | None = None) -> Rule:
    if relation.head not in RELATIONS.keys() - {"!="}:
        raise Unproved("positivity needs an equation or an inequality")
    left, right = relation.args
    tight, same = compare(E(left), "==", E(right)), compare(left, "==", right)
    needs, gives = [relation], [compare(E(left), relation.head, E(right)), implies(tight, same)]
    if equal_only_if is not None:
        if equal_only_if.head != "==" or equal_only_if.args[1].is_random:
            raise Unproved("the case of equality must be Eq(random variable, constant)")
        needs.append(implies(same, equal_only_if))
        gives.append(implies(tight, call("not", call("varies", equal_only_if.args[0]))))
    return Rule(needs, gives)


def _jensen(h: Term, t: Term, s: Term, X: Term, low: Term, high: Term) -> Rule:
    if plus(h, low, high).is_random or s in h.free:
        raise Unproved("the function and its interval must not be random, and the function must not hold ", s)
    ordered = both(compare(low, "<", s), compare(s, "<", t), compare(t, "<", high))
    falls = implies(ordered, compare(at(D(h, t), t, s), ">", D(h, t)))
    needs = [compare(low, "<", X), compare(X, "<", high), falls, compare(E((X - E(X)) ** 2), ">", 0)]
    return Rule(needs, [compare(E(at(h, t, X)), "<", at(h, t, E(X)))], (t, s), (X, low, high))


def _fundamental_theorem(h: Term, t: Term, a: Term, b: Term) -> Rule:
    def between(order: str) -> Term:
        return call("or", *(both(compare(x, order, t), compare(t, order, y)) for x, y in ((a, b), (b, a))))

    needs = [implies(between(order), compare(0, order, D(h, t))) for order in ("<=", "<")]
    gives = [implies(compare(a, o, b), compare(at(h, t, a), o, at(h, t, b))) for o in ("<", "==", ">")]
    return Rule(needs, gives, (t,), (a, b))


def _taylor(h: Term, t: Term, a: Term, step: Term, degree: Term, bound: Term) -> Rule:
    if (n := degree.integer) is None or not 0 <= n <= HIGHEST_ORDER:
        raise Unproved(f"the degree must be a whole number, from 0 to {HIGHEST_ORDER}")
    slopes = [reduce(D, [t] * k, h) for k in range(n + 2)]
    terms = [at(slopes[k], t, a) * step**k / factorial(k) for k in range(n + 1)]
    error = at(h, t, a + step) - plus(*terms)
    size = step ** (n + 1) if n % 2 else call("abs", step ** (n + 1))
    limit = times(Fraction(1, factorial(n + 1)), bound, size)
    needs = [compare(call("abs", slopes[-1]), "<=", bound)]
    return Rule(needs, [compare(-limit, "<=", error), compare(error, "<=", limit)], (t,), (a, step, bound))


def _of_normal(h: Term, z: Term) -> Term:
    """Return h as a function of an ordinary symbol."""
    plain, conditions = read(h)
    normal = is_normal(z) and all(is_normal(x) for x in variables_of(h) if x.is_random)
    if not normal or uses(h, ["E"]) or both(*conditions).is_random:
        raise Unproved("the function must be of Normal variables alone, defined for all their values")
    return substitute(plain, {z: _Y})


def _by_parts(h: Term, z: Term) -> Rule:
    slope = at(D(_of_normal(h, z), _Y), _Y, z)
    if not has_all_moments(read(h)[0]) or not has_all_moments(read(slope)[0]):
        raise Unproved(h, " may grow too fast")
    return Rule([], [compare(E(times(z, h)), "==", E(slope))])


def _change_of_variable(h: Term, z: Term, new: Term) -> Rule:
    if read(new - z)[0].is_random and read(new + z)[0].is_random:
        raise Unproved("the new variable must be z or -z, plus a constant")
    return Rule([], [compare(E(h), "==", E(at(_of_normal(h, z), _Y, new) * exp((z**2 - new**2) / 2)))])


def _heat_uniqueness(u: Term, x: Term, t: Term, z: Term, point: Term, time: Term) -> Rule:
    if not is_normal(z) or plus(u, point, time).is_random or uses(u, ["E"]):
        raise Unproved("z must be a Normal, and nothing else may be random")
    solves = both(compare(D(u, t), "==", D(D(u, x), x) / 2), compare(u, ">=", 0))
    needs = [implies(compare(t, ">=", 0), solves), compare(time, ">=", 0)]
    spread = E(at(at(u, t, 0), x, point + sqrt(time) * z))
    return Rule(needs, [compare(at(at(u, x, point), t, time), "==", spread)], (x, t), (point, time))


def _certified_bound(claim: Term, *ranges: Term) -> Rule:
    """`ranges` holds each symbol and its two ends. Any goal may be bounded (facts.py): this tries harder."""
    box = zip(ranges[::3], ranges[1::3], ranges[2::3], strict=True)
    return Rule([implies(inside(box), claim)], [], steps=STEPS)


BOUNDS = "certified bounds"
DIFFERENTIATION, TAYLOR = "differentiation under the expectation", "Taylor's remainder"
# Name: (statement, rule). Reading a derivative or a `Remainder` applies the first two (reading.py).
LEMMAS = MappingProxyType({
    DIFFERENTIATION: (
        "If X and its derivative in x are dominated near x, then d/dx E X = E dX/dx.",
        None,
    ),
    TAYLOR: (
        "If derivative n + 1 of h is at most K in size, then h(a + d) is within K |d|^(n+1)/(n+1)! "
        "of its Taylor polynomial of degree n at a.",
        _taylor,
    ),
    "positivity of the expectation": (
        "If X <= Y almost surely, then E X <= E Y, with equality only if X = Y almost surely.",
        _positivity,
    ),
    "Jensen's inequality": (
        "If h' falls strictly on an open interval that holds X, and Var X > 0, then E h(X) < h(E X).",
        _jensen,
    ),
    "the fundamental theorem of calculus": (
        "If h is smooth from a to b and h' > 0 between them, then h(b) - h(a) has the sign of b - a.",
        _fundamental_theorem,
    ),
    "integration by parts": (
        "For a standard normal z and a smooth h of at most exponential growth, E z h(z) = E h'(z).",
        _by_parts,
    ),
    "change of variable": (
        "For a standard normal z, and y = a + z or a - z, E h(z) = E h(y) exp((z^2 - y^2)/2).",
        _change_of_variable,
    ),
    "uniqueness for the heat equation": (
        "If u >= 0 is smooth and du/dt = u''/2 for t >= 0, then u(x, t) = E u(x + sqrt(t) z, 0) "
        "for a standard normal z (Widder).",
        _heat_uniqueness,
    ),
    BOUNDS: (
        "A function lies within its Taylor model on each part of a box, and a mean over a normal within its "
        "quadrature and that rule's error bound, all in ball arithmetic.",
        _certified_bound,
    ),
})  # fmt: skip


def rule_of(citation: Citation) -> Rule:
    _, build = LEMMAS.get(citation.name, ("", None))
    if build is None:
        raise Unproved(f"{citation.name!r} is not a standard lemma that a step can cite")
    return build(*citation.arguments)
