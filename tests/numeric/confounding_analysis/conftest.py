import numpy as np
import pandas as pd
import pytest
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
