"""A short floating-point program in eta and v, which `lambdify` runs and every exported language writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy
from flint import fmpq

# horner(y, flip, step) is the sum over k of step^k * (row k of the table, as a polynomial in y).
# A row lists rising powers of y, or falling ones where flip is true.
horner = sympy.Function("horner")
# half_tanh(x, y) is tanh(x / 2), given y = exp(-|x|), from which it is cheaper.
half_tanh = sympy.Function("half_tanh")
# erfcx(x) is exp(x^2) erfc(x), for x >= 0 only.
erfcx = sympy.Function("erfcx")
Step = tuple[sympy.Symbol, sympy.Basic]
INDEX = sympy.Symbol("k")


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
    exact_table: Sequence[Sequence[fmpq]] = ()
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
        return [
            [part for number in row for part in _doubles(number, self.paired)] for row in self.exact_table
        ]


def joined(kind: type[sympy.Add | sympy.Mul], parts: Sequence[sympy.Expr]) -> sympy.Expr:
    """Add or multiply unlike parts. Evaluating would ask SymPy's assumptions about each new number."""
    return kind._from_args([x for part in parts for x in kind.make_args(part)], is_commutative=True)


def _doubles(number: fmpq, paired: bool) -> list[float]:
    nearest = nearest_double(number)
    return [nearest, nearest_double(number - fmpq(*nearest.as_integer_ratio()))] if paired else [nearest]


def nearest_double(number: fmpq) -> float:
    return int(number.p) / int(number.q)
