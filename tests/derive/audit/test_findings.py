import math
import re
from fractions import Fraction

import flint
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, exp, log

from derive.audit import Figure, audit
from numeric.errors import InputError

x, y = sympy.symbols("x y")
PERCENT = 100 * (1 - log(y) / log(x))


def status(*arguments, **options):
    [finding] = audit(Figure("figure", *arguments, **options))
    return finding.status


@pytest.mark.parametrize(
    ("printed", "formula", "inputs", "expected"),
    [
        ("2.79", Fraction(39, 14), {}, "consistent"),
        ("2.78", Fraction(39, 14), {}, "flagged"),
        ("2.8", Fraction(39, 14), {}, "consistent"),
        ("2.80", Fraction(39, 14), {}, "flagged"),
        ("−1.2e-3", -x, {x: 0.00123}, "consistent"),
        ("42.3%", PERCENT, {x: "3.37", y: "2.01"}, "consistent"),
        ("42.3", PERCENT, {x: 3.37, y: 2.01}, "flagged"),
        ("42.9", PERCENT, {x: "3.37", y: "2.01"}, "flagged"),
        ("3.14159265358979323846264338328", sympy.pi, {}, "consistent"),
        ("3.14159265358979323846264338327", sympy.pi, {}, "flagged"),
        # A tie may be printed either way.
        ("0.14", 0.145, {}, "consistent"),
        ("0.15", 0.145, {}, "consistent"),
        ("0.2", x, {x: "0.1"}, "consistent"),
        # Plain interval arithmetic allows 0.2025 to 0.3025 here. The truth is 0.2475 to 0.25.
        ("0.26", x * (1 - x), {x: "0.5"}, "flagged"),
        ("0.24", x * (1 - x), {x: "0.5"}, "flagged"),
        ("0.2490", x * (1 - x), {x: "0.5"}, "consistent"),
        ("0.250", x * (1 - x), {x: "0.53"}, "flagged"),
        ("0.0000", (x - 0.52) ** 2, {x: "0.5"}, "consistent"),
        ("0.002", x**2, {x: "0.0"}, "consistent"),
        ("0.004", x**2, {x: "0.0"}, "flagged"),
        ("0.00", sympy.Abs(x - y), {x: "1", y: "1.2"}, "consistent"),
        # Across a pole, the values between the two ends are the ones not taken.
        ("500", 1 / x, {x: "0.0"}, "consistent"),
        ("3", 1 / x, {x: "0.0"}, "undecided"),
    ],
)
def test_verdicts(printed, formula, inputs, expected):
    assert status(printed, formula, inputs) == expected


def test_a_computed_value_is_judged_only_beyond_its_error():
    assert [status("1.00", value, error=0.002) for value in (1.002, 1.004, 1.006, 1.008)] == [
        "consistent",
        "undecided",
        "undecided",
        "flagged",
    ]


@settings(max_examples=25)
@given(st.floats(1.1, 9), st.floats(0.2, 9), st.integers(-30, 30))
def test_verdicts_match_the_corners_of_a_monotone_formula(unadjusted, adjusted, slip):
    inputs = {x: f"{unadjusted:.2f}", y: f"{adjusted:.2f}"}
    corners = [
        100 * (1 - math.log(float(inputs[y]) + dy) / math.log(float(inputs[x]) + dx))
        for dx in (-0.005, 0.005)
        for dy in (-0.005, 0.005)
    ]
    printed = round(100 * (1 - math.log(adjusted) / math.log(unadjusted)), 1) + slip / 10
    possible = min(corners) - 0.05 <= printed <= max(corners) + 0.05
    assert status(f"{printed:.1f}", PERCENT, inputs) == ("consistent" if possible else "flagged")


def test_the_callers_precision_is_left_alone():
    before = flint.ctx.prec
    assert status("2.718", exp(x), {x: 1}) == "consistent"
    assert flint.ctx.prec == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((2.5, 1), "as text"),
        (("2,5", 1), "as text"),
        (("1e99999999", 1), "as text"),
        (("1", "1 + 1"), "SymPy expression"),
        (("1", x + y, {x: "1"}), "no value for y"),
        (("1", x, {"x": "1"}), "must map SymPy symbols"),
        (("1", x, {x: "about 1"}), "x must be a decimal number"),
        (("1", 1 / x, {x: 0}), "must be finite"),
        (("1", log(x), {x: "-2.0"}), "not a finite real number"),
        (("1", sympy.floor(x), {x: "1.0"}), "cannot audit floor"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        status(*arguments)


def test_a_misprint_that_is_none_is_unexpected():
    [finding] = audit([Figure("third", "0.33", Rational(1, 3), misprint=True)])
    assert not finding.as_expected
