"""The habits that the six float64 functions share."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import numeric
from numeric import InputError, marginal_contrast, marginal_mean
from numeric.broadcasting import CHUNK

# m at (eta, sd) = (2, 1), (0.5, 1), (2, 2.5) and (0.5, 2.5), from values.csv.
KNOWN = np.array([[0.8445374814698765, 0.6020271328167502], [0.7440603161105535, 0.5652366280850744]])


def test_a_scalar_gives_a_scalar():
    for eta in (2, 2.0, np.float32(2), np.int8(2), np.array(2)):
        result = marginal_mean(eta, sd=1)
        assert isinstance(result, float)
        assert result == pytest.approx(KNOWN[0, 0], rel=1e-14, abs=0)


def test_broadcasting():
    np.testing.assert_allclose(marginal_mean([2, 0.5], sd=[[1], [2.5]]), KNOWN, rtol=1e-14)
    np.testing.assert_allclose(marginal_mean(2, var=(1, 6.25)), KNOWN[:, 0], rtol=1e-14)
    assert marginal_mean(2, sd=[[1]]).shape == (1, 1)
    assert marginal_mean(np.empty((0, 3)), sd=1).shape == (0, 3)
    assert marginal_contrast([[0], [1]], [1, 2, 3], sd=1).shape == (2, 3)


def test_strided_and_read_only_input_over_several_chunks():
    eta = np.broadcast_to(np.float32([0.5, 2])[::-1], (CHUNK, 2, 2))
    expected = np.broadcast_to(KNOWN, eta.shape)
    np.testing.assert_allclose(marginal_mean(eta, sd=[[1], [2.5]]), expected, rtol=1e-14)
    np.testing.assert_allclose(marginal_mean(eta.T, sd=1)[:, 0], expected.T[:, 0], rtol=1e-14)


def test_pandas_labels_are_kept():
    eta = pd.Series([2, None], index=["a", "b"], name="eta", dtype="Float64")
    expected = pd.Series([KNOWN[0, 0], np.nan], index=["a", "b"], name="eta")
    pd.testing.assert_series_equal(marginal_mean(eta, sd=1), expected)
    assert list(marginal_mean(2, sd=pd.Series([1, 2.5], index=[7, 3])).index) == [7, 3]
    frame = pd.DataFrame({"x": [2, 2], "y": [0.5, 0.5]}, index=[7, 3])
    expected = pd.DataFrame(KNOWN, [7, 3], ["x", "y"])
    pd.testing.assert_frame_equal(marginal_mean(frame, sd=[[1], [2.5]]), expected)


def test_two_series_are_matched_by_label():
    result = marginal_mean(pd.Series({"a": 2, "b": 0.5}), sd=pd.Series({"b": 2.5, "a": 1, "c": 1}))
    pd.testing.assert_series_equal(result, pd.Series({"a": KNOWN[0, 0], "b": KNOWN[1, 1], "c": np.nan}))


def test_xarray_dimensions_are_matched_by_name():
    xarray = pytest.importorskip("xarray")
    eta, sd = xarray.DataArray([2, 0.5], {"x": ["a", "b"]}), xarray.DataArray([1, 2.5], dims="draw")
    expected = xarray.DataArray(KNOWN.T, eta.coords, dims=["x", "draw"])
    xarray.testing.assert_allclose(marginal_mean(eta, sd=sd), expected, rtol=1e-14)


def test_a_mask_is_kept():
    result = marginal_mean([2, 0.5], sd=np.ma.masked_less([1, -99], 0))
    assert result.mask.tolist() == [False, True]
    assert result[0] == pytest.approx(KNOWN[0, 0], rel=1e-14, abs=0)


def test_other_links_and_laws_are_reached():
    assert numeric.marginal_predictor(2, var=3, link="probit") == pytest.approx(1, rel=1e-14, abs=0)
    two_points = numeric.Discrete([-1, 1], [0.5, 0.5])
    assert marginal_mean([0, 1], law=two_points) == pytest.approx([0.5, 0.6904], abs=5e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "Give the spread"),
        ({"sd": 1, "var": 1}, "not both"),
        ({"sd": -1.5}, "sd must be 0 or more, got -1.5. For a variance, pass var=."),
        ({"var": [1, np.nan, -2]}, "var must be 0 or more, got -2"),
        ({"sd": np.inf}, "sd must be at most"),
        ({"sd": [1, 2]}, r"eta has shape \(3,\), sd has shape \(2,\)"),
        ({"sd": "wide"}, "sd must be real numbers"),
        ({"sd": np.array([1j])}, "sd must be real numbers"),
        ({"sd": 1, "law": numeric.Discrete([-1, 1], [0.5, 0.5])}, "carries its own spread"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        marginal_mean([0, 1, 2], **arguments)


def test_threads_agree_with_one_thread():
    eta = np.linspace(-20, 20, 30_000)
    spreads = np.linspace(0.1, 12, 48)
    with ThreadPoolExecutor(6) as pool:
        threaded = list(pool.map(lambda sd: marginal_mean(eta, sd=sd), spreads))
    np.testing.assert_array_equal(threaded, [marginal_mean(eta, sd=sd) for sd in spreads])


def test_working_memory_does_not_grow_with_the_input():
    eta = np.zeros(3_000_000, np.float32)
    marginal_mean(eta[:1], sd=1)
    tracemalloc.start()
    out = marginal_mean(eta, sd=np.broadcast_to(0.1, eta.shape))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - out.nbytes < 4e6


def test_import_is_light():
    program = (
        "import sys, numeric; assert not {'sympy', 'numba'} & set(sys.modules)\n"
        "import numpy; numpy.seterr(all='raise')\n"
        "print(numeric.marginal_mean(2, sd=1)); assert 'sympy' not in sys.modules"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert float(run.stdout or "nan") == pytest.approx(KNOWN[0, 0], rel=1e-14, abs=0), run.stderr
