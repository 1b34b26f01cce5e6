"""What a check needs to know of a link and a law: derivatives, series and closed forms."""

from functools import cached_property, lru_cache
from typing import Any

import sympy
from sympy import Expr, Rational

from derive.formula.tree import Unsupported, call
from derive.model.laws import Law as MomentLaw
from derive.model.laws import resolve_law
from derive.model.links import LINKS, resolve_link
from derive.symbols import eta, sigma, v
from numeric.errors import InputError
from numeric.model import laws

MAX_COMPONENTS = 24
# The highest order compared, lower where the true coefficients grow faster.
MAX_ORDER = 101
MAX_ORDER_SKEWED = 40
MAX_ORDER_OWN_LINK = 13
MAX_ORDER_TRANSCENDENTAL = 9
# Closed forms are optional: a link or law with none is judged by its series and its values.
# E exp(b), from which the mean under the log link follows.
EXPONENTIAL_MEANS = {
    "normal": sympy.exp(v / 2),
    "laplace": 1 / (1 - sigma**2 / 2),
    "logistic": sympy.sqrt(3) * sigma / sympy.sin(sympy.sqrt(3) * sigma),
}
# The integral of f, from which the mean under a uniform law follows.
INTEGRALS = {
    "logit": sympy.log(1 + sympy.exp(eta)),
    "probit": eta * LINKS["probit"].inverse + sympy.exp(-(eta**2) / 2) / sympy.sqrt(2 * sympy.pi),
    "log": sympy.exp(eta),
}


@lru_cache(maxsize=256)
def _derivative(inverse: Expr, order: int) -> Expr:
    return sympy.expand_mul(_derivative(inverse, order - 1).diff(eta)) if order else inverse


class Model:
    def __init__(self, link: Any, law: Any) -> None:
        self.link = resolve_link(link)
        if isinstance(law, MomentLaw) or (isinstance(law, str) and law.strip().lower() == "symbolic"):
            law = resolve_law(law).numeric()
        self.law = laws.resolve_law(law).standardised()
        self.has_recurrence = (self.link.name, self.law.name) == ("logit", "normal")
        self._closed_forms: dict[str, Expr | None] = {}
        self._coefficients: dict[str, list[Expr]] = {}

    @cached_property
    def values(self) -> Any:
        """The link as `numeric` knows it."""
        return self.link.numeric()

    @cached_property
    def moments(self) -> MomentLaw | None:
        """The law as the series know it: None if its shape changes with its variance."""
        try:
            return resolve_law(self.law)
        except InputError:
            return None

    @property
    def is_symmetric(self) -> bool:
        """Whether m(-eta) = 1 - m(eta)."""
        return self.law.symmetric and self.values.symmetric and self.values.bounds == (0, 1)

    def require_mean(self, sd: float) -> None:
        """Refuse an sd at which the mean is infinite."""
        if self.link.name == "log" and sd > 0:
            self.law.require_exponential_mean(sd**2)

    def has_mean(self, sd: float) -> bool:
        try:
            self.require_mean(sd)
        except InputError:
            return False
        return True

    @property
    def forward(self) -> Expr:
        if self.link.forward is None:
            raise Unsupported("the inverse of this link")
        return call("probit", eta) if self.link.name == "probit" else self.link.forward

    def derivative(self, order: int) -> Expr:
        return _derivative(self.link.inverse, order)

    @property
    def highest_order(self) -> int:
        if (moments := self.moments) is None:
            return 0
        limits = [moments.last_order, MAX_ORDER if moments.symmetric else MAX_ORDER_SKEWED]
        if self.link.name not in LINKS:
            limits.append(MAX_ORDER_OWN_LINK)
        if moments.last_order > 1 and moments.raw_moment(4).free_symbols:
            limits.append(MAX_ORDER_TRANSCENDENTAL)
        return min(limits)

    def coefficients(self, quantity: str, span: int) -> list[Expr]:
        """Return the factors of sigma**j for j below `span`, or for as many j as have one."""
        from derive.series import expand

        if self.moments is None:
            return [{"m": self.link.inverse, "g": eta, "slope": sympy.S.One}[quantity]]
        span = min(span, 2 * self.highest_order + 1)
        known = self._coefficients.setdefault(quantity, [])
        if len(known) < span:
            try:
                series = expand(quantity, span // 2, link=self.link, law=self.law)
            except InputError as error:
                raise Unsupported(str(error)) from None
            known += map(series.sigma_coefficient, range(len(known), span))
        return known[:span]

    def closed_form(self, quantity: str) -> Expr | None:
        """Return m, dm (its derivative), g or the slope in closed form, where one is known."""
        if quantity not in self._closed_forms:
            self._closed_forms[quantity] = self._find_closed_form(quantity)
        return self._closed_forms[quantity]

    def _find_closed_form(self, quantity: str) -> Expr | None:
        if quantity == "m":
            return self._mean() if (g := self._linear_g()) is None else self._f(g)
        if quantity == "dm":
            return None if (mean := self.closed_form("m")) is None else mean.diff(eta)
        if (quantity, self.link.name) == ("slope", "log"):
            return sympy.S.One
        g = self._linear_g()
        return g if g is None or quantity == "g" else g.diff(eta)

    def _f(self, x: Expr) -> Expr:
        return self.link.inverse.xreplace({eta: x})

    def _linear_g(self) -> Expr | None:
        match self.link.name, self.law.name:
            case "probit", "normal":
                return eta / sympy.sqrt(1 + v)
            case "logit", "bridge":
                return eta / sympy.sqrt(1 + 3 * v / sympy.pi**2)
            case "log", name if name in EXPONENTIAL_MEANS:
                return eta + sympy.log(EXPONENTIAL_MEANS[name])
        return None

    def _mean(self) -> Expr | None:
        link, law = self.link.name, self.law
        if law.name == "uniform" and link in INTEGRALS:
            reach = sympy.sqrt(3) * sigma
            high, low = (INTEGRALS[link].xreplace({eta: eta + shift}) for shift in (reach, -reach))
            return (high - low) / (2 * reach)
        if (link, law.name) == ("log", "log-gamma"):
            shape = Rational(law.parameters["shape"])
            scale = sigma / sympy.sqrt(call("polygamma", 1, shape))
            ratio = call("gamma", shape + scale) / call("gamma", shape)
            return sympy.exp(eta - scale * call("polygamma", 0, shape)) * ratio
        if not isinstance(law, laws.Mixture) or len(law.components) > MAX_COMPONENTS:
            return None
        if link not in ("probit", "log") and any(part.sd for part in law.components):
            return None
        unit, total = sigma / sympy.sqrt(Rational(law.variance)), sympy.S.Zero
        for mean, sd, probability in law.components:
            x, variance = eta + unit * Rational(mean - law.mean), (unit * Rational(sd)) ** 2
            total += Rational(probability) * self._f(
                x + variance / 2 if link == "log" else x / sympy.sqrt(1 + variance)
            )
        return total
