import math
import pickle

import pytest
import sympy
from flint import fmpq, fmpq_poly
from sympy import Rational, exp

import derive
import numeric
from derive import eta, p, v
from derive.series.engine import recurrence, residues
from derive.series.engine.expansion import Expansion

CAUCHIT = sympy.atan(eta) / sympy.pi + Rational(1, 2)


def same(first, second):
    return sympy.cancel(sympy.expand(first - second)) == 0


def test_published_logit_terms():
    u, t = p * (1 - p), 1 - 2 * p
    expected = [
        eta,
        t / 2,
        -t * u,
        t * (5 * u**2 - 13 * u / 24),
        t * (-37 * u**3 + 15 * u**2 / 2 - 5 * u / 24),
    ]
    series = derive.expand("g", 4)
    assert all(same(series.coefficient(k), term) for k, term in enumerate(expected))
    assert [derive.expand("m", 1).coefficient(0), derive.expand("g'", 1).coefficient(1)] == [p, -u]


def test_published_cloglog_term():
    w = exp(eta)
    assert same(
        derive.expand("g", 4, link="cloglog").coefficient(4),
        w * (133 * w**3 - 368 * w**2 + 230 * w - 20) / 192,
    )


def test_low_orders_against_sympy_series():
    x = sympy.Symbol("x")
    derivatives = [p]
    for _ in range(6):
        derivatives.append(sympy.expand(derivatives[-1].diff(p) * p * (1 - p)))
    m = sum(derivatives[2 * k] * (x / 2) ** k / math.factorial(k) for k in range(4))
    g = (sympy.series(sympy.log(m), x, 0, 4) - sympy.series(sympy.log(1 - m), x, 0, 4)).removeO()
    for k in (1, 2, 3):
        assert same(derive.expand("m", 3).coefficient(k), m.coeff(x, k))
        assert same(derive.expand("g", 3).coefficient(k), g.coeff(x, k))
        assert same(derive.expand("slope", 3).coefficient(k), g.coeff(x, k).diff(p) * p * (1 - p))


def test_order_80_against_the_logarithm_of_m_at_one_point():
    order, point = 80, fmpq(2, 7)
    derivative, m = fmpq_poly([0, 1]), []
    for k in range(order + 1):
        m.append(derivative(point) / (2**k * math.factorial(k)))
        for _ in range(2):
            derivative = derivative.derivative() * fmpq_poly([0, 1, -1])
    # dg/dv = (dm/dv) / (m (1 - m)), by long division of power series.
    below, rate = fmpq_poly(m) * (1 - fmpq_poly(m)), []
    for k in range(order):
        rate.append(((k + 1) * m[k + 1] - sum(rate[i] * below[k - i] for i in range(k))) / below[0])
    assert derive.expand("g", order).coefficient(order).subs(p, Rational(2, 7)) == Rational(
        str(rate[-1] / order)
    )


def test_exact_results_come_out_of_the_general_recurrence():
    probit = derive.expand("g", 30, link="probit")
    assert all(probit.coefficient(k) == sympy.binomial(Rational(-1, 2), k) * eta for k in range(31))
    assert derive.expand("g", 30, link="log").expr == eta + v / 2
    assert derive.expand("slope", 5, link="log", law="laplace").expr == 1
    # Under the log link, g - eta is the cumulant generating function.
    two_point = derive.expand("g", 4, link="log", law="two-point").expr
    assert two_point == eta + v / 2 - v**2 / 12 + v**3 / 45 - 17 * v**4 / 2520


def test_cloglog_with_gamma_frailty():
    # With e^b ~ Gamma(shape, 1), m = 1 - (1 + e^eta)^-shape.
    shape = 400
    variance, centre = sympy.polygamma(1, shape).evalf(30), sympy.polygamma(0, shape).evalf(30)
    expected = 1 - (1 + exp(Rational(1, 2) - centre)) ** -shape
    found = derive.expand("m", 8, link="cloglog", law=numeric.LogGamma(shape)).lambdify()(
        0.5, var=float(variance)
    )
    assert found == pytest.approx(float(expected), rel=1e-14, abs=0)


