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

THEOREMS = {theorem.name: theorem for topic in load() for theorem in topic.theorems}


@pytest.fixture
def reject(monkeypatch):
    """Judge a twin. z3 gets less time to flounder, though more than any true theorem takes."""

    def judge(twin):
        with monkeypatch.context() as patch:
            patch.setattr("derive.proof.effort.MOST_SECONDS", 0.15)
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
    return formula.negated


def flipped(theorem):
    return replace(theorem, claim=flip(theorem.claims[0]))


def without(index):
    return lambda t: replace(t, assume=[each for each in t.assume if each is not t.assume[index]])


def claiming(old, new):
    return lambda t: replace(t, claim=[each.xreplace({old: new}) for each in t.claims])


def halved_bound(theorem):
    error, bound = theorem.claim.args
    return replace(theorem, claim=error <= bound / 2)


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
    ("slope_correction_peaks_at_one_half", claiming(v / 4, v / 5), True),
    ("first_order_logit", one_order_higher, True),
    ("left_tail", without(0), True),
    ("remainder_bound_order_0", halved_bound, False),
    ("remainder_bound_order_1", without(0), False),
    ("log_concave_links_attenuate", without(0), True),
    ("probit_attenuates", without(0), True),
    ("probit_is_rescaled", claiming(eta / sympy.sqrt(1 + v), eta / (1 + v)), True),
    ("log_does_not_attenuate", without(0), False),
    ("no_interaction_other_half", without(-1), True),
    ("ipw_is_standardisation", without(-1), True),
    ("noncollapsibility", without(0), True),
    ("collapse_by_independence_3_levels", without(-1), True),
    ("collapse_by_no_effect_3_levels", without(-1), True),
    ("no_interaction_other_half_2_levels", without(-1), True),
    ("no_interaction_odds_ratios_2_levels", claiming(sympy.log(k), exp(k)), True),
    ("noncollapsibility_2_levels", without(1), True),
    ("percentages_differ", claiming(Rational(1, 20), Rational(1, 200)), True),
    ("cauchit_inflates", without(0), True),
]
# Balls cannot enclose these normal expectations, so their twins are rejected without a witness.
NO_WITNESS = {
    "heat_equation",
    "equation_for_g",
    "equation_for_g_under_log",
    "remainder_bound",
    "first_order_error_under_logit",
}


@pytest.mark.parametrize("name", THEOREMS)
def test_is_proved_and_its_flipped_twin_is_not(name, reject):
    theorem = THEOREMS[name]
    result = prove(theorem)
    assert result.status == "proved", result.explanation
    assert not any(claim is sympy.true for claim in theorem.claims), "SymPy decided it, not the checker"
    twin = reject(flipped(theorem))
    assert twin.status != "proved"
    assert twin.status == "refuted" or re.sub(r"_order_\d", "", name) in NO_WITNESS, twin.reason


@pytest.mark.parametrize(("name", "spoil", "has_witness"), NEAR_MISSES)
def test_a_near_miss_is_rejected(name, spoil, has_witness, reject):
    assert prove(THEOREMS[name]).status == "proved"
    twin = reject(spoil(THEOREMS[name]))
    assert twin.status in (["refuted"] if has_witness else ["refuted", "undecided"]), twin.reason


@pytest.mark.parametrize("name", ["slope_between_0_and_1", "log_is_shifted"])
def test_the_steps_are_needed(name, reject):
    assert reject(replace(THEOREMS[name], steps=[])).status == "undecided"


def test_lemmas_are_reported_through_the_theorems_used():
    result = prove(THEOREMS["odds_ratio_bound"])
    assert result.lemmas == (
        "differentiation under the expectation",
        "positivity of the expectation",
        "the fundamental theorem of calculus",
    )
    assert "variance_identity" in result.uses
    assert prove(THEOREMS["ipw_balances_3_levels"]).lemmas == ()


def test_every_lemma_is_used():
    assert {lemma for theorem in THEOREMS.values() for lemma in prove(theorem).lemmas} == set(LEMMAS)


def test_importing_the_proofs_finds_what_running_them_finds():
    made = [theorem.name for topic in load(Path(proofs.__file__).parent) for theorem in topic.theorems]
    assert sorted(made) == sorted(THEOREMS)
