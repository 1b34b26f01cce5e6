"""Gauss-Legendre panels for the integral of a function times a density, with a bound on all they miss.

The bound holds at every value that the constants' balls allow, so one set of panels serves a whole box.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import flint
import numpy as np
from flint import acb, arb

from derive.algebra.balls import Balls, ball, call_cost
from derive.algebra.evaluation import Budget
from derive.algebra.terms import Term, Unsupported, nodes
from derive.bounds.analytic import Rectangles, Tilted
from derive.bounds.measure import Stretch, Z
from derive.bounds.tails import Envelopes
from derive.bounds.taylor import above

_ELLIPSES = (3, 6, 16, 64)
_FEW_NODES = 8  # a wider ellipse cannot save what it costs
_FARTHEST_UNBOUNDED = 2**70  # a tail that has no bound by here is given up
_FINEST_UNBOUNDED = Fraction(1, 2**70)
_BLURRED = 1.25  # halving a panel is useless once the constants alone cause this much of its spread
_NARROW = 0.3
_RECTANGLE_COST = 3.5  # as a multiple of the cost of a value
_0 = arb(0)


class Panel(NamedTuple):
    """`level`, if not None, stands for the function, which hardly varies here."""

    centre: arb
    half: arb
    degree: int
    level: arb | None

    def rule(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the nodes and the weights."""
        roots, weights = _legendre(self.degree, flint.ctx.prec)
        return roots * self.half + self.centre, weights * self.half


