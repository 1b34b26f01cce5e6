"""The series in 1/sigma, at fixed z = eta/sigma.

If f is the distribution function of L, then m = E Phi(z - L/sigma). That is the series in sigma with the
two laws exchanged: the link is the probit, and the effect is -L/sigma.
"""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import sympy
from sympy import Expr

from derive.algebra.terms import ONE, Term, call
from derive.algebra.variables import ETA, SIGMA
from derive.model.laws import Law, resolve_law
from derive.model.links import LINKS, Link
from derive.series.engine.expansion import Expansion
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.ring import Element
from derive.series.engine.special import (
    Phi,
    gamma_derivative,
    hazard,
    logit_Phi,
    minus_log_Phi,
    phi,
    plain,
    relative_hazard,
)
from derive.series.engine.stream import Stream, iterated
from derive.symbols import eta, sigma, v

Z = sympy.Symbol("z", real=True)
MAX_ORDER = 60
# Under cloglog each moment of L is a constant of its own, and a term holds their products.
MAX_ORDER_SKEWED = {"m": 40, "complement": 40, "variance": 15}
MAX_ORDER_SKEWED_OTHERWISE = 6
_normal = resolve_law("normal").raw_moment


def _logistic(j: int) -> Expr:
    return sympy.S.Zero if j % 2 else abs((2**j - 2) * sympy.bernoulli(j))


