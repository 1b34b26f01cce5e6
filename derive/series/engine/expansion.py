"""The engine: gives any quantity its series in sigma, under any link and law.

With b = sigma z, every part of a formula is a series in sigma, and three operations suffice:

    expectation   puts the moment E z^j in the place of z^j
    composition   h(x + d) is the sum of h^(j)(x) d^j / j!, so nothing is divided by h'
    reversion     inverts a function, or the series of g
"""

import math
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import sympy
from flint import fmpq

from derive.algebra.conversion import InSymPy
from derive.algebra.evaluation import Algebra
from derive.algebra.functions import DEFINITIONS, KINKED
from derive.algebra.terms import UNKNOWN, ZERO, Term, call, nodes, substitute, uses
from derive.algebra.variables import SIGMA, B
from derive.model.laws import Law
from derive.model.links import LINKS, Link
from derive.quantity.integrands import is_function_of_sum
from derive.quantity.names import NAMED, written_out
from derive.series.engine import special
from derive.series.engine.field import CORNERS, Field
from derive.series.engine.recurrence import Predictor
from derive.series.engine.ring import Element, to_flint
from derive.series.engine.stream import Stream, iterated, no_series
from derive.symbols import eta
from numeric.errors import InputError

_Z = sympy.Dummy("z", real=True)
_KEPT = {
    kind.__name__: kind
    for kind in (special.expit, special.softplus, special.Phi, special.phi, sympy.asin, sympy.acos)
}