@lru_cache(maxsize=256)
def _legendre(degree: int, bits: int) -> tuple[np.ndarray, np.ndarray]:
    pairs = [arb.legendre_p_root(degree, k, weight=True) for k in range(degree // 2)]
    roots, weights = (np.array(column, dtype=object) for column in zip(*pairs, strict=True))
    return np.concatenate([roots, -roots]), np.concatenate([weights, weights])


@lru_cache(maxsize=1024)
def constant_parts(*terms: Term, variable: Term = Z) -> tuple[Term, ...]:
    """Return the largest parts that do not hold the variable."""
    inner = (arg for term in terms for node in nodes(term) if variable in node.free for arg in node.args)
    return tuple(dict.fromkeys(part for part in (*terms, *inner) if variable not in part.free))


@lru_cache(maxsize=1024)
def _cost(term: Term) -> float:
    return sum(call_cost(node.head, 0) for node in nodes(term) if Z in node.free and node.args)


class CertifiedQuadrature:
    """Finds `panels` whose sum is within `error` of the integral. It aims at 2**-bits of `scale`.

    What is left after so many `rounds` goes into the error: over a wide box, more would not help.
    `cost` is about the steps that one value of the integrand takes.
    """

    def __init__(
        self,
        function: Term,
        piece: Stretch,
        constants: Mapping[Term, arb],
        bits: int,
        budget: Budget,
        rounds: float = math.inf,
    ):
        self.function, self.density, self.constants = function, piece.density, constants
        self.bits, self.budget, self.cost = bits, budget, _cost(function) + _cost(piece.density)
        self.panels: list[Panel] = []
        self.error = self.scale = self.goal = _0
        self._waiting: list[tuple[arb, int, Callable[[], None]]] = []
        self._order = count()
        reach = Fraction(8 if bits < 45 else 16)
        low, high = (
            (-reach if piece.low is None else piece.low),
            (reach if piece.high is None else piece.high),
        )
        self._add(Fraction(high + low, 2), Fraction(high - low, 2))
        for end, beyond in ((piece.low, -reach), (piece.high, reach)):
            if end is None:
                self._add_tail(beyond)
        while self._waiting and -self._waiting[0][0] > self.goal and (rounds := rounds - 1) > 0:
            heapq.heappop(self._waiting)[2]()
        self.error += sum(-entry[0] for entry in self._waiting)
        if not self.error.is_finite():
            raise Unsupported("a mean that may be infinite or undefined")

    def _wait(self, size: arb, settle: Callable[[], None]) -> None:
        """Count a part of the line as an error of `size`, until it is the largest one and is settled."""
        self.budget.spend(_RECTANGLE_COST * self.cost)
        # Of parts that tie, the newest comes first, so that a pole is soon reached.
        heapq.heappush(self._waiting, (-above(size), -next(self._order), settle))

    def _add_tail(self, end: Fraction) -> None:
        tail = Envelopes(Z, ball(abs(end)), 1 if end > 0 else -1, self.constants)
        size = tail.integral(self.function, self.density)

        def settle() -> None:
            if abs(end) > _FARTHEST_UNBOUNDED and not size.is_finite():
                raise Unsupported("a mean that may be infinite or undefined: no bound on its tail was found")
            self._add(3 * end / 2, abs(end) / 2)
            self._add_tail(2 * end)

        self._wait(size, settle)

    def _add(self, middle: Fraction, reach: Fraction) -> None:
        centre, half = ball(middle), ball(reach)
        function, density = self._on_axis(centre, half)
        size = 2 * half * (function * density).size()

        def settle() -> None:
            if size.is_finite():
                if self._covered(centre, half, size, function, density):
                    return
            elif reach < _FINEST_UNBOUNDED or not self._size_at(centre).is_finite():
                raise Unsupported("a mean of something that may be infinite or undefined for some b")
            for side in (-1, 1):
                self._add(middle + side * reach / 2, reach / 2)

        self._wait(size, settle)

    def _on_axis(self, centre: arb, half: arb) -> Iterator[Tilted]:
        """Enclose the real values of the function and of the density, at a kink too."""
        around = Rectangles(Z, centre, half, _0, self.constants)
        for term in (self.function, self.density):
            try:
                yield around(term)
            except Unsupported:
                yield Tilted(around.offsets, acb(Balls({**self.constants, Z: centre + arb(0, half)})(term)))

    def _size_at(self, point: arb) -> arb:
        function, density = self._on_axis(point, _0)
        return (function * density).size()

    def _covered(self, centre: arb, half: arb, size: arb, function: Tilted, density: Tilted) -> bool:
        scale = self.scale
        if size > 2 * scale:
            scale = scale.max((2 * half * self._size_at(centre)).upper())
        goal = scale * arb(2) ** -self.bits
        if not goal > 0:
            return False
        level, error = None, _0
        if (found := self._degree(centre, half, None, goal)) is None:
            values = function.flat().real
            error = values.rad() * 2 * half * density.size()
            if not (error <= goal or (half < _NARROW and self._is_blurred(centre, values))):
                return False
            level = values.mid()
            if (found := self._degree(centre, half, level, goal)) is None:
                return False
        self.panels.append(Panel(centre, half, found[0], level))
        self.error, self.scale, self.goal = self.error + error + found[1], scale, goal.mid()
        return True

    def _is_blurred(self, centre: arb, values: arb) -> bool:
        at_centre = next(self._on_axis(centre, _0))
        return values.is_finite() and values.rad() <= _BLURRED * at_centre.flat().real.rad()

    def _degree(self, centre: arb, half: arb, level: arb | None, goal: arb) -> tuple[int, arb] | None:
        """Return the fewest nodes found to meet the goal, and their error.

        If the integrand is at most M in the ellipse whose semi-axes add up to r, then n >= 2 nodes on
        [-1, 1] err by at most 64 M / (15 (r**2 - 1) r**(2n - 2)).
        """
        best = None
        for r in _ELLIPSES:
            self.budget.spend(_RECTANGLE_COST * self.cost)
            across, up = (half * (r * r + sign) / (2 * r) for sign in (1, -1))
            around = Rectangles(Z, centre, across, up, self.constants)
            try:
                if level is None:
                    size = (around(self.function) * around(self.density)).size()
                else:
                    size = around(self.density).size() * abs(level)
            except Unsupported:
                break
            error = size * half * 64 / (15 * (r * r - 1))
            needed = float((error / goal).max(1).log() / (2 * arb(r).log())) + 1
            if not needed < (best[0] - 2 if best else self.bits / 2 + 12):
                break
            degree = _rounded_up(needed)
            best = degree, error / arb(r) ** (2 * degree - 2)
            if degree <= _FEW_NODES:
                break
        return best


def _rounded_up(needed: float) -> int:
    """Return an even degree from a short list, since each list of nodes is costly to find."""
    step = max(2, 1 << max(0, int(needed).bit_length() - 3))
    return (int(needed) // step + 1) * step