def _larger_normal(j: int) -> Expr:
    """The larger of two is (|U| + V) / sqrt(2), whose even moments are the normal ones."""
    parts = (
        math.comb(j, i) * 2 ** (i // 2) * math.factorial(i // 2) * _normal(j - i) for i in range(1, j + 1, 2)
    )
    return sum(parts) / (2 ** (j // 2) * sympy.sqrt(sympy.pi)) if j % 2 else sympy.S.Zero


def _larger_gumbel(j: int) -> Expr:
    """The smaller of two is L - log 2."""
    return -sum(math.comb(j, i) * (-sympy.log(2)) ** (j - i) * _gumbel(i) for i in range(j))


def _gumbel(j: int) -> Expr:
    return gamma_derivative(j) if j else sympy.S.One


class _Latent(NamedTuple):
    """`law` is that of -L. `gain(j)` is the moment j of the larger of two copies of L, less that of one."""

    law: Law
    gain: Callable[[int], Expr]


_LATENT = {
    "logit": _Latent(
        Law("logistic", _logistic, unit=sympy.pi), lambda j: j * _logistic(j - 1) * sympy.pi ** (j - 1)
    ),
    "probit": _Latent(resolve_law("normal"), _larger_normal),
    "cloglog": _Latent(
        Law("Gumbel", lambda j: (-1) ** j * _gumbel(j), False, rational=False), _larger_gumbel
    ),
}


class LargeSpread(Expansion):
    """In this engine eta is z, and sigma is the reciprocal of the true one.

    m and 1 - m are each a normal probability times a series in its hazard, so nothing cancels in a tail.
    """

    def __init__(self, link: Link, order: int) -> None:
        super().__init__(LINKS["probit"], _LATENT[link.name].law, order)
        self._true_link, field = link.name, self.field
        field.keep(1 / sympy.sqrt(sympy.pi))
        # phi^(j) / phi
        self._hermite = iterated(field.one, lambda last: field.derivative(last) - field(eta) * last)
        self._sides = {sign: field.generator(Phi(sign * eta)) for sign in (1, -1)}
        self._density = self._constant(field(phi(eta)))

    def node(self, term: Term) -> Stream:
        own = getattr(self, f"_of_{term.head}", None)
        return own() if own else super().node(term)

    def _over_density(self, moment: Callable[[int], Element]) -> Stream:
        """Return the terms of E Phi(z + x/sigma) after the first, over phi(z), given the moments of x."""
        return Stream(self.field, lambda j: self._hermite(j - 1) * moment(j) / math.factorial(j), 1)

    @cached_property
    def _excess(self) -> Stream:
        return self._over_density(self._moment)

    @cached_property
    def _within(self) -> Stream:
        """E q (1 - q) over phi(z). The square of f is the distribution function of the larger of two L."""
        gain = _LATENT[self._true_link].gain
        return self._over_density(lambda j: self.field(gain(j)) * (-1) ** (j + 1))

    def _hazard(self, sign: int) -> Stream:
        return self._constant(self.field.generator(hazard(-sign * eta)))

    def _share(self, sign: int) -> Stream:
        """Return m / Phi(z), or with the other sign (1 - m) / Phi(-z)."""
        return self(ONE) + self._hazard(sign) * self.number(sign) * self._excess

    def _of_m(self, sign: int = 1) -> Stream:
        return self._constant(self._sides[sign]) + self._density * self.number(sign) * self._excess

    def _of_complement(self) -> Stream:
        return self._of_m(-1)

    def _of_g(self) -> Stream:
        if self._true_link == "logit":
            first = self._constant(self.field.generator(logit_Phi(eta)))
            return first + self._share(1).log() - self._share(-1).log()
        if self._true_link == "probit":
            return self._g
        first, ratio = (self._constant(self.field(x)) for x in (minus_log_Phi(-eta), relative_hazard(eta)))
        share = self(ONE) - first * ratio * self._excess
        return (first - share.log()).log()

    def _of_slope(self) -> Stream:
        return self(call("g", ETA)).map(self.field.derivative) * self(SIGMA)

    def _of_variance(self) -> Stream:
        return self._of_m() * self._of_m(-1) - self._density * self._within

    def _of_icc(self) -> Stream:
        if self._true_link == "logit":
            return self(call("attenuation", ETA))
        lower, upper = (self._hazard(sign) * (self._within * self._share(sign) ** -1) for sign in (1, -1))
        return self(ONE) - (lower + upper)

    def _of_inverse(self) -> Stream:
        """Here z is the normal quantile of f(eta), which the result over sigma tends to."""
        return self._inverse * self(SIGMA) ** -1


large_spread = lru_cache(maxsize=8)(LargeSpread)


class SpreadTerms(LimitTerms):
    @property
    def obstacle(self) -> str | None:  # type: ignore[override]
        if self.link.name not in _LATENT:
            return f"the link must be one of {', '.join(_LATENT)}, got {self.link.label}"
        return None if self.law.is_normal else f"the law must be normal, got {self.law.label}"

    @cached_property
    def limit(self) -> int:
        if _LATENT[self.link.name].law.symmetric:
            return MAX_ORDER
        return MAX_ORDER_SKEWED.get(self.quantity.label, MAX_ORDER_SKEWED_OTHERWISE)

    @cached_property
    def expansion(self) -> Expansion:
        return large_spread(self.link, self.order)

    @cached_property
    def _stream(self) -> Stream:
        return self.expansion.series(self.quantity.term)

    @property
    def holds_eta(self) -> bool:
        """Whether eta is fixed. For the inverse, it is the result that grows with sigma."""
        return self.quantity.name == "inverse"

    @property
    def first_power(self) -> int:  # type: ignore[override]
        return -self.holds_eta

    @property
    def coordinate(self) -> Expr:
        if not self.holds_eta:
            return eta / sympy.sqrt(v)
        return eta if self.link.name == "probit" else sympy.sqrt(2) * sympy.erfinv(2 * self.link.inverse - 1)

    @cached_property
    def in_powers_of_v(self) -> bool:
        return not any(map(self.term, (-1, 1)))

    @property
    def remainder(self) -> tuple[str, Expr]:
        return "O", self.unit(self.last_power + 1 + self.in_powers_of_v)

    def value(self, i: int) -> Expr:
        return plain(self.meaning(i)).xreplace({eta: self.coordinate})

    @property
    def usual(self) -> list[Element]:
        return []

    @cached_property
    def abbreviations(self) -> dict[Expr, Any]:
        used = sympy.Tuple(*map(self.meaning, self.used))
        last = max((int(x.args[0]) for x in used.atoms(gamma_derivative)), default=0)
        hazards = {hazard(-eta): sympy.Symbol("r"), hazard(eta): sympy.Symbol("s")}
        hazards[relative_hazard(eta)] = sympy.Symbol("t")
        logs = {minus_log_Phi(-eta): sympy.Symbol("h"), logit_Phi(eta): sympy.Function("logit")(Phi(Z))}
        moments = {gamma_derivative(j): sympy.Symbol(f"mu_{j}") for j in range(1, last + 1)}
        return {x: name for x, name in ({eta: Z} | hazards | logs).items() if used.has(x)} | moments

    @property
    def legend(self) -> list[tuple[sympy.Symbol, Expr]]:
        quantile = sympy.Function("probit")(sympy.Function("f")(eta))
        names = self.abbreviations
        defined = {x: name for x, name in names.items() if name.is_Symbol and x.args}
        pairs = [(name, x.one_step().xreplace(names)) for x, name in defined.items()]
        return [(Z, quantile if self.holds_eta else eta / sigma)] * (eta in names) + pairs

    @property
    def cautions(self) -> list[str]:
        fixed = "eta" if self.holds_eta else "eta/sigma"
        return [f"sigma grows while {fixed} stays fixed.", *[self.divergence] * (self.link.name != "probit")]
