"""Ratios of polynomials over the rationals, in generators that stand for numbers such as exp(eta)."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from flint import fmpq_mpoly, fmpq_mpoly_ctx

from derive.algebra.evaluation import Budget, by_squaring
from derive.algebra.terms import Term, Unsupported, negated, number, plus, raised, times

COST_OF_A_STEP = 40


class Limits(NamedTuple):
    """The largest polynomials that are worth their cost."""

    generators: int = 64
    terms: int = 4000
    degree: int = 400
    bits: int = 12_000
    # Factoring is skipped past this many terms or generators; that loses proofs, never soundness.
    factored: tuple[int, int] = (150, 8)


class Ratio:
    """In lowest terms, with a monic denominator."""

    __slots__ = ("above", "below", "ring")

    def __init__(self, ring: "Generators", above: fmpq_mpoly, below: fmpq_mpoly) -> None:
        self.ring, self.above, self.below = ring, above, below

    def is_zero(self) -> bool:
        return self.above.is_zero()

    def bits(self) -> int:
        return max(c.height_bits() for c in self.above.coeffs() + self.below.coeffs())

    def rational(self) -> Any:
        """Return the value as an fmpq if it is a rational number, and otherwise None."""
        if self.below.is_one() and self.above.is_constant():
            return self.above.leading_coefficient()
        return None

    def __add__(self, other: Any) -> "Ratio":
        ring, other = self.ring, self.ring(other)
        common = self.below.gcd(other.below)
        mine, theirs = self.below / common, other.below / common
        above = ring.product(self.above, theirs) + ring.product(other.above, mine)
        return ring.ratio(above, ring.product(self.below, theirs), shared=common)

    def __mul__(self, other: Any) -> "Ratio":
        ring, other = self.ring, self.ring(other)
        (a, d), (c, b) = ring.cancelled(self.above, other.below), ring.cancelled(other.above, self.below)
        return ring.ratio(ring.product(a, c), ring.product(b, d), shared=ring.one)

    def __pow__(self, exponent: int) -> "Ratio":
        if exponent < 0:
            return self.ring.ratio(self.below, self.above, shared=self.ring.one) ** -exponent
        if self.bits() * exponent > self.ring.limits.bits:
            raise Unsupported("numbers too long")
        return by_squaring(self, exponent) if exponent else self.ring(1)

    def __neg__(self) -> "Ratio":
        return Ratio(self.ring, -self.above, self.below)

    def __sub__(self, other: Any) -> "Ratio":
        return self + -other

    def __rsub__(self, other: Any) -> "Ratio":
        return -self + other

    def __truediv__(self, other: Any) -> "Ratio":
        return self * self.ring(other) ** -1

    def __rtruediv__(self, other: Any) -> "Ratio":
        return self**-1 * other

    __radd__, __rmul__ = __add__, __mul__


class Generators:
    """The generators met so far, and the relations generator**k = polynomial that some of them obey.

    A ratio that reduces to zero is zero. One that does not may still be, by a relation not known here.
    """

    def __init__(self, budget: Budget, limits: Limits | None = None) -> None:
        self.budget, self.limits = budget, limits or Limits()
        self.context = fmpq_mpoly_ctx.get(("x", self.limits.generators), "lex")
        self.one = self.context.constant(1)
        self.meanings: dict[int, Callable[[], Term]] = {}
        self.nonnegative: set[int] = set()
        self.nonzero: set[int] = set()
        self.relations: dict[int, tuple[int, fmpq_mpoly]] = {}
        # The two sides of an identity mostly hold the same polynomials.
        self.factored: dict[str, Any] = {}

    def __call__(self, value: Any) -> Ratio:
        return value if isinstance(value, Ratio) else Ratio(self, self.one * value, self.one)

    def generator(
        self, meaning: Callable[[], Term], nonnegative: bool = False, root_of: tuple[int, Ratio] | None = None
    ) -> Ratio:
        # Counted downward, so that in lexicographic order a root leads its relation.
        index = self.limits.generators - 1 - len(self.meanings)
        if index < 0:
            raise Unsupported("too many different functions")
        self.meanings[index] = meaning
        generator = self.context.gen(index)
        if nonnegative:
            self.nonnegative.add(index)
        if root_of and root_of[1].below.is_one():
            self.relations[index] = root_of[0], generator ** root_of[0] - root_of[1].above
        return self(generator)

    def never_zero(self, generator: Ratio) -> Ratio:
        self.nonzero |= self.used(generator.above)
        return generator

    def product(self, a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
        self.budget.spend(COST_OF_A_STEP + len(a) * len(b))
        result = a * b
        bits = result.leading_coefficient().height_bits()
        self.budget.spend(len(result) * bits / 100)
        limits = self.limits
        if len(result) > limits.terms or result.total_degree() > limits.degree or bits > limits.bits:
            raise Unsupported("polynomial too large")
        return result

    def cancelled(
        self, above: fmpq_mpoly, below: fmpq_mpoly, shared: fmpq_mpoly | None = None
    ) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        """Divide out the common factor, which is known to divide `shared`."""
        if (shared := below if shared is None else shared).is_constant():
            return above, below
        self.budget.spend(10 * (len(above) + len(shared)))
        common = above.gcd(shared)
        return above / common, below / common

    def ratio(self, above: fmpq_mpoly, below: fmpq_mpoly, shared: fmpq_mpoly | None = None) -> Ratio:
        given = above, below
        for index, (degree, relation) in reversed(self.relations.items()):
            if not below.is_constant() and (power := below.term_content().degrees()[index] % degree):
                rest = self.context.gen(index) ** (degree - power)
                above, below = above * rest, below * rest
            self.budget.spend(len(above) + len(below))
            above, below = above % relation, below % relation
        if below.is_zero():
            raise Unsupported("division by zero")
        if above.is_zero():
            return self(0)
        above, below = self.cancelled(above, below, shared if (above, below) == given else None)
        scale = below.leading_coefficient()
        return Ratio(self, above / scale, below / scale)

    def factors(self, x: Ratio) -> tuple[Any, list[tuple[fmpq_mpoly, int]]]:
        """Return c and pairs (f, k) with x = c * product of f**k, each f having integer coefficients."""
        found, (most_terms, most_generators) = [], self.limits.factored
        for polynomial in (x.above, x.below):
            self.budget.spend(200 * len(polynomial))
            if len(polynomial) <= most_terms and len(self.used(polynomial)) <= most_generators:
                if (key := str(polynomial)) not in self.factored:
                    self.factored[key] = polynomial.factor()
                found.append(self.factored[key])
            else:
                found.append(
                    (polynomial.leading_coefficient(), [(polynomial / polynomial.leading_coefficient(), 1)])
                )
        (top, above), (bottom, below) = found
        return top / bottom, [(f, int(k)) for f, k in above] + [(f, -int(k)) for f, k in below]

    def terms(self, polynomial: fmpq_mpoly) -> list[tuple[Any, fmpq_mpoly]]:
        return [(c, self.context.term(exp_vec=powers)) for powers, c in polynomial.terms()]

    @staticmethod
    def used(polynomial: fmpq_mpoly) -> set[int]:
        return {index for index, degree in enumerate(polynomial.degrees()) if degree > 0}

    def substitute(self, x: Ratio, generator: Ratio, value: Ratio) -> Ratio:
        def horner(polynomial: fmpq_mpoly) -> Ratio:
            if polynomial.is_zero():
                return self(0)
            quotient, remainder = divmod(polynomial, generator.above)
            return horner(quotient) * value + remainder

        return horner(x.above) / horner(x.below)

    def tree(self, x: Ratio, *more: Term) -> Term:
        """Return x, times `more`, in factored form, each sum starting with its lowest term."""
        if x.bits() > self.limits.bits / 3:
            raise Unsupported("numbers too long to print")
        constant, factors = self.factors(x)
        above: list[Term] = []
        below: list[Term] = []
        for factor, power in factors:
            if factor.coeffs()[-1] < 0:
                factor, constant = -factor, constant * (-1) ** abs(power)
            terms = [self._term(c, powers) for powers, c in factor.terms()]
            (above if power > 0 else below).append(_power(plus(*terms[::-1]), abs(power)))
        above += more
        above = [number(abs(int(constant.p)))] * (abs(constant.p) != 1 or not above) + above
        below = [number(int(constant.q))] * (constant.q != 1) + below
        whole = times(*above, *([raised(times(*below), -1)] if below else []))
        return negated(whole) if constant < 0 else whole

    def _term(self, coefficient: Any, powers: tuple[Any, ...]) -> Term:
        parts = [_power(meaning(), int(powers[i])) for i, meaning in [*self.meanings.items()] if powers[i]]
        size = Fraction(abs(int(coefficient.p)), int(coefficient.q))
        term = times(*[size] * (size != 1 or not parts), *parts)
        return negated(term) if coefficient < 0 else term


def _power(base: Term, exponent: int) -> Term:
    return base if exponent == 1 else raised(base, exponent)
