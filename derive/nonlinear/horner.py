"""Evaluating a polynomial on arrays, one part at a time, with an estimate of its rounding error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import sympy

from derive.nonlinear.arithmetic import PROBE, Double, Estimate, Evaluation
from derive.nonlinear.ring import Polynomial, Ring, factors, is_gate


class Step(NamedTuple):
    """Multiply each term by its power of `part`, then add up the runs of terms that are now alike."""

    part: sympy.Expr
    exponents: np.ndarray
    choice: np.ndarray
    runs: np.ndarray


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
        self._doubles = Double().ratios(self._coefficients)
        self._steps = []
        self.pole_order = -int(table.min(initial=0))
        self.width = 1  # the most numbers held at once for one point
        table = table[order]
        for index in used:
            if parts[index].has(*varying):
                self.width = max(self.width, len(table))
            exponents, choice = np.unique(table[:, 0], return_inverse=True)
            runs = np.flatnonzero(np.r_[True, np.diff(table[:, 1:], axis=0).any(axis=1)])
            self._steps.append(Step(parts[index], exponents[:, None], choice, runs))
            table = table[runs, 1:]

    def __call__(self, arithmetic: Double, inputs: dict[sympy.Symbol, np.ndarray]) -> Estimate:
        evaluation = Evaluation(arithmetic, inputs)
        power = arithmetic.function(sympy.Pow, 2)
        floor = arithmetic.underflow * PROBE
        value = (self._doubles if type(arithmetic) is Double else arithmetic.ratios(self._coefficients))[
            :, None
        ]
        # The sum of the sizes of the terms, and the same with every part moved by PROBE times its error.
        size = abs(value)
        swollen = size + floor
        for part, exponents, choice, runs in self._steps:
            base, error = evaluation(part)
            powers = power(base, exponents)
            margin = (error + abs(base) * arithmetic.unit) * PROBE
            least = np.where(abs(base) > margin, abs(base) - margin, 0)
            worst = power(np.where(exponents < 0, least, abs(base) + margin), exponents) + floor
            products = [value * powers[choice], size * abs(powers)[choice], swollen * worst[choice] + floor]
            if is_gate(part):
                products = [np.where((powers == 0)[choice], 0, product) for product in products]
            value, size, swollen = (np.add.reduceat(product, runs) for product in products)
        return Estimate(value[0], abs(swollen[0] - size[0]) / PROBE + size[0] * arithmetic.unit * 4)
