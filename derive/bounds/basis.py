"""Polynomials on the cube [-1, 1]**n, packed into polynomials of one variable, and linear maps on them."""

import math
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import product

from flint import arb, arb_mat, arb_poly, fmpq, fmpq_mat, fmpq_poly

from numeric.balls import precision

UNIT = arb(0, 1)
_MATRIX_BITS = 320
_U = fmpq_poly([0, 1])
Powers = tuple[int, ...]


def _matrix(rows: list[list[fmpq]]) -> arb_mat:
    with precision(_MATRIX_BITS):
        return arb_mat(fmpq_mat(rows))


class Basis:
    """The monomials up to degree `order`. A product's higher ones all land at `length` or beyond."""

    def __init__(self, axes: int, order: int) -> None:
        self.axes, self.order, self.length = axes, order, (order + 1) ** axes
        self.grid = list(product(range(order + 1), repeat=axes))
        self.monomials = [powers for powers in self.grid if sum(powers) <= order]
        self.places = [self.place(powers) for powers in self.monomials]
        self.pure = [[self.place(self._only(axis, n)) for n in (1, 2)] for axis in range(axes)]

    def _only(self, axis: int, n: int) -> Powers:
        return tuple(n * (i == axis) for i in range(self.axes))

    def place(self, powers: Powers) -> int:
        place = sum(powers)
        for power in powers[1:]:
            place = place * (self.order + 1) + power
        return place

    def times(self, first: arb_poly, second: arb_poly) -> arb_poly:
        """Multiply, and put what is dropped into the radius of the constant."""
        whole = first * second
        if len(whole) <= self.length:
            return whole
        # Dropped monomials share places, so their sizes are added, and never their signed values.
        dropped = ((first * UNIT) * (second * UNIT)).right_shift(self.length)
        return whole.truncate(self.length) + dropped(arb(1))

    def powers(self, polynomial: arb_poly, highest: int) -> list[arb_poly]:
        found = [arb_poly([1]), polynomial]
        for n in range(2, highest + 1):
            found.append(self.times(found[n // 2], found[n - n // 2]))
        return found

    def series_at(self, series: list[arb], step: arb_poly) -> arb_poly:
        """Sum a power series by Horner's rule in step**3, which halves the number of products."""
        _, _, square, cube = self.powers(step, 3)
        total = arb_poly()
        for start in reversed(range(0, len(series), 3)):
            a, b, c = [*series[start : start + 3], 0, 0][:3]
            total = self.times(total, cube) + square * c + step * b + a
        return total

    def _column(self, polynomial: arb_poly) -> arb_mat:
        return arb_mat(len(self.places), 1, [polynomial[place] for place in self.places])

    def _packed(self, entries: list[arb]) -> arb_poly:
        packed: list[arb | int] = [0] * self.length
        for place, entry in zip(self.places, entries, strict=True):
            packed[place] = entry
        return arb_poly(packed)

    def centred(self, polynomial: arb_poly) -> tuple[arb_poly, arb]:
        """Return the polynomial of the midpoints, and a ball about 0 that holds the rest."""
        exact = self._packed([polynomial[place].mid() for place in self.places])
        return exact, (polynomial - exact)(UNIT)

    def value(self, polynomial: arb_poly, point: list[arb]) -> arb:
        powers = [[x**n for n in range(self.order + 1)] for x in point]
        terms = zip(self.places, self.monomials, strict=True)
        return sum(
            (math.prod(map(list.__getitem__, powers, n), start=polynomial[i]) for i, n in terms), arb(0)
        )

    @cached_property
    def _to_bernstein(self) -> arb_mat:
        n = self.order

        def control(k: int, j: int) -> fmpq:
            ways = ((-1) ** i * math.comb(n - k, i) * math.comb(k, j - i) for i in range(j + 1))
            return fmpq(sum(ways), math.comb(n, j))

        table = [[control(k, j) for j in range(n + 1)] for k in range(n + 1)]
        return _matrix(
            [
                [
                    math.prod((table[k][j] for k, j in zip(at, powers, strict=True)), start=fmpq(1))
                    for powers in self.monomials
                ]
                for at in self.grid
            ]
        )

    def controls(self, polynomial: arb_poly) -> list[arb]:
        """Return Bernstein's coefficients, one for each point of `grid`. All values lie between them."""
        return (self._to_bernstein * self._column(polynomial)).entries()

    def halved(self, polynomial: arb_poly, axis: int, side: int) -> arb_poly:
        """Return the polynomial on the lower (-1) or upper (1) half of an axis."""
        return self._packed((_halving(self, axis, side) * self._column(polynomial)).entries())

    def averaged(self, polynomial: arb_poly, axis: int, side: int, k: int) -> arb_poly:
        """Return the mean over the line from a face, along which s has weight k (1 - s)**(k - 1)."""
        exact, rest = self.centred(polynomial)
        return self._packed((_averaging(self, axis, side, k) * self._column(exact)).entries()) + rest

    def along(self, axis: int, image: Callable[[int], fmpq_poly]) -> arb_mat:
        """Return the map that sends u**j, on one axis, to `image(j)`."""
        images = [image(j) for j in range(self.order + 1)]

        def row(new: Powers) -> Iterator[fmpq]:
            for old in self.monomials:
                same = old[:axis] == new[:axis] and old[axis + 1 :] == new[axis + 1 :]
                yield images[old[axis]][new[axis]] if same else fmpq(0)

        return _matrix([list(row(new)) for new in self.monomials])


@cache
def basis_of(axes: int, order: int) -> Basis:
    return Basis(axes, order)


@cache
def _halving(basis: Basis, axis: int, side: int) -> arb_mat:
    return basis.along(axis, lambda j: ((_U + side) / 2) ** j)


@cache
def _averaging(basis: Basis, axis: int, side: int, k: int) -> arb_mat:
    def image(j: int) -> fmpq_poly:
        parts = (
            (_U - side) ** i * fmpq(math.comb(j, i) * side ** (j - i), math.comb(i + k, k))
            for i in range(j + 1)
        )
        return sum(parts, fmpq_poly())

    return basis.along(axis, image)
