"""Brackets the largest value of a term over a box, by splitting the box where the bound is highest."""

import heapq
import math
from collections.abc import Mapping
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from flint import arb, arb_poly

from derive.algebra.balls import ball
from derive.algebra.evaluation import Budget
from derive.algebra.terms import Term, Unsupported
from derive.algebra.variables import SIGMA
from derive.bounds.cells import Maximand, Point, Subbox, middle
from derive.bounds.measure import NORMAL, Measure
from derive.bounds.models import MOST_AXES, Box, Effort
from derive.bounds.taylor import INFINITY, TaylorModel, above, below
from numeric.balls import precision
from numeric.progress import progress

STEPS = 3e7  # a step is about one operation on a ball, with its overhead
_FIRST_BITS, _MORE_BITS, _MOST_BITS, _ROUNDING_BITS = 20, 12, 200, 44
_FINEST = Fraction(1, 2**44)  # of the whole range
_MOST_STUCK = 3
_INHERITED = 0.3  # halves keep a model whose remainder is at most this share of the room that there is
_SMALL, _FINE_BITS = 1e-4, 40  # a term lost in a remainder this small needs more bits and a higher order
_MOST_IDLE, _GAIN = 4, 0.9  # after so many splits that gain less than this, another axis has a turn
_SHARP = 0.02  # derivatives are tried once the remainder is at most this share of the range
_NEGLIGIBLE = 2.0**-100


class Bracket(NamedTuple):
    """The term is at least `low` at the point `at`, and at most `high` all over the box.

    Both are exact, and may be infinite. `holds` answers a limit: True if it is proved, False if `at` is a
    witness against it. `reason` says why the search stopped short, if it did.
    """

    low: arb
    high: arb
    at: Point | None
    holds: bool | None
    reason: str

    def floats(self) -> tuple[float, float]:
        """Return `low` and `high`, rounded outward."""
        low, high = float(self.low), float(self.high)
        return (
            low if arb(low) <= self.low else math.nextafter(low, -math.inf),
            high if arb(high) >= self.high else math.nextafter(high, math.inf),
        )


def supremum(
    term: Term,
    box: Mapping[Term, tuple[Fraction | float, Fraction | float]],
    *,
    measure: Measure = NORMAL,
    limit: Fraction | int | None = None,
    strict: bool = False,
    tolerance: float | None = 0.01,
    floor: float = 0,
    absolute: bool = False,
    limits: bool = False,
    steps: float = STEPS,
) -> Bracket:
    """Bracket the supremum of a term, or with `absolute` of its modulus, and decide if it exceeds `limit`.

    The bracket is narrowed to the relative `tolerance`, if there is one, or until it is narrower than
    `floor`. A finite bound also proves that the term is defined all over the box. With `limits`, a term
    such as sinh(x)/x need not be defined on a face where its divisor is 0, and has its limit there.

    >>> from derive.algebra.terms import call, symbol
    >>> x = symbol("x")
    >>> gap = call("Phi", x) - call("expit", Fraction("1.702") * x)
    >>> [supremum(gap, {x: (-9, 9)}, absolute=True, limit=Fraction(n, 1000)).holds for n in (9, 10)]
    [False, True]
    """
    goal = _Goal(None if limit is None else Fraction(limit), strict, tolerance, floor)
    with precision(_FIRST_BITS + _ROUNDING_BITS):
        try:
            subject = Maximand(term, measure, absolute, limits)
            names = [
                name for name in box if name in subject.term.free or (name is SIGMA and not measure.is_fixed)
            ]
            if missing := subject.term.free - set(names):
                raise Unsupported(f"a range for {min(map(repr, missing))}")
            if not all(-math.inf < box[name][0] <= box[name][1] < math.inf for name in box):
                raise Unsupported("a finite range for each variable")
            whole: Box = {name: (Fraction(box[name][0]), Fraction(box[name][1])) for name in names}
            if sum(low < high for low, high in whole.values()) > MOST_AXES:
                raise Unsupported(f"at most {MOST_AXES} variables")
            whole = dict(subject.folded(whole))
        except Unsupported as error:
            return Bracket(-INFINITY, INFINITY, None, None, f"it needs {error}")
        found = _Search(subject, whole, goal, Budget(steps)).run()
    unused = {name: Fraction(low) for name, (low, _) in box.items()}
    return found if found.at is None else found._replace(at=unused | found.at)


