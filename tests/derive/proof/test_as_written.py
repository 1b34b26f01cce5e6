"""What is checked is what was written, whether a file is loaded or run as plain Python."""

import runpy

import pytest
import sympy
from sympy import Eq, erf, exp, tanh

from derive.proof import Equivalent, Theorem, Varies, load, prove
from derive.proof.door import statement_of
from derive.proof.kernel.logic import Unproved
from numeric.errors import InputError
from tests.derive.proof.common import b, verdict, x, y

HEADER = """
import math, operator
from functools import reduce
from sympy import *
from derive.proof import At, Defined, E, ForAll, Link, Normal, Random, Remainder, Theorem, Varies, expit
x, y, t = symbols("x y t", real=True)
p, n, z, b = Symbol("p", positive=True), Symbol("n", even=True), Normal("z"), Random("b")
faint = log(1 - exp(-x))
"""
BOTH_WAYS = [
    ("T(tanh(20.0) < 1)", "proved"),
    ("a = 30.0\nT(x*erf(a) < x, [x > 0])", "proved"),
    ("T(Eq(erfc(-9.5), 2))", "refuted"),
    ("T(expit(x) < 1.0)", "proved"),
    ("T(exp(x) > 0)", "proved"),
    ("T(Eq(x/x, 1))", "undecided"),
    ("T(x + Min(log(1 - exp(-25)), 0) < x)", "proved"),
    ("T(Min(faint, 0).subs(x, 25) < 0)", "proved"),
    ("T(Eq(At(floor(tanh(x)), x, 500), 0))", "proved"),
    ("c = Theorem('c', Max(-faint, 0) > 0, [x > 0])\nT(Eq(E(sin(z)**2), 2), [], [c.at({x: 30})])", "refuted"),
    ("T(x < 1, [(x > 0) & (x < 1) or x > 5])", "refuted"),
    ("T((x > 1) & (x > 2) and x > -1, [x > 0])", "refuted"),
    ("T(Equivalent(x > 2, 2 < x, x**2 > 0), [x > 0])", "refuted"),
    ("T(Equivalent(x < y, y > x, x**3 < y**3))", "proved"),
    ("T(Xor(x > 0, 0 < x, 1/x > 0), [x >= 0])", "undecided"),
    ("T(Eq(sin(pi) + cos(pi) + 4*atan(1), pi - 1))", "proved"),
    ("T([Eq(f(x + k*pi/2), f(x + k*pi/2).doit()) for k in range(-5, 6) for f in (sin, cos)])", "proved"),
    ("T(Eq(E(expit(sqrt(p)*sqrt(p)*z)), E(expit(p*z))))", "proved"),
    ("T(Remainder(x**2, x, Rational(3, 2)))", "proved"),
    ("T(Remainder(x**2, x, 2.5))", "refuted"),
    ("T(Eq(At(Abs(p), p, -2), -2))", "undecided"),
    ("T(Eq(At(Abs(p), p, 2), 2))", "proved"),
    ("T(Ne(n, 3))", "proved"),
    ("T(Ne(n, 4))", "refuted"),
    ("T(Ne(Symbol('k', prime=True) - 1, 8))", "undecided"),
    ("T(Symbol('w', complex=True)**2 >= 0)", "undecided"),
    ("T(Eq(Derivative(y, x), 0), [Eq(y, exp(x))])", "undecided"),
    ("T(Eq(Derivative(y, x), 0), [Eq(y, t), Eq(t, 2*x)])", "undecided"),
    ("T(Eq(Derivative(y, x), 2*x), [y <= x**2, y >= x**2])", "undecided"),
    ("T(Implies(Eq(y, x), Eq(Derivative(y, x), 0)))", "undecided"),
    ("T(Eq(Derivative(y, x), 0), [Eq(t, y - x**2), Eq(t, 0)])", "undecided"),
    ("T(Remainder(y, x, 2), [Eq(y, x**2)])", "undecided"),
    ("T(Derivative(E(expit(x + b)), x) < 1, [Eq(b, x*z)])", "undecided"),
    ("T(Derivative(x*y, x) >= x, [y >= x])", "proved"),
    ("T(Eq(t, x*Derivative(x*y, x)), [Eq(t, x*y)])", "proved"),
    ("T(Eq(At(Derivative(t*y, t), t, x), x**2), [Eq(y, x**2)])", "proved"),
    ("either = [(x > 0) & (x < 1) or x > 5]\nT(x < 1, either)", "refuted"),
    ("A = []\nfor k in range(2): A.append((x > k) & (x < 3) or x > 5)\nT(x < 3, A)", "refuted"),
    ("def inside(u): return (u > 0) & (u < 1) or u > 5\nT(x < 1, [inside(x)])", "refuted"),
    ("clip = lambda u: Min(log(1 - exp(-u)), 0)\nT(x + clip(25) < x)", "proved"),
    ("c = x/x\nc = 1\nT(c*y**2 >= 0)", "proved"),
    (
        "k = 5\nfor k in [25]:\n    c = Min(faint, 0).subs(x, k)\n    it = Theorem('it', y**2 + c >= 0)",
        "refuted",
    ),
    ("root = sqrt(x)**2\nc = root < x + 1\nT(c)", "undecided"),
    ("d = {0: x}\nd[0] /= x\nT(d[0]*y**2 >= 0)", "undecided"),
    ("a = 1 + 1e-30\nT(x*a > x, [x > 0])", "proved"),
    ("a = math.tanh(20.0)\nT(x*a < x, [x > 0])", "undecided"),
    ("T(x*y < 1, [all([(x > 0) & (x < 1), (y > 0) & (y < 1)])])", "proved"),
    (
        "T([Eq(x*(tanh(500)//1), 0), Eq(x*ceiling(1 - tanh(500)), x), Eq(x*(tanh(9) % 1), x*tanh(9))])",
        "proved",
    ),
    ("T(Eq(math.prod([x, 1/x]), 1))", "undecided"),
    ("T(Eq(pow(x, -1)*x, 1))", "undecided"),
    ("T(Eq((x*y/x).subs({x: y, y: 0}), 0))", "undecided"),
    ("T(Eq((x - 2*y).subs([(y, x), (x, t)]), -t))", "proved"),
    ("T(Eq(diff(y, x), 0), [Eq(y, x**2)])", "undecided"),
    ("T(Eq(log(x).diff(x), 1/x), [x < 0])", "undecided"),
    ("T(Eq(diff(Abs(x), x), sign(x)))", "undecided"),
    ("T(Eq(diff(x**3*y, x, 2).subs(x, 1), 6*y))", "proved"),
    ("T(Implies(b > 0, E(expit(b)) > 0.5))", "undecided"),
    ("T(Implies(b > 0, E(expit(b)) > 0.7))", "refuted"),
    ("T(E(expit(b)) > 0.5, [Implies(b > 0, E(expit(b)) > 0.5), Eq(b**2, 1), Varies(b)])", "undecided"),
    ("T(Implies(b > 0, expit(b) > 0.5))", "proved"),
    ("T(Link('log')(x) < 1)", "undecided"),
    ("T(Eq(diff(Abs(x), x).subs(x, 0) + y, y))", "undecided"),
    ("T(diff(log(x*y), x).subs(y, 2).subs(x, -1) < t**2)", "undecided"),
    ("T(Eq(diff(x*y*exp(p), x, p).subs(y, x).subs({p: 0, x: 3}), 3))", "proved"),
    ("T(Eq(At(x*y, x, 1).subs(y, x), 1))", "refuted"),
    ("T(Eq((x*y/x).subs({x: y, y: x}, simultaneous=True), x), [Ne(x, 0)])", "undecided"),
    ("T(S('u/u') + y**2 > 0)", "undecided"),
    ("T(Eq(exp(log('u')), Symbol('u')))", "undecided"),
    ("T(Eq(S('1/3').q*sympify('factorial(3) - 2**2'), 6))", "proved"),
    ("T(root(x/x, 3) + y**2 > 0)", "undecided"),
    ("T(log(1, -2) + y**2 >= 0)", "undecided"),
    ("T(reduce(operator.mul, [x, 1/x]) + y**2 > 0)", "undecided"),
    ("T(sum(map(exp, [log(x)]), start=0) < x + y**2 + 1)", "undecided"),
    ("T(Eq(divmod(x, x)[0]*y, y))", "undecided"),
    ("T(Eq(sin(asin(x)), x))", "undecided"),
    ("T(max(1, 1 + 1e-30) + y**2 > 1)", "proved"),
    ("T(Eq(E(x*z).subs(x, y), 0))", "proved"),
]
IN_A_FILE = [
    ("h = Piecewise((1, x > 0), (2, x != 0))\nT(h > 0)", "undecided"),
    ("h = Piecewise((sin(x)/x, x != 0), (1, True))\nT(h*x == sin(x))", "proved"),
    ("d = diff(x**3, x).subs(x, 2)\nT(x**2 + int(float(d)) >= simplify(d))", "proved"),
    ("either = any([x == 0, x > 1])\nT(x > 1, [either])", "undecided"),
    ("T(x < 2, [0 < x < 1 or 3 < x < 4])", "refuted"),
    ("T(x*y < 1, [0 < x < 1 and 0 < y < 1])", "proved"),
    ("T(x <= 0, [not x > 0])", "proved"),
    ("T(all(x > k for k in range(3)), [x > 1])", "refuted"),
    ("T(Varies(b) and x**2 >= 0)", "refuted"),
    ("ratio = x/x\nT(ratio == 1)", "undecided"),
    ("def clip(u): return min(log(1 - exp(-u)), 0)\nT(clip(30) < 0)", "proved"),
    ("total = 0\nfor _ in range(10): total += 0.1\nT(total*x == x)", "proved"),
    ("T(Rational(0.1)*x == x/10 + 0*(10**400/3))", "proved"),
    ("T(x*math.tanh(20.0) < x, [x > 0])", "undecided"),
    ("either = x == 1 or x > 2\nT(x > 2, [either])", "undecided"),
    ("T(diff(x**2*exp(x), x) == expand((x**2 + 2*x)*exp(x)))", "proved"),
    ("var('u', real=True)\nassert x + x == 2*x and p > 0\nT(u**2 >= ((u + 1)**2).coeff(u, 5)*0)", "proved"),
    ("class A(dict):\n    def __init__(s): super().__init__(k=2.0 or 1)\nT(x**A()['k'] >= 0)", "proved"),
]


