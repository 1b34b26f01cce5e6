"""A link, a law and a spread, resolved once, with what a method may ask of them."""

from fractions import Fraction
from typing import Any

from numeric.errors import InputError
from numeric.exact import exact
from numeric.model.laws import Law, resolve_law
from numeric.model.lines import line_of
from numeric.model.links import Link, resolve_link
from numeric.spread import SpreadName, chosen_spread, negative_spread


class Model:
    """q = f(eta + `shift` + b), where b follows the centred `law` at a spread that each call gives.

    The link states its range and its tail arithmetic, and the law its support and the decay of its tails.

    >>> model = Model("probit", "discrete(0:0.5, 4:0.5)")
    >>> model.shift, model.spread(None, None), model.odd, model.line
    (Fraction(2, 1), ('var', Fraction(4, 1)), True, None)
    """

    def __init__(self, link: str | Link = "logit", law: str | Law = "normal") -> None:
        self.link, given = resolve_link(link), resolve_law(law)
        self.law, self.shift, self.own_variance = given.centring()
        self.odd = self.link.symmetric and self.law.symmetric  # g(-eta) = -g(eta), after the shift
        self.line = line_of(self.link, self.law)  # g in closed form, if there is one
        self.pair = self.link, self.law  # the key under which a fast path is registered

    def spread(self, sd: Any, var: Any) -> tuple[SpreadName, Any]:
        """Return the keyword that was given and its value, or else the variance that the law carries."""
        if self.own_variance is None:
            return chosen_spread(sd, var)
        if sd is not None or var is not None:
            raise InputError(f"The law {self.law.label:.60} carries its own spread: give neither sd nor var.")
        return "var", self.own_variance

    def exact_variance(self, sd: Any, var: Any) -> Fraction:
        name, given = self.spread(sd, var)
        if (spread := exact(name, given)) < 0:
            raise negative_spread(name, given)
        return spread**2 if name == "sd" else spread
