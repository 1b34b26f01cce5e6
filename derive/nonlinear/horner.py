"""Evaluating a polynomial on arrays, one part at a time, with an estimate of its rounding error."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy
from flint import arb

from derive.algebra.balls import Balls
from derive.algebra.conversion import by_name, from_sympy
from derive.algebra.functions import KINKED
from derive.algebra.terms import Term, Unsupported, symbol, uses
from derive.floating.arithmetic import PROBE, Double, Evaluation, Multiple
from derive.floating.ladder import Rounded
from derive.nonlinear.ring import Polynomial, Ring, factors, is_gate
from numeric.balls import precision

Inputs = dict[sympy.Symbol, np.ndarray]
_ball = np.frompyfunc(arb, 2, 1)


class Step(NamedTuple):
    """Multiply each term by its power of `part`, then add up the runs of terms that are now alike."""

    part: sympy.Expr
    exponents: np.ndarray
    choice: np.ndarray
    runs: np.ndarray
    for_balls: Term | None


@lru_cache(maxsize=1024)
def _for_balls(part: sympy.Expr) -> Term | None:
    """Return the part as a term, unless balls lack one of its functions, or lack it somewhere."""
    try:
        term = from_sympy(
            part, lambda node, convert: _variable(node) if node.is_Symbol else by_name(node, convert)
        )
    except Unsupported:
        return None
    return None if uses(term, [*KINKED, "gamma", "polygamma", "zeta", "sin", "cos", "tan"]) else term


def _variable(name: sympy.Symbol) -> Term:
    """Two symbols of one name may differ in their assumptions."""
    return symbol(sympy.srepr(name))


class Horner:
    """A plan of evaluation. Parts that are free of the `varying` symbols go first, once for all points."""

    def __init__(self, ring: Ring, polynomial: Polynomial, varying: Sequence[sympy.Symbol]) -> None:
        terms = [dict(factors(monomial)) for monomial in polynomial] or [{}]
        parts = ring.parts
        used = sorted(set().union(*terms), key=lambda i: (is_gate(parts[i]), parts[i].has(*varying), i))
        table = np.array([[term.get(i, 0) for i in used] for term in terms], dtype=int)
        order = np.lexsort(table.T) if used else [0]
        coefficients = list(polynomial.values()) or [0]
        self._coefficients = [coefficients[i] for i in order]
        with precision(64):
            self._doubles = np.array([float(arb(coefficient)) for coefficient in self._coefficients])
        self._steps = []
        self.pole_order = -int(table.min(initial=0))
        self.width = 1  # the most numbers held at once for one point
        table = table[order]
        for index in used:
            if parts[index].has(*varying):
                self.width = max(self.width, len(table))
            exponents, choice = np.unique(table[:, 0], return_inverse=True)
            runs = np.flatnonzero(np.r_[True, np.diff(table[:, 1:], axis=0).any(axis=1)])
            self._steps.append(Step(parts[index], exponents[:, None], choice, runs, _for_balls(parts[index])))
            table = table[runs, 1:]

    def in_doubles(self, inputs: Inputs) -> Rounded:
        evaluation, unit = Evaluation(Double(), inputs), Double.unit
        floor = Double.underflow * PROBE
        powers, worst = [], []
        for step in self._steps:
            base, error = evaluation(step.part)
            margin = (error + abs(base) * unit) * PROBE
            moved = np.where(step.exponents < 0, np.maximum(abs(base) - margin, 0), abs(base) + margin)
            powers.append(base**step.exponents)
            worst.append(moved**step.exponents + floor)
        # The sum of the sizes of the terms, and the same with every part moved by PROBE times its error.
        size = self._fold(abs(self._doubles), map(abs, powers))
        swollen = self._fold(abs(self._doubles) + floor, worst, floor)
        return Rounded(self._fold(self._doubles, powers), abs(swollen - size) / PROBE + 4 * unit * size)

    def in_balls(self, arithmetic: Multiple, inputs: Inputs) -> Rounded:
        """Compute in Arb, at its current precision. mpmath, which is slower, supplies what Arb lacks."""
        evaluation = Evaluation(arithmetic, inputs)
        balls = Balls({_variable(name): _ball(values, 0) for name, values in inputs.items()})
        powers = (
            (balls(step.for_balls) if step.for_balls else _ball(*evaluation(step.part)))
            ** step.exponents.astype(object)
            for step in self._steps
        )
        total = self._fold(np.array(list(map(arb, self._coefficients))), powers)
        return Rounded(*(np.array(list(map(side, total))) for side in (arb.mid, arb.rad)))

    def _fold(self, coefficients: np.ndarray, powers: Iterable[np.ndarray], floor: float = 0) -> np.ndarray:
        terms = coefficients[:, None]
        for step, table in zip(self._steps, powers, strict=True):
            terms = terms * table[step.choice]
            if is_gate(step.part):
                terms = np.where((table <= floor)[step.choice], type(coefficients[0])(0), terms)
            terms = np.add.reduceat(terms + floor if floor else terms, step.runs)
        return terms[0]
