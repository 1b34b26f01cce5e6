"""Hypothesis strategies for the inputs of mixed models."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from hypothesis import strategies as st

from numeric.arrays import FloatArray
from numeric.errors import InputError
from numeric.testing.search import shares

if TYPE_CHECKING:
    import pandas as pd

    from numeric.model.laws import Discrete

__all__ = ["confounding_tables", "covariance_matrices", "discrete_laws", "predictors", "spreads"]

# Logarithmic draws reach down to 10**-DECADES, or that far below a range that ends before 1.
DECADES = 12


def predictors(low: float = -30, high: float = 30) -> st.SearchStrategy[float]:
    """Draw a linear predictor from [low, high], on the linear and the logarithmic scale, ends included.

    >>> from hypothesis import given
    >>> @given(predictors(-5, 5))
    ... def test_range(eta):
    ...     assert -5 <= eta <= 5
    """
    if not -math.inf < low <= high < math.inf:
        raise InputError(f"A range must be finite, with its low end first, got ({low}, {high}).")
    low, high = float(low), float(high)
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
    if low < 0:
        raise InputError(f"A spread must be 0 or more, got {low}.")
    return predictors(low, high).map(lambda sd: sd if sd > 1e-100 else float(low))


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
class ConfoundingTable:
    """Counts of a binary outcome, indexed [x][z] by a binary exposure x and a confounder z."""

    events: list[list[int]]
    weight: list[list[int]]

    @property
    def risk(self) -> list[list[Fraction]]:
        """Pr(Y = 1 | x, z), exactly: `derive.khb.Table(risk=t.risk, weight=t.weight)` takes it."""
        return [list(map(Fraction, *row)) for row in zip(self.events, self.weight, strict=True)]

    def frame(self) -> "pd.DataFrame":
        """Return the columns y, x, z and count, for `numeric.confounding`."""
        import pandas as pd

        rows = [
            (y, x, z, events if y else self.weight[x][z] - events)
            for x in (0, 1)
            for z, events in enumerate(self.events[x])
            for y in (0, 1)
        ]
        return pd.DataFrame(rows, columns=["y", "x", "z", "count"])


@st.composite
def confounding_tables(
    draw: st.DrawFn, levels: int = 2, *, max_count: int = 500, independent: bool = False
) -> ConfoundingTable:
    """Draw a table whose confounder has `levels` levels, with both outcomes in every stratum.

    A stratum holds at most `max_count` people. `independent=True` makes x and z exactly independent.
    """
    return build_table(lambda low, high: draw(st.integers(low, high)), levels, max_count, independent)


def build_table(
    count: Callable[[int, int], int], levels: int, max_count: int, independent: bool
) -> ConfoundingTable:
    """Return such a table, taking each of its numbers from `count(low, high)`."""
    if independent:
        side = math.isqrt(max_count)
        factors = [count(2, max(side, 2)) for _ in range(levels)]
        sizes = [count(1, side) for _ in (0, 1)]
        weight = [[size * factor for factor in factors] for size in sizes]
    else:
        weight = [[count(2, max_count) for _ in range(levels)] for _ in (0, 1)]
    return ConfoundingTable([[count(1, total - 1) for total in row] for row in weight], weight)
