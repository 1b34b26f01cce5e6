"""A formula's order as sigma grows and in the tails."""

import pytest

import derive
from numeric.errors import InputError

RARE, LARGE = "exp(eta + v/2)", "Phi(eta/sigma)"


@pytest.mark.parametrize(
    ("quantity", "formula", "options", "holds"),
    [
        ("m", "0.123 + O(v^(-2))", {"sd": (10, 100)}, False),
        ("m", "0.123 + O(1/v)", {}, False),
        ("m", "Phi(eta/sqrt(v + pi^2/3)) + O(v^-2)", {}, True),
        ("m", "Phi(eta/sqrt(v + pi^2/3)) + o(v^-2)", {}, False),
        ("m", r"\Phi(\eta/\sqrt{v + 2.89}) + O(\sigma^{-4})", {}, False),
        ("m", LARGE, {"limit": "sd=inf", "through": 0}, True),
        ("m", f"{LARGE} + O(1/v)", {"link": "cloglog"}, False),
        ("m", f"{LARGE} + exp(-eta^2) + O(1/v)", {}, False),  # at eta/sigma = 0 alone
        ("m", f"{LARGE} + exp(-(eta - sigma)^2) + O(1/v)", {}, None),  # at eta/sigma = 1 alone
        ("m", f"{LARGE} + 1/(1 + (eta - 3 sigma)^2) + O(1/v)", {}, None),
        ("m", f"{LARGE} + (tanh(eta) - sign(eta)) + O(1/v)", {}, True),
        ("Var(q)", f"{LARGE} (1 - {LARGE}) + O(1/sigma)", {}, True),
        ("m", rf"{RARE} + O(e^{{2\eta}})", {}, True),
        ("m", f"{RARE} + O(exp(3 eta))", {}, False),
        ("m", f"{RARE} + eta exp(2 eta) + O(exp(2 eta))", {}, False),
        ("m", f"{RARE} + exp(eta)/eta + o(exp(eta))", {}, True),
        ("m", f"{RARE} + exp(3 eta/2) + O(exp(2 eta))", {}, False),
        ("m", f"{RARE} + log(-eta) exp(2 eta) + O(exp(2 eta))", {}, None),
        ("m", f"{RARE} + O(exp(2 eta))", {"law": "t(5)"}, None),
        ("m", "exp(eta)/(1 - v/2) + O(exp(2 eta))", {"law": "laplace", "sd": (0, 0.3)}, True),
        ("m", "exp(eta)/(1 - v/2) + O(exp(2 eta))", {"law": "laplace", "sd": (0, 1)}, None),
        ("m", "expit(eta/sqrt(1 + pi v/8)) + O(exp(eta))", {}, False),
        ("g", "eta - (v/2) tanh(eta/2) + O(exp(-eta))", {}, True),
        ("g", "eta - (v/2) tanh(eta/(2 + v/2)) + O(exp(eta))", {}, False),
        ("m", f"{RARE} + exp(3 eta) log(9 - v) + O(exp(2 eta))", {}, None),
        ("m", f"{RARE} + exp(3 eta) log(9 - v) + O(exp(2 eta))", {"sd": (0, 2)}, True),
        ("m", f"{LARGE} + sqrt(eta)/v^2 + O(1/v)", {}, None),
        ("m", f"{RARE} + exp(2 eta) probit(p) + O(exp(2 eta))", {}, None),
        ("m", f"{LARGE} + probit(1 - 1/v)/v + O(1/v)", {}, None),
        ("m", "p + v probit(tanh((eta - 1)^2 + v)) + O(v)", {}, None),
        ("m", "p + v sqrt(-v) + O(v)", {}, None),
        ("m", "p + v log(eta) + O(v)", {}, None),
        ("m", "p + v log(eta) + O(v)", {"eta": (1, 2)}, True),
        ("m", "p + log(1 - v exp(eta)) + O(v)", {}, True),
        ("g", "eta + O(exp(eta))", {}, False),
        ("g", "eta + O(exp(eta))", {"sd": (0, 0)}, True),
        ("g", "eta + v/2 + 1/v", {"link": "log", "limit": "sd=inf", "through": 1}, False),
    ],
)
def test_claims(quantity, formula, options, holds):
    assert [claim.holds for claim in derive.check(quantity, formula, **options).claims] == [holds]


@pytest.mark.parametrize(
    ("name", "link", "law", "limit", "form"),
    [
        ("m", "cloglog", "normal", "sd=inf", "latex"),
        ("g", "logit", "normal", "sd=inf", "text"),
        ("slope", "cloglog", "normal", "sd=inf", "text"),
        ("inverse", "logit", "normal", "sd=inf", "latex"),
        ("variance", "cloglog", "normal", "eta=-inf", "text"),
        ("inverse", "logit", "normal", "eta=inf", "latex"),
        ("g", "logit", "uniform", "eta=inf", "text"),
    ],
)
@pytest.mark.exhaustive
def test_a_printed_series_reads_back_and_holds(name, link, law, limit, form):
    series = derive.expand(name, 1 + (limit != "sd=inf"), link=link, law=law, limit=limit)
    verdict = derive.check(name, getattr(series, form)(), link=link, law=law)
    assert (verdict.limit, verdict.agrees_through) == (limit, series.order)
    assert [claim.holds for claim in verdict.claims] == [True]


@pytest.mark.exhaustive
def test_a_long_wrong_term_is_given_by_its_value():
    verdict = derive.check("g", derive.expand("g", 3, link="cloglog", limit="sd=inf"), link="cloglog")
    assert verdict.passed and verdict.leading_error.endswith("at eta/sd = 0.37")


def test_the_first_wrong_term_is_written_out():
    assert derive.check("m", RARE, limit="eta=-inf").leading_error == "exp(2*v)*exp(2*eta)"


@pytest.mark.parametrize(
    ("formula", "limit"),
    [
        ("p + O(v)", "sd=inf"),
        ("p + O(1/v)", "eta=inf"),
        ("p + O(exp(eta))", "eta=inf"),
        ("p + O(1/v) as v -> 0", None),
    ],
)
def test_two_limits_are_refused(formula, limit):
    with pytest.raises(InputError, match="limit"):
        derive.check("m", formula, limit=limit)
