"""The standard lemmas: all the analysis that is taken on trust.

A step only names one. The checker looks the name up here, proves what the lemma `needs`,
and only then accepts what it `gives`. z is a `Normal`, and t a symbol that nothing is assumed of.
"""

from types import MappingProxyType
from typing import Any, NamedTuple

import sympy
from sympy import And, Derivative, Expr, Implies, Symbol, exp, factorial
from sympy.core.symbol import uniquely_named_symbol
from sympy.logic.boolalg import Boolean

from derive.proof.kernel.expectation import has_all_moments
from derive.proof.kernel.reading import read
from derive.proof.kernel.terms import At, E, Normal, Random, Var, Varies, compare, is_random, replace
from derive.proof.theorem import Citation, Unproved


class Rule(NamedTuple):
    needs: list[Boolean]
    gives: list[Boolean]
    # The needs are to hold for every value of these, so neither the assumptions nor `fixed` may name them.
    generic: tuple[Symbol, ...] = ()
    fixed: tuple[Any, ...] = ()


def _positivity(relation: Boolean, equal_only_if: Boolean | None = None) -> Rule:
    if isinstance(relation, Expr):
        relation = compare(relation, ">=", 0)
    if not isinstance(relation, sympy.Rel) or isinstance(relation, sympy.Ne):
        raise Unproved("positivity needs an equation or an inequality")
    left, right = relation.args
    needs, gives = [relation], [compare(E(left), relation.rel_op, E(right))]
    tight = compare(E(left), "==", E(right))
    gives.append(Implies(tight, compare(left, "==", right)))
    if equal_only_if is not None:
        if not isinstance(equal_only_if, sympy.Eq) or is_random(equal_only_if.rhs):
            raise Unproved("the case of equality must be Eq(random variable, constant)")
        needs.append(Implies(compare(left, "==", right), equal_only_if))
        gives.append(Implies(tight, ~Varies(equal_only_if.lhs)))
    return Rule(needs, gives)


def _jensen(h: Expr, t: Symbol, s: Symbol, X: Expr, low: Any, high: Any) -> Rule:
    if is_random(sympy.Tuple(h, low, high)):
        raise Unproved("the function and its interval must not be random")
    ordered = And(compare(low, "<", s), compare(s, "<", t), compare(t, "<", high))
    slope = Derivative(h, t)
    needs = [
        compare(low, "<", X),
        compare(X, "<", high),
        Implies(ordered, compare(At(slope, t, s), ">", slope)),
    ]
    gap = compare(E(At(h, t, X)), "<", At(h, t, E(X)))
    return Rule([*needs, compare(Var(X), ">", 0)], [gap], (t, s), (At(h, t, 0), X, low, high))


def _fundamental_theorem(h: Expr, t: Symbol, a: Any, b: Any) -> Rule:
    def between(operator: str) -> Boolean:
        return (compare(a, operator, t) & compare(t, operator, b)) | (
            compare(b, operator, t) & compare(t, operator, a)
        )

    slope, ends = Derivative(h, t), (At(h, t, a), At(h, t, b))
    needs = [Implies(between("<="), compare(slope, ">=", 0)), Implies(between("<"), compare(slope, ">", 0))]
    gives = [Implies(compare(a, order, b), compare(ends[0], order, ends[1])) for order in ("<", "==", ">")]
    return Rule(needs, gives, (t,), (a, b))


def _taylor(h: Expr, t: Symbol, a: Any, step: Any, degree: int, bound: Any) -> Rule:
    if not isinstance(degree, int) or degree < 0:
        raise Unproved("the degree must be a whole number, 0 or more")
    terms = [At(Derivative(h, (t, k)), t, a) * step**k / factorial(k) for k in range(1, degree + 1)]
    error = At(h, t, a + step) - At(h, t, a) - sympy.Add(*terms)
    limit = bound * abs(step ** (degree + 1)) / factorial(degree + 1)
    needs = [compare(abs(Derivative(h, (t, degree + 1))), "<=", bound)]
    return Rule(needs, [compare(-limit, "<=", error), compare(error, "<=", limit)], (t,), (a, step, bound))


def _of_normal(h: Expr, z: Normal) -> tuple[Expr, Symbol]:
    """Return h as a function of an ordinary symbol, and that symbol."""
    plain, conditions = read(h)
    normal = all(isinstance(each, Normal) for each in (z, *h.atoms(Random)))
    if not normal or h.has(E) or any(map(is_random, conditions)):
        raise Unproved("the function must be of Normal variables alone, defined for all their values")
    y = uniquely_named_symbol("y", plain, real=True)
    return plain.xreplace({z: y}), y


def _by_parts(h: Expr, z: Normal) -> Rule:
    function, y = _of_normal(h, z)
    slope = At(Derivative(function, y), y, z)
    if not has_all_moments(read(h)[0]) or not has_all_moments(read(slope)[0]):
        raise Unproved(f"{h} may grow too fast")
    return Rule([], [compare(E(z * h), "==", E(slope))])


def _change_of_variable(h: Expr, z: Normal, new: Expr) -> Rule:
    if is_random(new - z) and is_random(new + z):
        raise Unproved("the new variable must be z or -z, plus a constant")
    density_ratio = exp(sympy.expand((z**2 - new**2) / 2))
    return Rule([], [compare(E(h), "==", E(At(*_of_normal(h, z), new) * density_ratio))])


def _heat_uniqueness(u: Expr, x: Symbol, t: Symbol, z: Normal, point: Any, time: Any) -> Rule:
    if not isinstance(z, Normal) or is_random(sympy.Tuple(u, point, time)) or u.has(E):
        raise Unproved("z must be a Normal, and nothing else may be random")
    solves = compare(Derivative(u, t), "==", Derivative(u, (x, 2)) / 2) & compare(u, ">=", 0)
    needs = [Implies(compare(t, ">=", 0), solves), compare(time, ">=", 0)]
    spread = E(At(At(u, t, 0), x, point + sympy.sqrt(time) * z))
    return Rule(needs, [compare(At(At(u, x, point), t, time), "==", spread)], (x, t), (point, time))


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
})  # fmt: skip


def rule_of(citation: Citation) -> Rule:
    _, build = LEMMAS.get(citation.name, ("", None))
    if build is None:
        raise Unproved(f"{citation.name!r} is not a standard lemma that a step can cite")
    return build(*map(_plainly, citation.arguments))


def _plainly(argument: Any) -> Any:
    """Keep SymPy from building a rule on rounded numbers, or on a symbol's `positive=True`."""
    if argument is None or isinstance(argument, int):
        return argument
    argument = sympy.sympify(argument, strict=True)
    return replace(argument, {atom: read(atom)[0] for atom in argument.atoms(Symbol, sympy.Float)})
