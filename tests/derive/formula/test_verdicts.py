import json
import math
import re

import flint
import mpmath
import numpy as np
import pytest
import sympy

import derive
from derive import eta, v
from numeric.errors import InputError

FIRST_ORDER = "eta + v(1 - 2p)/2"
CLIPPED = "clip(0.5 + eta/(4*sqrt(1 + v/2)), 0, 1)"
WEIGHTS = "003246343272134 051517477033972 195077912673858 315569823632818 274149576158423"
WEIGHTS += " 131076880695470 027912418727972 001449567805354"
SCALES = "1.365340806296348 1.059523971016916 0.830791313765644 0.650732166639391 0.508135425366489"
SCALES += " 0.396313345166341 0.308904252267995 0.238212616409306"
EIGHT_PROBITS = "+".join(
    f"0.{w}*Phi(eta*{s}/sqrt(1+v*{s}^2))" for w, s in zip(WEIGHTS.split(), SCALES.split(), strict=True)
)
# Quantity, link, order, largest error and its place (found outside the project), and spellings.
PUBLISHED = [
    (
        ("m", "logit", 0, 0.01049447, (1.6146, 2)),
        "expit(eta/sqrt(1+v*(16*sqrt(3)/(15*pi))^2))",
        r"\operatorname{expit}\left(\eta/\sqrt{1+(16\sqrt3/(15\pi))^2\sigma_b^2}\right)",
        "plogis(eta / sqrt(1 + sd^2 * (16 * sqrt(3) / (15 * pi))^2))",
    ),
    (("g", "logit", 0, 1.001078, (6, 1.6724)), "eta/sqrt(1+0.5880842*v)"),
    (
        ("m", "logit", 1, 0.007127395, (1.5841, 2)),
        "expit(eta-0.5*v*tanh(eta*(1+2*exp(-0.5*v))/6))",
        r"\mathrm{logit}^{-1}\Big(\eta-\tfrac12\sigma^2\tanh\frac{\eta(1+2e^{-\sigma^2/2})}{6}\Big)",
    ),
    (("m", "cloglog", 1, 0.4308689, (0.9377, 2)), "1-(exp(-exp(eta))+0.5*v*exp(-exp(eta)+eta)*(exp(eta)-1))"),
    # Its many peaks are equal to six digits, so no one place is expected.
    (("m", "logit", -1, 2.108561e-09, None), EIGHT_PROBITS),
    (
        ("g", "logit", 1, 0.7689958, (2.2503, 2)),
        "eta+v/2*(1-2*expit(eta))",
        r"g(\eta)=\eta+\frac{\sigma_b^2}{2}\{1-2f(\eta)\}+O(\sigma_b^4)",
        "η + σ²(1 − 2p)/2",
    ),
    (("slope", "logit", 1, 0.6057055, (0, 2)), "1-v*expit(eta)*(1-expit(eta))", "1 - v p(1-p)"),
]


@pytest.mark.parametrize(("facts", "text"), [(facts, text) for facts, *texts in PUBLISHED for text in texts])
def test_published_approximations(facts, text):
    quantity, link, order, error, place = facts
    verdict = derive.check(quantity, text, link=link)
    assert (verdict.exact, verdict.agrees_through, verdict.passed) == (False, order, True)
    assert verdict.max_error == pytest.approx(error, rel=1e-6, abs=0)
    if place:
        assert (verdict.at_eta, verdict.at_sd) == pytest.approx(place, abs=1e-4)


@pytest.mark.parametrize(
    ("link", "text"),
    [
        ("probit", "Phi(eta/sqrt(1+v))"),
        ("probit", r"\Phi(\eta/\sqrt{1+\sigma^{2}})"),
        ("probit", "pnorm(eta/sqrt(1+v))"),
        ("logit", "exp(eta+v/2)*(1-m(eta+v))"),
    ],
)
def test_published_identities(link, text):
    verdict = derive.check("m", text, link=link, exact=True, through=1000, within=0)
    assert (verdict.exact, verdict.agrees_through, verdict.max_error, verdict.passed) == (True, None, 0, True)