class Expansion(Algebra):
    """`series(term)` is a Stream. `order` only tells the fast paths how much to prepare."""

    def __init__(self, link: Link, law: Law, order: int) -> None:
        super().__init__()
        if link.inverse.has(*CORNERS):
            raise InputError(
                f"A series needs a smooth inverse link, and {link.inverse!s:.60} may have a corner."
            )
        self._link, self._law, self._order = link, law, order
        self.field = field = Field(in_p=link == LINKS["logit"])
        self.mean = field.whole(link.inverse)
        self._f = iterated(self.mean, field.derivative)
        if not self._f(1).reduced():
            raise InputError(f"The inverse link {link.inverse!s:.60} is constant.")
        self._points: list[Element] = []  # at which a function has been taken

    def series(self, term: Term) -> Stream:
        term = written_out(term, keep_names=True)
        for node in nodes(term):
            if node.head in KINKED and _has_spread(node):
                raise no_series(f"{node.head} has a kink or a step. derive.evaluate still gives its values")
        return self(term)

    def node(self, term: Term) -> Stream:
        head, args, field = term.head, term.args, self.field
        if term is SIGMA or term is B:
            return Stream.monomial(field, field(_Z) if term is B else field.one, 1)
        if head == "symbol":
            return self._constant(field(self._symbols.get(term.value) or InSymPy()(term)))
        if head == "E":
            return self._expectation(args[0])
        if head in NAMED:
            fast = self._fast_paths.get(head)
            return (
                self._composed(fast(), self(args[0]), head) if fast else self(NAMED[head].definition(*args))
            )
        if head == "f":
            return self._composed(self._constant(self._f(int(args[1].value))), self(args[0]), "f")
        if head == "solve" and args[0] is written_out(call("m", UNKNOWN)):
            return self._composed(self._inverse, self(call("link", args[1])), head)
        if head == "link":
            undone = self._link.undone(args[0])
            return self(undone) if undone else self._reverted(self.mean, self(args[0]), None)
        if _moves_with_eta(term):
            z = field(_Z)
            return self._taylor(term, lambda j: z**j)
        return super().node(term)

    def apply(self, name: str, *values: Any) -> Stream:
        field = self.field
        if name in ("number", "pi", "root"):
            return super().apply(name, *values)
        if name in ("exp", "log"):
            return getattr(values[0], name)()
        if name == "probit":
            return self._reverted(field(special.Phi(eta)), values[0], InSymPy().probit)
        if name in DEFINITIONS and name not in _KEPT and name not in KINKED:
            return super().apply(name, *values)
        function = _KEPT.get(name) or partial(InSymPy().apply, name)
        if all(map(_is_constant, values)):
            self._points.append(values[-1][0])
            return self._constant(field.apply(function, *(x[0] for x in values)))
        *fixed, x = values
        if name == "zeta" or not all(_is_constant(y) and y[0].rational is not None for y in fixed):
            raise no_series(f"the derivatives of {name} are not known")
        return self._composed(
            self._constant(field.apply(function, *(y[0] for y in fixed), field(eta))), x, name
        )

    def number(self, value: Fraction | int) -> Stream:
        return self._constant(self.field.element(to_flint(value)))

    def pi(self) -> Stream:
        return self._constant(self.field(sympy.pi))

    def root(self, x: Stream, exponent: Fraction) -> Stream:
        return x ** to_flint(exponent)

    def power(self, base: Stream, exponent: Stream) -> Stream:
        if _is_constant(base) and _is_constant(exponent):
            return self._constant(self.field.apply(sympy.Pow, base[0], exponent[0]))
        return super().power(base, exponent)

    def _constant(self, value: Element) -> Stream:
        return Stream.monomial(self.field, value)

    @cached_property
    def _symbols(self) -> dict[str, sympy.Symbol]:
        """A parameter that the link holds is the same one in a formula."""
        return {symbol.name: symbol for symbol in self._link.inverse.free_symbols}

    def _moment(self, j: int) -> Element:
        moment = self.field(self._law.raw_moment(j))
        return moment and moment * self.field(self._law.unit**j)

    def _expectation(self, integrand: Term) -> Stream:
        if _moves_with_eta(integrand):
            return self._taylor(integrand, self._moment)
        field = self.field
        field(_Z)
        z = field.meanings.index(_Z)

        def averaged(element: Element) -> Element:
            element = element.reduced()
            hidden = (i != z and field.meanings[i].has(_Z) for i in element.used)
            if any(hidden) or any(z in divisor.used for divisor, _ in element.divisors):
                raise no_series("what is averaged is not a smooth function of b, where b and sigma are 0")
            groups: dict[int, dict] = defaultdict(dict)
            for powers, number in element.top.terms():
                groups[int(powers[z])][(*powers[:z], 0, *powers[z + 1 :])] = number
            parts = {j: Element(field, field.context.from_dict(x), element.below) for j, x in groups.items()}
            return sum((part * self._moment(j) for j, part in parts.items()), field.zero)

        return self(integrand).map(averaged)

    def _taylor(self, term: Term, weight: Callable[[int], Element]) -> Stream:
        """Expand a function of eta + b, with `weight(j)` for z^j."""
        derivative = iterated(self(substitute(term, {B: ZERO}))[0], self.field.derivative)
        return Stream(self.field, lambda j: (w := weight(j)) and derivative(j) * (w / math.factorial(j)))

    def _composed(self, h: Stream, x: Stream, name: str) -> Stream:
        """Return h at x, for a series h whose coefficients are functions of eta."""
        self._points.append(x[0])
        return self._about(h, self.field.derivative, x[0], x.without_constant(name))

    def _about(
        self, h: Stream, derive: Callable[[Element], Element], point: Element, change: Stream
    ) -> Stream:
        moved = self.field.moved(point)
        if change.end <= 1:
            return h.map(moved)
        pairs = iterated((h, h.map(moved)), lambda last: (d := last[0].map(derive), d.map(moved)))
        powers = iterated(change**0, lambda last: last * change)
        term = iterated((0, pairs(0)[1]), lambda last: (j := last[0] + 1, powers(j) * pairs(j)[1]))
        return Stream(
            self.field,
            lambda k: sum((term(j)[1][k] / math.factorial(j) for j in range(k + 1)), self.field.zero),
        )

    def _reverted(self, h: Element, y: Stream, formula: Callable[[sympy.Expr], sympy.Expr] | None) -> Stream:
        """Return the x at which h is y. Each derivative in y is one in eta, divided by h'."""
        field = self.field
        points = [field(eta), *self._points]
        found = (x for point in points for x in (point, -point) if field.vanishes(field.moved(x)(h) - y[0]))
        if (point := next(found, None)) is None:
            if formula is None:
                raise no_series("the inverse of this link has no formula")
            point = field.apply(formula, y[0])
        rise = field.derivative(h) ** -1
        start, change = self._constant(field(eta)), y.without_constant("the link")
        return self._about(start, lambda element: field.derivative(element) * rise, point, change)

    @cached_property
    def ratio(self) -> Element:
        """f''/f'"""
        return self._f(2) / self._f(1)

    @property
    def _fast_paths(self) -> dict[str, Callable[[], Stream]]:
        return {"g": lambda: self._g, "slope": lambda: self._slope, "inverse": lambda: self._inverse}

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.field, self.ratio, self._law, self._order)

    @cached_property
    def _g(self) -> Stream:
        return Stream(self.field, self.predictor)

    @cached_property
    def _slope(self) -> Stream:
        return self._g.map(self.field.derivative)

    @cached_property
    def _inverse(self) -> Stream:
        """The reversion of g = eta + G, by Lagrange: the sum of (d/d eta)^(n - 1) (-G)^n / n!."""
        field = self.field
        if self._law.is_normal:
            return self._inverse_by_heat()
        excess = Stream(field, self._g.__getitem__, 1 if self._g[1] else 2)
        powers = iterated(excess**0, lambda last: last * excess)

        def rule(k: int) -> Element:
            total = field.zero
            for n in range(k // excess.start, 0, -1):
                total = field.derivative(total) + powers(n)[k] * fmpq((-1) ** n, math.factorial(n))
            return total if k else field(eta)

        return Stream(field, rule)

    def _inverse_by_heat(self) -> Stream:
        """m solves the heat equation, so its inverse x has dx/dv = -(w' + w f''/f') / 2, with w = 1/x'."""
        field = self.field

        def rule(k: int) -> Element:
            return -(field.derivative(w[k - 2]) + self.ratio * w[k - 2]) / k if k else field(eta)

        x = Stream(field, rule)
        w = x.map(field.derivative) ** -1
        return x


def _is_constant(series: Stream) -> bool:
    return series.start >= 0 and series.end <= 1


def _has_spread(term: Term) -> bool:
    return term.is_random or SIGMA in term.free or uses(term, ["E", *NAMED])


def _moves_with_eta(term: Term) -> bool:
    """Say whether a random term is a function of eta + b alone: its derivatives in b are those in eta."""
    is_plain = term.is_random and SIGMA not in term.free and not uses(term, ["E", *NAMED])
    return is_plain and is_function_of_sum(term)
