"""Exact values under a model, and the proof that a formula is its quantity."""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import sympy

from derive.algebra.conversion import from_sympy
from derive.algebra.fractions import WORK, Fractions, equal
from derive.algebra.ratios import Ratio
from derive.algebra.terms import UNKNOWN, ZERO, Term, Unsupported, call, replaced, rewritten, substitute
from derive.algebra.variables import ETA, SIGMA, B, P
from derive.model import Model
from derive.quantity.exact_means import ExactMeans
from derive.quantity.in_model import InModel
from derive.quantity.names import AT_THE_CENTRE, written_out

LARGEST_EVALUATED = 500


class Exact(InModel, Fractions):
    """At every eta and sigma, or at those given."""

    def __init__(
        self, model: Model, work: float = WORK, eta: Fraction | None = None, variance: Fraction | None = None
    ) -> None:
        super().__init__(work)
        self.model = model
        if eta is None:
            self.variable(ETA)
        else:
            self.given[ETA] = self.known[ETA] = self.number(eta)
        if variance is None:
            self.variable(SIGMA, nonnegative=True)
        else:
            self.given[SIGMA] = self.known[SIGMA] = self(call("sqrt", variance))
        self.variable(B)
        self.odds = self.exp(self(ETA)) if eta is None and model.link.name == "logit" else None
        self.expectations = ExactMeans(self, model)

    def tree(self, x: Ratio, *more: Term) -> Term:
        """Return x, times `more`, as a formula: in p under the logit link, where that is shorter."""
        if self.odds is None:
            return self.ring.tree(x, *more)
        mean = self.ring.generator(lambda: P)
        forms = [self.ring.substitute(x, self.odds, mean / (1 - mean)), x]
        return self.ring.tree(min(forms, key=lambda form: len(form.above) + 2 * len(form.below)), *more)

    @staticmethod
    def vanishes(x: Ratio) -> bool:
        return x.is_zero()

    def node(self, term: Term) -> Ratio:
        if term.head == "f" and term.args[0].head == "link" and term.args[1].integer == 0:
            return self(term.args[0].args[0])
        if term.head == "log":
            self._note_argument_of_log(self(term.args[0]))
        return self._solution(term) if term.head == "solve" else super().node(term)

    def _note_argument_of_log(self, x: Ratio) -> None:
        """It is positive wherever the formula is real, which fixes the sign of a lone doubtful factor."""
        constant, factors = self.ring.factors(x)
        signs = [(factor, self._sign(factor)) for factor, power in factors if power % 2]
        if len(doubtful := [factor for factor, sign in signs if not sign]) == 1:
            sign = math.prod(sign or 1 for _, sign in signs) * (1 if constant > 0 else -1)
            self.note_positive(self.ring(doubtful[0] * sign))

    def average(self, term: Term) -> Ratio:
        if (meaning := self.model.closed(written_out(term))) is not term:
            return self(meaning)
        return self.expectations.of(term.args[0])

    def link(self, x: Ratio) -> Ratio:
        return self.unknown("link", x)

    def _solution(self, term: Term) -> Ratio:
        """Return the x with E h(x) = target: one that was met before, or a generator with that property."""
        (body, target), expectations = term.args, self.expectations
        level = self(target)
        for x in list(expectations.centres):
            if equal(self(substitute(body, {UNKNOWN: self.ring.tree(x)})), level):
                return x
        root = self.variable(term)
        expectations.assume(substitute(body.args[0], {UNKNOWN: term}), root, level)
        return root

    def _special(self, function: Any, otherwise: Callable[..., Ratio], *arguments: Ratio) -> Ratio:
        """Let SymPy name such values as gamma(5) and zeta(2)."""
        numbers = [argument.rational() for argument in arguments]
        if all(n is not None and 0 <= n.p < LARGEST_EVALUATED and n.q <= 2 for n in numbers):
            value = function(*(sympy.Rational(str(number)) for number in numbers))
            if value.func is not function:
                return self(from_sympy(value))
        return otherwise(*arguments)

    def gamma(self, x: Ratio) -> Ratio:
        return self._special(sympy.gamma, super().gamma, x)

    def zeta(self, *arguments: Ratio) -> Ratio:
        return self._special(sympy.zeta, super().zeta, *arguments)


def proves(model: Model, truth: Term, formula: Term, work: float = WORK) -> bool:
    """Tell whether the two were shown to be equal, if their expectations exist. False means only that not."""
    attempts = [(truth, formula)]
    if (definition := written_out(truth)).head == "link":
        attempts.append((definition.args[0], call("f", formula, 0)))
    try:
        exact = Exact(model, work)
        return any(equal(exact(true), exact(claimed)) for true, claimed in attempts)
    except Unsupported:
        return False


def is_zero_at(model: Model, term: Term, eta: Fraction, variance: Fraction) -> bool:
    """Tell whether a term is shown to be 0 at one point, where it is known to be defined."""
    if not variance:
        term = rewritten(written_out(term), _without_spread)
    elif eta == 0 and model.is_symmetric:
        term = replaced(term, AT_THE_CENTRE)
    for point in ((None, None), (eta, None), (eta, variance)):
        with suppress(Unsupported):
            if Exact(model, WORK, *point)(term).is_zero():
                return True
    return False


def _without_spread(node: Term) -> Term:
    if node.head == "E":
        return substitute(node.args[0], {B: ZERO})
    return call("link", node.args[1]) if node.head == "solve" else ZERO if node is SIGMA else node