def decide(
    term: Term,
    box: Mapping[Term, tuple[Fraction | float, Fraction | float]],
    limit: Fraction | int = 0,
    *,
    strict: bool = False,
    measure: Measure = NORMAL,
    steps: float = STEPS,
) -> Bracket:
    """Prove that a term is defined and at most `limit` (with `strict`, below it), or find a witness."""
    return supremum(term, box, measure=measure, limit=limit, strict=strict, tolerance=None, steps=steps)


class _Goal(NamedTuple):
    limit: Fraction | None
    strict: bool
    tolerance: float | None
    floor: float

    def is_kept_by(self, high: arb) -> bool:
        with precision(_MOST_BITS + _ROUNDING_BITS):
            return self.limit is not None and (
                high < ball(self.limit) if self.strict else high <= ball(self.limit)
            )

    def is_broken_by(self, low: arb) -> bool:
        with precision(_MOST_BITS + _ROUNDING_BITS):
            return self.limit is not None and (
                low >= ball(self.limit) if self.strict else low > ball(self.limit)
            )

    def target(self, low: arb) -> arb:
        """Return the level that the upper bound is to be brought down to."""
        level = INFINITY
        if self.tolerance is not None:
            level = (
                below(low + (abs(low) * self.tolerance * 0.98).max(max(self.floor, _NEGLIGIBLE)))
                if low.is_finite()
                else low
            )
        return level if self.limit is None or self.is_broken_by(low) else min(level, above(ball(self.limit)))

    def is_met(self, low: arb, high: arb) -> bool:
        decided = self.limit is None or self.is_broken_by(low) or self.is_kept_by(high)
        return decided and high <= self.target(low)


def _near(cell: Subbox) -> str:
    place = ", ".join(f"{name} = {float(round(x, 8)):.6g}" for name, x in middle(cell.box).items())
    return place and f" near {place}"


