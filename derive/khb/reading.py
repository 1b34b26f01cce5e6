"""From the grids that users give to exact cells."""

from collections.abc import Iterable, Mapping, Set
from itertools import pairwise
from numbers import Real
from typing import Any

import sympy

from derive.expressions import as_expression, vanishes, without_floats
from derive.khb.cells import Cell, one_fraction
from derive.khb.study import ROUNDING, Confounders
from numeric.arguments import one_of
from numeric.errors import InputError
from numeric.outcomes import OUTCOME_TYPES

Grid = list[list[Any]]


def as_list(given: Any) -> list[Any] | None:
    """Return the items of a list, array, frame or matrix, or None for anything else."""
    if hasattr(given, "to_numpy"):
        given = given.to_numpy()
    if hasattr(given, "tolist"):
        given = given.tolist()
    ordered = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping | Set)
    return list(given) if ordered else None


def read_grid(name: str, grid: Any) -> Grid:
    """Return `grid` as lists of equal length, one for each level of X."""
    rows = [as_list(row) or [] for row in as_list(grid) or []]
    if len(rows) < 2 or not all(rows):
        raise InputError(
            f"{name} must be indexed [x][z]: two rows or more, from X=0 on, with an entry for each Z."
        )
    for row in rows:
        if len(row) != len(rows[0]):
            raise InputError(f"The rows of {name} differ in length: {len(rows[0])} and {len(row)}.")
    return rows


def read_pairs(**grids: Any) -> Grid:
    """Return two grids of one shape as one grid of pairs."""
    first, second = (read_grid(name, grid) for name, grid in grids.items())
    for variable, one, other in (("X", first, second), ("Z", first[0], second[0])):
        if len(one) != len(other):
            names = " and ".join(grids)
            raise InputError(f"{names} differ in their levels of {variable}: {len(one)} and {len(other)}.")
    return [list(zip(*rows, strict=True)) for rows in zip(first, second, strict=True)]


def read_entry(place: str, given: Any, outcome_type: str, listing: str = "category") -> dict[str, sympy.Expr]:
    """Return a cell's numbers by their places: one if the outcome is binary, else one for each `listing`."""
    items = as_list(given)
    if one_of("outcome_type", outcome_type, OUTCOME_TYPES) == "binary":
        if items is not None:
            raise InputError(f"{place} is a list. Pass outcome_type='ordered' or 'multinomial'.")
        return {place: as_expression(place, given)}
    if not items:
        raise InputError(f"{place} must list a number for each {listing}, as the outcome is {outcome_type}.")
    return {f"{place}[{y}]": as_expression(f"{place}[{y}]", item) for y, item in enumerate(items)}


def _is_negative(value: sympy.Expr) -> bool:
    """SymPy would find the sign of a fraction by deduction and floating point, which is slow."""
    return bool(value.p < 0 if value.is_Rational else value.is_negative)


def read_cell(x: int, z: int, outcome_type: str, given_risk: Any, given_weight: Any) -> Cell:
    weight = without_floats(as_expression(f"weight[{x}][{z}]", given_weight))
    if _is_negative(weight):
        raise InputError(f"weight[{x}][{z}] must be 0 or more, got {given_weight}.")
    if weight.is_zero and is_missing(given_risk):
        return Cell(x, z, weight, ())
    given = read_entry(f"risk[{x}][{z}]", given_risk, outcome_type)
    risks = list(map(without_floats, given.values()))
    for place, risk in zip(given, risks, strict=True):
        if _is_negative(risk) or _is_negative(1 - risk):
            raise InputError(f"{place} must be from 0 to 1, got {sympy.sstr(given[place], full_prec=False)}.")
    if weight.is_zero:
        return Cell(x, z, weight, ())
    if outcome_type == "binary":
        return Cell(x, z, weight, (1 - risks[0], risks[0]))
    total = one_fraction(sympy.Add(*risks))
    if not vanishes(total - 1, ROUNDING * has_floats(given_risk)):
        raise InputError(
            f"risk[{x}][{z}] must add up to 1 over every category, got {sympy.Add(*given.values())}. "
            "For counts, use Table.from_counts."
        )
    return Cell(x, z, weight, tuple(risk / total if total.is_Rational else risk for risk in risks))


def risks_of_counts(place: str, outcome_type: str, events: Any, total: Any) -> tuple[Any, sympy.Expr]:
    """Return a cell's risk entry and its size. Without `total`, the counts cover every category."""
    counts = list(map(without_floats, read_entry(f"events{place}", events, outcome_type).values()))
    counted = sympy.Add(*counts)
    size = counted if total is None else without_floats(as_expression(f"totals{place}", total))
    if any(map(_is_negative, [*counts, size - counted])):
        limit = "0 or more" if total is None else f"from 0 to its total {total}"
        raise InputError(f"events{place} must be {limit}, got {events}.")
    if outcome_type != "binary" and not vanishes(size - counted):
        raise InputError(f"events{place} must count every category, and so add up to its total {total}.")
    if size.is_zero:
        return None, size
    return counts[0] / size if outcome_type == "binary" else [count / size for count in counts], size


def risks_of_log_odds(place: str, given: Any, outcome_type: str) -> Any:
    """Return a cell's risk entry from the log odds of each cut, or of each category after the baseline."""
    if is_missing(given):
        return None
    listing = "cut" if outcome_type == "ordered" else "category after the baseline"
    odds = [
        sympy.exp(without_floats(each)) for each in read_entry(place, given, outcome_type, listing).values()
    ]
    if outcome_type == "multinomial":
        return [each / sympy.Add(1, *odds) for each in (1, *odds)]
    tails = [each / (1 + each) for each in odds]
    if outcome_type == "binary":
        return tails[0]
    if any((later / earlier - 1).is_positive for earlier, later in pairwise(odds)):
        raise InputError(f"{place} lists logit Pr(Y ≥ 1), logit Pr(Y ≥ 2), ..., so cannot rise, got {given}.")
    return [upper - lower for upper, lower in zip([1, *tails], [*tails, 0], strict=True)]


def read_confounders(given: Any, levels: int) -> Confounders:
    """Number each confounder's values in order of appearance."""
    if given is None:
        return {}
    if not hasattr(given, "items") or not len(given):
        raise InputError("confounders must map each name to its value at each level of Z.")
    numbered = {}
    for name, column in given.items():
        values = as_list(column) or []
        if len(values) != levels or any(map(is_missing, values)):
            raise InputError(f"confounders[{name!r}] must list a value for each of the {levels} levels of Z.")
        numbered[str(name)] = tuple(map(values.index, values))
    first: dict[tuple[int, ...], int] = {}
    for z, combination in enumerate(zip(*numbered.values(), strict=True)):
        if first.setdefault(combination, z) != z:
            raise InputError(
                f"The confounders do not tell Z={first[combination]} from Z={z}. Add one that does."
            )
    return numbered


def is_missing(value: object) -> bool:
    if items := as_list(value):
        return all(map(is_missing, items))
    return value is None or value is sympy.nan or (isinstance(value, Real) and value != value)


def has_floats(given: object) -> bool:
    if (items := as_list(given)) is not None:
        return any(map(has_floats, items))
    return not is_missing(given) and as_expression("entry", given).has(sympy.Float)
