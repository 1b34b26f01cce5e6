import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog
from scipy.special import expit

import numeric


@pytest.fixture
def people():
    random = np.random.default_rng(1)
    size = 600
    age, dose = random.normal(size=(2, size))
    group = random.choice(["a", "b", "c"], size)
    x = random.random(size) < expit(0.6 * age + 0.5 * (group == "b"))
    y = random.random(size) < expit(-0.4 + x + 0.8 * age - 0.6 * (group == "c") + 0.3 * dose + 0.4 * x * age)
    return pd.DataFrame(
        {
            "y": y * 1,
            "x": x * 1,
            "age": age,
            "group": group,
            "dose": dose + 0.5 * age,
            "w": random.uniform(0.5, 3, size),
            "site": random.integers(40, size=size),
        }
    )


@pytest.fixture
def analyse():
    def call(frame, confounders=("age", "group"), exposure="x", **options):
        return numeric.confounding(frame, "y", exposure, confounders, **options)

    return call


@pytest.fixture
def graded():
    """A survey with three exposure levels and a graded outcome. Strata hold two or three clusters."""
    random = np.random.default_rng(2)
    size = 500
    age, dose = random.normal(size=(2, size))
    group, stratum = random.choice(["a", "b", "c"], size), random.integers(3, size=size)
    x = (np.c_[0 * age, 0.5 * age, 0.5 * (group == "b") - 0.3 * dose] + random.gumbel(size=(size, 3))).argmax(
        1
    )
    latent = 0.5 * x + 0.7 * age + 0.4 * dose - 0.5 * (group == "c") + random.logistic(size=size)
    columns = {
        "age": age,
        "dose": dose,
        "group": group,
        "w": random.uniform(0.5, 3, size),
        "stratum": stratum,
    }
    design = {"psu": random.integers(2 + stratum % 2), "sex": random.choice(["f", "m"], size)}
    return pd.DataFrame(
        {"y": np.digitize(latent, [-0.5, 1]), "x": np.array(list("ABC"))[x]} | columns | design
    )


@pytest.fixture
def compare(analyse):
    def call(frame, confounders=("age", "group"), outcome_type="ordered", **options):
        return analyse(frame, confounders, outcome_type=outcome_type, **{"reference": "A"} | options)

    return call


@pytest.fixture
def raised_margins():
    """By linear programming, find the rows of each matrix that some direction raises while it lowers none."""

    def call(matrices):
        margins = sparse.block_diag(matrices)  # The problems are independent, and one call is much quicker.
        rows, columns = margins.shape
        limits = sparse.hstack([-margins, sparse.eye_array(rows)])
        bounds = [(None, None)] * columns + [(0, 1)] * rows
        gains = linprog([0] * columns + [-1] * rows, limits, np.zeros(rows), bounds=bounds).x[columns:]
        return np.split(gains > 0.5, np.cumsum([len(own) for own in matrices])[:-1])

    return call
