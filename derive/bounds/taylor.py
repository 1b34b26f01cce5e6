"""Taylor models: a polynomial with balls for coefficients, which holds a function's value at each point."""

from collections.abc import Iterable

from flint import arb, arb_poly

from derive.bounds.basis import UNIT, Basis

INFINITY = arb.pos_inf()
# How the blame for a model's looseness is shared: among the axes, and last the working precision.
Blame = tuple[float, ...]


def below(x: arb) -> arb:
    return x.lower() if x.is_finite() else -INFINITY


def above(x: arb) -> arb:
    return x.upper() if x.is_finite() else INFINITY


def shared(parts: Iterable[tuple[arb, Blame]]) -> Blame:
    """Mix blames by the size of the error that each answers for. It only steers the search."""
    sized = [(above(abs(size)), blame) for size, blame in parts if blame]
    top = max((size for size, _ in sized), default=arb(0))
    if top.is_zero():
        return ()
    weights = [float(size / top) if top.is_finite() else float(not size.is_finite()) for size, _ in sized]
    total, columns = sum(weights), zip(*(blame for _, blame in sized), strict=True)
    return tuple(sum(map(float.__mul__, weights, column)) / total for column in columns)


def only(basis: Basis, axis: int) -> Blame:
    return tuple(float(i == axis) for i in range(basis.axes + 1))


def _corner(x: arb, y: arb) -> tuple[arb, arb]:
    """Bound the product of two ends, of which an infinite one is never reached."""
    if x.is_finite() and y.is_finite():
        return below(product := x * y), above(product)
    end = arb(0) if x.is_zero() or y.is_zero() else INFINITY if (x > 0) == (y > 0) else -INFINITY
    return end, end


class TaylorModel:
    """The function also lies from `low` to `high`, which keep a sign or a range that balls would lose."""

    __slots__ = ("basis", "blame", "high", "low", "polynomial")

    def __init__(
        self,
        basis: Basis,
        polynomial: arb_poly,
        low: arb = -INFINITY,
        high: arb = INFINITY,
        blame: Blame = (),
    ) -> None:
        self.basis, self.polynomial, self.blame = basis, polynomial, blame
        values = polynomial[0] + polynomial.right_shift(1)(UNIT) * UNIT
        self.low, self.high = max(low, below(values)), min(high, above(values))
        hull = self.hull()
        if not values.is_finite() or self.radius > hull.rad():
            self.blame = self.causes()
            self.polynomial = arb_poly([hull])

    @classmethod
    def between(cls, basis: Basis, low: arb, high: arb, blame: Blame) -> "TaylorModel":
        return cls(basis, arb_poly([arb(0, INFINITY)]), low, high, blame)

    @property
    def radius(self) -> arb:
        constant = self.polynomial[0]
        return constant.rad() if constant.is_finite() else INFINITY

    @property
    def is_bounded(self) -> bool:
        return self.low.is_finite() and self.high.is_finite()

    def hull(self) -> arb:
        return self.low.union(self.high) if self.is_bounded else arb(0, INFINITY)

    def causes(self) -> Blame:
        """Return the blame for the whole of the model's range."""
        sizes = (
            abs(self.polynomial[linear]) + abs(self.polynomial[square]) for linear, square in self.basis.pure
        )
        varying = ((size, only(self.basis, axis)) for axis, size in enumerate(sizes) if size.is_finite())
        return shared([(self.radius, self.blame), *varying])

    def within(self, low: arb, high: arb) -> "TaylorModel":
        """Take the function to lie from `low` to `high`, if the model allows that anywhere."""
        low, high = max(low, self.low), min(high, self.high)
        return TaylorModel(self.basis, self.polynomial, low, high, self.blame) if low <= high else self

    def __add__(self, other: "TaylorModel") -> "TaylorModel":
        blame = shared([(self.radius, self.blame), (other.radius, other.blame)])
        ends = below(self.low + other.low), above(self.high + other.high)
        return TaylorModel(self.basis, self.polynomial + other.polynomial, *ends, blame)

    def __neg__(self) -> "TaylorModel":
        return TaylorModel(self.basis, -self.polynomial, below(-self.high), above(-self.low), self.blame)

    def __mul__(self, other: "TaylorModel") -> "TaylorModel":
        lows, highs = zip(
            *(_corner(x, y) for x in (self.low, self.high) for y in (other.low, other.high)), strict=True
        )
        polynomial = self.basis.times(self.polynomial, other.polynomial)
        parts = [
            (a.radius * abs(b.hull()), a.blame)
            for a, b in ((self, other), (other, self))
            if not a.radius.is_zero()
        ]
        if len(self.polynomial) + len(other.polynomial) > self.basis.length:
            dropped = (polynomial[0].rad() - sum(size for size, _ in parts)).max(polynomial[0].rad() / 16)
            parts += [(dropped / 2, self.causes()), (dropped / 2, other.causes())]
        return TaylorModel(self.basis, polynomial, min(lows), max(highs), shared(parts))