@pytest.mark.parametrize(
    ("quantity", "text", "order", "leading"),
    [
        ("g", FIRST_ORDER, 1, "p*(1 - p)*(1 - 2*p)*v**2"),
        ("g", "eta + (0.5 + 1e-30) v (1 - 2p)", 0, f"(1 - 2*p)*v/{10**30}"),
        ("g", FIRST_ORDER + " + sigma^3", 1, "sigma**3"),
        ("g", "g(eta) + eta sigma^5", 2, "eta*sigma**5"),
        ("g", "g(eta) + 1/v", -1, "1/v"),
        ("g", "eta + (1 - 2p)(exp(v) - 1 - v)/v", 1, "(1 - 2*p)*(1 + 6*p - 6*p**2)*v**2/6"),
        ("g", "g(eta + v^7)", 6, "v**7"),
        ("g", "g(eta) + v^30", 29, "v**30"),
        ("g", FIRST_ORDER + " + v^2 log(v)", 1, None),
        ("g", FIRST_ORDER + " + sigma^2.5", 1, None),
        ("m", "expit(eta/sigma)", -1, ...),
        ("g", FIRST_ORDER + " + v max(0, 1 - |eta - 4|)", 0, ...),
        ("g", FIRST_ORDER + " + v max(0, eta - 100)", 0, ...),
        ("g", FIRST_ORDER + " + v exp(-(1000 eta)^2)", 0, ...),
        ("m", "2p/3 + (f(eta + sqrt(3v)) + f(eta - sqrt(3v)))/6", 2, ...),
    ],
)
def test_order(quantity, text, order, leading):
    verdict = derive.check(quantity, text, sd=(1, 2))
    assert (verdict.exact, verdict.agrees_through) == (False, order)
    assert verdict.leading_error if leading is ... else verdict.leading_error == leading


@pytest.mark.parametrize(
    ("quantity", "order", "spoilt"),
    [("g", 12, 12), ("m", 12, 7), pytest.param("g", 30, 29, marks=pytest.mark.exhaustive)],
)
def test_one_changed_digit_is_caught_at_its_term(quantity, order, spoilt):
    series = derive.expand(quantity, order)
    terms = [f"({series.coefficient(k)})*v^{k}" for k in range(order + 1)]
    longest = max(re.findall(r"\d+", terms[spoilt]), key=len)
    terms[spoilt] = terms[spoilt].replace(longest, str(int(longest) + 1), 1)
    verdict = derive.check(quantity, " + ".join(terms), sd=0.5)
    assert (verdict.agrees_through, verdict.order_proved) == (spoilt - 1, True)
    assert f"v**{spoilt}" in verdict.leading_error


def test_no_order_is_claimed_beyond_the_moments_that_exist():
    verdict = derive.check("g", "g(eta) + v^5", law="t(5)", eta=1, sd=1, through=3)
    assert (verdict.exact, verdict.agrees_through, verdict.leading_error) == (False, 2, None)
    assert (verdict.claims[0].holds, verdict.passed) == (None, False)


@pytest.mark.parametrize(
    ("term", "holds", "shown"),
    [
        ("v^1.2", True, "v^1: holds"),
        ("v (sin(eta)^2 + cos(eta)^2 - 1)", None, "UNDECIDED (it is so at sampled eta"),
        ("v^2/((eta - 1)^2 + v)", False, "FAILS"),
        ("v^2/((eta^2 - 2)^2 + v)", None, "no proof"),
        ("v^2/(1 + eta^2 + v)", True, "v^1: holds"),
        ("v^2 tanh(eta/sqrt(1 + v))/(eta/sqrt(1 + v))", True, "v^1: holds"),
        ("1e-200 v", False, "FAILS"),
        ("v eta (eta - 0.37)(eta + 1.31)(eta - 2.17)(eta + 5.93)(eta - 5.89)", False, "FAILS"),
        ("sigma phi(eta/sigma)", False, "FAILS"),
        ("v (sqrt((eta - 10)^2) + eta - 10)", False, "FAILS"),
        ("v (sin(eta)^2 + cos(eta)^2 - 1) sigma^-1 + v exp(-(1000 eta - 1000)^2)", False, "FAILS"),
        ("v phi((eta - 1)/sigma)", None, "no proof"),
        ("v max(0, 0.01 - |eta - 1|)", None, "no proof"),
        ("v max(0, 0.01 - sqrt((eta - 1)^2))", None, "no proof"),
    ],
)
def test_sampling_eta_passes_no_wrong_term(term, holds, shown):
    verdict = derive.check("g", f"{FIRST_ORDER} + {term}", sd=1, through=1)
    assert (verdict.claims[0].holds, verdict.passed) == (holds, holds is True)
    assert shown in str(verdict.claims[0])


