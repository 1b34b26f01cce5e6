"""Every theorem of the project is proved, and its false twins, given the same steps, are not."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
import sympy
from derive.proofs.notation import eta, v
from derive.proofs.tables import k
from sympy import Eq, Rational, exp

from derive import proofs
from derive.proof import LEMMAS, Remainder, load, prove
from derive.proof.door import statement_of


def label(theorem):
    return f"{theorem.name} {theorem.case}".strip()


THEOREMS = {label(theorem): theorem for topic in load() for theorem in topic.theorems}
FIRST_CASES = {theorem.name: name for name, theorem in reversed(THEOREMS.items())}


def repeats(name):
    """Mark a theorem's cases after the first. `half_mean` is slow to judge, and has a near miss."""
    return [pytest.mark.exhaustive] * (name != FIRST_CASES[THEOREMS[name].name] or name == "half_mean")


@pytest.fixture
def reject(request):
    def judge(twin):
        request.getfixturevalue("impatient")
        return prove(twin)

    return judge


def flip(formula):
    """Reverse an inequality, change the sign of one side of an equation, or spoil the last coefficient."""
    if isinstance(formula, Remainder):
        h, x, power = formula.args
        return Remainder(h + x ** (power - 1), x, power)
    if isinstance(formula, sympy.Implies | sympy.And):
        return formula.func(*formula.args[:-1], flip(formula.args[-1]))
    if isinstance(formula, Eq):
        return Eq(formula.lhs, -formula.rhs, evaluate=False)
    return sympy.Not(formula) if isinstance(formula, sympy.Or) else formula.negated


def flipped(theorem):
    return replace(theorem, claim=flip(theorem.claims[0]))


def without(index):
    return lambda t: replace(t, assume=[each for each in t.assume if each is not t.assume[index]])


def replaced(node, old, new):
    with sympy.evaluate(False):
        return node.xreplace({old: new})


def claiming(old, new):
    return lambda t: replace(t, claim=[replaced(each, old, new) for each in t.claims])


def halved_bound(theorem):
    error, bound = theorem.claim.args
    return replace(theorem, claim=error <= bound / 2)


def halved_first_bound(theorem):
    return halved_bound(replace(theorem, claim=theorem.claims[0]))


def one_order_higher(theorem):
    h, x, power = theorem.claims[0].args
    return replace(theorem, claim=Remainder(h, x, power + 1))


# Nearer misses than a flipped sign. True marks those for which a witness is within the checker's reach.
NEAR_MISSES = [
    ("risk_varies", without(0), True),
    ("slope_between_0_and_1", without(0), True),
    ("no_variance_no_attenuation", without(1), True),
    ("no_variance_no_attenuation", without(2), True),
    ("slope_keeps_its_sign", without(0), True),
    ("contrast_keeps_its_sign", without(0), True),
    ("odds_ratio_bound", without(0), True),
    ("corrections_pull_to_the_middle", without(1), True),
    ("slope_correction_peaks_at_one_half", claiming(Rational(1, 4), Rational(1, 5)), True),
    ("first_order_logit", one_order_higher, True),
    ("left_tail_odds", without(0), True),
    ("remainder_bound order 0", halved_bound, False),
    ("remainder_bound order 1", without(0), False),
    ("log_concave_links_attenuate", without(0), True),
    ("probit_attenuates", without(0), True),
    ("probit_is_rescaled", lambda t: replace(t, claim=Eq(t.claim.lhs, eta / (1 + v))), True),
    ("log_does_not_attenuate", without(0), False),
    ("no_interaction_other_half any Z", without(-1), True),
    ("ipw_balances any Z", without(-1), True),
    ("ipw_balances 2 levels", without(-1), True),
    ("fourth_order_logit", one_order_higher, True),
    ("ipw_is_standardisation any Z", without(-1), True),
    ("noncollapsibility any Z", without(0), True),
    ("collapse_by_independence 3 levels", without(-1), True),
    ("collapse_by_no_effect 3 levels", without(-1), True),
    ("no_interaction_other_half 2 levels", without(-1), True),
    ("no_interaction_odds_ratios 2 levels", claiming(sympy.log(k), exp(k)), True),
    ("noncollapsibility 2 levels", without(1), True),
    ("percentages_differ", claiming(Rational(1, 20), Rational(1, 200)), True),
    ("logistic_is_near_normal", claiming(Rational("0.02"), Rational("0.009")), True),
    ("logistic_is_near_normal_everywhere", claiming(Rational("0.0095"), Rational("0.00948")), True),
    ("worked_mean", claiming(Rational("-0.795309"), Rational("-0.795311")), True),
    ("worked_mean", without(1), True),
    ("an_eighth_is_too_little", without(1), True),
    ("cauchit_correction_is_positive", without(0), True),
    ("chebyshev_is_bounded step", without(1), True),
    ("approximation_weights n = 2", claiming(Rational(16, 17), Rational(15, 17)), True),
    ("link_approximated", halved_first_bound, True),
    ("derivative_approximated", halved_bound, True),
    ("mean_approximated", without(2), True),
    ("two_terms_suffice", halved_first_bound, True),
    ("log_odds_error", halved_bound, True),
    ("spread_error", halved_bound, True),
    ("quotient_error", without(4), True),
    ("predictor_approximated", without(2), True),
    ("slope_approximated", without(-1), True),
    ("half_mean", claiming(Rational(1, 2), Rational(1, 3)), False),
    ("density_approximated", halved_first_bound, True),
]


