"""KHB: tables with three outcome categories, and where averaging breaks their models.

These results are about the expressions of derive.khb. In the counterexamples, X and Z are 0 or 1, all four
cells are equally large, and ball arithmetic certifies the numbers.
"""

from sympy import Eq, Expr, Or, Rational, exp, flatten, log, symbols

from derive.khb import Table
from derive.proof import Theorem, logit

THREE = range(3)
# The categories whose odds are compared, for the outcomes 1 and 2.
SPLITS = {"ordered": [([1, 2], [0]), ([2], [0, 1])], "multinomial": [([1], [0]), ([2], [0])]}


def weighting_theorem(outcome_type: str) -> Theorem:
    n, w, p, q = ([symbols(f"{name}{x}_:2", positive=True) for x in THREE] for name in "nwpq")
    risks = [[[1 - p[x][z], p[x][z] * (1 - q[x][z]), p[x][z] * q[x][z]] for z in (0, 1)] for x in THREE]
    t = Table(risks, n, outcome_type=outcome_type, reference=0)

    def odds(x: int, *sides: list[int]) -> Expr:
        people = [[w[x][z] * t.weight[x][z] * risk for risk in t.risk[x][z]] for z in (0, 1)]
        inside, outside = (sum(cell[y] for cell in people for y in side) for side in sides)
        return inside / outside

    def observed(x: int, outcome: int) -> Expr:
        return log(odds(x, *SPLITS[outcome_type][outcome - 1]) / odds(0, *SPLITS[outcome_type][outcome - 1]))

    return Theorem(
        "ipw_standardises_every_odds_ratio",
        case=f"{outcome_type}, 3 exposure levels",
        about="In each cell, p = Pr(Y ≥ 1) and q = Pr(Y = 2 | Y ≥ 1). Counting each person 1/Pr(X | Z) times "
        "gives both marginal adjusted odds ratios of level 2 against level 0.",
        assume=[
            *(each < 1 for each in flatten(p + q)),
            *map(Eq, flatten(w), flatten(t.ipw_weights)),
        ],
        claim=[Eq(observed(2, outcome), t.comparison(2, outcome).marginal_adjusted) for outcome in (1, 2)],
    )


ipw_standardises_every_odds_ratio = {name: weighting_theorem(name) for name in SPLITS}


def near(value: Expr, printed: str) -> Expr:
    """The value rounds to this figure."""
    half_a_unit = Rational(1, 2 * 10 ** len(printed.partition(".")[2]))
    return abs(value - Rational(printed)) < half_a_unit


def model(outcome_type: str, slopes: list[Expr], intercepts: list[Expr]) -> Table:
    equations = list(zip(slopes, intercepts, strict=True))
    log_odds = [[[slope * x + 3 * z + start for slope, start in equations] for z in (0, 1)] for x in (0, 1)]
    return Table.from_log_odds(log_odds, [[1, 1], [1, 1]], outcome_type=outcome_type)


def conditional_odds_ratio(t: Table, outcome: int, z: int) -> Expr:
    sides = SPLITS[t.outcome_type][outcome - 1]
    (a, b), (c, d) = ([sum(t.risk[x][z][y] for y in side) for side in sides] for x in (1, 0))
    return a * d / (b * c)


ordered = model("ordered", [1, 1], [2, Rational(-3, 2)])
low, high = ordered.comparisons

proportional_odds_is_lost = Theorem(
    "proportional_odds_does_not_survive_averaging",
    about="With logit Pr(Y ≥ c) = x + 3z - κ, the conditional log odds ratio is 1 at every cut. The marginal "
    "one is 0.9652 at κ = -2 and 0.6227 at κ = 1.5.",
    claim=[
        near(low.marginal_adjusted, "0.9652"),
        near(high.marginal_adjusted, "0.6227"),
        *(Eq(conditional_odds_ratio(ordered, cut, z), exp(1)) for cut in (1, 2) for z in (0, 1)),
    ],
)

rho, *thresholds = symbols("rho tau_1 tau_2", real=True)

no_single_coefficient = Theorem(
    "weighted_ordered_logit_is_not_standardisation",
    about="In that population, whatever its coefficient ρ and cuts τ, an ordered logit of Y on X misses one "
    "of the cumulative log odds of the weighted table by more than 0.085.",
    claim=Or(
        *(
            abs(logit(sum(ordered.ipw_risks[x][cut:])) - (rho * x - tau)) > Rational("0.085")
            for x in (0, 1)
            for cut, tau in enumerate(thresholds, start=1)
        )
    ),
)

multinomial = model("multinomial", [Rational(1, 10), 2], [Rational(-3, 2)] * 2)
second = multinomial.comparison(outcome=1)

sign_changes = Theorem(
    "multinomial_effect_changes_sign_without_confounding",
    about="With logits (0, 0.1x + 3z - 1.5, 2x + 3z - 1.5), the second category's log odds ratio against the "
    "first is +0.1 at each z. Marginally it is -0.289, adjusted or not.",
    claim=[
        near(second.marginal_adjusted, "-0.289"),
        near(second.marginal_unadjusted, "-0.289"),
        *(Eq(conditional_odds_ratio(multinomial, 1, z), exp(Rational(1, 10))) for z in (0, 1)),
    ],
)
