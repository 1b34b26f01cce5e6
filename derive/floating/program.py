"""A short floating-point program in eta and v, which `lambdify` runs and every exported language writes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy
from flint import arb, fmpq, fmpq_poly, fmpz

from numeric.balls import precision

# horner(y, flip, step) is the sum over k of step^k * (row k of the table, as a polynomial in y).
# A row lists rising powers of y, or falling ones where flip is true.
horner = sympy.Function("horner")
# half_tanh(x, y) is tanh(x / 2), given y = exp(-|x|), from which it is cheaper.
half_tanh = sympy.Function("half_tanh")
# erfcx(x) is exp(x^2) erfc(x), for x >= 0 only.
erfcx = sympy.Function("erfcx")
Step = tuple[sympy.Symbol, sympy.Basic]
INDEX = sympy.Symbol("k")
_BITS_OF_A_PAIR = 256


class Row(NamedTuple):
    """The rising coefficients of a polynomial, over one denominator."""

    numerators: list[fmpz]
    denominator: fmpz

    @classmethod
    def of(cls, polynomial: fmpq_poly, length: int) -> "Row":
        numerators = polynomial.numer().coeffs()
        return cls(numerators + [fmpz()] * (length - len(numerators)), polynomial.denom())

    def doubles(self, paired: bool) -> list[float]:
        with precision(_BITS_OF_A_PAIR):
            denominator = arb(self.denominator)
            numbers = [arb(numerator) / denominator for numerator in self.numerators]
            nearest = list(map(float, numbers))
            if not paired:
                return nearest
            return [
                part for x, near in zip(numbers, nearest, strict=True) for part in (near, float(x - near))
            ]


@dataclass(frozen=True)
class Loop:
    """`setup` runs once, then `body` for INDEX = 1, 2, ..., and each of `sums` adds up its expression.

    Inside, the name of one of the `columns` stands for its entry number INDEX.
    """

    setup: Sequence[Step]
    columns: Mapping[sympy.Symbol, Sequence[float]]
    body: Sequence[Step]
    sums: Sequence[Step]

    @property
    def length(self) -> int:
        return min(map(len, self.columns.values()))


@dataclass(frozen=True)
class Program:
    """Loops, then assignments, then the result. Only a program that calls `horner` has a table.

    In a `paired` table each coefficient is the sum of two neighbouring doubles, and Horner's rule
    is to be compensated, which doubles its precision.
    """

    assignments: Sequence[Step]
    result: sympy.Expr
    exact_table: Sequence[Row] = ()
    paired: bool = False
    loops: Sequence[Loop] = ()

    @cached_property
    def steps(self) -> list[Step]:
        """The assignments that the result needs."""
        kept, needed = [], self.result.free_symbols
        for name, value in reversed(self.assignments):
            if name in needed:
                kept.append((name, value))
                needed |= value.free_symbols
        return kept[::-1]

    @cached_property
    def table(self) -> list[list[float]]:
        return [row.doubles(self.paired) for row in self.exact_table]

    @property
    def fits_doubles(self) -> bool:
        return all(all(map(math.isfinite, row)) for row in self.table)


def joined(kind: type[sympy.Add | sympy.Mul], parts: Sequence[sympy.Expr]) -> sympy.Expr:
    """Add or multiply unlike parts. Evaluating would ask SymPy's assumptions about each new number."""
    return kind._from_args([x for part in parts for x in kind.make_args(part)], is_commutative=True)


def nearest_double(number: fmpq) -> float:
    return int(number.p) / int(number.q)