def saved(folder, body):
    path = folder / "mine.py"
    path.write_text(
        HEADER
        + body.replace("\nT(", "\nit = Theorem('it', ").replace("T(", "it = Theorem('it', ", body[0] == "T"),
        "utf-8",
    )
    return path


def given_to_the_kernel(theorem):
    try:
        statement = statement_of(theorem)
    except Unproved:
        return None
    return statement.assumptions, statement.claims, statement.steps


@pytest.mark.parametrize(("body", "status"), BOTH_WAYS + IN_A_FILE)
def test_a_file_is_read_as_written_and_so_is_a_call_from_python(body, status, tmp_path):
    path = saved(tmp_path, body)
    theorems = [load(path)[0].theorems[-1]]
    if (body, status) in BOTH_WAYS:
        theorems.append(runpy.run_path(str(path))["it"])
    # Where both ways give the same statement, one verdict serves.
    for theorem in {given_to_the_kernel(each): each for each in theorems}.values():
        result = prove(theorem)
        assert result.status == status, result.explanation


def test_a_mean_does_not_capture_what_is_substituted(tmp_path):
    path = saved(tmp_path, "T(Eq(E(x*z).subs(x, z), 1))")
    with pytest.raises(InputError, match="cannot be given a random value"):
        load(path)
    assert prove(runpy.run_path(str(path))["it"]).status == "undecided"


