"""A quantity's series at one eta, worked out in numbers from its definition.

The series engine differentiates polynomials in symbols, and never applies f. Here f itself is applied to
power series of Arb numbers, and equations are solved by Newton's method. The two share no identity.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import flint
from flint import arb, arb_series

from derive.algebra.balls import Balls, ball
from derive.algebra.evaluation import Algebra, by_squaring
from derive.algebra.functions import derivative
from derive.algebra.terms import UNKNOWN, Term, call, substitute
from derive.algebra.variables import ETA, B
from derive.verification.definitions import averaged_place
from numeric import balls


@contextmanager
def working(bits: int, length: int) -> Iterator[None]:
    """Set Arb's precision, and the length at which it silently cuts every series."""
    with balls.precision(bits):
        before, flint.ctx.cap = flint.ctx.cap, length
        try:
            yield
        finally:
            flint.ctx.cap = before


def factors(series: Any, length: int) -> list[arb]:
    """Return the first factors of a series or a number, less their radii, which Newton's method inflates."""
    found = series.coeffs()[:length] if isinstance(series, arb_series) else [arb(series)]
    return [factor.mid() for factor in found] + [arb(0)] * (length - len(found))


class Taylor(Algebra):
    """Values are series in sigma^`stride`, with a term for each of `moments`. Use it inside `working`.

    `link` holds f and f' in eta. Their node antiderivative(c, h) is c plus the integral of h from the point.
    """

    exp, log = staticmethod(arb_series.exp), staticmethod(arb_series.log)
    sin, atan = staticmethod(arb_series.sin), staticmethod(arb_series.atan)

    def __init__(
        self, given: Mapping[Term, arb], link: Sequence[Term], moments: Sequence[arb], stride: int
    ) -> None:
        super().__init__({**given, ETA: arb_series([given[ETA]], len(moments))})
        self._constants, self._link = Balls(given), link
        self._moments, self._stride = moments, stride

    def node(self, term: Term) -> Any:
        head, args = term.head, term.args
        if ETA not in term.free and term.free <= self._constants.given.keys():
            return self._constants(term)
        if head == "f":
            return self.at({ETA: self(args[0])})(self._link[args[1].integer or 0])
        if head == "E":
            return self._mean(args[0])
        if head == "link":
            return self._root(call("f", UNKNOWN, 0), self(args[0]))
        if head == "solve":
            return self._root(args[0], self(args[1]))
        if head == "antiderivative":
            return self(args[0]) + (self(args[1]) * self(ETA).derivative()).integral()
        return super().node(term)

    def whole_power(self, base: Any, exponent: int) -> Any:
        power = by_squaring(base, abs(exponent)) if exponent else 1
        return 1 / power if exponent < 0 else power

    def root(self, x: arb_series, exponent: Fraction) -> arb_series:
        return (x.log() * ball(exponent)).exp()

    def power(self, base: Any, exponent: Any) -> arb_series:
        return (base.log() * exponent).exp()

    def Phi(self, x: arb_series) -> arb_series:
        return (x / -arb(2).sqrt()).erfc() / 2

    def _mean(self, body: Term) -> arb_series:
        """E h(x + b), by Taylor's formula for h about the first term of x."""
        place = averaged_place(body)
        centre = self(substitute(place, {B: 0}))
        length, stride = centre.prec, self._stride
        start, *rest = factors(centre, length)
        moves = any(not factor.is_zero() for factor in rest)
        degree = stride * length + 1
        h = factors(self.at({place: arb_series([start, 1], degree)})(body), degree)
        total, shift = arb_series([], 0), arb_series([0, *rest], length)
        # Horner's rule in the rest of x. Its power k leaves only length - k terms to find.
        for k in reversed(range(length if moves else 1)):
            weights = (math.comb(stride * i + k, k) * self._moments[i] for i in range(length - k))
            own = [weight * h[stride * i + k] for i, weight in enumerate(weights)]
            total = arb_series(own, length - k) + arb_series(total.coeffs(), length - k) * shift
        return total

    def _root(self, body: Term, target: arb_series) -> arb_series:
        """Solve body = target. With no spread the root is eta, and each step doubles the terms known."""
        slope, length = derivative(body, UNKNOWN), target.prec
        known = factors(self(ETA), 1)
        for halvings in reversed(range((length - 1).bit_length())):
            wanted = -(-length >> halvings)
            miss = factors(self.at({UNKNOWN: arb_series(known, wanted)})(body) - target, wanted)
            # The miss starts where the known terms end, so the slope is needed only as far as they go.
            new = wanted - len(known)
            rise = self.at({UNKNOWN: arb_series(known, new)})(slope)
            known += factors(-arb_series(miss[len(known) :], new) / rise, new)
        return arb_series(known, length)
