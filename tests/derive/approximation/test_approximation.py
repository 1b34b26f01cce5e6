import functools
import json
import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

import derive
import numeric
from derive.algebra.conversion import InSymPy
from derive.approximation.chebyshev import Chebyshev
from derive.approximation.offer import offered
from derive.export import LANGUAGES
from derive.model import Model
from derive.quantity.definition import read_formula, resolve_quantity
from derive.verification import approximations
from numeric import InputError, float64, reference
from tests.derive.export.running import values_of

INF, NAN = math.inf, math.nan
NAMES = ("m", "complement", "g", "slope")
SKEWED, MIXED = "discrete(-1:0.75, 3:0.25)", "mixture(-1:0.5:0.4, 1:0:0.6)"
OTHER_MODELS = [
    *(("logit", law) for law in ("laplace", "uniform", "bridge", SKEWED, MIXED)),
    *(("log", law) for law in ("normal", "laplace", "uniform", "logistic", MIXED)),
    ("probit", "normal"),
    ("probit", MIXED),
    ("cloglog", SKEWED),
]
# (eta, v). m underflows at the last four.
POINTS = [
    *((0, 0), (1e-9, 0), (-3, 0), (0, 1e-320), (-1e-5, 1e-14), (0, 4), (0.7, 1), (-2, 2), (4, 4), (-9, 0.5)),
    *((25, 9), (-690, 1), (-1100, 900), (1e4, 1e8), (-0.5, 1e8)),
    *((-1e4, 0), (-1e4, 1e4), (1e4, 2e4), (-900, 25)),
]  # fmt: skip
LIMITS = {
    (-INF, 0): (0, 1, -INF, 1),
    (INF, 4): (1, 0, INF, 1),
    (3, INF): (0.5, 0.5, 0, 0),
    **dict.fromkeys([(NAN, 1), (1, NAN), (INF, INF), (-INF, INF), (1, -1)], (NAN,) * 4),
}
approximate = functools.cache(derive.approximate)


@functools.cache
def truths(name):
    return np.array([float(reference.value(name, x, var=variance, digits=18)) for x, variance in POINTS])


def assert_within(form, found, truth, rounding=3e-13):
    allowed = form.error_bound + rounding
    if form.quantity == "g":
        assert np.all(abs(found - truth) <= allowed + 2 * np.spacing(abs(truth))), form
    else:
        assert np.all(abs(found - truth) <= allowed * truth), form


def test_the_published_coefficients_and_bounds():
    assert Chebyshev(2).mean_weights == [Fraction(16, 17), Fraction(-8, 17)]
    bounds = [f"{Chebyshev(n).bound('m'):.1e}" for n in (4, 8, 12, 16)]
    assert bounds == ["1.7e-03", "1.5e-06", "1.3e-09", "1.1e-12"]


@pytest.mark.parametrize("n", [1, 2, 7, 18, 60])
def test_a_bound_is_the_theorem_s_rounded_up(n):
    wave = sympy.chebyshevt_poly(n, polys=True)
    epsilon = 1 / wave(3)
    delta = epsilon * (1 + 4 * wave.diff()(3) / wave(3))
    proved = {"m": epsilon, "g": 2 * sympy.atanh(epsilon), "slope": (delta + epsilon) / (1 - epsilon)}
    for name, bound in proved.items():
        assert 0 <= (sympy.Rational(Chebyshev(n).bound(name)) / bound - 1).evalf(30) < 1e-14


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("tolerance", [1e-2, 1e-6, 1e-12])
def test_one_term_fewer_would_miss_the_tolerance(name, tolerance):
    form = approximate(name, tolerance)
    assert form.error_bound <= tolerance
    assert derive.approximate(name, form.error_bound).terms == form.terms
    shorter = derive.approximate(name, Chebyshev(form.terms - 1).bound(name))
    eta = np.array([-1e-9, 1e-9])
    truth = float64.evaluate(name, eta, sd=0)
    assert max(abs(shorter.lambdify()(eta, sd=0) - truth) / (1 if name == "g" else truth)) > tolerance


@pytest.mark.parametrize("language", [*LANGUAGES, "lambdify"])
def test_code_keeps_the_bound(language, tmp_path):
    forms = {f"{name}_{digits}": approximate(name, 10.0**-digits) for name in NAMES for digits in (2, 12)}
    points = [*POINTS, *LIMITS]
    if language == "lambdify":
        eta, variance = np.array(points).T
        variance[variance < 0] = NAN
        values = {key: form.lambdify()(eta, var=variance) for key, form in forms.items()}
    else:
        codes = {key: form.code(language, key) for key, form in forms.items()}
        values = values_of(codes, language, points, tmp_path)
    for key, form in forms.items():
        assert_within(form, values[key][: len(POINTS)], truths(form.quantity))
        limits = [row[NAMES.index(form.quantity)] for row in LIMITS.values()]
        assert values[key][len(POINTS) :] == pytest.approx(limits, rel=form.error_bound + 3e-13, nan_ok=True)


@pytest.mark.parametrize("language", LANGUAGES)
def test_other_models_export(language, tmp_path):
    points = [(x, variance) for x in (-40, -1, 0, 0.3, 12) for variance in (0, 1e-12, 0.5, 1.5)]
    points += [(-30, 2), (5, 2), (-20, 900), (-3000, 100)]
    forms = [
        approximate(name, 1e-10, link=link, law=law)
        for link, law in OTHER_MODELS
        for name in offered(Model(link, law))
    ]
    codes = {f"f{i}": form.code(language, f"f{i}") for i, form in enumerate(forms)}
    for form, found in zip(forms, values_of(codes, language, points, tmp_path).values(), strict=True):
        eta, variance = np.array(points).T
        model = form.model
        finite = np.array([model.has_mean(math.sqrt(each)) for each in variance])
        truth = float64.evaluate(
            form.quantity, eta[finite], var=variance[finite], link=model.values, law=model.law
        )
        assert_within(form, found[finite], truth, 1e-12)
        assert form.quantity == "slope" or all(found[~finite] == INF)