@pytest.mark.parametrize(
    ("quantity", "text", "etas", "holds"),
    [
        ("slope", "1 - v/4", (0, 0), True),
        ("slope", "1 - v/4", (0, 0.001), False),
        ("slope", "1 - v/5", (0, 0), False),
        ("slope", "1 - v e^0.1/(1 + e^0.1)^2", (0.1, 0.1), True),
        ("g", FIRST_ORDER + " + v max(0, eta - 3)", (-2, 2), True),
        ("g", FIRST_ORDER + " + v max(0, eta - 3)", (-2, 3.01), False),
        ("g", FIRST_ORDER + " + v max(0, 0.001 - |eta - 1|)", (-2, 2), None),
    ],
)
def test_the_order_is_judged_on_the_range_given(quantity, text, etas, holds):
    verdict = derive.check(quantity, text, eta=etas, sd=1, through=1)
    assert (verdict.claims[0].holds, verdict.exact) == (holds, False if holds is not None else verdict.exact)


def test_a_breach_is_there_at_its_witness():
    (problem,) = [x for x in derive.check("m", CLIPPED).problems if "g' > 1" in x.description]
    rise = 1 / (4 * math.sqrt(1 + problem.sd**2 / 2))
    mean = 0.5 + problem.eta * rise
    assert 0 < mean < 1 < rise / (mean * (1 - mean))


@pytest.mark.parametrize(
    ("quantity", "text", "order"),
    [
        ("icc", "v p(1 - p)", 1),
        ("Var(q)", "v (p(1 - p))^2", 1),
        ("inverse", "eta - (1 - 2p) v/2 + p(1 - p)(1 - 2p) v^2/2", 2),
        ("g(eta + beta) - g(eta)", "beta - v (f(eta + beta) - p)", 1),
        ("E[log(1 + exp(eta + b))]", "log(1 + e^eta) + v p(1 - p)/2", 1),
        ("slope", "1 - Var(q)/m", 0),
    ],
)
def test_the_order_for_any_quantity(quantity, text, order):
    verdict = derive.check(quantity, text, where="beta=0.7", sd=1, through=order)
    assert (verdict.exact, verdict.agrees_through, verdict.passed) == (False, order, True)


def test_the_error_for_a_formula_in_expectations():
    verdict = derive.check("E[b^2 exp(eta)]", "0", eta=(0, 1), sd=(0, 3))
    assert (verdict.max_error, verdict.at_eta, verdict.at_sd) == pytest.approx((9 * math.e, 1, 3))


def test_no_slip_is_blamed_for_a_term_that_the_samples_miss():
    assert not derive.check("g", f"{FIRST_ORDER} + v (sqrt((eta - 10)^2) + eta - 10)", sd=1).slips


def test_an_error_far_below_float64_is_measured():
    verdict = derive.check("g", derive.expand("g", 12), sd=(0, 0.05), eta=(0, 1))
    next_term = derive.expand("g", 13).coefficient(13).subs(derive.p, 1 / (1 + math.exp(-verdict.at_eta)))
    assert verdict.max_error == pytest.approx(abs(next_term) * 0.05**26, rel=0.02, abs=0)


def test_an_error_below_the_resolution_of_the_search_is_still_bounded():
    verdict = derive.check("m", "m(eta) + 1e-30 v", link="cloglog", within=1e-20)
    assert (verdict.exact, verdict.agrees_through, verdict.passed) == (False, 0, True)
    assert 4e-30 <= verdict.error_bound <= 1e-20


def test_an_error_near_overflow_raises_no_warning():
    assert derive.check("m", "eta", link="log", eta=(-800, 800)).max_error > 1e300


def test_cancellation_is_no_error():
    verdict = derive.check("g", f"{FIRST_ORDER} + 1e40 exp(eta) - 1e40 exp(eta/2)^2 + logit(expit(90)) - 90")
    assert verdict.max_error == pytest.approx(0.7689958)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("eta/(1 - v/3)", math.sqrt(3)),
        (FIRST_ORDER + " + 1e-12 v^2/(v - 1.21)", 1.1),
        ("eta + v/(v^2 - 2.42v + 1.4641)", 1.1),
        ("eta + tan(v)", math.sqrt(math.pi / 2)),
        ("eta/sigma", 0),
    ],
)
def test_poles_are_found(text, place):
    verdict = derive.check("g", text)
    assert verdict.max_error == math.inf
    assert verdict.at_sd == pytest.approx(place, abs=1e-5)
    assert "pole" in [problem.kind for problem in verdict.problems]


@pytest.mark.parametrize("factor", ["(v - 1.21)/(v - 1.21)", "eta/eta", "v/v"])
def test_a_removable_singularity_is_no_pole(factor):
    assert derive.check("g", f"({FIRST_ORDER})*{factor}").max_error == pytest.approx(0.7689958)


