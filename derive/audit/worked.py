"""Worked examples of attenuation and of population averages. "≈" marks the first-order series."""

from collections.abc import Iterator
from typing import Any

from sympy import Expr, Rational, exp, log

from derive.audit.figure import Figure, case
from derive.series import expand
from derive.symbols import eta, v
from numeric import reference
from numeric.exact import exact

DIGITS = 20
QUADRATURE_ERROR = 1e-15


def figures() -> Iterator[Figure]:
    yield from case("β=0.6 over two units", ("conditional odds ratio", "3.320", exp(2 * Rational("0.6"))))
    yield from _series()
    yield from _quadrature()
    yield from _two_points()


def _expit(x: Any) -> Expr:
    return 1 / (1 + exp(-x))


def _logit(p: Expr) -> Expr:
    return log(p / (1 - p))


def _first_order(quantity: str, x: Any, var: str) -> Expr:
    return expand(quantity, 1).expr.subs({eta: x, v: Rational(var)})


def _series() -> Iterator[Figure]:
    x = _logit(Rational("0.8"))
    g, m = _first_order("g", x, "0.1"), _first_order("m", x, "0.1")
    yield from case(
        "p=0.8, v=0.1",
        ("η", "1.3863", x),
        ("correction to g", "-0.0300", g - x),
        ("g ≈", "1.3563", g),
        ("expit g ≈", "0.7952", _expit(g)),
        ("f″", "-0.096", _expit(eta).diff(eta, 2).subs(eta, x)),
        ("m ≈", "0.7952", m),
        ("logit m ≈", "1.3566", _logit(m)),
    )
    beta, slope = Rational("0.8"), _first_order("slope", 0, "0.2")
    yield from case(
        "β=0.8, η=0, v=0.2",
        ("g′ ≈", "0.950", slope),
        ("marginal slope ≈", "0.760", beta * slope),
        ("marginal odds ratio ≈", "2.138", exp(beta * slope)),
        ("conditional odds ratio", "2.226", exp(beta)),
    )
    low, high = Rational("-0.4"), Rational("0.6")
    g_low, g_high = (_first_order("g", x, "0.16") for x in (low, high))
    yield from case(
        "η=-0.4 and 0.6, v=0.16",
        ("g(-0.4) ≈", "-0.3842", g_low),
        ("g(0.6) ≈", "0.5767", g_high),
        ("contrast ≈", "0.9609", g_high - g_low),
        ("marginal odds ratio ≈", "2.614", exp(g_high - g_low)),
        ("conditional odds ratio", "2.718", exp(high - low)),
    )
    yield from case("p=0.5, v=0.12", ("g′ ≈", "0.970", _first_order("slope", 0, "0.12")))
    x = _logit(Rational("0.25"))
    yield from case("p=0.25, v=0.08", ("correction to g", "0.0200", _first_order("g", x, "0.08") - x))


def _quadrature() -> Iterator[Figure]:
    at_log_4 = reference.evaluate(str(log(4).evalf(2 * DIGITS)), var="0.1", digits=DIGITS)
    slope = reference.marginal_slope(0, var="0.2", digits=DIGITS)
    contrast = reference.marginal_contrast("-0.4", "0.6", var="0.16", digits=DIGITS)
    for name, printed, value in [
        ("p=0.8, v=0.1: exact m", "0.795309", at_log_4["m"]),
        ("p=0.8, v=0.1: exact g", "1.357229", at_log_4["g"]),
        ("β=0.8, η=0, v=0.2: exact g′", "0.954398", slope),
        ("η=-0.4 and 0.6, v=0.16: exact contrast", "0.963564", contrast),
    ]:
        yield Figure(name, printed, exact(name, value), error=QUADRATURE_ERROR)


def _two_points() -> Iterator[Figure]:
    m0, m1 = ((_expit(x - 1) + _expit(x + 1)) / 2 for x in (0, 1))
    yield from case(
        "b=±1",
        ("m(0)", "0.5000", m0),
        ("m(1)", "0.6904", m1),
        ("marginal odds ratio", "2.230", m1 / (1 - m1) * (1 - m0) / m0),
        ("plug-in at 1", "0.7311", _expit(1)),
        ("excess of the plug-in", "0.0407", _expit(1) - m1),
    )
    low, high = (2 * exp(Rational(b)) for b in ("-0.5", "0.5"))
    yield from case(
        "λ₀=4, e^β=2, b₁=±0.5",
        ("lower conditional ratio", "1.213", low),
        ("higher conditional ratio", "3.297", high),
        ("treated rate", "9.021", 4 * (low + high) / 2),
        ("population ratio", "2.255", (low + high) / 2),
    )
    low, high = (Rational("1.5") * exp(Rational(b)) for b in ("-0.2", "0.2"))
    yield from case(
        "e^β=1.5, b₁=±0.2",
        ("lower conditional ratio", "1.228", low),
        ("higher conditional ratio", "1.832", high),
        ("population ratio", "1.530", (low + high) / 2),
    )