@pytest.mark.parametrize(("link", "law"), [("logit", "normal"), *OTHER_MODELS])
def test_the_expression_is_exact_and_is_what_the_code_computes(link, law):
    for name in offered(Model(link, law)):
        form = approximate(name, 0.05, link=link, law=law)
        assert form.expr.free_symbols <= {derive.eta, derive.v} and not form.expr.has(sympy.Float)
        function = sympy.lambdify([derive.eta, derive.v], form.expr, "mpmath")
        for x in (-1.25, 0.5):
            assert float(function(x, 0.75)) == pytest.approx(form.lambdify()(x, var=0.75), rel=1e-11)


def test_the_expression_keeps_a_tolerance_beyond_doubles_in_both_tails():
    function = sympy.lambdify([derive.eta, derive.v], approximate("g", 1e-25).expr, "mpmath")
    with mpmath.workdps(40):
        for x in (-200, 1, 200):
            assert (
                abs(function(mpmath.mpf(x), mpmath.mpf(4)) - reference.value("g", x, var=4, digits=35))
                < 1e-25
            )


@pytest.mark.parametrize(
    ("name", "model"), [("m", {}), ("slope", {}), ("g", {"law": "laplace"}), ("complement", {"law": MIXED})]
)
def test_the_text_reads_back(name, model):
    form = approximate(name, 0.05, **model)
    read = InSymPy()(read_formula(form.printed(), quantity=resolve_quantity(name)).tree)
    values = {x: {"eta": -0.8, "sigma": 1.5, "v": 2.25}[x.name] for x in read.free_symbols}
    assert float(read.xreplace(values)) == pytest.approx(form.lambdify()(-0.8, sd=1.5), rel=1e-11)


def test_latex():
    lines = approximate("m", 0.06).latex().splitlines()
    assert lines[1].startswith(r"m &\approx \Phi") and lines[3].startswith(
        r"&\quad - \frac{8}{17} \left(H_{2}"
    )
    assert lines[4].startswith("H_k(x, s) &=")
    assert r"g &= \frac{\eta}{\sqrt{\sigma^{2} + 1}}" in approximate("g", link="probit").latex()


@pytest.mark.parametrize("name", NAMES)
def test_the_r_code_is_short(name):
    code = approximate(name, 1e-12).code("r")
    assert "\napproximation <- function(eta, v)" in code and len(code.splitlines()) <= 40


def test_a_law_with_its_own_spread_is_used_as_given():
    law = numeric.Discrete([0, 5], [0.5, 0.5])
    function = pickle.loads(pickle.dumps(derive.approximate("m", law=law).lambdify()))
    assert function(-1) == pytest.approx((1 / (1 + math.e) + 1 / (1 + math.exp(-4))) / 2, rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: approximate("icc"), "no closed form for icc"),
        (lambda: approximate("m", link="cloglog"), "link cloglog and the law normal.*two-point, discrete"),
        (lambda: approximate("g", law="t(5)"), r"the law t\(5\)"),
        (lambda: approximate("g", link="probit", law="two-point"), "There is one for m"),
        (lambda: approximate("complement", link="log"), "a rate"),
        *((functools.partial(approximate, "m", bad), "tolerance") for bad in (0, -1, 2, NAN, INF, "a", None)),
        (lambda: approximate("m").lambdify()(0, sd=-1), "0 or more"),
        (lambda: approximate("m").lambdify()(0), "as sd or as var"),
        (lambda: approximate("m", link="log", law="laplace").lambdify()(0, sd=[1, 2]), "infinite mean"),
        (lambda: approximate("m").code("js", "erfcx"), "taken"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_command(cli):
    report = json.loads(cli("approximate", "g'", "--tolerance", "1e-3", "--format", "C", "--json").stdout)
    assert (report["quantity"], report["error"], report["terms"]) == ("slope", "relative", 6)
    assert "double approximation(double eta, double v)" in report["printed"]
    assert "at most 5.89e-2" in cli("approximate", "m", "--tolerance", "0.06").stdout  # 1/17 = 0.05882
    assert cli("approximate", "m", "--name", "f").exit_code == 2


@pytest.mark.parametrize(
    ("arguments", "pointer"),
    [
        (["g"], "derive approximate g\n"),
        (["m", "--law", "laplace", "--format", "c"], "derive approximate m --law laplace\n"),
        (["g", "--link", "cloglog"], None),
        (["g", "--link", "log"], None),
        (["icc"], None),
    ],
)
def test_a_series_points_here_only_if_that_helps(cli, arguments, pointer):
    printed = cli("series", *arguments).stdout
    assert "Measured" in printed
    assert pointer in printed if pointer else "approximate" not in printed


def test_verify_sees_a_wrong_weight(monkeypatch):
    right = Chebyshev.density_weights.fget
    wrong = property(lambda self: [right(self)[0] + Fraction(1, 10**11), *right(self)[1:]])
    monkeypatch.setattr(Chebyshev, "density_weights", wrong)
    assert [check.passed for check in approximations.checks(Model())] == [True, True, True, False]
