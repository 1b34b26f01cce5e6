"""Exact tables against `numeric.confounding`, which fits the same counts by methods of its own."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import numeric
from derive.khb import Table
from numeric.testing.strategies import CountTable

CONFOUNDERS = {"a": [0, 0, 0, 1, 1, 1], "b": [0, 1, 2, 0, 1, 2]}
SIZES = np.random.default_rng(1).integers(1, 6, (3, 6))


def both(counts, outcome_type, reference=0, scale="odds"):
    """Return the estimates of the table and of the fits, by exposure, outcome and name."""
    frame = CountTable(counts).frame()
    frame = frame.join(pd.DataFrame(CONFOUNDERS), on="z")
    shared = {"outcome_type": outcome_type, "reference": reference, "scale": scale}
    saturated = {"outcome_model": "saturated", "propensity_model": "saturated"}
    fits = numeric.confounding(
        frame, "y", "x", ["a", "b"], ["x", "b"], "count", shapley=True, rows="all", **shared, **saturated
    )
    table = Table.from_counts(counts, confounders=CONFOUNDERS, **shared)
    exact = {
        (c.exposure, c.outcome, name): value for c in table.comparisons for name, value in c.estimates.items()
    }
    fitted = {}
    for name, row in fits.iterrows():
        name = name[-1] if isinstance(name, tuple) else name
        # KHB's coefficient for an ordered outcome has no cut of its own.
        for outcome in range(1, len(counts[0][0])) if pd.isna(row.outcome) else [int(row.outcome)]:
            fitted[int(row.exposure), outcome, name] = row.estimate
    return exact, fitted


def assert_agree(exact, fitted, families):
    keys = [key for key in exact if key[2].startswith(families)]
    assert keys
    for key in keys:
        expected = pytest.approx(fitted.get(key, math.nan), rel=1e-6, abs=1e-7, nan_ok=True)
        assert float(exact[key]) == expected, key


@pytest.mark.parametrize(
    ("outcome_type", "reference", "scale"),
    [
        ("ordered", 0, "odds"),
        ("ordered", 2, "risk"),
        ("multinomial", 1, "odds"),
        ("multinomial", 0, "difference"),
    ],
)
def test_marginal_conditional_and_weighted_estimates_and_shares(outcome_type, reference, scale):
    counts = np.random.default_rng(reference).integers(5, 90, (3, 6, 3)).tolist()
    assert_agree(*both(counts, outcome_type, reference, scale), ("marginal", "conditional", "ipw"))


@pytest.mark.parametrize("outcome_type", ["ordered", "multinomial"])
def test_khb_and_its_shares_where_the_model_fits(outcome_type):
    def cell(x, z):
        a, b = CONFOUNDERS["a"][z], CONFOUNDERS["b"][z]
        if outcome_type == "multinomial":
            odds = [1, [1, 2, 5][x] * 3**a * [1, 2, 1][b], [2, 1, 3][x] * 2**a * [1, 3, 4][b]]
            return [int(10 * SIZES[x][z] * each) for each in odds]
        odds = [1, 2, 3][x] * 2**a * [1, 3, 2][b]
        upper, top = Fraction(odds, 1 + odds), Fraction(odds, 4 + odds)
        return [int(SIZES[x][z] * (1 + odds) * (4 + odds) * p) for p in (1 - upper, upper - top, top)]

    exact, fitted = both([[cell(x, z) for z in range(6)] for x in range(3)], outcome_type, reference=1)
    assert not any(math.isnan(value) for value in exact.values())
    assert_agree(exact, fitted, "khb")


def test_both_withhold_the_same_estimates():
    counts = np.random.default_rng(5).integers(5, 90, (3, 6, 3)).tolist()
    counts[1][4] = [0, 0, 0]
    counts[2][1][2] = 0
    exact, fitted = both(counts, "multinomial")
    assert math.isnan(exact[1, 1, "marginal_adjusted"])
    assert math.isnan(exact[2, 2, "conditional_adjusted"])
    assert_agree(exact, fitted, ("marginal", "conditional", "ipw"))
