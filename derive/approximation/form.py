"""A closed form twice over: as it is printed, and as a program that is safe in floating point."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import sympy

from derive.algebra.conversion import InSymPy
from derive.algebra.functions import Phi, exp, sqrt
from derive.algebra.terms import ONE, ZERO, Term, negated, plus, rewritten, substitute
from derive.algebra.variables import ETA, SIGMA, V
from derive.floating.program import Loop, Program, Step
from derive.symbols import eta, v
from numeric.model import laws


@dataclass(frozen=True)
class Form:
    """`formula` is printed. `whole` is equal to it, and cancels in neither tail. `where` defines their names.

    `terms` counts the coefficients of a sum that stands in for the link. An exact form has none.
    """

    formula: Term
    whole: Term
    program: Program
    where: Mapping[Term, Term] = field(default_factory=dict)
    terms: int = 0
    bound: float = 0.0
    notes: Sequence[str] = ()

    def in_sympy(self) -> sympy.Expr:
        return InEtaAndV()(substitute(without_half_means(self.whole), self.where))


def minus(term: Term) -> Term:
    """Return -term, without a double sign."""
    return term.args[1] if term.head == "*" and term.args[:-1] == (-ONE,) else negated(term)


def weighted(pairs: Iterable[tuple[Fraction | int, Term]]) -> Term:
    """Return the sum of weight * term, with each sign in front, where a printer looks for it."""
    parts = []
    for weight, term in pairs:
        if minus(term) in term.args:
            weight, term = -weight, minus(term)
        size = term if abs(weight) == 1 else term * abs(Fraction(weight))
        parts += [size if weight > 0 else negated(size)] * bool(weight)
    return plus(*parts)


def half_mean(k: Term, x: Term, sd: Term) -> Term:
    """H(k, x, sd) = E[exp(k y); y < 0], for a normal y of mean x."""
    variance = V if sd is SIGMA else sd**2
    growth = exp(weighted([(k.value, x), (Fraction(1, 2), k**2 * variance)]))
    ratio = negated(minus(x) / sd) if minus(x) in x.args else x / sd
    return growth * Phi(weighted([(-1, ratio), (-k.value, sd)]))


def without_half_means(term: Term) -> Term:
    return rewritten(term, lambda node: half_mean(*node.args) if node.head == "H" else node)


class InEtaAndV(InSymPy):
    def node(self, term: Term) -> sympy.Expr:
        return {ETA: eta, V: v, SIGMA: sympy.sqrt(v)}[term] if term in term.free else super().node(term)

    def Phi(self, x: sympy.Expr) -> sympy.Expr:
        # SymPy would turn erfc(-x) into 2 - erfc(x), and lose the lower tail.
        return sympy.erfc(-x / sympy.sqrt(2), evaluate=False) / 2


def components(law: laws.Law, at: Term = ETA) -> list[tuple[Fraction, Term, Term]]:
    """Return the probability, the mean of `at` + b and its sd, for each normal component or point."""
    if not isinstance(law, laws.Mixture):
        return [(Fraction(1), at, SIGMA)]
    own_sd = sympy.sqrt(sympy.Rational(law.variance))
    unit = SIGMA / (Fraction(str(own_sd)) if own_sd.is_Rational else sqrt(law.variance))
    return [
        (p, weighted([(at is not ZERO, at), (mean - law.mean, unit)]), sd * unit)
        for mean, sd, p in law.components
    ]


class Draft:
    """A program in the writing."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.loops: list[Loop] = []

    def let(self, name: str, value: sympy.Expr) -> sympy.Symbol:
        self.steps.append((sympy.Symbol(name), value))
        return self.steps[-1][0]

    def largest(self, name: str, values: Sequence[sympy.Expr]) -> sympy.Expr:
        top = values[0]
        for i, value in enumerate(values[1:], 2):
            top = self.let(f"{name}{i}", choose(value > top, value, top))
        return top

    def program(self, result: sympy.Expr) -> Program:
        return Program(self.steps, sympy.sympify(result), loops=self.loops)


def choose(condition: sympy.Basic, yes: sympy.Expr | float, no: sympy.Expr | float) -> sympy.Expr:
    return sympy.Piecewise((yes, condition), (no, True), evaluate=False)


def share(logarithm: sympy.Expr, top: sympy.Expr) -> sympy.Expr:
    """exp(logarithm - top), which is 1 if both are the same infinity."""
    return choose(sympy.Eq(logarithm, top, evaluate=False), 1, sympy.exp(logarithm - top))
