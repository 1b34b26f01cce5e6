"""Links, described by their inverse f as a SymPy expression in eta."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TypeAlias

import sympy
from sympy.core.function import AppliedUndef

import numeric
from derive.algebra import functions
from derive.algebra.collection import PRODUCTS, collected
from derive.algebra.conversion import from_sympy
from derive.algebra.functions import X, applied
from derive.algebra.terms import Term, call, substitute
from derive.algebra.variables import ETA
from derive.expressions import without_floats
from derive.floating.tails import LARGEST_POWER
from derive.model.link_values import described_by_values
from derive.symbols import eta, p, sigma, v
from numeric.errors import InputError
from numeric.model import links

LARGEST_EXPRESSION = 200


@dataclass(frozen=True)
class Link:
    """`inverse` is f and `forward` is the inverse of f (None where unknown), both as functions of eta.

    `named` gives f and f' where they print under names of their own. `bounded` and `diverges` are true
    where it is known that f is bounded, and that its series under the normal law diverges at every v > 0.
    """

    name: str
    inverse: sympy.Expr
    forward: sympy.Expr | None = None
    named: tuple[sympy.Expr, sympy.Expr] | None = field(default=None, compare=False)
    bounded: bool = False
    diverges: bool = False

    @property
    def label(self) -> str:
        return self.name if self.name in LINKS else f"f(eta) = {self.inverse}"

    @cached_property
    def derivative(self) -> sympy.Expr:
        slope = self.inverse.diff(eta)
        return sympy.factor_terms(slope) if slope.has(sympy.Function) else sympy.factor(slope)

    @cached_property
    def limits(self) -> tuple[sympy.Expr, sympy.Expr]:
        """f at minus and plus infinity."""
        return limit(self.inverse, -sympy.oo), limit(self.inverse, sympy.oo)

    def numeric(self) -> "numeric.Link":
        """Return the same link, described by its values."""
        if self.name in LINKS:
            return links.resolve_link(self.name)
        return described_by_values(self.label, self.inverse, self.derivative, self.limits)

    def f(self, x: Term, order: int = 0) -> Term:
        """Return f, or one of its derivatives, at x. Raises Unsupported for a function that terms lack."""
        return applied(_derivative(self, order), x)

    def undone(self, y: Term) -> Term | None:
        """Return the x at which f is y, if a formula for it is known."""
        return applied(_AS_TERMS[self.name][1], y) if self.name in _AS_TERMS else None


# f and its inverse, in forms that keep their accuracy in the lower tail.
_AS_TERMS = {
    "logit": (call("expit", X), call("logit", X)),
    "probit": (call("Phi", X), call("probit", X)),
    "cloglog": (-call("expm1", -call("exp", X)), call("log", -call("log1p", -X))),
    "log": (call("exp", X), call("log", X)),
}


@lru_cache(maxsize=256)
def _derivative(link: Link, order: int) -> Term:
    if order:
        return collected(functions.derivative(_derivative(link, order - 1), X), PRODUCTS)
    return _AS_TERMS[link.name][0] if link.name in LINKS else substitute(from_sympy(link.inverse), {ETA: X})


LINKS = {
    link.name: link
    for link in (
        Link("logit", 1 / (1 + sympy.exp(-eta)), sympy.log(eta / (1 - eta)), bounded=True, diverges=True),
        Link(
            "probit",
            sympy.erfc(-eta / sympy.sqrt(2)) / 2,
            sympy.sqrt(2) * sympy.erfinv(2 * eta - 1),
            named=(sympy.Function("Phi")(eta), sympy.Function("phi")(eta)),
            bounded=True,
        ),
        Link("cloglog", 1 - sympy.exp(-sympy.exp(eta)), sympy.log(-sympy.log(1 - eta)), bounded=True),
        Link("log", sympy.exp(eta), sympy.log(eta)),
    )
}
LinkLike: TypeAlias = str | sympy.Expr | Link


def resolve_link(link: LinkLike) -> Link:
    """Return the link that a name, or an inverse link written in `derive.eta`, stands for.

    >>> resolve_link("Cloglog").inverse
    1 - exp(-exp(eta))
    """
    if isinstance(link, Link):
        return link
    if isinstance(link, sympy.Expr):
        return _own_link(link)
    name = link.strip().lower() if isinstance(link, str) else None
    if name in LINKS:
        return LINKS[name]
    raise InputError(
        f"Unknown link {link!r:.60}. Choose from {', '.join(LINKS)}, "
        "or in Python pass the inverse link as a SymPy expression in derive.eta."
    )


def numeric_link(inverse: LinkLike) -> "numeric.Link":
    """Return a `numeric.Link` for an increasing inverse link written in `derive.eta`.

    >>> cauchit = numeric_link(sympy.atan(eta) / sympy.pi + sympy.S.Half)
    >>> print(cauchit.inverse(1.0))
    0.75
    """
    return resolve_link(inverse).numeric()


def limit(function: sympy.Expr, end: sympy.Expr) -> sympy.Expr:
    """Return the limit as eta goes to `end`, or NaN if SymPy finds none."""
    outermost = function.replace(
        sympy.Piecewise,
        lambda *pieces: sympy.Piecewise(*((value, where.subs(eta, end)) for value, where in pieces)),
    )
    try:
        found = sympy.limit(outermost, eta, end)
    except (NotImplementedError, sympy.PoleError):
        return sympy.nan
    return sympy.nan if found.has(sympy.Limit, sympy.AccumBounds) else found


@lru_cache(maxsize=64)
def _own_link(inverse: sympy.Expr) -> Link:
    # A user's own Symbol("eta") differs from ours only in its assumptions.
    inverse = without_floats(inverse.xreplace({s: eta for s in inverse.free_symbols if s.name == "eta"}))
    if not inverse.has(eta):
        raise InputError(f"An inverse link must depend on derive.eta, got {inverse!s:.60}.")
    if taken := {s.name for s in inverse.free_symbols} & {p.name, v.name, sigma.name}:
        raise InputError(
            f"An inverse link cannot contain {min(taken)}, which the series uses. Write it in eta."
        )
    if inverse.has(
        AppliedUndef, sympy.Integral, sympy.Sum, sympy.I, sympy.nan, sympy.oo, -sympy.oo, sympy.zoo
    ):
        raise InputError(f"An inverse link must be real and in closed form, got {inverse!s:.60}.")
    if sympy.count_ops(inverse) > LARGEST_EXPRESSION:
        raise InputError(f"An inverse link may have at most {LARGEST_EXPRESSION} operations.")
    if any(power.exp.is_Rational and abs(power.exp) > LARGEST_POWER for power in inverse.atoms(sympy.Pow)):
        raise InputError(f"An inverse link may have powers of at most {LARGEST_POWER}.")
    return next((link for link in LINKS.values() if link.inverse == inverse), Link("custom", inverse))
