"""Hypothesis strategies for the inputs of mixed models."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from hypothesis import strategies as st

from numeric.arguments import checked_range, whole_number
from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.testing.search import shares

if TYPE_CHECKING:
    import pandas as pd

    from numeric.model.laws import Discrete

__all__ = ["confounding_tables", "covariance_matrices", "discrete_laws", "predictors", "spreads"]

# Logarithmic draws reach down to 10**-DECADES, or that far below a range that ends before 1.
DECADES = 12
LARGEST = sys.float_info.max
_MOST_LEVELS = 10_000


def predictors(low: float = -30, high: float = 30) -> st.SearchStrategy[float]:
    """Draw a linear predictor from [low, high], on the linear and the logarithmic scale, ends included.

    >>> from hypothesis import given
    >>> @given(predictors(-5, 5))
    ... def test_range(eta):
    ...     assert -5 <= eta <= 5
    """
    low, high = checked_range("The range", (low, high), -LARGEST, LARGEST)
    # st.floats favours special values, so the other two draw their position from an even grid.
    return st.one_of(
        st.floats(low, high, allow_subnormal=False),
        shares().map(lambda share: low * (1 - share) + high * share),
        shares().map(lambda share: logarithmic_value(share, low, high)),
    ).map(lambda value: min(max(value, low), high))


def logarithmic_value(share: float, low: float, high: float) -> float:
    """Map [0, 1] onto [low, high], so that each decade on either side of 0 gets an equal share."""
    if low < 0 < high:
        share, low, high = (2 * share, 0, high) if share <= 0.5 else (2 * share - 1, low, 0)
    largest = max(-low, high)
    least = max(low, -high, min(largest, 1) * 10.0**-DECADES)
    return math.copysign(largest * (least / largest) ** share, low + high) if largest else 0.0


def spreads(low: float = 0, high: float = 10) -> st.SearchStrategy[float]:
    """Draw a standard deviation from [low, high], on both scales. Square it for a variance.

    Nothing between 0 and 1e-100 is drawn, so that the square never underflows.
    """
    low, high = checked_range("The range of a spread", (low, high), 0, LARGEST)
    return predictors(low, high).map(lambda sd: sd if sd > 1e-100 else low)


@st.composite
def discrete_laws(draw: st.DrawFn, max_size: int = 6, largest: float = 5) -> "Discrete":
    """Draw a `numeric.Discrete` with mean 0 on 2 to `max_size` distinct values, none beyond ±`largest`."""
    from numeric.model.laws import Discrete

    steps = draw(st.lists(st.integers(-100, 100), min_size=2, max_size=max_size, unique=True))
    weights = draw(st.lists(st.integers(1, 100), min_size=len(steps), max_size=len(steps)))
    probabilities = [Fraction(weight, sum(weights)) for weight in weights]
    mean = sum(step * probability for step, probability in zip(steps, probabilities, strict=True))
    return Discrete([(step - mean) * Fraction(largest) / 200 for step in steps], probabilities)


@st.composite
def covariance_matrices(
    draw: st.DrawFn, size: int | None = None, *, max_sd: float = 3, singular: bool | None = None
) -> FloatArray:
    """Draw a symmetric positive semi-definite matrix with `size` rows (by default, 1 to 4).

    `singular=True` draws only matrices short of full rank, `False` only positive definite ones.
    """
    size = draw(st.integers(1, 4)) if size is None else size
    rank = draw(st.integers(size if singular is False else 0, size - 1 if singular else size))
    factor = np.zeros((size, size))
    for row in range(size):
        for column in range(min(row + 1, rank)):
            factor[row, column] = draw(st.integers(1, 8) if row == column else st.integers(-8, 8))
        if length := np.linalg.norm(factor[row]):
            factor[row] *= draw(spreads(max_sd / 100, max_sd)) / length
    factor = factor[draw(st.permutations(range(size)))]
    return factor @ factor.T


@dataclass(frozen=True)
class CountTable:
    """Numbers of people, indexed [x][z][y] by the exposure, a confounder and the outcome."""

    counts: list[list[list[int]]]

    @property
    def weight(self) -> list[list[int]]:
        return [list(map(sum, row)) for row in self.counts]

    @property
    def events(self) -> list[list[int]]:
        """The numbers with Y above 0."""
        return [[sum(cell[1:]) for cell in row] for row in self.counts]

    @property
    def risk(self) -> list[list[Any]]:
        """Pr(Y = 1 | x, z) exactly, or with more categories the risk of each: `derive.khb.Table` takes it."""
        risks = [[[Fraction(count, sum(cell)) for count in cell] for cell in row] for row in self.counts]
        return [[cell[1] if len(cell) == 2 else cell for cell in row] for row in risks]

    def frame(self) -> "pd.DataFrame":
        """Return the columns y, x, z and count, for `numeric.confounding`."""
        import pandas as pd

        rows = [(y, x, z, self.counts[x][z][y]) for x, z, y in np.ndindex(np.shape(self.counts))]
        return pd.DataFrame(rows, columns=["y", "x", "z", "count"])


def confounding_tables(
    levels: int = 2,
    *,
    exposures: int = 2,
    categories: int = 2,
    max_count: int = 500,
    independent: bool = False,
) -> st.SearchStrategy[CountTable]:
    """Draw a table whose confounder has `levels` levels, with every outcome category in every stratum.

    A stratum holds at most `max_count` people. `independent=True` makes x and z exactly independent.
    """
    shape = (
        whole_number("exposures", exposures, 2, _MOST_LEVELS),
        whole_number("levels", levels, 1, _MOST_LEVELS),
        whole_number("categories", categories, 2, _MOST_LEVELS),
    )
    if max_count < categories:
        raise InputError(
            f"max_count must allow one person in each of {categories} categories, got {max_count}."
        )
    return count_tables(st.integers, shape, max_count, independent)


@st.composite
def count_tables(
    draw: st.DrawFn,
    numbers: Callable[[int, int], st.SearchStrategy[int]],
    shape: tuple[int, int, int],
    max_count: int,
    independent: bool,
) -> CountTable:
    """Draw such a table, taking each of its numbers from `numbers(low, high)`."""
    exposures, levels, categories = shape
    if independent:
        side = max(math.isqrt(max_count), categories)
        factors = [draw(numbers(categories, side)) for _ in range(levels)]
        sizes = [draw(numbers(1, min(side, max_count // side))) for _ in range(exposures)]
        weight = [[size * factor for factor in factors] for size in sizes]
    else:
        weight = [[draw(numbers(categories, max_count)) for _ in range(levels)] for _ in range(exposures)]

    def divided(people: int) -> list[int]:
        later: list[int] = []
        for unfilled in range(categories - 1, 0, -1):
            later.append(draw(numbers(1, people - sum(later) - unfilled)))
        return [people - sum(later), *later]

    return CountTable([list(map(divided, row)) for row in weight])
