"""Exact values: rewrites a term as a ratio of polynomials, by identities only.

A difference that comes out as zero is zero wherever the formula is a real number. Logarithms are taken
of absolute values, and x**a is exp(a log|x|), which is right wherever either is defined.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly

from derive.algebra.evaluation import Algebra, Budget
from derive.algebra.ratios import Generators, Limits, Ratio
from derive.algebra.terms import PI, Term, Unsupported, call, raised

WORK = 6e6
MAX_ROOT = 64
# sin(pi p/q)**2, by q.
SQUARED_SINES = {1: Fraction(0), 2: Fraction(1), 3: Fraction(3, 4), 4: Fraction(1, 2), 6: Fraction(1, 4)}


@dataclass
class Exponential:
    """exp(unit * monomial) = value. A finer unit replaces it when a root is needed."""

    unit: fmpq
    value: Ratio


class Fractions(Algebra):
    # exp(k x) is a power of exp(x) up to this k, and then a generator of its own.
    largest_multiple = 150

    def __init__(self, work: float = WORK, limits: Limits | None = None) -> None:
        self.ring = ring = Generators(Budget(work), limits)
        super().__init__()
        # Polynomials are keyed by their text.
        self.exponentials: dict[tuple[str, str], list[Exponential]] = {}
        self.logarithms: dict[str, Ratio] = {}
        self.log_arguments: dict[str, fmpq_mpoly] = {}
        self.moduli: dict[str, Ratio] = {}
        self.opaque: dict[str, list[tuple[tuple[Ratio, ...], Any]]] = {}
        self.circle = ring.never_zero(ring.generator(lambda: PI, nonnegative=True))

    def variable(self, term: Term, nonnegative: bool = False) -> Ratio:
        """Give a variable, or any term that is to stay whole, a generator as its value."""
        self.given[term] = self.known[term] = self.ring.generator(lambda: term, nonnegative)
        return self.given[term]

    def number(self, value: Fraction) -> Ratio:
        return self.ring(fmpq(value.numerator, value.denominator))

    def pi(self) -> Ratio:
        return self.circle

    def root(self, x: Ratio, exponent: Fraction) -> Ratio:
        return x if x.is_zero() and exponent > 0 else self.exp(self.log(x) * self.number(exponent))

    def exp(self, x: Ratio) -> Ratio:
        ring, result = self.ring, self.ring(1)
        whole, rest = divmod(x.above, x.below)
        for above, below in ((whole, ring.one), (rest, x.below)):
            for coefficient, monomial in ring.terms(above):
                result *= self._exp_of_term(coefficient, ring.ratio(monomial, below))
        return result

    def _exp_of_term(self, multiple: fmpq, monomial: Ratio) -> Ratio:
        ring, key = self.ring, (str(monomial.above), str(monomial.below))
        known = self.exponentials.setdefault(key, [])
        argument = self.log_arguments.get(key[0]) if monomial.below.is_one() else None
        if argument is not None and not known:
            known.append(Exponential(fmpq(1), self._modulus(argument)))

        def generator(unit: fmpq, root_of: tuple[int, Ratio] | None) -> Ratio:
            def meaning() -> Term:
                if argument is None:
                    return call("exp", ring.tree(monomial * unit))
                base = ring.tree(self._modulus(argument))
                return call("sqrt", base) if unit == fmpq(1, 2) else raised(base, Fraction(str(unit)))

            value = ring.generator(meaning, nonnegative=True, root_of=root_of)
            if argument is None or 0 not in self.signs(ring(argument)):
                ring.never_zero(value)
            self.logarithms[str(value.above)] = monomial * unit
            if self._sign(monomial.above) == self._sign(monomial.below) == 1:
                self.note_positive(value - 1)
            return value

        for entry in known:
            steps = multiple / entry.unit
            if steps.q <= MAX_ROOT and abs(steps.p) <= self.largest_multiple:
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
            ring, excess = self.ring, self.signs(self.ring(factor) - 1)
            value = ring.generator(lambda: call("log", ring.tree(self._modulus(factor))), -1 not in excess)
            if excess == {1}:
                ring.never_zero(value)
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
            inner = ring(factor if factor.coeffs()[-1] > 0 else -factor)  # which prints without a sign
            self.moduli[key] = ring.generator(lambda: call("abs", ring.tree(inner)), True, (2, inner**2))
        return self.moduli[key]

    def _sign(self, polynomial: fmpq_mpoly) -> int:
        """Return 1 or -1 if a polynomial plainly keeps that sign, and otherwise 0."""
        signs = {1 if coefficient > 0 else -1 for coefficient in polynomial.coeffs()}
        return signs.pop() if len(signs) == 1 and self.ring.used(polynomial) <= self.ring.nonnegative else 0

    def signs(self, x: Ratio) -> set[int]:
        """Return the signs that x may have, by its form. A symbolic power must not have a base of 0."""
        if x.is_zero():
            return {0}
        if not (sign := self._sign(x.above) * self._sign(x.below)):
            return {-1, 0, 1}
        may_vanish = self.ring.used(x.above) - self.ring.nonzero
        strict = not may_vanish or any(not any(powers[i] for i in may_vanish) for powers in x.above.monoms())
        return {sign} if strict else {sign, 0}

    def note_positive(self, x: Ratio) -> None:
        self.moduli[str(x.above)] = self.moduli[str(-x.above)] = x

    def unknown(self, name: str, *arguments: Ratio, nonnegative: bool = False) -> Ratio:
        """Return the generator that stands for a function's value, the same one for equal arguments."""
        known = self.opaque.setdefault(name, [])
        for earlier, value in known:
            if len(earlier) == len(arguments) and all(map(equal, earlier, arguments)):
                return value
        value = self.ring.generator(lambda: call(name, *map(self.ring.tree, arguments)), nonnegative)
        known.append((arguments, value))
        return value

    def _odd(self, name: str, x: Ratio) -> Ratio:
        if x.is_zero():
            return x
        return self.unknown(name, x) if x.above.leading_coefficient() > 0 else -self.unknown(name, -x)

    def sin(self, x: Ratio) -> Ratio:
        turns = (x / self.circle).rational()
        if turns is None or (square := SQUARED_SINES.get(int(turns.q))) is None:
            return self._odd("sin", x)
        return self.root(self.number(square), Fraction(1, 2)) * (-1) ** int(turns.floor() % 2)

    def sign(self, x: Ratio) -> Ratio:
        # Not x/|x|, which would hide the value at zero.
        return self._odd("sign", x)

    def atan(self, x: Ratio) -> Ratio:
        return x * self.circle / 4 if x.rational() in (1, -1) else self._odd("atan", x)

    def Phi(self, x: Ratio) -> Ratio:
        for (level,), quantile in [((self.ring(1) / 2,), self.ring(0)), *self.opaque.get("probit", [])]:
            if equal(x, quantile) or equal(x, -quantile):
                return level if equal(x, quantile) else 1 - level
        if x.above.leading_coefficient() < 0:
            return 1 - self.Phi(-x)
        value = self.ring.never_zero(self.unknown("Phi", x, nonnegative=True))
        self.note_positive(1 - value)
        return value

    def probit(self, x: Ratio) -> Ratio:
        for (quantile,), level in [*self.opaque.get("Phi", []), ((self.ring(0),), self.ring(1) / 2)]:
            if equal(x, level) or equal(x, 1 - level):
                return quantile if equal(x, level) else -quantile
        return self.unknown("probit", x) if x.above.leading_coefficient() > 0 else -self.probit(1 - x)

    def gamma(self, x: Ratio) -> Ratio:
        return self.unknown("gamma", x)

    def floor(self, x: Ratio) -> Ratio:
        return self.unknown("floor", x)

    def zeta(self, *arguments: Ratio) -> Ratio:
        return self.unknown("zeta", *arguments)

    def polygamma(self, order: Ratio, x: Ratio) -> Ratio:
        whole = order.rational()
        is_odd = whole is not None and whole.q == 1 and whole.p > 0 and whole.p % 2 == 1
        return self.unknown("polygamma", order, x, nonnegative=is_odd)


def equal(a: Ratio, b: Ratio) -> bool:
    return (a - b).is_zero()
