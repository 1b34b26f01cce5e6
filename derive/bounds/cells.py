"""What one box of a subdivision shows of a term: an upper bound, and a value that the term attains."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from flint import arb

from derive.algebra.balls import ball
from derive.algebra.terms import Term, Unsupported, call, negated, nodes, rewritten, substitute, uses
from derive.algebra.variables import ETA, SIGMA
from derive.bounds import faces
from derive.bounds.elementary import Doubt
from derive.bounds.measure import Measure, Z
from derive.bounds.models import Box, Effort, Models
from derive.bounds.points import enclosure, high_parts
from derive.bounds.simplify import probabilities, simplified
from derive.bounds.steep import levelled
from derive.bounds.taylor import INFINITY, Blame, TaylorModel, above, below

_MOST_KINKS = 3
_MOST_DERIVATIVES = 8
_INSIDE = Fraction(1, 2**30)  # how far from a jump a witness is taken, as a share of the box
_DWARFS, _ROUGH_BITS, _CANCELLED = 10**5, 4, 64
_CELL_COST, _LOOK_COST = 800, 800
Point = dict[Term, Fraction]


class Subbox(NamedTuple):
    """The term is at most `high` in the box, and at least `low` at the point `at`.

    `model` is kept if the halves of the box may take it over. `doubt` says why `high` is infinite.
    """

    box: Box
    bits: int
    high: arb
    low: arb = -INFINITY
    at: Point | None = None
    radius: arb = INFINITY
    blame: Blame = ()
    model: TaylorModel | None = None
    doubt: str = ""
    idle: int = 0  # how many splits in a row have not lowered `high`

    @property
    def axes(self) -> list[Term]:
        return [name for name, (low, high) in self.box.items() if low < high]

    def halves(self, name: Term) -> tuple[Box, Box]:
        low, high = self.box[name]
        return {**self.box, name: (low, (low + high) / 2)}, {**self.box, name: ((low + high) / 2, high)}


def middle(box: Box) -> Point:
    return {name: (low + high) / 2 for name, (low, high) in box.items()}


def _pinned(box: Box) -> Point:
    return {name: low for name, (low, high) in box.items() if low == high}


def _centre(box: Box) -> dict[Term, arb]:
    return {name: ball(x) for name, x in middle(box).items()}


_candidates = lru_cache(maxsize=256)(probabilities)
_reflected = lru_cache(maxsize=1024)(simplified)


def _with_low_probabilities(term: Term, measure: Measure, box: Box) -> Term:
    return _reflected(term, measure, high_parts(_candidates(term), _centre(box)))


@lru_cache(maxsize=4096)
def _has_no_kink(term: Term) -> bool:
    return all(node.head != "abs" for node in nodes(term))


def _model(term: Term, box: Box, effort: Effort) -> tuple[TaylorModel, Models]:
    models = Models(box, effort, _delicate(term))
    return models(term), models


@lru_cache(maxsize=1024)
def _delicate(term: Term) -> frozenset[Term]:
    """Return the parts that stand in a logarithm, a quantile or a divisor."""
    needy = (x for x in nodes(term) if x.head in ("log", "logit", "probit") or faces.divisor(x))
    return frozenset(part for x in needy for part in nodes(x))


class Maximand:
    """A term to be bounded above, or with `absolute` its modulus. With `limits`, 0/0 means its limit."""

    def __init__(self, term: Term, measure: Measure, absolute: bool, limits: bool) -> None:
        self.term, self.measure = simplified(term, measure), measure
        self.absolute, self.limits = absolute, limits
        self.asymmetry = Fraction()  # how much larger the term may be on the side that `folded` left out
        self.cuts = {(name, Fraction()): False for name in self.term.free} | faces.cuts(self.term)

    def folded(self, box: Box) -> Box:
        """Leave out the shorter side of eta = 0, if it only mirrors the longer one."""
        low, high = box.get(ETA, (0, 0))
        if not (low < 0 < high and self.measure.symmetric):
            return box
        half = {**box, ETA: (Fraction(), box[ETA][1]) if high >= -low else (box[ETA][0], Fraction())}

        def turned(node: Term) -> Term:
            return call("E", substitute(node.args[0], {Z: negated(Z)})) if node.head == "E" else node

        def canonical(term: Term) -> tuple[list[Term], Fraction]:
            return faces.apart(_with_low_probabilities(simplified(term, self.measure), self.measure, half))

        image = rewritten(substitute(self.term, {ETA: negated(ETA)}), turned)
        parts, level = canonical(self.term)
        for other_parts, other_level in map(canonical, [image, negated(image)] if self.absolute else [image]):
            if other_parts == parts and self._is_negligible(gap := abs(level - other_level), half):
                self.asymmetry = gap
                return half
        return box

    def _is_negligible(self, gap: Fraction, box: Box) -> bool:
        """Whether the term dwarfs a gap, such as that left by printed weights that do not add up to 1."""
        corners = (dict(zip(box, ends, strict=True)) for ends in product(*box.values()))
        sizes = (abs(enclosure(self.term, at, _ROUGH_BITS, self.measure, _CANCELLED)) for at in corners)
        with suppress(Unsupported):
            return not gap or any(size > ball(gap * _DWARFS) for size in sizes)
        return False

    def pieces(self, box: Box) -> Iterator[Box]:
        """Split at each cut. At a jump, the face is a piece of its own, and its neighbours leave it out."""
        ranges = []
        for name, (low, high) in box.items():
            inner = {place for other, place in self.cuts if other is name and low < place < high}
            ends = sorted({low, high, *inner})
            alone = [(end, end) for end in ends if low == high or self.cuts.get((name, end))]
            ranges.append([*pairwise(ends), *alone])
        return (dict(zip(box, piece, strict=True)) for piece in product(*ranges))

    def _smooth_on(self, box: Box) -> Term:
        term = faces.on_sides(self.term, frozenset(self._sides(box)), self.measure)
        return _with_low_probabilities(term, self.measure, box)

    def _sides(self, box: Box) -> Iterator[tuple[str, Term, Fraction, int]]:
        for (name, place), is_a_jump in self.cuts.items():
            side = (box[name][1] > place) - (box[name][0] < place)
            # Only a jump has its face for a piece of its own, so no other sign may be fixed.
            if is_a_jump:
                yield "sign", name, place, side
            # On the face itself abs is 0, but a limit depends on its slope, which only sigma's side settles.
            if side := side or int(name is SIGMA and not place):
                yield "abs", name, place, side

    def _on(self, box: Box) -> Term:
        term = self._smooth_on(box)
        for name, place in sorted(self.cuts, key=hash):
            if self.limits and place in box[name]:
                term = faces.with_limits(term, name, place, self.measure)
        if _pinned(box) and not uses(term, ("averaged", "pole")):
            term = _reflected(substitute(term, _pinned(box)), self.measure)
        level = levelled(term, _centre(box))
        return term if level is term else _reflected(level, self.measure)

    def cell(self, box: Box, effort: Effort) -> Subbox:
        effort.budget.spend(_CELL_COST)
        try:
            model, models = _model(term := self._on(box), box, effort)
        except Doubt as doubt:
            return Subbox(box, effort.bits, INFINITY, blame=doubt.blame, doubt=str(doubt))
        cell = self.looked_at(box, model, effort)
        if not 0 < len(kinks := list(dict.fromkeys(models.kinks))) <= _MOST_KINKS:
            return cell
        try:
            branches = (dict(zip(kinks, signs, strict=True)) for signs in product((1, -1), repeat=len(kinks)))
            high = max(self._peak(models.on_branch(branch, _has_no_kink)(term))[0] for branch in branches)
        except Doubt:
            return cell
        return cell._replace(high=min(high, cell.high))

    def _peak(self, model: TaylorModel) -> tuple[arb, list[Fraction]]:
        """Return an upper bound, and the place in the cube where the polynomial seems to be largest."""
        basis = model.basis
        top = max(model.high, above(-model.low)) if self.absolute else model.high
        place = [Fraction()] * basis.axes
        if len(model.polynomial) > 1:
            tops = [above(abs(x) if self.absolute else x) for x in basis.controls(model.polynomial)]
            best = max(range(len(tops)), key=tops.__getitem__)
            top, place = min(top, tops[best]), [Fraction(2 * k, basis.order) - 1 for k in basis.grid[best]]
        return above(top + ball(self.asymmetry)), place

    def looked_at(self, box: Box, model: TaylorModel, effort: Effort) -> Subbox:
        effort.budget.spend(_LOOK_COST)
        high, place = self._peak(model)
        at, axes = middle(box), [name for name in box if box[name][0] < box[name][1]]
        for axis, name in enumerate(axes):
            half = (box[name][1] - box[name][0]) / 2
            if self.cuts.get((name, at[name] + half * place[axis])):
                place[axis] *= 1 - _INSIDE
            at[name] += half * place[axis]
        value = model.basis.value(model.polynomial, list(map(ball, place)))
        low = max(below(value), model.low)
        if self.absolute:
            low = max(low, below(-value), below(-model.high), arb(0))
        doubt = "" if high.is_finite() else "it may have a pole"
        return Subbox(box, effort.bits, high, low, at, model.radius, model.blame, model, doubt)

    def is_on_an_edge(self, box: Box, whole: Box) -> bool:
        return any(end in whole[name] or (name, end) in self.cuts for name in box for end in box[name])

    def touches(self, box: Box, limit: Fraction, whole: Box, effort: Effort) -> bool:
        """Whether the term is at most `limit`, to judge by its derivatives from a face where it is equal."""
        edges = {*self.cuts, *((name, end) for name, ends in whole.items() for end in ends)}
        excess = simplified(substitute(self._smooth_on(box) - limit, _pinned(box)), self.measure)
        return _Touching(edges, effort).holds(excess, box, _MOST_DERIVATIVES)


class _Touching:
    def __init__(self, edges: set[tuple[Term, Fraction]], effort: Effort) -> None:
        self.edges, self.effort = edges, effort

    def holds(self, term: Term, box: Box, depth: int) -> bool:
        """A term is at most 0 if it is so on a face, and does not rise on the way in from there."""
        try:
            model, _ = _model(term, box, self.effort)
            controls = dict(zip(model.basis.grid, model.basis.controls(model.polynomial), strict=True))
            if model.high <= 0 or all(x <= 0 for x in controls.values()) or faces.is_zero(term):
                return True
            if not depth or any(x > 0 for at, x in controls.items() if set(at) <= {0, model.basis.order}):
                return False
            if (found := self._touching_face(term, box)) is None:
                return False
            face, name, end = found
            inward = faces.slope(term, name, self.effort.measure) * (1 if end == box[name][0] else -1)
            return self.holds(face, {**box, name: (end, end)}, depth) and self.holds(inward, box, depth - 1)
        except (Doubt, Unsupported):
            if self.effort.budget.left < 0:
                raise
            return False

    def _faces(self, term: Term, box: Box) -> list[tuple[Term, Term, Fraction]]:
        return [
            (faces.on_face(term, name, end, self.effort.measure), name, end)
            for name, ends in box.items()
            for end in ends
            if ends[0] < ends[1] and name in term.free and (name, end) in self.edges
        ]

    def _touching_face(self, term: Term, box: Box) -> tuple[Term, Term, Fraction] | None:
        """Return a face on which the term is 0, or else one with an edge on which it is."""
        # Zeros at sigma = 0 are the easiest to recognise, so that face is kept for the derivatives.
        options = sorted(self._faces(term, box), key=lambda option: option[1] is SIGMA)
        whole = (option for option in options if faces.is_zero(option[0]))
        partly = (
            x for x in reversed(options) if any(faces.is_zero(edge) for edge, _, _ in self._faces(x[0], box))
        )
        return next(whole, None) or next(partly, None)
