"""Rewrites a term by identities, so that what cancels exactly is never left to cancel in balls.

The result is defined just where the term is: a part that may be undefined is kept, with the factor 0.
"""

from collections.abc import Collection
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce

from derive.algebra.balls import Balls
from derive.algebra.cancellation import UNDONE_BY
from derive.algebra.collection import CONSTANT, Monomial, Sum, monomial_product
from derive.algebra.functions import DEFINITIONS, applied, exp
from derive.algebra.terms import (
    HALF,
    ONE,
    ZERO,
    Term,
    Unsupported,
    call,
    negated,
    nodes,
    number,
    plus,
    raised,
    substitute,
    times,
    uses,
)
from derive.algebra.variables import B
from derive.bounds.measure import Measure, Z
from numeric.balls import precision

_MOST_EXPANDED, _HIGHEST_POWER = 80, 64
_PROBABILITIES = ("expit", "Phi")
_AT_ZERO = {"exp": ONE, "cos": ONE, "expit": HALF, "Phi": HALF}
_AT_ZERO |= dict.fromkeys(["expm1", "log1p", "tanh", "sin", "atan", "abs", "sign"], ZERO)
_EVERYWHERE = {"+", "*", "number", "pi", "symbol", "random", "unknown", "softplus", "floor", *_AT_ZERO} - {
    "log1p"
}
_KEPT = {"expit", "logit", "expm1", "log1p", "softplus", "tanh", "cos"}


def simplified(term: Term, measure: Measure, high: Collection[Term] = ()) -> Term:
    """Write b in z, and leave under each E only a product of random factors.

    Each probability in `high` is written as 1 less its complement, which is where its digits are.

    >>> from derive.bounds.measure import NORMAL
    >>> simplified(call("E", 3 * B**4 + B), NORMAL)
    (9 * (sigma ^ 4))
    """
    return _Simplifier(measure, high).tidy(term)


def probabilities(term: Term) -> list[tuple[Term, Term]]:
    """Return each part that is near 1 or -1 when its argument is large, with that argument."""
    found = [(node, node.args[0]) for node in nodes(term) if node.head in _PROBABILITIES]
    for node in nodes(term):
        if node.head == "expm1" and (growth := _negated(node.args[0])) and growth.head == "exp":
            found.append((node, growth.args[0]))
    return found


def _negated(term: Term) -> Term | None:
    return term.args[1] if term.head == "*" and len(term.args) == 2 and term.args[0].rational == -1 else None


@lru_cache(maxsize=4096)
def _is_total(term: Term) -> bool:
    """Whether a term is plainly defined at all values of its variables."""
    if term.head == "E":
        return _is_bounded(term.args[0])
    if not term.free and not uses(term, ("E", "solve")):
        with precision(64), suppress(Unsupported):
            return Balls()(term).is_finite()
    if term.head == "^":
        base, exponent = term.args
        return ((base.rational or 0) > 0 and _is_total(exponent)) or (
            (exponent.integer or 0) > 0 and _is_total(base)
        )
    return term.head in _EVERYWHERE and all(map(_is_total, term.args))


def _is_bounded(term: Term) -> bool:
    if term.head == "*" or (term.head == "^" and (term.args[1].integer or 0) > 0):
        return all(map(_is_bounded, term.args))
    if term.head in ("exp", "expm1"):
        return (growth := _negated(term.args[0])) is not None and growth.head == "exp" and _is_total(growth)
    return term.head in (*_PROBABILITIES, "number") and _is_total(term)


def _atom(term: Term, power: int = 1) -> Sum:
    return (
        _constant(term.value**power) if term.head == "number" else {frozenset([(term, power)]): Fraction(1)}
    )


def _constant(value: Fraction | int) -> Sum:
    return {CONSTANT: Fraction(value)} if value else {}