@pytest.mark.parametrize(
    ("quantity", "text", "description", "sd"),
    [
        ("g", "eta sqrt(1 - v/2)", "is not a real number", math.sqrt(2)),
        ("slope", "1 - v p(1 - p)", "g' < 0", 2),
        ("g", FIRST_ORDER, "g' < 0", 2),
        ("m", "p + v f''(eta)/2", "g' < 0", 2),
        ("m", "p + v f''(eta)/2", "m > 1", 4),
        ("g", "eta - v(1 - 2p)/2", "g' > 1", 0),
        ("g", "eta", "g' = 1", 0),
    ],
)
def test_problems_are_placed(quantity, text, description, sd):
    problems = derive.check(quantity, text, sd=(0, 5)).problems
    assert [problem.sd for problem in problems if description in problem.description] == [
        pytest.approx(sd, abs=0.15)
    ]


def test_a_sound_formula_has_no_problem_and_no_slip():
    verdict = derive.check("m", "expit(eta/sqrt(1 + 0.346v))", eta=(-40, 40), sd=(0, 10))
    assert (verdict.problems, verdict.slips) == ((), ())


@pytest.mark.parametrize(
    ("quantity", "text", "slip"),
    [
        ("g", "eta + sigma(1 - 2p)/2", "sigma for sigma^2"),
        ("g", "eta/sqrt(1 + 0.346 sigma)", "sigma for sigma^2"),
        ("slope", "1 - v^2 p(1 - p)", "sigma^2 for sigma"),
        ("g", "eta - v(1 - 2p)/2", "A wrong sign"),
        ("g", FIRST_ORDER + " + v^2 p(1 - p)(1 - 2p)", "A wrong sign"),
        ("m", "p + v f''(eta)", "A lost factor 1/2"),
        ("m", "exp(eta + v)(1 - m(eta + v))", "A lost factor 1/2"),
        ("g", "eta/sqrt(1 + v)", "under the probit link it is exact"),
        ("g", "eta + v(1 - e^eta)/2", "under the cloglog link it is right through v^1"),
        ("g", "eta/sqrt(1 + 3v/pi^2)", "under the bridge law it is exact"),
        ("m", FIRST_ORDER, "for g it is right through v^1"),
        ("g", "eta/sqrt(1 + 0.588v)", "c for c^2"),
    ],
)
def test_slips(quantity, text, slip):
    assert slip in derive.check(quantity, text).slips[0]


def test_a_slip_is_not_taken_on_the_word_of_the_sampled_eta():
    """Halving the first term mends it at every sampled eta, but not on the narrow bump."""
    text = "eta + v (1 - 2p) + v max(0, 0.01 - abs(eta - 4))"
    assert derive.check("g", text).slips[0].endswith("halved it is right through v^1, at sampled eta.")
    assert derive.check("g", "eta + v (1 - 2p)").slips[0].endswith("halved it is right through v^1.")


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [
        (FIRST_ORDER, [], 0),
        (FIRST_ORDER, ["--through", 1], 0),
        (FIRST_ORDER, ["--through", 2], 1),
        (FIRST_ORDER, ["--within", 0.7689], 1),
        (FIRST_ORDER, ["--within", 0.01, "--var", 0, 0.25, "--eta", -3, 3], 0),
        (FIRST_ORDER, ["--exact"], 1),
        (FIRST_ORDER + " + O(v^2)", [], 0),
        (FIRST_ORDER + " + O(sigma^5)", [], 1),
        (FIRST_ORDER + " + o(v^2)", [], 1),
        (FIRST_ORDER + " + o(v)", ["--law", "t(2.5)"], 0),
        (FIRST_ORDER + " + sigma^3 + O(sigma^3)", [], 0),
        (FIRST_ORDER + " + sigma^3 + O(v^2)", [], 1),
        (FIRST_ORDER + " + v^2 log(v) + O(v^2)", [], 1),
        ("-g(-mu)", ["--where", "mu=eta", "--exact"], 0),
        ("-h + eta", ["--where", "h=v(2p - 1)/2", "--through", 1], 0),
        ("1/2v", [], 2),
        ("eta", ["--sd", 2, 1], 2),
        ("eta", ["--through", -1], 2),
        ("eta", ["--within", "nan"], 2),
        ("eta", ["--law", "symbolic"], 2),
        ("eta", ["--link", "log", "--law", "t(5)"], 2),
        ("eta", ["--link", "log", "--law", "laplace", "--sd", 0, 2], 2),
    ],
)
def test_exit_status(cli, text, options, status):
    assert cli("check", "g", text, *options).exit_code == status


