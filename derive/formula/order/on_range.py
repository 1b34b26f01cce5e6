"""Exact values for eta within a range: a point is put in, and a kink outside the range is no kink."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import arb

from derive.algebra.balls import ball
from derive.algebra.growth import is_never_zero
from derive.algebra.ratios import Ratio
from derive.algebra.terms import Term
from derive.algebra.variables import ETA
from derive.model import Model
from derive.quantity.exact import Exact
from derive.quantity.in_model import ModelBalls
from derive.quantity.names import written_out
from numeric.arguments import Range
from numeric.balls import precision

PIECES = 32
BITS = 128


class OnRange(Exact):
    """With no range, eta is any real number."""

    def __init__(self, model: Model, etas: Range | None) -> None:
        self.etas = etas
        super().__init__(model, eta=Fraction(str(etas[0])) if etas and etas[0] == etas[1] else None)

    def abs(self, x: Ratio) -> Ratio:
        return x * sign if (sign := self._sign_on_range(self.ring.tree(x))) else super().abs(x)

    def sign(self, x: Ratio) -> Ratio:
        return self.ring(sign) if (sign := self._sign_on_range(self.ring.tree(x))) else super().sign(x)

    def _sign_on_range(self, term: Term) -> int:
        """Return 1 or -1 if a term in eta alone certainly has that sign throughout, and otherwise 0."""
        if term.free - {ETA} or (term.free and self.etas is None):
            return 0
        with precision(BITS):
            low, high = (ball(Fraction(str(end))) for end in self.etas or (0, 0))
            cuts = [low + (high - low) * k / PIECES for k in range(PIECES + 1)]
            pieces = np.array([arb.union(*pair) for pair in pairwise(cuts)])
            values = ModelBalls(self.model, pieces)(term)
            return int(np.all(values > 0)) - int(np.all(values < 0))

    def zeros(self, values: list[Ratio]) -> set[Fraction] | None:
        """Return the eta in the range at which any of `values` is zero, or None if that is not known."""
        found = set()
        for above in {str(value.above): value.above for value in values}.values():
            for factor, _ in self.ring.factors(self.ring(above))[1]:
                term = self.ring.tree(self.ring(factor))
                if is_never_zero(self.model.concrete(written_out(term))) or self._sign_on_range(term):
                    continue
                slope, rest = divmod(factor, self(ETA).above) if ETA in term.free else (factor, factor)
                if not (slope.is_constant() and rest.is_constant() and slope):
                    return None
                found.add(Fraction(str(-rest.leading_coefficient() / slope.leading_coefficient())))
        return {x for x in found if self.etas is None or self.etas[0] <= float(x) <= self.etas[1]}