@pytest.mark.parametrize(
    "inverse",
    [
        CAUCHIT,
        exp(-exp(-eta)),
        1 - (1 + exp(eta)) ** -sympy.Symbol("a"),
        2 * sympy.atan(exp(sympy.pi * eta / 2)) / sympy.pi,
        1 / (1 + exp(-eta - eta**3)),
        1 / (1 + exp(-sympy.asinh(eta))),
        eta**2,
    ],
)
def test_own_links_satisfy_the_heat_equation(inverse):
    """g_v = (g'' + r(g) g'^2) / 2 gives the first two terms without the engine."""
    r = inverse.diff(eta, 2) / inverse.diff(eta)
    first = r / 2
    second = (first.diff(eta, 2) + r.diff(eta) * first + 2 * r * first.diff(eta)) / 4
    series = derive.expand("g", 2, link=inverse)
    point = {eta: Rational(3, 7), sympy.Symbol("a"): Rational(2, 5)}
    for k, expected in ((1, first), (2, second)):
        assert float(series.coefficient(k).xreplace(point)) == pytest.approx(
            float(expected.xreplace(point)), rel=1e-12, abs=0
        )


def test_another_spelling_of_logit_gives_the_same_series():
    spelled = derive.expand("slope", 6, link=exp(eta) / (1 + exp(eta)), law="uniform").coefficient(6)
    usual = derive.expand("slope", 6, law="uniform").coefficient(6)
    assert spelled.subs(eta, sympy.log(3)) == usual.subs(p, Rational(3, 4))


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "log", CAUCHIT])
def test_a_skewed_law_against_its_finite_sum(link):
    series = derive.expand("m", 8, link=link, law=numeric.Discrete([-0.04, 0.21], [0.8, 0.2]))
    f = series.link.inverse
    expected = float(0.8 * f.subs(eta, 0.3 - 0.04) + 0.2 * f.subs(eta, 0.3 + 0.21))
    assert series.lambdify()(0.3) == pytest.approx(expected, rel=1e-12)
    assert series.sigma_coefficient(1) == 0 != series.sigma_coefficient(3)


def test_symbolic_moments_specialise_to_the_normal():
    general, normal = (
        derive.expand("g", 3, law="symbolic").coefficient(3),
        derive.expand("g", 3).coefficient(3),
    )
    values = {"mu_3": 0, "mu_4": 3, "mu_5": 0, "mu_6": 15}
    assert same(general.xreplace({s: values.get(s.name, s) for s in general.free_symbols}), normal)


@pytest.mark.parametrize("law", ["normal", "log-gamma(2)"])
@pytest.mark.parametrize("quantity", ["m", "g", "slope"])
def test_expr_is_in_eta_and_v_alone(quantity, law):
    series = derive.expand(quantity, 3, law=law)
    assert series.expr.free_symbols == {eta, v}
    sums = series.expr.atoms(sympy.Add)
    assert all(total == sympy.Add(*total.args) for total in sums), "SymPy's own canonical form"
    assert float(series.expr.xreplace({eta: 0.7, v: 0.3})) == pytest.approx(
        series.lambdify()(0.7, var=0.3), rel=1e-12
    )


@pytest.mark.parametrize(
    "order", [-1, 301, 10**5000, 2.0, math.nan, "4", True, None], ids=lambda x: type(x).__name__
)
def test_bad_orders_are_refused(order):
    with pytest.raises(numeric.InputError, match="from 0 to 300"):
        derive.expand("g", order)


def test_limits_and_indices():
    with pytest.raises(numeric.InputError, match="at most 15"):
        derive.expand("g", 16, law="symbolic")
    with pytest.raises(numeric.InputError, match="from 0 to 2"):
        derive.expand("g", 2).coefficient(3)
    assert derive.expand("g", 0).expr == eta