def _added(*sums: Sum) -> Sum:
    total: Sum = {}
    for part in sums:
        for monomial, factor in part.items():
            total[monomial] = total.get(monomial, 0) + factor
    if all(total.values()):
        return total
    kept = {atom for monomial, factor in total.items() if factor for atom, _ in monomial}
    return {m: c for m, c in total.items() if c or not all(atom in kept or _is_total(atom) for atom, _ in m)}


def _scaled(total: Sum, factor: Fraction | int) -> Sum:
    return _added({monomial: factor * own for monomial, own in total.items()})


def _is_in_means(total: Sum) -> bool:
    return all(
        atom.head in ("E", "exp", "expm1", *_PROBABILITIES) or atom is Z for m in total for atom, _ in m
    )


def _product(first: Sum, second: Sum) -> Sum:
    """Only sums of probabilities and means are multiplied out: other sums are better left whole."""
    if first.keys() <= {CONSTANT} or second.keys() <= {CONSTANT}:
        constant, other = (first, second) if first.keys() <= {CONSTANT} else (second, first)
        return _scaled(other, constant.get(CONSTANT, 0))
    few = len(first) * len(second) <= _MOST_EXPANDED
    first, second = (
        x if len(x) == 1 or (few and _is_in_means(x)) else _atom(_term(x)) for x in (first, second)
    )
    return _added(*({monomial_product(a, b): x * y} for a, x in first.items() for b, y in second.items()))


def _monomial_term(monomial: Collection[tuple[Term, int]], factor: Fraction | int = 1) -> Term:
    powers = sorted((atom if n == 1 else raised(atom, n) for atom, n in monomial), key=hash)
    return times(*[number(factor)] * (factor != 1), *powers)


def _term(total: Sum) -> Term:
    return plus(*sorted((_monomial_term(monomial, factor) for monomial, factor in total.items()), key=hash))