class _Search:
    """Every point of the box lies in a cell that is waiting, proved by `touches`, or set aside as stuck."""

    def __init__(self, subject: Maximand, whole: Box, goal: _Goal, budget: Budget) -> None:
        self.subject, self.whole, self.goal, self.budget = subject, whole, goal, budget
        self.waiting: list[tuple[arb, int, Subbox]] = []
        self.stuck: list[Subbox] = []
        self.low, self.touched = -INFINITY, False
        self.at: Point | None = None
        self.order = count()

    def run(self) -> Bracket:
        reason, current = "", INFINITY
        cell: Subbox | None = None
        try:
            for box in self.subject.pieces(self.whole):
                self._add(self._fresh(box, _FIRST_BITS))
            for _ in progress(count(), "Bounding"):
                current = -INFINITY
                if not self.waiting or self.goal.is_met(self.low, self.waiting[0][2].high):
                    break
                cell = heapq.heappop(self.waiting)[2]
                current = cell.high
                self._refine(cell)
        except Unsupported as error:
            reason = "the limit of effort was reached" if self.budget.left < 0 else f"it needs {error}"
            if cell and self.budget.left < 0:
                reason += _near(cell) + (f", where {cell.doubt}" if cell.doubt else "")
        high = max(
            [current, *(cell.high for cell in self.stuck), *(entry[2].high for entry in self.waiting[:1])]
        )
        holds = False if self.goal.is_broken_by(self.low) else self.goal.is_kept_by(high) or None
        if self.touched:
            high = max(high, above(ball(self.goal.limit or Fraction())))
        if self.stuck and not self.goal.is_met(self.low, high):
            worst = max(self.stuck, key=lambda cell: cell.high)
            reason = (worst.doubt or "the bounds do not close") + _near(worst)
        return Bracket(self.low, high, self.at, holds, reason)

    def _effort(self, bits: int) -> Effort:
        return Effort(self.subject.measure, bits, self.budget)

    def _fresh(self, box: Box, bits: int) -> Subbox:
        with precision(bits + _ROUNDING_BITS):
            return self.subject.cell(box, self._effort(bits))

    def _add(self, cell: Subbox, parent: Subbox | None = None) -> None:
        if cell.low > self.low:
            self.low, self.at = cell.low, cell.at
        if parent:
            is_inherited = cell.model and cell.blame is parent.blame
            has_gained = is_inherited or cell.radius < parent.radius * _GAIN
            idle = 0 if has_gained else parent.idle % _MOST_IDLE + 1
            cell = cell._replace(high=min(cell.high, parent.high), idle=idle)
        if cell.high < self.low:
            cell = cell._replace(model=None)
        # Of cells that tie, the newest comes first, so that a pole is soon reached.
        heapq.heappush(self.waiting, (cell.high.neg(exact=True), -next(self.order), cell))

    def _refine(self, cell: Subbox) -> None:
        if not cell.high.is_finite() and len(self.stuck) >= _MOST_STUCK:
            self.stuck.append(cell)
            return
        if (may_touch := self._may_touch(cell)) and self._touches(cell):
            self.touched = True
            return
        shares = {name: self._share(cell, name) for name in cell.axes}
        open_axes = [name for name in cell.axes if shares[name] > _FINEST]
        room = self.goal.target(self.low) - cell.low
        if cell.model and open_axes and len(cell.model.polynomial) > 1 and cell.radius < _INHERITED * room:
            self._inherit(cell, cell.model, open_axes)
            return
        blame = dict(zip([*cell.axes, None], [*cell.blame[: len(cell.axes)], *cell.blame[-1:]], strict=False))
        culprit = (
            max(blame, key=blame.__getitem__)
            if cell.blame
            else max(shares, key=shares.__getitem__, default=None)
        )
        if may_touch and culprit in open_axes:
            culprit = max(open_axes, key=shares.__getitem__)
        elif cell.idle == _MOST_IDLE and (culprit is None or culprit in open_axes):
            culprit = max((x for x in open_axes if x is not culprit), key=shares.__getitem__, default=culprit)
        if culprit is None and cell.bits < _MOST_BITS:
            self._add(self._fresh(cell.box, cell.bits + max(_MORE_BITS, cell.bits // 3)), cell)
        elif culprit in open_axes:
            is_unseen = self.subject.absolute and cell.high / 4 < cell.radius < _SMALL
            for box in cell.halves(culprit):
                self._add(self._fresh(box, max(cell.bits, _FINE_BITS * is_unseen)), cell)
        else:
            self.stuck.append(cell)
            if len(self.stuck) >= _MOST_STUCK and cell.high.is_finite():
                raise Unsupported("finer boxes")

    def _share(self, cell: Subbox, name: Term) -> Fraction:
        return (cell.box[name][1] - cell.box[name][0]) / (self.whole[name][1] - self.whole[name][0])

    def _may_touch(self, cell: Subbox) -> bool:
        """Whether the term seems to reach the limit here without passing it, which no bound can settle."""
        goal, model = self.goal, cell.model
        if goal.limit is None or goal.strict or goal.tolerance is not None or self.subject.absolute:
            return False
        if not (model and model.is_bounded and cell.radius < _SHARP * (model.high - model.low)):
            return False
        return cell.low + 4 * cell.radius >= ball(goal.limit) and self.subject.is_on_an_edge(
            cell.box, self.whole
        )

    def _touches(self, cell: Subbox) -> bool:
        bits = _FIRST_BITS if cell.bits <= _FINE_BITS else cell.bits
        with precision(bits + _ROUNDING_BITS):
            return self.subject.touches(
                cell.box, self.goal.limit or Fraction(), self.whole, self._effort(bits)
            )

    def _inherit(self, cell: Subbox, model: TaylorModel, open_axes: list[Term]) -> None:
        """Halve the axis along which the polynomial bends most."""
        basis, polynomial = model.basis, model.polynomial

        def bend(name: Term) -> arb:
            axis = cell.axes.index(name)
            terms = zip(basis.places, basis.monomials, strict=True)
            return sum((abs(polynomial[i]) * (n[axis] - 1) for i, n in terms if n[axis] > 1), arb(0)).mid()

        name = max(open_axes, key=bend)
        with precision(cell.bits + _ROUNDING_BITS):
            for side, box in zip((-1, 1), cell.halves(name), strict=True):
                half: arb_poly = basis.halved(polynomial, cell.axes.index(name), side)
                part = TaylorModel(basis, half, model.low, model.high, model.blame)
                self._add(self.subject.looked_at(box, part, self._effort(cell.bits)), cell)
