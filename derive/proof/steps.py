"""The steps that cite a standard lemma or an assumption. Each only records what the kernel is to check.

t, s and x are symbols that nothing is assumed of, and z is a `Normal`.
"""

from collections.abc import Mapping
from typing import Any

from sympy import Expr, Ge, Symbol

from derive.proof.kernel.lemmas import BOUNDS, TAYLOR
from derive.proof.kernel.statement import Citation, Use
from derive.proof.language import ForAll, Normal


def instance(assumption: ForAll, values: Mapping[Symbol, Any]) -> Use:
    """Use a `ForAll` assumption at particular values of its variables."""
    return Use(assumption, tuple(values.items()))


def positivity(relation: Any, equal_only_if: Any = None) -> Citation:
    """From X <= Y almost surely, get E X <= E Y; likewise for < and `Eq`. X alone means X >= 0.

    If X = Y forces `equal_only_if=Eq(b, c)`, the inequality is strict when b varies.
    """
    if isinstance(relation, Expr):
        relation = Ge(relation, 0, evaluate=False)
    cases = () if equal_only_if is None else (equal_only_if,)
    return Citation("positivity of the expectation", (relation, *cases))


def certified_bound(inequality: Any, box: Mapping[Symbol, tuple[Any, Any]] | None = None) -> Citation:
    """Get an inequality wherever each symbol is in its range, as in `{x: (-5, 5)}`.

    A symbol that `box` leaves out has the range, or the value, that the assumptions give it.
    """
    ranges = (part for x, (low, high) in (box or {}).items() for part in (x, low, high))
    return Citation(BOUNDS, (inequality, *ranges))


def jensen(h: Expr, t: Symbol, s: Symbol, X: Expr, low: Any, high: Any) -> Citation:
    """Get E h(X) < h(E X), if h'(s) > h'(t) for low < s < t < high, X lies there, and Var X > 0."""
    return Citation("Jensen's inequality", (h, t, s, X, low, high))


def fundamental_theorem(h: Expr, t: Symbol, a: Any, b: Any) -> Citation:
    """Get that h(b) - h(a) has the sign of b - a, if h'(t) > 0 between a and b."""
    return Citation("the fundamental theorem of calculus", (h, t, a, b))


def taylor(h: Expr, t: Symbol, a: Any, step: Any, degree: int, bound: Any) -> Citation:
    """Bound the error at a + step of h's Taylor polynomial at a, if the next derivative is within `bound`."""
    return Citation(TAYLOR, (h, t, a, step, degree, bound))


def by_parts(h: Expr, z: Normal) -> Citation:
    """Get E z h(z) = E h'(z)."""
    return Citation("integration by parts", (h, z))


def change_of_variable(h: Expr, z: Normal, new: Expr) -> Citation:
    """Get E h(z) = E h(new) exp((z² - new²)/2), where new is ±z plus a constant."""
    return Citation("change of variable", (h, z, new))


def heat_uniqueness(u: Expr, x: Symbol, t: Symbol, z: Normal, point: Any, time: Any) -> Citation:
    """Get u(point, time) = E u(point + √time z, 0), if u(x, t) >= 0 solves du/dt = u''/2 for t >= 0."""
    return Citation("uniqueness for the heat equation", (u, x, t, z, point, time))
