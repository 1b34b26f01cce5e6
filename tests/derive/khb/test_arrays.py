import math

import numpy as np
import pytest
import sympy

from derive.khb import Table, UndefinedError
from numeric.errors import InputError

GENERAL = Table.symbolic()
SYMBOLS = [symbol for grid in (GENERAL.risk, GENERAL.weight) for row in grid for symbol in row]
POINTS = [
    [0.2, 0.9, 0.4, 0.96, 300, 200, 250, 250],
    [0.2, 0.9, 0.4, math.nan, 300, 200, 250, 0],
    [0.2, 0.9, 0.4, 0.5, 300, 200, 250, 0],
    [0.0, 0.9, 0.4, 1.0, 300, 200, 250, 250],
    [0.2, 0.0, 0.4, 0.0, 300, 0, 250, 0],
    [0.3, 0.3, 0.3, 0.3, 7, 11, 13, 17],
    [1e-200, 1e-190, 1 - 2**-40, 0.5, 1, 2, 3, 4],
]


@pytest.mark.parametrize(
    "name", ["marginal_percent", "conditional_unadjusted", "conditional_adjusted", "ipw_adjusted"]
)
def test_arrays_agree_with_tables_of_numbers_even_on_what_is_undefined(name):
    def one_table(point):
        exact = [entry if math.isnan(entry) else sympy.Rational(entry) for entry in point]
        try:
            return float(getattr(Table([exact[0:2], exact[2:4]], [exact[4:6], exact[6:8]]), name))
        except UndefinedError:
            return math.nan

    found = GENERAL.lambdify(name, SYMBOLS)(*np.transpose(POINTS))
    np.testing.assert_allclose(found, list(map(one_table, POINTS)), rtol=1e-12, atol=1e-15)


def test_arguments_broadcast_and_integers_do_not_overflow():
    function = GENERAL.lambdify("marginal_adjusted", SYMBOLS)
    sizes = np.array([[1], [2**62]])
    found = function(0.2, 0.2, [0.2, 0.5, 0.8], [0.2, 0.5, 0.8], sizes, sizes, sizes, sizes)
    np.testing.assert_allclose(found, [np.log([1, 4, 16])] * 2, atol=1e-14)
    assert isinstance(function(*POINTS[0]), float)
    assert math.isnan(function(0.2, 0.2, 0.2, 0.2, 0, 0, 0, 0))


def test_names_of_symbols_stay_text():
    odd = sympy.Symbol("1/0 # k"), sympy.Symbol("lambda"), sympy.Symbol("log")
    function = Table.no_interaction(*odd, weight=[[3, 2], [1, 1]]).lambdify("khb_reduced", odd)
    assert function(2, 3, 4) == pytest.approx(math.log(2) + math.log(3) / 10)


def test_bad_calls_name_their_cause():
    function = GENERAL.lambdify("theta", SYMBOLS)
    with pytest.raises(InputError, match=r"risk of cell \[0\]\[1\].*1.5"):
        function(0.2, [0.5, 1.5], *POINTS[0][2:])
    with pytest.raises(InputError, match=r"weight of cell \[1\]\[1\]"):
        function(*POINTS[0][:7], -1)
    with pytest.raises(InputError, match="exactly one value for each"):
        function(0.2)
    with pytest.raises(InputError, match="must include n11"):
        GENERAL.lambdify("theta", SYMBOLS[:-1])
    with pytest.raises(InputError, match="Unknown quantity"):
        GENERAL.lambdify("cells")
    with pytest.raises(UndefinedError, match="interaction"):
        GENERAL.lambdify("khb_full")
