"""The series in w = exp(eta) for rare outcomes, or in exp(-eta) for common ones.

Where f is a power series in w, the expectation multiplies its term in w^k by M_k = E exp(k b).
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import sympy
from sympy import Expr

from derive.algebra.functions import in_primitives
from derive.algebra.terms import ONE, ZERO, Term, call, substitute
from derive.algebra.variables import ETA, B
from derive.model import Model
from derive.model.laws import Law
from derive.model.links import Link
from derive.series.engine.expansion import Expansion
from derive.series.engine.limits.closed import closed_form
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.ring import Element
from derive.series.engine.stream import Stream, iterated
from derive.symbols import eta, sigma, v

MAX_ORDER = 40
# Under another law each M_k is a constant of its own, and a term holds their products.
MAX_ORDER_OTHER_LAW = 20
_EXPONENTIAL_TAILS = {("logit", 1), ("logit", -1), ("cloglog", 1), ("log", 1)}
_ROOT, GROWTH = sympy.exp(v / 2), sympy.exp(v)
# E exp(sign t z) is finite for t below this. Laws that are not listed have no such bound.
_REACH: dict[str, Callable[[Any, int], Expr]] = {
    "t": lambda law, sign: sympy.S.Zero,
    "laplace": lambda law, sign: sympy.sqrt(2),
    "logistic": lambda law, sign: sympy.pi / sympy.sqrt(3),
    "log-gamma": lambda law, sign: (
        sympy.oo
        if sign > 0
        else (k := sympy.Rational(law.parameters["shape"])) * sympy.polygamma(1, k) ** 0.5
    ),
}


def _name(k: int) -> sympy.Symbol:
    return sympy.Symbol(f"M_{k}", positive=True)


class InTail(Expansion):
    """In this engine a Stream is in powers of w = exp(sign * eta)."""

    def __init__(self, link: Link, law: Law, sign: int) -> None:
        super().__init__(link, law, 0)
        self._sign, field = sign, self.field
        for power in (1, -1):
            self.known[call("exp", ETA * (power * sign))] = Stream.monomial(field, field.one, power)
        self._conditional = self(in_primitives(link.f(ETA)))

    def node(self, term: Term) -> Stream:
        field = self.field
        if term.head == "f":
            return self._conditional
        if term.head == "E":
            inner = self(substitute(term.args[0], {B: ZERO}))
            return Stream(field, lambda k: inner[k] and inner[k] * self._moment(k), 0, inner.end)
        if term.head == "log":
            return self.log(self(term.args[0]))
        return super().node(term)

    def log(self, x: Stream) -> Stream:
        return x.log(self.field(self._sign * eta))

    def logit(self, x: Stream) -> Stream:
        return self.log(x) - self.log(self(ONE) - x)

    def _moment(self, k: int) -> Element:
        generator = self.field.generator
        if not k:
            return self.field.one
        if self._law.is_normal:
            return generator(_ROOT) ** k * generator(GROWTH) ** (k * (k - 1) // 2)
        return generator(_name(k))

    def series(self, term: Term) -> Stream:
        if term.head == "icc" and self._link.name == "logit":
            term = call("attenuation", ETA)
        return super().series(term)

    def _composed(self, h: Stream, x: Stream, name: str) -> Stream:
        return h  # every name is taken at eta itself

    @cached_property
    def _g(self) -> Stream:
        return self(call("link", call("m", ETA)))

    @cached_property
    def _slope(self) -> Stream:
        return Stream(self.field, lambda k: self._g[k] * (self._sign * k) if k else self.field.one)

    @cached_property
    def _inverse(self) -> Stream:
        """Lagrange: if h(x) = y, then log x is log(y / h'(0)) plus the sum of y^n [x^0] h^-n / n."""
        field = self.field
        h, y = (x.without_constant("f") for x in (self(call("m", ETA)), self._conditional))
        powers, weight = iterated(y**0, lambda last: last * y), lru_cache(lambda n: (h**-n)[0] / n)
        rest = Stream(
            field, lambda k: sum((weight(n) * powers(n)[k] for n in range(1, k + 1)), field.zero), 1
        )
        return self.number(self._sign) * (self.log(y * self._constant(h[1] ** -1)) + rest)


in_tail = lru_cache(maxsize=8)(InTail)


class TailTerms(LimitTerms):
    @property
    def obstacle(self) -> str | None:  # type: ignore[override]
        if (self.link.name, self.toward.sign) not in _EXPONENTIAL_TAILS:
            series = f"a power series in {self.unit(1)}"
            if self.link.name == "custom":
                return f"only the built-in links are known to be {series}"
            return f"the inverse of the {self.link.name} link is not {series} there"
        return (
            None
            if self.reach(1)
            else f"E exp({'-' * (self.toward.sign < 0)}b) is infinite under {self.law.label}"
        )

    def reach(self, k: int) -> float:
        """Return the sigma below which M_k is finite."""
        law: Any = self.law.source
        bound = _REACH.get(law.name) if law else None
        return float(bound(law, self.toward.sign) / k) if bound and k else math.inf

    @property
    def largest_sd(self) -> float:  # type: ignore[override]
        used = sympy.Tuple(*(self.field.meanings[i] for i in self.used))
        return self.reach(max((k for k in range(self.last_moment + 1) if used.has(_name(k))), default=0))

    @property
    def last_moment(self) -> int:
        """The highest k whose M_k the terms hold. The icc is divided by m."""
        return self.order + (self.quantity.name not in ("m", "complement", "variance"))

    @cached_property
    def limit(self) -> int:
        return MAX_ORDER if self.law.is_normal else MAX_ORDER_OTHER_LAW

    @cached_property
    def expansion(self) -> Expansion:
        return in_tail(self.link, self.law, self.toward.sign)

    @property
    def remainder(self) -> tuple[str, Expr]:
        return "O", self.unit(self.order + 1)

    def exponent(self, i: int) -> Expr | None:
        meaning = self.field.meanings[i]
        if meaning in (_ROOT, GROWTH):
            return meaning.exp
        return self._cumulants.get(meaning)

    @cached_property
    def _cumulants(self) -> dict[Expr, Expr]:
        if self.law.source is None or self.law.is_normal:
            return {}
        model, found = Model("log", self.law), {}
        for k in range(1, self.last_moment + 1):
            if (g := closed_form(call("g", ETA), model, self.toward.sign * k * sympy.sqrt(v))) is not None:
                found[_name(k)] = g - eta
        return found

    def meaning(self, i: int) -> Expr:
        known = self._cumulants
        return self.field.meanings[i].xreplace(
            {sympy.log(x): known[x] for x in known} | {x: sympy.exp(known[x]) for x in known}
        )

    def split(self, power: int) -> tuple[Element, Expr]:
        """Move the powers of exp(v) that all monomials share into the exponential: exp(2 eta + 2 v)."""
        element, exponent = self.term(power), self.toward.sign * power * eta
        if not self.law.is_normal or not power:
            return super().split(power)
        shared = Element(self.field, element.top.term_content(), element.below)
        exponent += sympy.expand_log(sympy.log(self.field.expression(shared)), force=True)
        return Element(self.field, element.top / shared.top), sympy.exp(exponent)

    @property
    def usual(self) -> list[Element]:
        return [1 - self.field.generator(GROWTH)]

    @cached_property
    def abbreviations(self) -> dict[Expr, Any]:
        return {GROWTH: sympy.Symbol("w")}

    @property
    def legend(self) -> list[tuple[sympy.Symbol, Expr]]:
        if self.law.is_normal:
            return super().legend * any(len(term.top) > 1 for power, term in self.terms.items() if power)
        used = sympy.Tuple(*(self.field.meanings[i] for i in self.used))
        shown = {x: sympy.exp(log).subs(sympy.sqrt(v), sigma) for x, log in self._cumulants.items()}
        return [(x, value) for x, value in shown.items() if used.has(x)]

    @property
    def cautions(self) -> list[str]:
        notes = []
        if not self.law.is_normal:
            notes.append(f"M_k is E exp({'-' * (self.toward.sign < 0)}k b).")
        elif self.link.name != "log":
            notes.append(self.divergence)
        if (reach := self.reach(self.last_moment + 1)) < math.inf:
            shown = math.floor(Fraction(reach) * 1000) / 1000
            notes.append(f"The remainder needs M_{self.last_moment + 1} to be finite: sigma up to {shown}.")
        return notes + self.notes_on_law * (self.law.source is not None)
