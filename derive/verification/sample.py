"""The series at one eta, as numbers: their published coefficients, and those that the definitions give."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, partial, reduce
from operator import add, mul
from typing import Any

import mpmath
import sympy
from flint import arb, fmpz

from derive.algebra.balls import Balls, ball
from derive.algebra.conversion import from_sympy
from derive.algebra.terms import Term, call, symbol
from derive.algebra.variables import ETA, P, V
from derive.model.laws import Law
from derive.model.links import Link
from derive.quantity.definition import resolve_quantity
from derive.series.series import Series
from derive.symbols import eta, p
from derive.verification.taylor import Taylor, factors, working
from numeric import balls, reference
from numeric.errors import InputError
from numeric.progress import progress

# No symmetry makes a coefficient vanish at these.
ETAS = (Fraction(-13, 10), Fraction(7, 10))
# The second is about what each order adds to the cancellation within a coefficient.
_GUARD_DIGITS, _CANCELLING_BITS = 20, 8
_ROUGH_BITS = 53
Real = Any  # an mpmath number


class CheckPoint:
    """One eta, `x`, for a check through `order`.

    `values(name)` holds the published factor of each power of sigma, one order further where there is one.
    """

    def __init__(
        self, x: Fraction, link: Link, law: Law, order: int, values: Callable[[str], list[Real]]
    ) -> None:
        self.x, self.link, self.law, self.order, self.values = x, link, law, order, values
        self.digits = 50 + 4 * order
        self.mp = mpmath.MPContext()
        # Room for the polynomials to cancel, and for a coefficient that is 0 to show as such.
        self.mp.dps = 2 * self.digits + 4 * order + 200
        # No error is measured to more digits than this.
        self.most_measured = min(reference.MAX_DIGITS, self.mp.dps // 2)
        self._unit = self.mp.mpf(10) ** -self.digits
        with balls.precision(self.mp.prec):
            self._given = {ETA: ball(x)}
            self._given[P] = self._ball(link.inverse)
        self._link = [from_sympy(link.inverse.diff(eta, k), self._integrated) for k in (0, 1)]
        self._known: dict[tuple[Fraction, int], dict[sympy.Expr, arb]] = defaultdict(dict)
        self._taylor = cache(self._new_taylor)

    def evaluate(self, expression: sympy.Expr, variance: Fraction = Fraction()) -> Real:
        """Most values keep the digits that the checks need with far less room than a 0 takes."""
        needed = mpmath.libmp.dps_to_prec(max(self.digits, self.most_measured) + _GUARD_DIGITS)
        for bits in (needed + _CANCELLING_BITS * (self.order + 1), self.mp.prec):
            with balls.precision(bits):
                if (found := arb(self._walked(expression, variance, bits))).rel_accuracy_bits() > needed:
                    break
        return self.mp.mpf(found.mid())

    def _walked(self, expression: sympy.Expr, variance: Fraction, bits: int) -> Any:
        """Sums and products are walked here, as copying a long polynomial to a term costs far more."""
        known = self._known[variance, bits]

        def value(node: sympy.Expr) -> Any:
            if node.is_Integer:
                return fmpz(node.p)
            if node.is_Mul:
                return reduce(mul, map(value, node.args))
            if (found := known.get(node)) is None:
                found = reduce(add, map(value, node.args)) if node.is_Add else self._ball(node, variance)
                known[node] = found
            return found

        return value(expression)

    def defined(self, quantity: str, order: int) -> list[Real]:
        """Return the same factors through v^order, from the quantity's definition."""
        stride = 2 if self.law.symmetric else 1
        length = 2 * order // stride + 1
        with working(self.mp.prec, stride * length + 1):
            found = factors(self._taylor(length, stride)(resolve_quantity(quantity).definition), length)
        return [self.mp.mpf(0 if j % stride else found[j // stride]) for j in range(2 * order + 1)]

    def cancel(self, terms: Sequence[Real]) -> bool:
        """Say whether the terms add up to 0, to the working digits."""
        total, size = abs(self.mp.fsum(terms)), self.mp.fsum(terms, absolute=True)
        with self.mp.workprec(_ROUGH_BITS):
            return not total or total <= +self._unit * (size + self._unit)

    def _new_taylor(self, length: int, stride: int) -> Taylor:
        moments = [self._ball(self.law.moment(j)) for j in range(0, stride * length, stride)]
        return Taylor(self._given, self._link, moments, stride)

    def _ball(self, node: sympy.Expr, variance: Fraction = Fraction()) -> arb:
        term = from_sympy(node, self.numbered)
        return Balls({**self._given, V: ball(variance)})(term)

    def numbered(self, node: sympy.Expr, _: Any = None) -> Term:
        """Stand a symbol for a function that terms lack, such as asin, with its value at x."""
        if node.is_Symbol:
            return symbol(node.name)
        if (name := symbol(str(node))) not in self._given:
            value = node.xreplace({p: self.link.inverse}).subs(eta, self.x).evalf(self.mp.dps)
            with balls.precision(self.mp.prec):
                self._given[name] = arb(str(value))
        return name

    def _integrated(self, node: sympy.Expr, convert: Callable[[Any], Term]) -> Term:
        """Within f such a function is needed as a series, which its derivative gives."""
        if node.is_Symbol or not node.has(eta):
            return self.numbered(node)
        if (slope := node.diff(eta)).has(node.func):
            raise InputError(f"A link that holds {node.func} cannot be verified.")
        return call("antiderivative", self.numbered(node), convert(slope))


def samples_of(series: Mapping[str, Series], order: int, etas: Sequence[Fraction] = ETAS) -> list[CheckPoint]:
    """Return a sample at each eta. Writing a coefficient out is the dear part, so they do it together."""

    @cache
    def rows_of(quantity: str) -> list[list[Real]]:
        one, rows = series[quantity], []
        for j in progress(range(2 * one.order + 1), f"Coefficients of {quantity}"):
            expression = one.sigma_coefficient(j) if j % 2 else one.coefficient(j // 2)
            rows.append([sample.evaluate(expression) for sample in samples])
        return rows

    @cache
    def column(i: int, quantity: str) -> list[Real]:
        return [row[i] for row in rows_of(quantity)]

    first = next(iter(series.values()))
    samples = [CheckPoint(x, first.link, first.law, order, partial(column, i)) for i, x in enumerate(etas)]
    return samples
