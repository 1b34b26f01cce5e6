"""A series in each tail, rewritten exactly in quantities that are small or bounded there.

For eta > 0, p is 1 / (1 + y) with y = exp(-eta), and Phi(eta) is 1 - phi(eta) times Mills's ratio. The limits
then cancel in exact arithmetic, and so do the exponentials that would underflow above and below a line.
"""

import math
from collections import defaultdict
from functools import cache, lru_cache

import mpmath
import sympy
from flint import fmpq
from sympy import Expr
from sympy.codegen.cfunctions import expm1, log1p

from derive.floating.precise import in_context
from derive.floating.program import Program, Step, erfcx, joined, nearest_double
from derive.floating.tails import normal_cdf
from derive.series.engine.field import Field
from derive.series.engine.ring import LONGEST_NUMBER, Element, substitution, to_flint, to_sympy
from derive.series.engine.special import Phi, Positive, phi, plain
from derive.series.engine.terms import Terms
from derive.symbols import eta, v
from numeric.balls import working
from numeric.errors import InputError

SIZE = sympy.Symbol("size", nonnegative=True)
_CONSTANT_DIGITS = 120
_EXPONENT_RANGE = 1000
_NEGLIGIBLE = 1e-20
# A part is taken to vanish in a tail if it is below _SMALL at |eta| = _FAR, and to grow if above 1 / _SMALL.
_FAR, _SMALL, _FAR_BITS = 1e4, 1e-2, 200
# Past this, eleven terms of its asymptotic series give Mills's ratio to a double.
_MILLS_FAR, _MILLS_TERMS = 16, 11


class _Ratio(Positive):
    """A small function over its leading term. `in_doubles` gives it even where both underflow."""

    @classmethod
    def in_doubles(cls, x: Expr) -> Expr:
        return sympy.Piecewise((1, sympy.Abs(x, evaluate=False) < _NEGLIGIBLE), (cls.definition(x), True))


class exprel(_Ratio):
    definition = staticmethod(lambda x: expm1(x) / x)


class logrel(_Ratio):
    definition = staticmethod(lambda x: log1p(x) / x)


class mills(_Ratio):
    definition = staticmethod(lambda x: normal_cdf(-x) / phi.definition(x))

    @classmethod
    def in_doubles(cls, x: Expr) -> Expr:
        if x.is_nonnegative:
            return sympy.sqrt(sympy.pi / 2) * erfcx(x / sympy.sqrt(2))
        far = sum((-1) ** k * sympy.factorial2(2 * k - 1) / x ** (2 * k + 1) for k in range(_MILLS_TERMS))
        return sympy.Piecewise((far, x > _MILLS_FAR), (cls.definition(x), True))


def in_doubles(meaning: Expr) -> Expr:
    return computable(meaning.replace(lambda x: isinstance(x, _Ratio), lambda x: x.in_doubles(*x.args)))


def computable(meaning: Expr) -> Expr:
    """Write the meaning of a generator in functions that NumPy and mpmath have."""
    return plain(meaning.replace(Phi, normal_cdf))


@lru_cache(maxsize=1024)
def approximate(constant: Expr) -> fmpq:
    if constant.is_Rational:
        return to_flint(constant)
    value = constant.evalf(_CONSTANT_DIGITS)
    if value and abs(mpmath.mag(value)) > LONGEST_NUMBER:
        raise InputError(f"The series holds {constant!s:.60}, which is too large or too small to evaluate.")
    return to_flint(sympy.Rational(value))


def nested(terms: list[tuple[tuple[int, ...], fmpq]], names: dict[int, sympy.Symbol]) -> Expr:
    """Write a polynomial's terms with each coefficient rounded once, and generator i called `names[i]`."""
    if not names:
        return as_double(terms[0][1]) if terms else sympy.S.Zero
    (i, name), *rest = names.items()
    groups = defaultdict(list)
    for term in terms:
        groups[int(term[0][i])].append(term)
    parts = ((n, nested(group, dict(rest))) for n, group in groups.items())
    return joined(sympy.Add, [joined(sympy.Mul, [part, name**n]) if n else part for n, part in parts])


def as_double(number: fmpq) -> Expr:
    if abs(number.p.bit_length() - number.q.bit_length()) < _EXPONENT_RANGE:
        return sympy.Float(nearest_double(number), precision=53)
    return sympy.Float(to_sympy(number), precision=53)


