"""All that z3 is told of a function holds of its true values, which SymPy supplies."""

import pytest
import sympy
from sympy import CRootOf, Eq, Max, Min, Piecewise, Rational, S, atan, cbrt, cos, erf, exp, log, pi, sin, sqrt

from derive.proof import Link, Phi, Varies, expit, logit
from derive.proof.kernel.solver import Solver
from derive.proof.language import Linked
from derive.proof.search.effort import Attempts
from tests.derive.proof.common import b, compare, f, plain, search, t, x, y

half, root = S.Half, CRootOf(t**3 - 2 * t - 5, 0)
POINTS = [(0, 0), (0, half / 5), (-half / 5, 0), (half, half), (1, -1), (-3, 2), (3, Rational(7, 2))]
TERMS = [
    [abs(x), sympy.sign(x), sympy.floor(y), Min(x, y), Max(x, y), x**3 * y, 1 / x**2],
    [Piecewise((1, x > 2), (2, x > 0), (3, y > 0), (4, True))],
    [exp(x), exp(y)],
    [log(x), log(y)],
    [erf(x), erf(y), atan(x), atan(y)],
    [sympy.erfinv(x / 4), sympy.erfinv(y / 4)],
    [sin(x), sin(y), cos(x), cos(y)],
    [sqrt(x), cbrt(y), x ** Rational(-3, 2), y ** Rational(2, 3)],
    [x**y],
    [x**69, y**66],
    [sympy.Pow(x, 0, evaluate=False), sympy.Pow(y, 1, evaluate=False), exp(0, evaluate=False)],
    [f(x), f(y), f.inverse(x), f(x, 1), f(y, 1), f(x, 2), Link("g")(x), Link("g")(y, 1)],
    [expit(x), logit(y)],
    [pi, -exp(2), S.Exp1, root],
]


def impossible(formulas, solver=None):
    return (solver or Solver(Attempts().tries, fine=True)).impossible(map(plain, formulas))


def true_value(term, point):
    """Any link will do for f and g: here they are expit(8 x) and expit(x + 1)."""
    if isinstance(term, Linked):
        name, order, argument = term.args
        scale, shift = {"f": (8, 0), "g": (1, 1), "expit": (1, 0)}[name.name]
        if order < 0:
            term = log(argument / (1 - argument)) / scale
        else:
            term = (1 / (1 + exp(-scale * argument - shift))).diff(argument, order)
    return term.xreplace(point).doit()


@pytest.mark.parametrize("terms", TERMS, ids=lambda terms: str(terms[0]))
def test_the_true_values_are_possible(terms):
    solver = Solver(search().tries, fine=True)
    for term in terms:
        solver.term(plain(term))
    for values in POINTS:
        point = dict(zip((x, y), map(S, values), strict=True))
        facts = [compare(symbol, "==", value) for symbol, value in point.items()]
        for term in terms:
            if (value := true_value(term, point)).is_Rational:
                facts.append(compare(term, "==", value))
            elif (value := value.evalf(20)).is_Float:
                value, error = Rational(value), Rational(1, 10**15)
                facts += [compare(term, ">", value - error), compare(term, "<", value + error)]
            else:  # Nothing may be said of a term where it is undefined.
                facts.append(compare(term, "==", 7))
        assert not impossible(facts, solver), point
        assert solver.model is not None, point


def test_a_derivative_may_repeat_a_value():
    assert not impossible([x < y, Eq(f(x, 1), f(y, 1))])


def test_each_fact_about_a_function_reaches_z3():
    for claim in [
        compare(pi, ">", 3) & compare(pi, "<", 4) & compare(exp(-1), "<", Rational(368, 1000)),
        compare(root**3 - 2 * root, "==", 5),
        (f(x) > 0) & (f(x) < 1) & (f(x, 1) > 0),
        *(sympy.Equivalent(x < y, g(x) < g(y)) for g in (f, erf, atan, exp)),
        (abs(erf(x)) < 1) & (abs(atan(x)) < 2) & Eq(sympy.sign(erf(x)), sympy.sign(x)),
        Eq(sin(x) ** 2 + cos(x) ** 2, 1) & (sin(x) ** 2 <= x**2) & (cos(x) >= 1 - x**2 / 2),
        (x < y) | (x > y) | Eq(sin(x), sin(y)),
        Eq(x, 0) | (exp(x) > 1 + x + x**2 / 2 + x**3 / 6) & (exp(x) * (1 - x + x**2 / 2 - x**3 / 6) < 1),
        (x <= 0) | (2 * (exp(x) - 1) < x * (exp(x) + 1)),
        Eq(x, y) | (exp(x) > exp(y) * (1 + x - y)) & (exp(y) > exp(x) * (1 + y - x)),
        (x < 0) | Eq((sqrt(x) - 1) * (sqrt(x) + 1), x - 1) & (sqrt(x) + 1 >= 1),
        compare(x**100 + 1, ">=", 1),
    ]:
        assert impossible([~claim]), claim


def test_the_first_try_knows_how_each_function_rises():
    inside = (x > 0) & (x < 1)
    for claim in [
        Eq(x, 0) | (exp(x) > 1 + x) & compare(exp(x), ">", 0),
        (x >= y) | (exp(x) < exp(y)),
        (x <= 1) | (log(x) > 0),
        ~inside | (f(y) >= x) | (y < f.inverse(x)),
        (x + y >= 0) | (Phi(x) + Phi(y) < 1),
        ~inside | (x + Phi(y) >= 1) | (Phi.inverse(x) + y < 0),
        (abs(atan(x)) < pi / 2) & Eq(sympy.sign(atan(x)), sympy.sign(x)),
    ]:
        assert impossible([~claim], Solver(search().tries, fine=False)), claim


def test_logic_is_translated_faithfully():
    solver = Solver(search().tries, fine=False)
    parts = x > 0, y > 0, x > y
    formulas = [sympy.Equivalent(*parts), sympy.Xor(*parts), sympy.Implies(*parts[:2])]
    for first, second in [(2, 1), (1, 2), (-1, 1), (-2, -1)]:
        for formula in formulas:
            truth = formula.xreplace({x: first, y: second})
            assert impossible([Eq(x, first), Eq(y, second), formula], solver) is not bool(truth)
    assert not impossible([Varies(b), ~Varies(b**2)])
