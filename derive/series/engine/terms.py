"""The exact terms of one truncated series."""

import sys
import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import sympy

from derive.algebra.terms import Unsupported
from derive.model import Model
from derive.model.laws import Law, LawLike, resolve_law
from derive.model.links import LINKS, Link, LinkLike, resolve_link
from derive.quantity.definition import Quantity, resolve_quantity
from derive.quantity.existence import require_expectations
from derive.quantity.integrands import is_function_of_sum
from derive.quantity.limits import SMALL_SPREAD, Limit
from derive.series.engine.expansion import Expansion
from derive.series.engine.field import Field
from derive.series.engine.ring import Element
from derive.series.engine.special import plain
from derive.series.engine.stream import Stream, no_series
from derive.symbols import eta, sigma, v
from numeric.arguments import whole_number
from numeric.errors import InputError
from numeric.progress import progress

MAX_ORDER = 300
# The work grows with the size of the moments, and much faster with the number of variables.
MAX_ORDER_ONE_VARIABLE = 100
MAX_ORDER_TWO_VARIABLES = 30
MAX_ORDER_MANY_VARIABLES = 15
MOST_VARIABLES = 12
# These need no product of series, so each term is derived only when it is asked for.
_DIRECT = ("m", "complement", "g", "slope", "attenuation")
# An expansion grows as it is read, and the named quantities have one in common.
_TURN = threading.RLock()
expansion = lru_cache(maxsize=8)(Expansion)


def _limit_for(variables: int) -> int:
    return {0: MAX_ORDER_ONE_VARIABLE, 1: MAX_ORDER_ONE_VARIABLE, 2: MAX_ORDER_TWO_VARIABLES}.get(
        variables, MAX_ORDER_MANY_VARIABLES
    )


def order_limit(link: Link, law: Law) -> int:
    """Return the highest order of m and g that is derived for this link and law."""
    if link.name in LINKS and law.is_normal:
        return MAX_ORDER
    engine = Expansion(link, law, 0)
    variables: set[int] = set()
    needed = engine.ratio.used
    while needed - variables:
        variables, needed = needed, needed.union(*(engine.field.rate(i).used for i in needed))
        if len(needed) > MOST_VARIABLES:
            raise InputError(
                f"This link's derivatives need more than {MOST_VARIABLES} distinct functions and constants."
            )
    return _limit_for(len(variables)) if law.rational else MAX_ORDER_MANY_VARIABLES


