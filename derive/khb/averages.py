"""Averages over the confounder within one row of a table, and the odds ratios that they give."""

from collections.abc import Callable, Sequence

import sympy

from derive.expressions import vanishes
from derive.khb.cells import Cell, UndefinedError
from numeric.outcomes import Categories, Event

Row = Sequence[Cell]
Weights = Sequence[sympy.Expr]


def shares(row: Row) -> Weights:
    """Return Pr(z | X=x)."""
    if all(cell.empty for cell in row):
        raise UndefinedError(f"{row[0]} is empty, as is every cell with X={row[0].x}")
    total = sympy.Add(*(cell.weight for cell in row))
    return [cell.weight / total for cell in row]


def inverse_probability(cell: Cell, level_size: sympy.Expr) -> sympy.Expr:
    if cell.empty:
        raise UndefinedError(f"{cell} is empty")
    return level_size / cell.weight


def reweighted(row: Row, level_sizes: Weights) -> Weights:
    """Return the sizes of the cells once each person counts 1/Pr(X | Z)."""
    pairs = zip(row, level_sizes, strict=True)
    return [size if size.is_zero else cell.weight * inverse_probability(cell, size) for cell, size in pairs]


def average(row: Row, weights: Weights, value: Callable[[Cell], sympy.Expr]) -> sympy.Expr:
    terms = [(w, value(cell)) for w, cell in _weighted(row, weights)]
    if len({each for _, each in terms}) == 1:
        return terms[0][1]
    total = sympy.Add(*weights)
    total = total if total.is_Atom else sympy.together(total)
    return sympy.Add(*(w / total * each for w, each in terms))


def mean_risk(row: Row, weights: Weights, categories: Categories) -> sympy.Expr:
    return average(row, weights, lambda cell: cell.risk(categories))


def pooled_odds(row: Row, weights: Weights, event: Event) -> sympy.Expr:
    """Return the odds of the average risk, as Σ w P / Σ w (1 - P), which keeps its digits near P = 1."""
    require_someone(row, weights, *event)
    pairs = _weighted(row, weights)
    if len({tuple(map(cell.risk, event)) for _, cell in pairs}) == 1:
        return pairs[0][1].odds(event)
    inside, outside = (sympy.Add(*(w * cell.risk(side) for w, cell in pairs)) for side in event)
    return inside / outside


def require_someone(row: Row, weights: Weights, *sides: Categories) -> None:
    cells = [cell for _, cell in _weighted(row, weights)]
    for side in sides:
        if all(cell.risk(side) == 0 for cell in cells):
            raise UndefinedError(f"{cells[0].lacking(side)}, as has everyone with X={cells[0].x}")


def quotient(top: sympy.Expr, bottom: sympy.Expr) -> sympy.Expr:
    """Divide odds, merging the exponentials that a logit model leaves in them."""
    ratio = top / bottom
    return sympy.powsimp(ratio, combine="exp") if ratio.has(sympy.exp) else ratio


def log_odds_ratio(control: sympy.Expr, treated: sympy.Expr) -> sympy.Expr:
    """Write it as one logarithm where the control's odds cancel, and otherwise as a difference of logits."""
    ratio = quotient(treated, control)
    if control.free_symbols & ratio.free_symbols:
        return sympy.log(treated) - sympy.log(control)
    return sympy.log(ratio)


def settled(value: sympy.Expr) -> sympy.Expr:
    """Write as 0 a sum of logarithms that cancel."""
    return sympy.S.Zero if vanishes(value) else value


def _weighted(row: Row, weights: Weights) -> list[tuple[sympy.Expr, Cell]]:
    """Leave out the cells of no weight, of which nothing may be asked."""
    return [(w, cell) for w, cell in zip(weights, row, strict=True) if w != 0]