class _Simplifier:
    def __init__(self, measure: Measure, high: Collection[Term]) -> None:
        self.measure, self.high = measure, high
        self.done: dict[Term, Sum] = {}
        self.plain = _Simplifier(measure, ()) if high else self

    def tidy(self, term: Term) -> Term:
        return _term(self.sum(term))

    def sum(self, term: Term) -> Sum:
        if term not in self.done:
            self.done[term] = self._sum(term)
        return self.done[term]

    def _sum(self, term: Term) -> Sum:
        head, args = term.head, term.args
        if not args:
            return _atom(term)
        if head == "+":
            return _added(*map(self.sum, args))
        if head == "*":
            return reduce(_product, map(self.sum, args))
        if (
            self.high
            and term.is_random
            and term not in self.high
            and not (head == "^" and (args[1].integer or 0) > 0)
        ):
            # Under a mean, a probability is near 0 for some b, however high it typically is.
            return self.plain.sum(term)
        if head == "^":
            return self._power(self.sum(args[0]), self.tidy(args[1]))
        if head == "E":
            return self._mean(args[0])
        if head in DEFINITIONS and head not in _KEPT:
            return self.sum(applied(DEFINITIONS[head], *args))
        if term in self.high:
            if head == "expm1":
                return _added(_atom(exp(self.tidy(args[0]))), _constant(-1))
            return _added(_constant(1), _scaled(_atom(call(head, self.tidy(negated(args[0])))), -1))
        if len(args) == 1:
            return self._call(head, self.sum(args[0]))
        return _atom(term.with_args(map(self.tidy, args)))

    def _call(self, head: str, total: Sum) -> Sum:
        total = self._as_complement(total) if head == "log" else total
        x, constant = _term(total), total.get(CONSTANT)
        if not total and head in _AT_ZERO:
            return _atom(_AT_ZERO[head])
        if x.head == UNDONE_BY.get(head):
            return self.sum(x.args[0])
        if head == "log" and constant == 1:
            return self._call("log1p", _added(total, _constant(-1)))
        if head == "log1p" and x.head == "exp":
            return _atom(call("softplus", *x.args))
        if head == "log" and x.head == "expit":
            return _scaled(_atom(call("softplus", self.tidy(negated(x.args[0])))), -1)
        if head == "log1p" and constant == -1:
            return self._call("log", _added(total, _constant(1)))
        if head in ("logit", "probit") and x is HALF:
            return {}
        if head in ("logit", "probit") and constant == 1:
            return _scaled(self._call(head, _added(_constant(1), _scaled(total, -1))), -1)
        return _atom(call(head, x))

    def _as_complement(self, total: Sum) -> Sum:
        """Write 1 - expit(x) as expit(-x), if it is random."""
        if len(total) == 2 and total.get(CONSTANT) == 1:
            rest = _term(_added(_constant(1), _scaled(total, -1)))
            if rest.head in _PROBABILITIES and rest.is_random:
                return _atom(call(rest.head, self.tidy(negated(rest.args[0]))))
        return total

    def _power(self, base: Sum, exponent: Term) -> Sum:
        n = exponent.rational
        base = base if n and n > 0 and n.denominator == 1 else self._as_complement(base)
        x = _term(base)
        if n is None or abs(n) > _HIGHEST_POWER or not n:
            return _atom(raised(x, exponent))
        if n.denominator == 1 and n > 0:
            return reduce(_product, [base] * int(n))
        if not base:
            return {} if n > 0 else _atom(raised(x, exponent))
        if n == -1 and x.head == "^" and x.args[1] is HALF:
            return self._power(self.sum(x.args[0]), -HALF)
        (monomial, factor), *others = base.items()
        if not others and factor and n.denominator == 1:
            inverses = frozenset((raised(atom, -1), power * -int(n)) for atom, power in monomial)
            return {inverses: factor ** int(n)}
        squares = {(atom, power) for atom, power in monomial if power % 2 == 0 and atom.head == "symbol"}
        if others or not squares or n.denominator != 2 or monomial != squares or factor <= 0:
            return _atom(ONE if x is ONE else raised(x, exponent))
        sizes = (raised(call("abs", atom), power * n) for atom, power in sorted(squares, key=hash))
        return self.sum(times(raised(factor, exponent), *sizes))

    def _mean(self, integrand: Term) -> Sum:
        if not {x for x in integrand.free if x.head == "random"} <= {B, Z}:
            raise Unsupported("a mean over several random variables")
        cases = self.measure.components if B in integrand.free else ((Fraction(1), ZERO),)
        parts: list[Sum] = []
        weighted: dict[tuple[Monomial, int], Sum] = {}
        for probability, effect in cases:
            for monomial, factor in self.sum(substitute(integrand, {B: effect})).items():
                varying = frozenset(item for item in monomial if item[0].is_random)
                if (power := dict(varying).get(Z)) and len(varying) > 1 and len(cases) == 1:
                    weighted.setdefault((monomial - varying, power), {})[varying - {(Z, power)}] = factor
                else:
                    parts.append(_product({monomial - varying: factor * probability}, self._mean_of(varying)))
        # Derivatives in sigma bring powers of z. Their terms cancel under the mean, so they stay together.
        for (outside, power), inside in weighted.items():
            rest = _term(inside)
            mean = call(
                "E", times(_monomial_term([(Z, power)]), *(rest.args if rest.head == "*" else [rest]))
            )
            parts.append(_product({outside: Fraction(1)}, _atom(mean)))
        return _added(*parts)

    def _mean_of(self, monomial: Monomial) -> Sum:
        powers = dict(monomial)
        if powers.keys() <= {Z} and (moment := self.measure.moment(powers.get(Z, 0))) is not None:
            return _constant(moment)
        product = _monomial_term(monomial)
        if self.measure.symmetric and product.head in _PROBABILITIES and _is_total(product):
            x = product.args[0]
            if self.tidy(x + substitute(x, {Z: -Z})) is ZERO:
                return _atom(HALF)
        return _atom(call("E", product))
