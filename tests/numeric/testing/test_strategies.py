import math

import numpy as np
import pytest
from hypothesis import given, settings

import numeric
from numeric.testing import strategies
from numeric.testing.search import sample

quick = settings(max_examples=25)


@pytest.mark.parametrize("bounds", [(-30, 30), (-800, -1e-3), (2, 2), (0, 0), (0, 1e-20), (-1e308, 1e308)])
def test_predictors_stay_in_range(bounds):
    assert all(bounds[0] <= value <= bounds[1] for value in sample(strategies.predictors(*bounds), 40))


def test_both_scales_and_both_signs_are_drawn():
    etas, sds = sample(strategies.predictors(), 300), sample(strategies.spreads(), 300)
    for low, high in [(-30, -15), (-1e-3, -1e-12), (1e-12, 1e-3), (15, 30)]:
        assert sum(low < eta < high for eta in etas) >= 3
    for low, high in [(1e-12, 1e-6), (1e-6, 0.1), (5, 10)]:
        assert sum(low < sd < high for sd in sds) >= 3
    assert 0 in sds
    assert all(sd == 0 or sd**2 > 0 for sd in sds)


@quick
@given(strategies.discrete_laws(max_size=4, largest=2))
def test_discrete_laws_are_centred_and_not_degenerate(law):
    assert law.mean == 0
    assert law.own_sd > 0
    assert 2 <= len(law.components) <= 4
    assert max(map(abs, law.parameters["values"])) <= 2


@pytest.mark.parametrize("singular", [True, False])
def test_covariance_matrices(singular):
    for matrix in sample(strategies.covariance_matrices(3, singular=singular), 40):
        assert (matrix == matrix.T).all()
        assert np.linalg.eigvalsh(matrix)[0] > -1e-14
        assert matrix.diagonal().max() <= 9 + 1e-12
        assert (np.linalg.matrix_rank(matrix) < 3) == singular


@quick
@given(strategies.confounding_tables(3, independent=True))
def test_confounding_tables(table):
    assert all(0 < risk < 1 for row in table.risk for risk in row)
    assert np.linalg.matrix_rank(table.weight) == 1
    frame = table.frame()
    assert frame["count"].sum() == np.sum(table.weight)
    assert frame["count"] @ frame["y"] == np.sum(table.events)


@pytest.mark.parametrize("independent", [False, True])
def test_confounding_tables_of_any_shape(independent):
    drawn = strategies.confounding_tables(2, exposures=3, categories=4, max_count=9, independent=independent)
    for table in sample(drawn, 15):
        assert np.shape(table.counts) == np.shape(table.risk) == (3, 2, 4)
        assert np.min(table.counts) >= 1
        assert np.max(table.weight) <= 9
        assert not independent or np.linalg.matrix_rank(table.weight) == 1


@pytest.mark.parametrize(
    "make",
    [
        lambda: strategies.predictors(1, 0),
        lambda: strategies.predictors(0, math.nan),
        lambda: strategies.spreads(-1, 1),
        lambda: strategies.confounding_tables(exposures=1),
        lambda: strategies.confounding_tables(categories=5, max_count=4),
    ],
)
def test_bad_ranges(make):
    with pytest.raises(numeric.InputError):
        make()