@dataclass(frozen=True)
class Terms:
    """The series of `quantity` through v^order. With `in_v`, its derivative in v, one term shorter."""

    quantity: Quantity
    order: int
    link: Link
    law: Law
    in_v: bool = False
    toward: Limit = SMALL_SPREAD
    first_power = 0

    @classmethod
    def derived(cls, quantity: Any, order: int, link: LinkLike, law: LawLike, where: Any = None) -> "Terms":
        """Read the arguments, and refuse a series that does not exist or is past the limits."""
        order = whole_number("The order", order, 0, MAX_ORDER)
        series = cls(resolve_quantity(quantity, where), order, resolve_link(link), resolve_law(law))
        if series.law.source is not None:
            require_expectations(series.quantity, Model(series.link, series.law), smooth=True)
        if order > min(MAX_ORDER_MANY_VARIABLES, series._link_limit) and order > series.limit:
            raise InputError(
                f"The order must be at most {series.limit} for link {series.link.label} and law "
                f"{series.law.label}, got {order}."
            )
        if order > series.law.last_order:
            series.law.raw_moment(2 * order)
        series.term(0) if series.quantity.name in _DIRECT else series.terms
        return series

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the question alone: FLINT's rings cannot be pickled."""
        return Terms, (self.quantity, self.order, self.link, self.law, self.in_v)

    @cached_property
    def _link_limit(self) -> int:
        return order_limit(self.link, self.law)

    @cached_property
    def limit(self) -> int:
        """The highest order that is derived. It falls with the number of variables whose degree grows."""
        if self.quantity.name in _DIRECT:
            return self._link_limit
        terms = [self.term(j) for j in range(2 * min(3, self.law.last_order) + 1)]
        early, late = (_degrees(terms[:count]) for count in (5, 7))
        return min(self._link_limit, _limit_for(sum(degree > early.get(i, 0) for i, degree in late.items())))

    @cached_property
    def expansion(self) -> Expansion:
        return (expansion if self.quantity.name else Expansion)(self.link, self.law, self.order)

    @property
    def field(self) -> Field:
        return self.expansion.field

    @cached_property
    def _stream(self) -> Stream:
        stream = self.expansion.series(self.quantity.term)
        for power in range(stream.start, 0):
            if not self.field.vanishes(stream[power]):
                raise no_series(f"it grows like sigma^{power} as v falls to 0. Multiply it by sigma^{-power}")
        return stream

    def term(self, power: int) -> Element:
        """Return the factor of sigma^power."""
        try:
            with _TURN:
                return (
                    self._stream[power + 2] * (power + 2) / 2 if self.in_v else self._stream[power]
                ).reduced()
        except Unsupported as error:
            raise no_series(f"it holds {error}") from None

    @property
    def last_power(self) -> int:
        return self.toward.stride * (self.order - self.in_v)

    @cached_property
    def terms(self) -> dict[int, Element]:
        """The terms that are not 0, by their power of sigma."""
        powers = progress(range(self.first_power, self.last_power + 1), "deriving")
        return {power: term for power in powers if (term := self.term(power))}

    @cached_property
    def in_powers_of_v(self) -> bool:
        """Whether no odd power of sigma occurs, in the series or as the next term."""
        if not self.law.symmetric or self.quantity.name:
            return self.law.symmetric
        return not any(map(self.term, range(1, self.last_power + 1 + self.has_next_order, 2)))

    @cached_property
    def has_next_order(self) -> bool:
        """Whether the law has the moments that the next order needs."""
        try:
            if self.law.last_order < sys.maxsize:
                self.term(self.last_power + 2)
        except InputError:
            return False
        return True

    def unit(self, power: int) -> sympy.Expr:
        """Return what `term(power)` multiplies."""
        power *= self.toward.sign
        if self.toward.in_tail:
            return sympy.exp(power * eta)
        return v ** (power // 2) if power % 2 == 0 and self.in_powers_of_v else sigma**power

    def split(self, power: int) -> tuple[Element, sympy.Expr]:
        """Return a term and its unit, as they are best written."""
        return self.term(power), self.unit(power) if power else sympy.S.One

    @property
    def remainder(self) -> tuple[str, sympy.Expr] | None:
        """The letter, O or o, and the size."""
        if not self.has_next_order:  # the moment that would bound it by the next power is infinite
            return "o", v**self.order
        is_even = self.in_powers_of_v or not (self.order or self.term(1))
        return "O", v ** (self.order + 1) if is_even else sigma ** (2 * self.order + 1)

    @property
    def usual(self) -> list[Element]:
        """Elements whose factors are likely to divide a term."""
        return [self.expansion.ratio, *self.field.rates.values(), *self.field.divisors]

    @cached_property
    def used(self) -> list[int]:
        return sorted(set().union(*(term.used for term in self.terms.values())))

    def meaning(self, i: int) -> sympy.Expr:
        """Return what generator i stands for, with the law's constants given their values."""
        meaning = self.field.meanings[i]
        own = meaning.is_Symbol and meaning.name not in ("eta", *self.quantity.parameters)
        return self.law.constant(meaning) if own and not self.link.inverse.has(meaning) else meaning

    def value(self, i: int) -> sympy.Expr:
        """The same, in SymPy's own functions."""
        return plain(self.meaning(i))

    @property
    def extent(self) -> str:
        return f"through {self.toward.order_text(self.order)}"

    @property
    def description(self) -> str:
        return f"{self.quantity.label} {self.extent}, link {self.link.label}, law {self.law.label}"

    @property
    def cautions(self) -> list[str]:
        """What a reader of the printed or exported series could not guess."""
        notes = []
        if self.link.diverges and self.law.is_normal:
            claim = "diverges for every v > 0" if self.quantity.name in _DIRECT else "may diverge"
            notes.append(f"The full series {claim}: a higher order is not always better.")
        return notes + self.notes_on_law

    @property
    def notes_on_law(self) -> list[str]:
        law: Any = self.law.source
        notes = []
        if law is None:
            notes.append(
                "mu_j is the standardised moment E (b/sigma)^j: mu_3 is the skewness, mu_4 the kurtosis."
            )
        elif law.centring()[2] is not None:
            notes.append(f"The law is scaled to variance v. As given, it has v = {float(law.variance)!r}.")
            if law.mean:
                shift = f": for the law as given, add {float(law.mean)!r} to eta"
                notes.append(f"It is also centred{shift * is_function_of_sum(self.quantity.definition)}.")
        return notes

    def require_numbers(self) -> None:
        if symbols := sympy.Tuple(*map(self.meaning, self.used)).free_symbols - {eta, v}:
            names = ", ".join(sorted(map(str, symbols)))
            hint = " Give them values with where." if self.quantity.parameters else ""
            raise InputError(
                f"The series holds symbols without a value ({names}), so it cannot be evaluated.{hint}"
            )


def _degrees(terms: list[Element]) -> dict[int, int]:
    """Return the highest degree of each generator, in a numerator or a denominator."""
    parts = [part.degrees() for term in terms for part in (term.top, term.ring.one.over(term.below))]
    return dict(enumerate(map(max, zip(*parts, strict=True))))
