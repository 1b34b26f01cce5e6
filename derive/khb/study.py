"""What all the comparisons of a table have in common."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy

from derive.khb.averages import Row, Weights
from derive.khb.cells import Cell, UndefinedError
from numeric.outcomes import Event, events

# In a table of floats, a log odds ratio this small is the rounding of the entries.
ROUNDING = 1e-14
Confounders = Mapping[str, tuple[int, ...]]  # The value of each, at each level of Z.


@dataclass(frozen=True)
class Study:
    rows: Sequence[Row]
    categories: int
    outcome_type: str
    reference: int
    scale: str
    confounders: Confounders
    has_floats: bool
    from_log_odds: bool = False  # If so, rounding was of those, and a risk near 1 has all its digits.
    _margins: dict[tuple[str, ...], "Study"] = field(default_factory=dict, init=False, compare=False)

    @property
    def rounding(self) -> float:
        return ROUNDING * self.has_floats

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row]

    @cached_property
    def level_sizes(self) -> Weights:
        return [sympy.Add(*(cell.weight for cell in column)) for column in zip(*self.rows, strict=True)]

    @cached_property
    def events(self) -> dict[int, Event]:
        """The event of each cut or category that has odds, by its first category."""
        return {own.inside[0]: own for own in events(self.categories, self.outcome_type) if own.outside}

    def reported(self, name: str, exact: Callable[[], Any]) -> Any:
        """Return `exact()`, rounded once if the entries were floats. Its errors name the quantity."""
        try:
            value = exact()
        except UndefinedError as error:
            raise UndefinedError(f"{name} is undefined: {error}.") from None
        return sympy.nfloat(value) if self.has_floats else value

    def margin(self, names: Iterable[str]) -> "Study":
        """Return the table of these confounders alone, summed over the others."""
        kept = tuple(filter(set(names).__contains__, self.confounders))
        if len(kept) == len(self.confounders):
            return self
        if kept not in self._margins:
            # Summing the table that has one confounder more is far less work than summing this one.
            another = next(name for name in self.confounders if name not in kept)
            self._margins[kept] = self.margin((*kept, another))._summed_to(kept)
        return self._margins[kept]

    def _summed_to(self, kept: tuple[str, ...]) -> "Study":
        strata: dict[tuple[int, ...], list[int]] = {}
        for z in range(len(self.rows[0])):
            strata.setdefault(tuple(self.confounders[name][z] for name in kept), []).append(z)
        rows = [
            [_merged([row[z] for z in levels], place) for place, levels in enumerate(strata.values())]
            for row in self.rows
        ]
        return replace(self, rows=rows, confounders=dict(zip(kept, zip(*strata, strict=True), strict=True)))


def _merged(cells: Row, z: int) -> Cell:
    size, occupied = sympy.Add(*(cell.weight for cell in cells)), [cell for cell in cells if not cell.empty]
    people = ([cell.weight * cell.risk((y,)) for y in range(len(cell.risks))] for cell in occupied)
    return Cell(cells[0].x, z, size, tuple(sympy.Add(*counts) / size for counts in zip(*people, strict=True)))
