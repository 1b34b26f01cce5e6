"""Compiles and runs each language against the exact truncated series."""

import functools
import math
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
import sympy

import derive
import numeric
from derive import eta, export
from derive.export import LANGUAGES, _check_identifier
from derive.series.evaluation.functions import NumpyFunction, mpmath_function
from tests.derive.export.running import values_of

CASES = {
    "g30": ("g", 30, {}),
    "m30": ("m", 30, {}),
    "slope4": ("slope", 4, {"law": "laplace"}),
    "m0": ("m", 0, {}),
    "probit": ("m", 6, {"link": "probit"}),
    "cloglog": ("m", 6, {"link": "cloglog", "law": "log-gamma(2)"}),
    "cloglog30": ("m", 30, {"link": "cloglog"}),
    "cloglog_g": ("g", 3, {"link": "cloglog"}),
    "probit_g": ("g", 6, {"link": "probit"}),
    "rate": ("m", 3, {"link": "log"}),
    "flat": ("slope", 3, {"link": "log"}),
    "icc": ("icc", 3, {"link": "probit"}),
    "icc_cloglog": ("icc", 2, {"link": "cloglog"}),
    "inverse": ("inverse", 9, {"law": "discrete(-1:0.75, 3:0.25)"}),
    "contrast": ("g(eta + beta) - g", 3, {"where": {"beta": "0.7"}}),
    "category": ("m(eta + 1) - m(eta - 0.5)", 2, {}),
    "softplus": ("E[log(1 + exp(eta + b))]", 2, {}),
    "bump": ("m", 2, {"link": 1 / (1 + sympy.exp(-eta - 1)) - 1 / (1 + sympy.exp(1 - eta))}),
    "cauchit": ("m", 4, {"link": sympy.atan(eta) / sympy.pi + 0.5}),
}
ETAS = [-800, -800, -30, -6, -1.6, -1.4, 0, 0.7, 3, 25, 800, 800]
VARIANCES = [0, 0.15, 0.15, 0.15, 0.15, 0, 0.15, 0.15, 0.15, 0.15, 0.15, 0]
POINTS = list(zip(ETAS, VARIANCES, strict=True))


@functools.cache
def series(name):
    quantity, order, options = CASES[name]
    return derive.expand(quantity, order, **options)


@functools.cache
def program(name):
    return NumpyFunction(series(name).terms, as_exported=True).program


@functools.cache
def exact(name):
    function = series(name).lambdify("mpmath")
    return [float(function(x, var=variance)) for x, variance in POINTS]


@pytest.mark.parametrize("language", LANGUAGES)
def test_exported_code_computes_the_series(language, tmp_path):
    codes = {name: export.function(program(name), language, name) for name in CASES}
    for name, (*found, negative) in values_of(codes, language, [*POINTS, (1, -1)], tmp_path).items():
        assert found == pytest.approx(exact(name), rel=2e-13, abs=0), name
        assert math.isnan(negative)


@pytest.mark.parametrize("language", LANGUAGES)
def test_code_whose_terms_cancel_is_right_or_nan(language, tmp_path):
    cancelling = derive.expand("E[log(q)]", 3, link="probit").terms
    code = export.function(NumpyFunction(cancelling, as_exported=True).program, language, "cancelling")
    points = [(x, 0.1) for x in (-700, -100, -38, -20, -10, -5, -1, 0, 2, 30)]
    (found,) = values_of({"cancelling": code}, language, points, tmp_path).values()
    precise = mpmath_function(cancelling)
    for value, (x, variance) in zip(found, points, strict=True):
        assert value == pytest.approx(float(precise(x, var=variance)), rel=1e-9, abs=0) or (
            math.isnan(value) and x < -5
        )
    assert math.isnan(found[0])


def test_the_header_says_where_the_code_gives_nan():
    def header(one):
        return " ".join(one.code("c").replace("//", "").split())

    assert "as it does for v = 0.01 at eta = -800" in header(derive.expand("log(m)", 4, link="probit"))
    assert "fewer than 9 digits." in header(series("icc"))


def test_a_comment_cannot_end_or_continue_a_line():
    assert export.comment(["a\u2028b\nc \\"], "c") == "// a b c \\.\n"


def test_header_gives_conventions_and_range():
    header = series("slope4").code("r").split("series <- function(eta, v)")[0]
    assert all(line.startswith("#") for line in header.splitlines())
    assert all(
        word in header for word in ("VARIANCE", "logit", "laplace", "v^4", "below 1e-6 for sigma up to 0.")
    )


@pytest.mark.parametrize(
    ("language", "name"),
    [
        *(
            (language, name)
            for language in ("python", "r", "c", "js")
            for name in ("", "2x", "a b", "f\n", "if", None)
        ),
        ("python", "np"),
        ("python", "my.series"),
        ("r", "c"),
        ("r", "_x"),
        ("r", "exp"),
        ("c", "gamma"),
        ("js", "Math"),
        ("js", "horner"),
    ],
)
def test_bad_names_are_refused(language, name):
    with pytest.raises(numeric.InputError, match="name"):
        series("slope4").code(language, name=name)


def test_each_language_has_its_own_identifiers():
    assert "marginal.slope <- function" in series("slope4").code("R", name="marginal.slope")
    assert "export function $g(" in series("slope4").code("javascript", name="$g")


def test_what_cannot_be_exported_is_refused():
    with pytest.raises(numeric.InputError, match="Unknown language"):
        series("m0").code("fortran")
    with pytest.raises(numeric.InputError, match="mu_3"):
        derive.expand("g", 2, law="symbolic").code("c")
    with pytest.raises(numeric.InputError, match="cannot hold the function gamma"):
        derive.expand("gamma(1 + m)", 0).code("c")


def accepted(language, names):
    for name in names:
        with suppress(numeric.InputError):
            _check_identifier(name, LANGUAGES[language])
            yield name


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_every_name_that_the_c_compiler_knows_is_refused_or_compiles():
    def compiler(text, *flags):
        command = ["cc", "-D_GNU_SOURCE", *flags, "-xc", "-"]
        return subprocess.run(command, input=f"#include <math.h>\n{text}", capture_output=True, text=True)

    known = set(re.findall(r"\b[A-Za-z]\w*", compiler("", "-E", "-dD").stdout))
    assert {"M_PI", "lgamma_r"} <= known
    names = accepted("c", known | {"strlen", "cexp", "index"})
    functions = "".join(f"double {name}(double eta, double v) {{ return eta + v; }}\n" for name in names)
    assert compiler(functions, "-fsyntax-only").stderr == ""


@pytest.mark.parametrize(
    ("language", "name"), [("c", "linux"), ("r", "rev.default"), ("js", "then"), ("python", "__builtins__")]
)
def test_a_name_that_the_language_gives_a_meaning_is_refused(language, name):
    assert list(accepted(language, [name, "g2", "marginal_mean"])) == ["g2", "marginal_mean"]