@pytest.mark.parametrize("name", THEOREMS)
def test_is_proved(name):
    theorem = THEOREMS[name]
    result = prove(theorem)
    assert result.status == "proved", result.explanation
    same = [claim.args[0] is claim.args[1] for claim in statement_of(theorem).claims if claim.head == "=="]
    assert not (same and all(same)), "SymPy decided it, not the checker"


@pytest.mark.parametrize("name", [pytest.param(name, marks=repeats(name)) for name in THEOREMS])
def test_a_flipped_twin_is_not_proved(name, reject):
    theorem = THEOREMS[name]
    assert prove(theorem).status == "proved"  # before z3 is given less room
    twin = reject(flipped(theorem))
    assert twin.status == "refuted" or theorem.name in ("remainder_bound", "half_mean"), twin.reason
    assert twin.status != "proved"


@pytest.mark.parametrize(("name", "spoil", "has_witness"), NEAR_MISSES)
@pytest.mark.exhaustive
def test_a_near_miss_is_rejected(name, spoil, has_witness, reject):
    assert prove(THEOREMS[name]).status == "proved"
    twin = reject(spoil(THEOREMS[name]))
    assert twin.status in (["refuted"] if has_witness else ["refuted", "undecided"]), twin.reason


@pytest.mark.parametrize("name", ["slope_between_0_and_1", "probit_is_rescaled"])
def test_the_steps_are_needed(name, reject):
    assert prove(THEOREMS[name]).status == "proved"
    assert reject(replace(THEOREMS[name], steps=[])).status == "undecided"


def test_lemmas_are_reported_through_the_theorems_used():
    result = prove(THEOREMS["odds_ratio_bound"])
    assert result.lemmas == (
        "differentiation under the expectation",
        "positivity of the expectation",
        "the fundamental theorem of calculus",
    )
    assert "variance_identity" in result.uses
    assert prove(THEOREMS["ipw_balances 3 levels"]).lemmas == ()


def test_every_lemma_is_used():
    assert {lemma for theorem in THEOREMS.values() for lemma in prove(theorem).lemmas} == set(LEMMAS)


def test_importing_the_proofs_finds_what_running_them_finds():
    made = [label(theorem) for topic in load(Path(proofs.__file__).parent) for theorem in topic.theorems]
    assert sorted(made) == sorted(THEOREMS)


def test_each_result_that_is_said_to_have_both_proofs_has_this_one():
    page = (Path(__file__).parents[3] / "docs" / "coq.md").read_text("utf-8")
    named = re.findall(r"`(\w+)` \|(?: \|)?$", page, re.MULTILINE)
    assert len(named) == 10
    assert set(named) <= {theorem.name for theorem in THEOREMS.values()}
