import json
import math
import pickle

import pytest
import sympy
from sympy import Rational

import derive
import numeric
from derive import eta, p, v
from numeric.model.laws import resolve_law

U, T = p * (1 - p), 1 - 2 * p
SKEWED = "mixture(-1:0.5:0.75, 3:1:0.25)"


def coefficients(quantity, order, **options):
    series = derive.expand(quantity, order, **options)
    return [sympy.expand(series.sigma_coefficient(j)) for j in range(2 * order + 1)]


@pytest.mark.parametrize(
    ("quantity", "expected"),
    [
        ("complement", [1 - p, -U * T / 2]),
        ("variance", [0, U**2, U**2 * (3 - 16 * U) / 2]),
        ("icc", [0, U, U * (1 - 6 * U)]),
        ("inverse", [eta, -T / 2, U * T / 2, U * T * (1 - 12 * U) / 6]),
        ("(1 - slope)/v", [U, U * (1 - 6 * U)]),
        ("E[b q]", [0, U, U * (1 - 6 * U) / 2]),
        ("g(eta + v)", [eta, 1 + T / 2, -U - U * T]),
        ("E[sin(b)/b]", [1, Rational(-1, 6), Rational(1, 40)]),
        ("E[asin(sqrt(q))]", [sympy.asin(sympy.sqrt(p)), sympy.sqrt(p) * sympy.sqrt(1 - p) * T / 8]),
        ("E[log(1 + exp(eta + b))]", [sympy.log(1 + sympy.exp(eta)), U / 2]),
    ],
)
def test_terms_known_by_hand(quantity, expected):
    assert coefficients(quantity, len(expected) - 1)[::2] == list(map(sympy.expand, expected))


@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ("icc", "attenuation", {}),
        ("logit(E[q])", "g", {"law": SKEWED}),
        ("probit(m)", "g", {"link": "probit", "law": "uniform"}),
        ("g(inverse)", "eta + 0 v", {}),
        ("g(inverse)", "eta + 0 v", {"link": "cloglog", "law": "symbolic"}),
        ("inverse", "eta sqrt(1 + v)", {"link": "probit"}),
        ("E[(q - m)^2]", "variance", {"law": "laplace"}),
        ("Cov(b, q)", "v E[q (1 - q)]", {}),
        ("E[exp(c b)]", "exp(c^2 v / 2)", {}),
    ],
)
def test_two_routes_give_one_series(first, second, options):
    assert coefficients(first, 4, **options) == coefficients(second, 4, **options)


def test_the_inverse_by_the_heat_equation_is_that_by_lagrange():
    normal = derive.Moments(0, 3, 0, 15, 0, 105, 0, 945, symmetric=True)
    assert coefficients("inverse", 5) == coefficients("inverse", 5, law=normal)


@pytest.mark.parametrize(
    ("link", "law", "next_power"),
    [("logit", SKEWED, 5), ("probit", "normal", 6), ("probit", "log-gamma(2)", 5)],
)
@pytest.mark.parametrize(
    "quantity",
    ["variance", "icc", "inverse", "E[log(1 + exp(eta + b))]", "m(eta + 1) - m(eta - v)", "E[b q]/m"],
)
def test_the_error_falls_at_the_rate_of_the_first_term_left_out(quantity, link, law, next_power):
    model = {"link": link, "law": resolve_law(law).standardised()}
    function = derive.expand(quantity, 2, **model).lambdify("mpmath")
    wide, narrow = (
        function("0.7", sd=sd, digits=30) - derive.evaluate(quantity, "0.7", sd=sd, digits=26, **model)
        for sd in ("0.002", "0.001")
    )
    assert math.log2(wide / narrow) == pytest.approx(next_power, abs=0.03)