def test_so_is_a_neighbour_that_a_file_imports(tmp_path):
    (tmp_path / "nearby.py").write_text("from sympy import *\nclipped = Min(log(1 - exp(-20)), 0)", "utf-8")
    assert (
        prove(load(saved(tmp_path, "from nearby import clipped\nT(clipped < 0)"))[0].theorems[0]).status
        == "proved"
    )


@pytest.mark.parametrize("claim", ["own() & (x > 2) and x > -1", "Equivalent(x > 2, 2 < x, own())"])
@pytest.mark.parametrize(
    ("calls", "status"), [("[]", "refuted"), ("__import__('collections').deque()", "undecided")]
)
def test_a_second_reading_has_no_effect(claim, calls, status, tmp_path, capsys):
    body = f"calls = {calls}\ndef own():\n    print(calls.append(1))\n    return x > 0\nT({claim}, [x > 0])"
    names = runpy.run_path(str(saved(tmp_path, body)))
    assert (list(names["calls"]), capsys.readouterr().out) == ([1], "None\n")
    assert prove(names["it"]).status == status


@pytest.mark.parametrize(
    "body",
    [
        "def made(c, a): return Theorem('it', c, a)\nit = made(x < 1, [(x > 0) & (x < 1) or x > 5])",
        "class Given: a = And(x > 0, x < 1) or x > 5\nT(x < 1, [Given.a])",
        "T(x < 1, **dict(assume=[(x > 0) & (x < 1) or x > 5]))",
    ],
)
def test_a_dropped_formula_that_cannot_be_followed_is_refused(body, tmp_path):
    assert "can drop a formula" in prove(runpy.run_path(str(saved(tmp_path, body)))["it"]).reason


