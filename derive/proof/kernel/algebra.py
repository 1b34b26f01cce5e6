"""Identities and evident signs, from a canonical form: a quotient of polynomials in lowest terms.

The variables are symbols and whatever else is not a sum, a product or a power. A logarithm is
split over the irreducible factors of its argument, and an exponential over the terms of its own.
Every expression is taken to be defined: the checker sees to that first.
"""

from collections.abc import Hashable, Iterable
from functools import reduce
from typing import Any

import flint
import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from derive.comparisons import COMPARISONS
from derive.proof.kernel.terms import E, Linked, compare

# Numerator and monic denominator, as FLINT polynomials.
Form = tuple[Any, Any]

RING = flint.fmpq_mpoly_ctx.get(("x", 96), "lex")
ONE = RING.constant(1)
# exp(t/ROOT) is the variable, so that exp(t/2) and exp(t/3) are powers of it.
ROOT = 6
MOST_TERMS = 10**7
MOST_POWER = 1000


class TooLarge(ArithmeticError):
    """The canonical form is not worth its cost."""


class Algebra:
    """Canonical forms given `facts`, of which it uses `atom = expression` and bounds on atoms."""

    def __init__(self, facts: Iterable[Boolean]) -> None:
        self.variables: dict[Hashable, int] = {}
        self.positive: set[int] = set()
        self.roots: list[tuple[Any, int, Form]] = []
        # For the variable exp t, the form of t; for log|f|, |f|, or 0 if the sign of f is not evident.
        self.exponents: dict[str, Form] = {}
        self.antilogs: dict[str, Any] = {}
        self.forms: dict[Expr, Form] = {}
        self.equal: dict[Expr, Expr] = {}
        self.above: dict[Expr, Expr] = {}
        self.below: dict[Expr, Expr] = {}
        for fact in facts:
            if isinstance(fact, sympy.Eq):
                # Rewrite an expectation if there is one to rewrite, and otherwise a symbol.
                self.equal.setdefault(
                    *sorted(fact.args, key=lambda a: (not isinstance(a, E), not a.is_Symbol))
                )
            elif isinstance(fact, sympy.Lt | sympy.Gt):
                if fact.lts.is_Rational:
                    self.above[fact.gts] = max(fact.lts, self.above.get(fact.gts, fact.lts))
                if fact.gts.is_Rational:
                    self.below[fact.lts] = min(fact.gts, self.below.get(fact.lts, fact.gts))

    def shows(self, goal: Boolean) -> bool:
        if not isinstance(goal, sympy.Rel):
            return False
        try:
            numerator, denominator = _add(self.form(goal.lhs), _negate(self.form(goal.rhs)))
        except (TooLarge, ZeroDivisionError):
            return False
        if self._without_powers_of_roots(numerator).is_zero():
            return COMPARISONS[goal.rel_op](0, 0)
        sign = self._sign(numerator) * self._sign(denominator)
        return sign != 0 and COMPARISONS[goal.rel_op](sign, 0)

    def _without_powers_of_roots(self, polynomial: Any) -> Any:
        """Apply root**q = top/bottom, and clear the denominator."""
        for root, q, (top, bottom) in reversed(self.roots):
            coefficients = []
            while not polynomial.is_zero():
                polynomial, coefficient = divmod(polynomial, root)
                coefficients.append(coefficient)
            for k, coefficient in enumerate(coefficients):
                tops, bottoms = k // q, len(coefficients) // q - k // q
                polynomial += coefficient * root ** (k % q) * top**tops * bottom**bottoms
        return polynomial

    def _sign(self, polynomial: Any) -> int:
        """1 or -1 if all the variables are positive and all the coefficients agree; otherwise 0."""
        used = {i for i, degree in enumerate(polynomial.degrees()) if degree > 0}
        signs = {1 if coefficient > 0 else -1 for coefficient in polynomial.coeffs()}
        return signs.pop() if len(signs) == 1 and used <= self.positive else 0

    def form(self, node: Expr) -> Form:
        if node not in self.forms:
            self.forms[node] = self._form(node)
        return self.forms[node]

    def _form(self, node: Expr) -> Form:
        if node.is_Rational:
            return RING.constant(flint.fmpq(node.p, node.q)), ONE
        if node.is_Add or node.is_Mul:
            return reduce(_add if node.is_Add else _multiply, map(self.form, node.args))
        if node.is_Pow and node.exp.is_Integer:
            return _power(self.form(node.base), int(node.exp))
        if node in self.equal:
            return self.form(self.equal.pop(node))
        if node.func is sympy.log:
            numerator, denominator = self.form(node.args[0])
            return _add(self._log(numerator), _negate(self._log(denominator)))
        if node.func is sympy.exp or node is sympy.E:
            return self._exp(self.form(node.as_base_exp()[1]))
        if isinstance(node, Linked) and (formula := node.formula()) is not None:
            return self.form(formula)
        if node.is_Pow and node.exp.is_Rational:
            whole, rest = divmod(node.exp.p, node.exp.q)
            root = self._variable(("root", node.exp.q, str(self.form(node.base))))
            self.roots.append((root[0], node.exp.q, self.form(node.base)))
            return _multiply(_power(self.form(node.base), whole), _power(root, rest))
        if node.is_Pow and self.shows(compare(node.base, ">", 0)):
            return self._exp(_multiply(self.form(node.exp), self.form(sympy.log(node.base, evaluate=False))))
        if node.is_Atom or isinstance(node, E | sympy.Piecewise):
            return self._bounded(node)
        return self._variable(
            (node.func, *(str(self.form(a)) if isinstance(a, Expr) else a for a in node.args))
        )

    def _variable(self, key: Hashable, positive: bool = False) -> Form:
        index = self.variables.setdefault(key, len(self.variables))
        if index >= RING.nvars():
            raise TooLarge
        if positive:
            self.positive.add(index)
        return RING.gen(index), ONE

    def _bounded(self, atom: Expr) -> Form:
        """Write a bounded atom through a positive t: low + t, high - t or (low + high t)/(1 + t)."""
        low, high = (self.form(side[atom])[0] if atom in side else None for side in (self.above, self.below))
        t, _ = self._variable(atom, positive=low is not None or high is not None)
        if low is not None and high is not None:
            return _lowest(low + high * t, 1 + t)
        return (low + t if low is not None else high - t if high is not None else t), ONE

    def _log(self, polynomial: Any) -> Form:
        """log|c Π fᵉ| = log|c| + Σ e log|f|."""
        if polynomial.is_zero():
            raise ZeroDivisionError
        content, factors = polynomial.factor()
        for whole, side in ((abs(content.p), 1), (content.q, -1)):
            factors += [(prime * ONE, side * power) for prime, power in whole.factor_smooth(16)]
        total = 0 * ONE, ONE
        for factor, power in factors:
            log = self.exponents.get(str(factor)) or self._variable(("log", str(factor)))
            self.antilogs[str(log)] = self._sign(factor) * factor
            total = _add(total, (int(power) * log[0], log[1]))
        return total

    def _exp(self, exponent: Form) -> Form:
        """exp Σ c t = Π (exp t)ᶜ, and exp log|f| = |f|."""
        numerator, denominator = exponent
        product = ONE, ONE
        for monomial, coefficient in numerator.terms():
            term = _lowest(RING.term(1, monomial), denominator)
            if coefficient.q == 1 and (antilog := self.antilogs.get(str(term))):
                factor, power = (antilog, ONE), coefficient.p
            else:
                power, parts = (coefficient * ROOT).p, (coefficient * ROOT).q * ROOT
                factor = self._variable(("exp", str(term), parts), positive=True)
                self.exponents[str(factor[0])] = term[0] / parts, term[1]
            product = _multiply(product, _power(factor, int(power)))
        return product


def _lowest(numerator: Any, denominator: Any) -> Form:
    if denominator.is_zero():
        raise ZeroDivisionError
    common = numerator.gcd(denominator) * denominator.leading_coefficient()
    return numerator / common, denominator / common


def _times(first: Any, second: Any) -> Any:
    if len(first) * len(second) > MOST_TERMS:
        raise TooLarge
    return first * second


def _negate(form: Form) -> Form:
    return -form[0], form[1]


def _add(first: Form, second: Form) -> Form:
    (a, b), (c, d) = first, second
    b_only, d_only = _lowest(b, d)
    return _lowest(_times(a, d_only) + _times(c, b_only), _times(b, d_only))


def _multiply(first: Form, second: Form) -> Form:
    (a, d), (c, b) = _lowest(first[0], second[1]), _lowest(second[0], first[1])
    return _times(a, c), _times(b, d)


def _power(form: Form, power: int) -> Form:
    if abs(power) > MOST_POWER:
        raise TooLarge
    numerator, denominator = form if power >= 0 else _lowest(form[1], form[0])
    return reduce(_times, [numerator] * abs(power), ONE), reduce(_times, [denominator] * abs(power), ONE)
