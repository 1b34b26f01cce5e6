"""The theorems on outcome categories: near misses are rejected, and the checker decides every claim."""

from dataclasses import replace

import pytest
import sympy
from derive.proofs import khb_categories as general
from derive.proofs import khb_category_tables as tables
from sympy import Rational

from derive.proof import E, prove
from derive.proof.door import statement_of

WEIGHTED = tables.ipw_standardises_every_odds_ratio
THEOREMS = [
    *(
        general.each_category,
        general.every_odds_ratio,
        general.every_cut,
        general.ordered,
        general.multinomial,
        general.multinomial_only_if,
    ),
    *(
        tables.proportional_odds_is_lost,
        tables.no_single_coefficient,
        tables.sign_changes,
        *WEIGHTED.values(),
    ),
]


def claiming(theorem, old, new):
    with sympy.evaluate(False):
        claims = [each.xreplace({old: new}) for each in theorem.claims]
    assert claims != list(theorem.claims)
    return replace(theorem, claim=claims)


def without_the_last_assumption(theorem):
    return replace(theorem, assume=theorem.assume[:-1])


def without_the_slope(theorem):
    return claiming(theorem, general.full_plus_slope, general.effect)


FALSE_TWINS = {
    "the crude share is standardised": lambda: replace(
        general.each_category,
        claim=sympy.Eq(E(general.X1 * general.Y) / E(general.X1), E(general.P1), evaluate=False),
    ),
    "any P is the risk": lambda: without_the_last_assumption(general.every_odds_ratio),
    "a constant attenuates": lambda: without_the_last_assumption(general.every_cut),
    "ordered: reduced is full": lambda: without_the_slope(general.ordered),
    "multinomial: reduced is full": lambda: replace(
        general.multinomial, assume=[*general.multinomial.assume[:-1], sympy.Eq(general.rho, general.effect)]
    ),
    "multinomial: the baseline alone fixes the model": lambda: without_the_last_assumption(
        general.multinomial_only_if
    ),
    "any residual will do": lambda: without_the_last_assumption(general.ordered),
    "cumulative odds are baseline odds": lambda: replace(
        WEIGHTED["ordered"],
        claim=sympy.Eq(
            WEIGHTED["ordered"].claims[1].lhs, WEIGHTED["multinomial"].claims[1].rhs, evaluate=False
        ),
    ),
    "both cuts give 0.9652": lambda: replace(
        tables.proportional_odds_is_lost, claim=tables.near(tables.high.marginal_adjusted, "0.9652")
    ),
    "the last digit is 3": lambda: replace(
        tables.proportional_odds_is_lost, claim=tables.near(tables.low.marginal_adjusted, "0.9653")
    ),
    "every ordered logit misses by 0.09": lambda: claiming(
        tables.no_single_coefficient, Rational("0.085"), Rational("0.09")
    ),
    "the sign is kept": lambda: replace(
        tables.sign_changes, claim=tables.near(tables.second.marginal_adjusted, "0.289")
    ),
}


@pytest.mark.parametrize("name", FALSE_TWINS)
@pytest.mark.usefixtures("impatient")
def test_a_false_twin_is_refuted(name):
    result = prove(FALSE_TWINS[name]())
    assert result.status == "refuted", result.reason


def test_no_claim_reaches_the_checker_as_a_equals_a():
    claims = [claim for theorem in THEOREMS for claim in statement_of(theorem).claims]
    assert not [claim for claim in claims if claim.head == "==" and claim.args[0] is claim.args[1]]