@pytest.mark.parametrize("test", ["(u > 0) & (u < 1)", "u != 0"])
def test_python_may_not_choose_a_branch_by_a_symbol(test, tmp_path):
    path = saved(tmp_path, f"def h(u): return u if {test} else 1\nT(h(x)*x >= 0)")
    with pytest.raises(InputError, match="write a Piecewise"):
        load(path)
    assert "write a Piecewise" in prove(runpy.run_path(str(path))["it"]).reason


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (tanh(20.0) < 1, "become False"),
        (Eq(erf(20.0), 1.0), "become True"),
        (exp(x) * tanh(20.0) < exp(x) + y**2, "rounded"),
    ],
    ids=str,
)
def test_what_sympy_has_already_decided_is_refused(claim, reason):
    result = verdict(claim)
    assert result.status == "undecided"
    assert reason in result.reason


def test_our_own_formulas_lose_nothing():
    assert verdict(Equivalent(x > 1, sympy.Lt(1, x), x**2 > 0), [x > 0]).status == "refuted"
    with pytest.raises(TypeError, match="Join formulas"):
        bool(Varies(b))


def test_the_statement_that_was_checked_is_shown(cli, tmp_path):
    path = saved(tmp_path, "T(E(expit(p*z)) - x/x < 0.1 or x**-2 >= 1, [x != 0])")
    assert cli("prove", path, "--show").stdout.splitlines()[1:5] == [
        "    assume z is standard normal",
        "    assume p > 0",
        "    assume Ne(x, 0)",
        "    claim Or(E(expit(p*z)) - x/x < 1/10, 1/x**2 >= 1)",
    ]


def test_cases_count_once_and_the_worst_is_reported(cli, tmp_path):
    path = saved(tmp_path, "for k in range(3): Theorem('even', x**2 >= k - 1, case=f'k = {k}')")
    verdict_line, total = cli("prove", path).stdout.splitlines()
    assert verdict_line == "refuted  even  false at x = 1/2  for k = 2"
    assert total == "0 proved, 1 refuted, 0 undecided"


def test_a_call_inside_an_assertion_is_read_too():
    assert prove(Theorem("it", tanh(20.0) < 1)).status == "proved"
