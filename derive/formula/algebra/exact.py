"""Exact values: rewrites a tree as a ratio of polynomials, by identities only.

A difference that comes out as zero is zero wherever the formula is a real number. Logarithms are taken
of absolute values, and x**a is exp(a log|x|), which is right wherever either is defined.
"""

from dataclasses import dataclass
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly
from sympy import Expr

from derive.formula.algebra.ratios import Ratio, Ring
from derive.formula.model import Model
from derive.formula.tree import Algebra, Budget, Unsupported, call, raised
from derive.symbols import eta, p, sigma, v

WORK = 6e6
MAX_ROOT = 64
MAX_MULTIPLE = 150
MAX_SHIFTS = 20
LARGEST_EVALUATED = 500


@dataclass
class Exponential:
    """exp(unit * monomial) = value. A finer unit replaces it when a root is needed."""

    unit: fmpq
    value: Ratio


class Exact(Algebra):
    def __init__(self, model: Model, work: float = WORK) -> None:
        self.ring = ring = Ring(Budget(work))
        super().__init__(model, ring.generator(lambda: eta), ring.generator(lambda: sigma, nonnegative=True))
        # Polynomials are keyed by their text.
        self.exponentials: dict[tuple[str, str], list[Exponential]] = {}
        self.logarithms: dict[str, Ratio] = {}
        self.log_arguments: dict[str, fmpq_mpoly] = {}
        self.moduli: dict[str, Ratio] = {}
        self.opaque: dict[str, list[tuple[tuple[Ratio, ...], Any]]] = {}
        self.circle = ring.generator(lambda: sympy.pi, nonnegative=True)
        self.odds = self.exp(self(eta))

    def tree(self, x: Ratio, *more: Expr) -> Expr:
        """Return x, times `more`, as a formula: in p under the logit link, where that is shorter."""
        if self.model.link.name != "logit":
            return self.ring.tree(x, *more)
        mean = self.ring.generator(lambda: p)
        forms = [self.ring.substitute(x, self.odds, mean / (1 - mean)), x]
        return self.ring.tree(min(forms, key=lambda form: len(form.above) + 2 * len(form.below)), *more)

    @staticmethod
    def vanishes(x: Ratio) -> bool:
        return x.is_zero()

    def number(self, value: Expr) -> Ratio:
        return self.ring(fmpq(value.p, value.q))

    def pi(self) -> Ratio:
        return self.circle

    def root(self, x: Ratio, exponent: Expr) -> Ratio:
        return x if x.is_zero() and exponent > 0 else self.exp(self.log(x) * self.number(exponent))

    def exp(self, x: Ratio) -> Ratio:
        ring, result = self.ring, self.ring(1)
        whole, rest = divmod(x.above, x.below)
        for above, below in ((whole, ring.one), (rest, x.below)):
            for coefficient, monomial in ring.terms(above):
                result *= self._exp_of_term(coefficient, Ratio(ring, monomial, below))
        return result

    def _exp_of_term(self, multiple: fmpq, monomial: Ratio) -> Ratio:
        ring, key = self.ring, (str(monomial.above), str(monomial.below))
        known = self.exponentials.setdefault(key, [])
        argument = self.log_arguments.get(key[0]) if monomial.below.is_one() else None
        if argument is not None and not known:
            known.append(Exponential(fmpq(1), self._modulus(argument)))

        def generator(unit: fmpq, root_of: tuple[int, Ratio] | None) -> Ratio:
            def meaning() -> Expr:
                if argument is None:
                    return call("exp", ring.tree(monomial * unit))
                base = ring.tree(self._modulus(argument))
                return call("sqrt", base) if unit == fmpq(1, 2) else raised(base, sympy.Rational(str(unit)))

            value = ring.generator(meaning, nonnegative=True, root_of=root_of)
            self.logarithms[str(value.above)] = monomial * unit
            if self._sign(monomial.above) == self._sign(monomial.below) == 1:
                self._note_positive(value - 1)
            return value

        for entry in known:
            steps = multiple / entry.unit
            if steps.q <= MAX_ROOT and abs(steps.p) <= MAX_MULTIPLE:
                if steps.q > 1:
                    entry.unit /= steps.q
                    entry.value = generator(entry.unit, (int(steps.q), entry.value))
                return entry.value ** int(steps.p)
        known.append(Exponential(abs(multiple), generator(abs(multiple), None)))
        return known[-1].value ** (1 if multiple > 0 else -1)

    def log(self, x: Ratio) -> Ratio:
        if x.is_zero():
            raise Unsupported("log(0)")
        constant, factors = self.ring.factors(x)
        for number, sign in ((abs(constant.p), 1), (constant.q, -1)):
            primes = number.factor_smooth(15) if number.bit_length() < 256 else [(number, 1)]
            factors += [(self.ring.one * prime, sign * power) for prime, power in primes]
        return sum((self._log_of_factor(factor) * power for factor, power in factors), self.ring(0))

    def _log_of_factor(self, factor: fmpq_mpoly) -> Ratio:
        if (key := str(factor)) not in self.logarithms:
            value = self.ring.generator(lambda: call("log", self.ring.tree(self._modulus(factor))))
            self.logarithms[key], self.log_arguments[str(value.above)] = value, factor
        return self.logarithms[key]

    def abs(self, x: Ratio) -> Ratio:
        constant, factors = self.ring.factors(x)
        result = self.ring(abs(constant))
        for factor, power in factors:
            result *= self._modulus(factor) ** power
        return result

    def _modulus(self, factor: fmpq_mpoly) -> Ratio:
        ring, key = self.ring, str(factor)
        if sign := self._sign(factor):
            return ring(factor * sign)
        if key not in self.moduli:
            square = (2, ring(factor) ** 2)
            self.moduli[key] = ring.generator(lambda: call("abs", ring.tree(ring(factor))), True, square)
        return self.moduli[key]

    def _sign(self, polynomial: fmpq_mpoly) -> int:
        """Return 1 or -1 if a polynomial plainly keeps that sign, and otherwise 0."""
        signs = {1 if coefficient > 0 else -1 for coefficient in polynomial.coeffs()}
        return signs.pop() if len(signs) == 1 and self.ring.used(polynomial) <= self.ring.nonnegative else 0

    def _note_positive(self, x: Ratio) -> None:
        self.moduli[str(x.above)] = self.moduli[str(-x.above)] = x

    def _unknown(self, name: str, *arguments: Ratio, nonnegative: bool = False) -> Ratio:
        """Return the generator that stands for a function's value, the same one for equal arguments."""
        known = self.opaque.setdefault(name, [])
        for earlier, value in known:
            if len(earlier) == len(arguments) and all(map(_equal, earlier, arguments)):
                return value
        value = self.ring.generator(lambda: call(name, *map(self.ring.tree, arguments)), nonnegative)
        known.append((arguments, value))
        return value

    def _odd(self, name: str, x: Ratio) -> Ratio:
        if x.is_zero():
            return x
        return self._unknown(name, x) if x.above.leading_coefficient() > 0 else -self._unknown(name, -x)

    def sin(self, x: Ratio) -> Ratio:
        return self._odd("sin", x)

    def sign(self, x: Ratio) -> Ratio:
        # Not x/|x|, which would hide the value at zero.
        return self._odd("sign", x)

    def atan(self, x: Ratio) -> Ratio:
        return self._odd("atan", x)

    def Phi(self, x: Ratio) -> Ratio:
        for (level,), quantile in [((self.ring(1) / 2,), self.ring(0)), *self.opaque.get("probit", [])]:
            if _equal(x, quantile) or _equal(x, -quantile):
                return level if _equal(x, quantile) else 1 - level
        if x.above.leading_coefficient() < 0:
            return 1 - self.Phi(-x)
        value = self._unknown("Phi", x, nonnegative=True)
        self._note_positive(1 - value)
        return value

    def probit(self, x: Ratio) -> Ratio:
        for (quantile,), level in [*self.opaque.get("Phi", []), ((self.ring(0),), self.ring(1) / 2)]:
            if _equal(x, level) or _equal(x, 1 - level):
                return quantile if _equal(x, level) else -quantile
        return self._unknown("probit", x) if x.above.leading_coefficient() > 0 else -self.probit(1 - x)

    def _special(self, name: str, *arguments: Ratio) -> Ratio:
        """Let SymPy name such values as gamma(5) and zeta(2)."""
        numbers = [argument.rational() for argument in arguments]
        if all(n is not None and 0 <= n.p < LARGEST_EVALUATED and n.q <= 2 for n in numbers):
            value = getattr(sympy, name)(*(sympy.Rational(str(number)) for number in numbers))
            if value.func.__name__ != name:
                return self(value)
        return self._unknown(name, *arguments)

    def gamma(self, x: Ratio) -> Ratio:
        return self._special("gamma", x)

    def zeta(self, *arguments: Ratio) -> Ratio:
        return self._special("zeta", *arguments)

    def polygamma(self, order: Ratio, x: Ratio) -> Ratio:
        is_odd = order.rational() is not None and order.rational().p % 2 == 1
        return self._unknown("polygamma", order, x, nonnegative=is_odd)

    def link(self, x: Ratio) -> Ratio:
        return self._unknown("link", x) if self.model.link.forward is None else self.at(x)(self.model.forward)

    def dm(self, x: Ratio) -> Ratio:
        closed = self.model.closed_form("dm")
        return self._mean_and_derivative(x)[1] if closed is None else self.at(x)(closed)

    def marginal(self, quantity: str, x: Ratio) -> Ratio:
        if (closed := self.model.closed_form(quantity)) is not None:
            return self.at(x)(closed)
        if quantity == "m":
            return self._mean_and_derivative(x)[0]
        g = self.link(self.marginal("m", x))
        return g if quantity == "g" else self.dm(x) / self.at(g)(self.model.derivative(1))

    def _mean_and_derivative(self, x: Ratio) -> tuple[Ratio, Ratio]:
        """Return m(x) and m'(x), from earlier values if symmetry or the shift recurrence allows."""
        model, ring = self.model, self.ring
        known = self.opaque.setdefault("marginal", [])
        if model.is_symmetric and not known:
            known.append(((ring(0),), (ring(1) / 2, self._unknown("dm", ring(0), nonnegative=True))))
        for (y,), (mean, derivative) in known:
            for sign in (1, -1) if model.is_symmetric else (1,):
                shifts = ((x - sign * y) / self(v)).rational()
                if shifts is not None and shifts.q == 1 and abs(shifts) <= MAX_SHIFTS * model.has_recurrence:
                    return self._shifted(sign * y, mean if sign == 1 else 1 - mean, derivative, int(shifts))
        pair = self._unknown("m", x, nonnegative=True), self._unknown("dm", x, nonnegative=True)
        if model.values.bounds == (0, 1):
            self._note_positive(1 - pair[0])
        known.append(((x,), pair))
        return pair

    def _shifted(self, x: Ratio, mean: Any, derivative: Any, shifts: int) -> tuple[Ratio, Ratio]:
        """Step by v with m(x) = exp(x + v/2) (1 - m(x + v)) and its derivative."""
        for _ in range(shifts):
            factor, x = self.exp(x + self(v) / 2), x + self(v)
            mean, derivative = 1 - mean / factor, (mean - derivative) / factor
        for _ in range(-shifts):
            factor, x = self.exp(x - self(v) / 2), x - self(v)
            mean, derivative = factor * (1 - mean), factor * (1 - mean - derivative)
        return mean, derivative


def _equal(a: Ratio, b: Ratio) -> bool:
    return (a - b).is_zero()


def proves(model: Model, quantity: str, tree: Expr, work: float = WORK) -> bool:
    """Tell whether `tree` was shown to equal the quantity. False means only that it was not."""
    attempts = [(tree, call(quantity, eta))]
    if quantity == "g":
        attempts.append((call("f", tree, 0), call("m", eta)))
    try:
        exact = Exact(model, work)
        return any(_equal(exact(claimed), exact(true)) for claimed, true in attempts)
    except Unsupported:
        return False
