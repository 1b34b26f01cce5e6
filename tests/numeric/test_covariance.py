import re

import numpy as np
import pytest
from hypothesis import given, settings

from numeric.covariance import checked_covariance, covariance_root
from numeric.errors import InputError
from numeric.testing.strategies import covariance_matrices


@settings(max_examples=40)
@given(covariance_matrices(singular=True))
def test_the_root_squares_back_without_null_directions(matrix):
    root = covariance_root(checked_covariance("cov", matrix))
    assert root.shape[1] < len(matrix)
    np.testing.assert_allclose(root @ root.T, matrix, atol=1e-13)


def test_a_small_variance_is_not_mistaken_for_none():
    matrix = np.array([[1e12, 0.5], [0.5, 1e-12]])
    root = covariance_root(checked_covariance("cov", matrix))
    np.testing.assert_allclose(root @ root.T, matrix, rtol=1e-14)


def test_rounding_is_mended():
    mended = checked_covariance("cov", [[1, 0.3333334], [0.3333333, 0.1111111]])
    assert mended[0, 1] == mended[1, 0]
    assert np.linalg.eigvalsh(mended)[0] > -1e-16


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([1, 2], "square matrix"),
        ([[1, 0], [0]], "real numbers"),
        ([[1, np.nan], [np.nan, 1]], "cov[0][1] must be finite"),
        ([[1, 0], [0, -1e-20]], "the variance cov[1][1]"),
        ([[1, 0.5], [0, 1]], "not symmetric"),
        ([[1e12, 2], [2, 1e-12]], "correlation of 2"),
        ([[0, 0.1], [0.1, 1]], "a variance is"),
        (1.9 * np.eye(3) - 0.9, "eigenvalue of -0.8"),
    ],
)
def test_bad_matrices_name_their_fault(matrix, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        checked_covariance("cov", matrix)