def test_json(cli):
    result = json.loads(cli("check", "g'", "1 - v p(1-p)", "--json", "--exact").stdout)
    assert result["parsed"] == "1 - v*p*(1 - p)"
    assert result["claims"] == [{"text": "exact", "holds": False, "note": ""}]
    assert [result[key] for key in ("exact", "agrees_through", "at_eta", "at_sd")] == [False, 1, 0, 2]


def test_the_verdict_evaluates_the_formula():
    verdict = derive.check("m", "p + v f''(eta)/2")
    assert verdict.value(-1.5, var=25) == pytest.approx(1.37, abs=0.005)
    assert verdict.value(-1.5, sd=5) - verdict.error(-1.5, sd=5) == pytest.approx(0.388769536233938)
    assert verdict.error(np.zeros((4, 1)), sd=[0, 1, math.nan]).shape == (4, 3)
    assert sympy.simplify(verdict.expr - derive.expand("m", 1).expr) == 0
    with pytest.raises(InputError):
        verdict.error([1, 2], sd=[1, 2, 3])


def test_a_link_of_ones_own():
    cauchit = sympy.atan(eta) / sympy.pi + sympy.S.Half
    verdict = derive.check("g", eta - v * eta / (1 + eta**2), link=cauchit, eta=(0, 2), sd=(0, 1))
    assert (verdict.exact, verdict.agrees_through) == (False, 1)


def test_symmetry_is_taken_from_the_link():
    cauchit = sympy.atan(eta) / sympy.pi + sympy.S.Half
    assert derive.check("m", "1 - m(-eta)", link=cauchit, eta=1, sd=1).exact


def test_the_default_range_stops_short_of_an_infinite_mean():
    low, high = derive.check("g", "eta + v/2", link="log", law="laplace").sd_range
    assert low == 0 and 1.2 < high < math.sqrt(2)


def test_the_callers_precision_is_left_alone():
    before = flint.ctx.prec, mpmath.mp.prec
    derive.check("g", FIRST_ORDER)
    assert (flint.ctx.prec, mpmath.mp.prec) == before


def test_a_pole_beside_sd_0_in_a_formula_with_a_mean():
    verdict = derive.check("m", "m v/(v - 2e-12)", eta=(0, 1))
    assert verdict.problems[0].kind == "pole" and verdict.max_error == float("inf")


@pytest.mark.parametrize(
    ("extra", "options"),
    [
        ("sqrt(eta)^2 - eta", {}),
        ("sqrt(m - 1/2)^2 - m + 1/2", {}),
        ("v^9 (sqrt(eta)^2 - eta) + max(0, -eta)", {}),
        ("(sqrt(eta)^2 - eta)/sigma", {"limit": "sd=inf"}),
    ],
)
def test_a_point_where_the_formula_is_not_real_is_no_witness(extra, options):
    assert derive.check("m", f"m + {extra}", eta=1, sd=1, **options).exact is not False


@pytest.mark.parametrize("root", ["sqrt(eta - 1)", "sqrt(m - 3/4)"])
def test_a_bound_fails_where_a_formula_with_a_mean_is_not_real(root):
    (claim,) = derive.check("m", f"m + {root}", eta=0, sd=1, within=10).claims
    assert claim.holds is False and "not a real number" in claim.note


def test_a_remainder_hides_no_gap_beside_a_mean():
    assert derive.check("m", "m + v sqrt(-v) + O(v)", sd=0).claims[0].holds is None


def test_any_named_quantity_is_held_to_its_range():
    (problem,) = derive.check("icc", "v p(1 - p)", sd=(0, 3)).problems
    assert problem.description == "leaves its range: icc > 1" and problem.sd == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("etas", [(-6, 6), (-1, 2.3)])
def test_rounding_does_not_move_a_peak_off_the_axis(etas):
    assert derive.check("variance", "v (p (1 - p))^2", eta=etas).at_eta == 0


@pytest.mark.parametrize(
    ("quantity", "text", "law"),
    [
        ("E[1/(eta + b)]", "eta/(eta^2 - v)", "two-point"),
        ("m/(eta - 1.01)", "m*(sin(v)^2 + cos(v)^2)/(eta - 1.01)", "normal"),
    ],
)
def test_a_pole_that_the_truth_shares_refutes_nothing(quantity, text, law):
    assert derive.check(quantity, text, law=law, eta=(0, 2), sd=(0.5, 1)).exact is None


@pytest.mark.parametrize(("text", "holds"), [("(p (1 - p))^2", True), ("p (1 - p)", False)])
def test_a_quantity_may_be_divided_by_v(text, holds):
    assert derive.check("Var(q)/v", text, sd=1, through=0).claims[0].holds is holds