def test_a_parameter_stays_a_symbol_or_takes_a_value():
    free = derive.expand("g(eta + beta) - g(eta)", 1)
    (beta,) = free.expr.free_symbols - {eta, v}
    expit = free.link.inverse
    assert sympy.simplify(free.expr - beta + v * (expit.subs(eta, eta + beta) - expit)) == 0
    with pytest.raises(numeric.InputError, match=r"without a value \(beta\).*where"):
        free.lambdify()
    given = pickle.loads(pickle.dumps(derive.expand("g(eta + beta) - g(eta)", 6, where={"beta": "0.7"})))
    truth = numeric.marginal_contrast(1, 1.7, var=0.01)
    assert given.lambdify()(1, var=0.01) == pytest.approx(truth, rel=1e-12)


def test_the_remainder_allows_for_odd_powers_and_missing_moments():
    assert "O(sigma^3)" in derive.expand("m + sigma^3", 1).text()
    assert derive.expand("sqrt(Var(q))", 1).sigma_coefficient(1) == U
    assert "o(v)" in derive.expand("(1 - slope)/v", 1, law="t(5)").text()


@pytest.mark.parametrize(
    ("quantity", "options", "cause"),
    [
        ("E[abs(eta + b)]", {}, "kink"),
        ("E[sqrt((eta + b)^2)]", {}, "kink"),
        ("E[sqrt(b^2)]", {}, "not a smooth function of b"),
        ("E[1/(eta + b)]", {}, "does not exist.*pole"),
        ("E[log(eta + b)]", {}, "does not exist.*negative"),
        ("E[exp(b^3)]", {}, "does not exist.*outgrows"),
        ("E[exp(b)]", {"law": "t(9)"}, "does not exist.*outgrows"),
        ("m/v", {}, r"grows like sigma\^-2"),
        ("log(Var(q))", {}, r"log\(v\)"),
        ("exp(-1/v)", {}, "infinite at v = 0"),
        ("1/(icc - attenuation)", {}, "is 0 as far as"),
        ("exp(1e9 m)", {}, "large"),
    ],
)
def test_what_has_no_series_is_refused(quantity, options, cause):
    with pytest.raises(numeric.InputError, match=cause):
        derive.expand(quantity, 2, **options)


def test_a_relation_between_functions_is_not_divided_by():
    hidden_zero = "expit(eta + 1) (1 - p + p exp(1)) - p exp(1)"
    assert derive.expand(f"v/({hidden_zero} + v)", 0).coefficient(0) == 1


def test_the_limit_on_the_order_falls_with_the_number_of_variables():
    with pytest.raises(numeric.InputError, match="at most 15"):
        derive.expand("icc", 16, link="probit")
    with pytest.raises(numeric.InputError, match="at most 100"):
        derive.expand("icc", 101)


def test_a_law_with_a_mean_is_not_shifted_where_that_would_be_wrong():
    with pytest.raises(numeric.InputError, match="Give sd or var"):
        derive.expand("E[b q]", 1, law="discrete(0:0.5, 1:0.5)").lambdify()(0)


def test_the_usable_range_of_a_formula_is_where_its_error_reaches_the_tolerance():
    series = derive.expand("E[exp(b)]", 1)
    sd = series.usable_sd(1e-3)
    assert 0.98e-3 < math.exp(sd**2 / 2) - 1 - sd**2 / 2 < 1e-3


def test_the_commands_take_a_formula(cli, tmp_path):
    where = ["--where", "c=2"]
    assert json.loads(cli("series", "-c E[b^2]", *where, "--json").stdout)["coefficients"] == ["0", "-2", "0"]
    shown = cli("eval", "--quantity", "E[b^c]", *where, "--eta", "1", "--sd", "3", "--digits", "3", "--json")
    assert json.loads(shown.stdout)["value"] == "9.00"
    assert cli("eval", *where, "--eta", "1", "--sd", "3").exit_code == 2
    assert cli("plot", "quantity", "c icc", *where, "--out", str(tmp_path / "a.svg")).exit_code == 0