class TailField(Field):
    """`terms` are those of the series where eta = `sign` * SIZE."""

    def __init__(self, series: Terms, sign: int) -> None:
        super().__init__(variable=SIZE)
        self._steps.update({SIZE: [sympy.S.One], SIZE**2: [sympy.S.Half]})
        self._constants = {series.field.meanings[i]: series.meaning(i) for i in series.used}
        mapped = substitution(series.field, self, lambda x: self(x.xreplace({eta: sign * SIZE})))
        self.terms = {power: mapped(term) for power, term in series.terms.items()}

    def meaning(self, i: int) -> Expr:
        return self._constants.get(self.meanings[i], self.meanings[i])

    def _far(self, x: Expr) -> float:
        if x.free_symbols != {SIZE}:
            return math.nan
        try:
            with working(_FAR_BITS) as context:
                return float(in_context((SIZE,), computable(x))(context, context.mpf(_FAR)))
        except (TypeError, ArithmeticError):
            return math.nan

    def _function(self, node: Expr) -> Element:
        if isinstance(node, _Ratio):
            return self.generator(node)
        if isinstance(node, phi):
            return self(phi.definition(*node.args))
        if not (isinstance(node, Phi | sympy.atan) and abs(far := self._far(node.args[0])) * _SMALL > 1):
            return super()._function(node)
        x = (node.args[0] if far > 0 else -node.args[0]).expand()
        if isinstance(node, sympy.atan):
            rest = self.generator(sympy.atan2(1, x, evaluate=False))
            return (self(sympy.pi / 2) - rest) * (1 if far > 0 else -1)
        small = self(phi(x) * mills(x))
        return 1 - small if far > 0 else small

    def _exponential(self, x: Expr) -> Element:
        if abs(far := self._far(x)) < _SMALL:
            return 1 + self(x * exprel(x))
        return super()._exponential(-x) ** -1 if far > 0 else super()._exponential(x)

    def _log(self, x: Expr) -> Element:
        limit = x.as_independent(SIZE, as_Add=True)[0]
        excess = sympy.expand_mul((x - limit) / limit) if limit.is_positive else x
        if not abs(self._far(excess)) < _SMALL or excess is x:
            return super()._log(x)
        return self(sympy.log(limit)) + self(excess * logrel(excess))

    def written(self, letter: str) -> tuple[list[Step], dict[int, Expr]]:
        """Return assignments to names that begin with `letter`, and each term in those names."""
        names = {i: sympy.Symbol(f"{letter}{i}") for i, x in enumerate(self.meanings) if x.has(SIZE)}
        constants = {
            i: approximate(plain(self.meaning(i))) for i in range(len(self.meanings)) if i not in names
        }
        steps: list[Step] = [(name, in_doubles(self.meanings[i])) for i, name in names.items()]

        @cache
        def divisor(j: int) -> Expr:
            name = sympy.Symbol(f"{letter}{len(self.meanings) + j}")
            steps.append((name, nested(list(self.divisors[j].top.subs(constants).terms()), names)))
            return name

        def term(element: Element) -> Expr:
            top, below = element.top, sympy.S.One
            powers = list((content := top.term_content()).degrees())
            for j, n in element.below.items():
                if not (part := self.divisors[j]).used & names.keys():
                    top /= part.top.subs(constants) ** n
                elif len(part.top) == 1:
                    powers[min(part.used)] -= n
                else:
                    below *= divisor(j) ** n
            common = math.prod(self.context.gen(i) ** content.degrees()[i] for i in names)
            merged = [i for i in names if isinstance(self.meanings[i], sympy.exp)]
            exponent = sympy.Add(*(int(powers[i]) * in_doubles(self.meanings[i].exp) for i in merged))
            others = (name ** int(powers[i]) for i, name in names.items() if i not in merged)
            rest = nested(list((top / common).subs(constants).terms()), names)
            return sympy.Mul(sympy.exp(exponent), *others, rest) / below

        return steps, {power: term(x) if x else sympy.S.Zero for power, x in self.terms.items()}


def term_name(power: int) -> sympy.Symbol:
    """Return the name that `by_sides` gives to the factor of sigma^power."""
    return sympy.Symbol(f"term{power}")


def by_sides(series: Terms) -> Program:
    """Return a program that computes each term in the form for the sign of eta."""
    (above, upper), (below, lower) = (
        TailField(series, 1).written("upper"),
        TailField(series, -1).written("lower"),
    )
    names = {power: term_name(power) for power in series.terms}
    terms = [(names[j], sympy.Piecewise((upper[j], eta > 0), (lower[j], True))) for j in names]
    total = sympy.Add(*(name * v ** sympy.Rational(power, 2) for power, name in names.items()))
    # At v = 0 a later term may have overflowed, and 0 * inf is NaN.
    result = sympy.Piecewise((names.get(0, 0), sympy.Eq(v, 0)), (total, True))
    return Program([(SIZE, sympy.Abs(eta)), *above, *below, *terms], result)
