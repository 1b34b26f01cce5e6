"""The cells of a table: reading them, and saying which of them leaves a quantity undefined."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import sympy

from derive.expressions import as_expression, without_floats
from numeric.errors import InputError

# Each percentage, with the log odds ratios that it compares.
PERCENTAGES = {
    "marginal_percent": ("marginal_unadjusted", "marginal_adjusted"),
    "conditional_percent": ("conditional_unadjusted", "conditional_adjusted"),
    "ipw_percent": ("marginal_unadjusted", "ipw_adjusted"),
    "khb_percent": ("khb_reduced", "khb_full"),
}
# In a table of floats, a log odds ratio this small is the rounding of the entries.
ROUNDING = 1e-14


class UndefinedError(InputError):
    """The table is valid, but this quantity of it does not exist. The message says why."""


@dataclass(frozen=True)
class Cell:
    """The people with X = x and Z = z. Entries are exact; an empty cell has weight 0 and no risk."""

    x: int
    z: int
    weight: sympy.Expr
    known_risk: sympy.Expr | None

    def __str__(self) -> str:
        return f"cell [{self.x}][{self.z}] (X={self.x}, Z={self.z})"

    @property
    def empty(self) -> bool:
        return self.known_risk is None

    @property
    def risk(self) -> sympy.Expr:
        if self.known_risk is None:
            raise UndefinedError(f"{self} is empty")
        return self.known_risk

    @cached_property
    def complement(self) -> sympy.Expr:
        """1 - risk over one denominator, so that odds/(1 + odds) gives its odds back."""
        return 1 - self.risk if self.risk.is_Atom else sympy.together(1 - self.risk)

    @cached_property
    def odds(self) -> sympy.Expr:
        if self.risk == 0 or self.complement == 0:
            raise UndefinedError(f"{self} has a risk of {self.risk}, so its log odds are infinite")
        odds = self.risk / self.complement
        return odds if self.risk.is_Atom else min(odds, sympy.cancel(odds), key=sympy.count_ops)


def read_grid(name: str, grid: Any) -> list[list[Any]]:
    """Return `grid` as two lists of equal length, one for each value of X."""
    if hasattr(grid, "to_numpy"):
        grid = grid.to_numpy()
    if hasattr(grid, "tolist"):
        grid = grid.tolist()
    try:
        rows = [list(row) for row in grid]
    except TypeError:
        rows = []
    if len(rows) != 2 or not rows[0] or any(isinstance(part, Mapping | Set) for part in (grid, *grid)):
        raise InputError(f"{name} must be indexed [x][z]: two rows, X=0 then X=1, with an entry for each Z.")
    if len(rows[0]) != len(rows[1]):
        raise InputError(f"The rows of {name} differ in length: {len(rows[0])} and {len(rows[1])}.")
    return rows


def read_pairs(**grids: Any) -> list[list[tuple[Any, Any]]]:
    """Return two grids of one shape as one grid of pairs."""
    first, second = (read_grid(name, grid) for name, grid in grids.items())
    if len(first[0]) != len(second[0]):
        names = " and ".join(grids)
        raise InputError(f"{names} differ in their levels of Z: {len(first[0])} and {len(second[0])}.")
    return [list(zip(*rows, strict=True)) for rows in zip(first, second, strict=True)]


def read_cell(x: int, z: int, given_risk: Any, given_weight: Any) -> Cell:
    weight = without_floats(as_expression(f"weight[{x}][{z}]", given_weight))
    if weight.is_negative:
        raise InputError(f"weight[{x}][{z}] must be 0 or more, got {given_weight}.")
    if weight.is_zero and _is_missing(given_risk):
        return Cell(x, z, weight, None)
    risk = without_floats(as_expression(f"risk[{x}][{z}]", given_risk))
    if risk.is_negative or (1 - risk).is_negative:
        raise InputError(f"risk[{x}][{z}] must be from 0 to 1, got {given_risk}.")
    return Cell(x, z, weight, None if weight.is_zero else risk)


def _is_missing(value: object) -> bool:
    return value is None or value is sympy.nan or (isinstance(value, Real) and value != value)


def is_float(entry: object) -> bool:
    return not _is_missing(entry) and as_expression("entry", entry).has(sympy.Float)