@pytest.mark.parametrize(
    ("law", "order"),
    [
        ("normal", 20),
        ("normal", 47),
        ("logistic", 24),
        ("t(8388585)", 20),  # a prime that would be used divides its moments' denominators
        ("discrete(-3:0.1, 0:0.8, 3:0.1)", 21),
    ],
)
def test_residues_give_the_terms_of_the_recurrence(law, order, monkeypatch):
    series = derive.expand("g", order, law=law)
    assert series.terms.expansion.predictor.residues
    monkeypatch.setattr(recurrence, "FIRST_ORDER_BY_RESIDUES", 1000)
    plain = Expansion(series.link, series.law, order).predictor
    assert not plain.residues
    for power in range(2, 2 * order + 1):
        assert series.terms.term(power).top.coeffs() == plain(power).top.coeffs()


def test_the_recurrence_takes_over_when_the_primes_run_out(monkeypatch):
    expected = derive.expand("g", 20).terms
    assert expected.expansion.predictor.residues
    monkeypatch.setattr(residues, "_PRIMES_BELOW", 200)
    plain = Expansion(expected.link, expected.law, 20).predictor
    assert not plain.residues and plain(40).top.coeffs() == expected.term(40).top.coeffs()


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ({"law": "uniform"}, 100),
        ({"link": CAUCHIT}, 100),
        ({"link": 1 - (1 + exp(eta)) ** -sympy.Symbol("a")}, 30),
        ({"link": 1 - (sympy.Symbol("b") + exp(eta)) ** -sympy.Symbol("a")}, 15),
        ({"law": "log-gamma(2)"}, 15),
    ],
)
def test_each_limit_on_the_order(options, limit):
    with pytest.raises(numeric.InputError, match=f"at most {limit} for link .* got {limit + 1}"):
        derive.expand("g", limit + 1, **options)


def test_the_limit_itself_is_allowed():
    assert derive.expand("m", 300, link="log").coefficient(300) == exp(eta) / (2**300 * math.factorial(300))


def test_moments_may_be_any_constants():
    a = sympy.Symbol("a")
    law = derive.Moments(sympy.sqrt(2) + 1 / a, 9 + sympy.sin(a) ** 2 + 1 / a)
    series = derive.expand("g", 2, link="log", law=law)
    assert same(series.sigma_coefficient(3), law.moment(3) / 6)
    assert same(series.sigma_coefficient(4), (law.moment(4) - 3) / 24)


@pytest.mark.parametrize(
    "options",
    [{}, {"link": "probit", "law": "t(7)"}, {"link": CAUCHIT, "law": derive.Moments(0, 4, symmetric=True)}],
)
def test_a_series_and_its_function_can_be_pickled(options):
    series = derive.expand("m", 2, **options)
    function, text = series.lambdify(), series.text()
    assert pickle.loads(pickle.dumps(series)).text() == text
    assert pickle.loads(pickle.dumps(function))(1, sd=0.3) == function(1, sd=0.3)


def test_a_link_must_grow_more_slowly_than_students_tails_fall():
    assert derive.expand("m", 1, link=eta + eta**5, law="t(5.5)").coefficient(1) == 10 * eta**3
    for link in (eta + eta**5, exp(eta), -exp(-eta)):
        with pytest.raises(numeric.InputError, match="mean is infinite"):
            derive.expand("m", 1, link=link, law="t(5)")


def test_a_skewed_series_stops_at_its_order():
    # Under the log link g - eta is the cumulant generating function, with no third cumulant in order 1.
    assert derive.expand("g", 1, link="log", law="log-gamma(2)").expr == eta + v / 2


def test_a_symbol_without_a_value_is_named():
    height, excess = sympy.symbols("height excess", positive=True)
    law = derive.Moments(kurtosis=3 + excess, symmetric=True)
    with pytest.raises(numeric.InputError, match=r"without a value \(excess, height\)"):
        derive.expand("m", 2, link=height * exp(eta), law=law).lambdify()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, ["diverges"]),
        ({"link": "probit"}, []),
        ({"law": "two-point"}, []),
        ({"law": "symbolic"}, ["skewness"]),
        ({"law": "discrete(1:0.5, 5:0.5)"}, ["v = 4.0", "add 3.0"]),
    ],
)
def test_cautions_are_given_only_where_they_hold(options, said):
    cautions = derive.expand("g", 1, **options).terms.cautions
    assert all(words in caution for words, caution in zip(said, cautions, strict=True))
