"""A quantity's value straight from its definition: one plain quadrature for each expectation in it.

None of the closed forms, recurrences or rearrangements that `numeric` uses for a named quantity enters.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import mpmath

from derive.algebra.evaluation import Algebra
from derive.algebra.functions import derivative
from derive.algebra.terms import UNKNOWN, Term, call, nodes, substitute
from derive.algebra.variables import ETA, B
from numeric import reference
from numeric.errors import ConvergenceError
from numeric.model import Model

DIGITS = 22
# What is left of those digits after a definition such as E q² - m² has cancelled.
ATOL = 1e-20
NEWTON_STEPS, LAST_STEP = 10, 1e-12


class Integrated(Algebra):
    """Values are mpmath numbers, at one eta and sd.

    Newton's method starts from `start(inverted)`, the g or the inverse of g that is being checked.
    """

    def __init__(self, model: Model, eta: float, sd: float, start: Callable[[bool], float]) -> None:
        self._mp: Any = mpmath.MPContext()
        self._mp.dps = DIGITS + 5
        self._model, self._sd, self._start = model, sd, start
        super().__init__({ETA: self._mp.mpf(eta)})

    def number(self, value: Fraction) -> Any:
        return self._mp.convert(value)

    def node(self, term: Term) -> Any:
        head, args, link = term.head, term.args, self._model.link
        if head == "f":
            function: Any = (link.mp_inverse, link.mp_derivative)[args[1].value.numerator]
            return function(self._mp, self(args[0]))
        if head == "E":
            return self._mean(args[0])
        if head == "link":
            return self._root(call("f", UNKNOWN, 0), self(args[0]), False)
        return self._root(args[0], self(args[1]), True) if head == "solve" else super().node(term)

    def _mean(self, body: Term) -> Any:
        def integrand(mp: Any, x: Any) -> Any:
            inside = self.at({place: x})
            inside._mp = mp
            return inside(body)

        place = averaged_place(body)
        centre = self(substitute(place, {B: 0}))
        return self._mp.mpf(
            reference.expect(integrand, centre, sd=self._sd, law=self._model.law, digits=DIGITS)
        )

    def _root(self, body: Term, target: Any, inverted: bool) -> Any:
        x, slope = self._mp.mpf(self._start(inverted)), derivative(body, UNKNOWN)
        for _ in range(NEWTON_STEPS):
            here = self.at({UNKNOWN: x})
            step = (here(body) - target) / here(slope)
            x -= step
            if abs(step) < LAST_STEP * max(1, abs(x)):
                return x
        raise ConvergenceError(f"Newton's method did not solve {body} = {target}.")


def averaged_place(body: Term) -> Term:
    """Return x + b, given a function of f and its derivatives at x + b, as every named quantity averages."""
    (place,) = {node.args[0] for node in nodes(body) if node.head == "f"}
    return place
