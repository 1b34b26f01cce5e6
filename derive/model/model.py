"""A link and a law, resolved once, with what each can do."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from derive.algebra.terms import UNKNOWN, Term, call, rewritten
from derive.model.closed_forms import closed
from derive.model.laws import Law, resolve_law
from derive.model.links import Link, resolve_link
from numeric.errors import InputError
from numeric.model import Model as NumericModel
from numeric.model import laws, links


@dataclass(frozen=True, init=False)
class Model:
    """`given` is the law as the user gave it, which may have a mean and a spread of its own.

    >>> from derive.quantity.definition import resolve_quantity
    >>> Model("probit", "normal").closed(resolve_quantity("g").definition)
    (eta * (((sigma ^ 2) + 1) ^ -1/2))
    """

    link: Link
    given: laws.Law

    def __init__(self, link: Any = "logit", law: Any = "normal") -> None:
        if isinstance(law, Law) or (isinstance(law, str) and law.strip().lower() == "symbolic"):
            law = resolve_law(law).numeric()
        vars(self).update(link=resolve_link(link), given=laws.resolve_law(law))

    @cached_property
    def law(self) -> laws.Law:
        """The law as `numeric` knows it, with mean 0 and standard deviation sigma."""
        return self.given.standardised()

    @cached_property
    def values(self) -> links.Link:
        """The link as `numeric` knows it."""
        return self.link.numeric()

    @cached_property
    def moments(self) -> Law | None:
        """The law as the series know it: None if its shape changes with its variance."""
        try:
            return resolve_law(self.law)
        except InputError:
            return None

    @property
    def is_as_given(self) -> bool:
        """Whether the law carries its own mean and spread."""
        return self.given.centring()[2] is not None

    def exact_variance(self, sd: Any, var: Any) -> Fraction:
        """Return the variance that was asked for, or else the law's own."""
        return NumericModel(self.values, self.given).exact_variance(sd, var)

    @property
    def is_normal(self) -> bool:
        """Whether integration by parts holds: E[b h(b)] = v E[h'(b)]."""
        return self.law.name == "normal"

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

    def concrete(self, term: Term) -> Term:
        """Write f and link with ordinary functions. A link that has no formula becomes a `solve`.

        >>> from derive.algebra.variables import ETA
        >>> Model("probit").concrete(call("link", call("f", ETA, 1)))
        probit(phi(eta))
        """

        def rule(node: Term) -> Term:
            if node.head == "f":
                return self.link.f(node.args[0], int(node.args[1].value))
            if node.head != "link":
                return node
            return self.link.undone(node.args[0]) or call("solve", self.link.f(UNKNOWN), node.args[0])

        return rewritten(term, rule)

    def closed(self, term: Term) -> Term:
        """Replace each E f(x + b), and each derivative of it, by its closed form, where the model has one.

        `term` is a quantity's definition. The result keeps f and link, and any E that has no closed form.
        """
        return closed(term, self.link, self.law)
