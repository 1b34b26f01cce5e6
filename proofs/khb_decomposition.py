"""KHB: tables without interaction, and what the decomposition measures.

Exposure multiplies the odds by k at each z (10), and level z multiplies them by M(z) at each x (11);
o is the odds at X = 0, Z = 0. θ(z) = Pr(z | X = 1) - Pr(z | X = 0). These results are about the expressions
of derive.khb for 2, 3 and 4 levels of Z; the one on least squares is for 2.
"""

from derive.proofs.khb_any_confounder import N0, N1, d0, d1, least, loss, squares_add
from derive.proofs.tables import LEVELS, below_one, factors, general, k, log_odds, odds
from sympy import Eq, Expr, Implies, log, symbols

from derive.khb import Table
from derive.proof import Theorem

no_interaction = {L: Table.no_interaction(k, factors(L), odds, general[L].weight) for L in LEVELS}


def other_half_theorem(t: Table) -> Theorem:
    o, M = [[p / (1 - p) for p in row] for row in t.risk], [1, *factors(t.levels)]
    return Theorem(
        "no_interaction_other_half",
        case=f"{t.levels} levels",
        about="(10) and the half of (11) at X = 0 give the half at X = 1.",
        assume=[
            *below_one(t),
            *(Eq(o[1][z], k * o[0][z]) for z in range(t.levels)),
            *(Eq(o[0][z], M[z] * o[0][0]) for z in range(1, t.levels)),
        ],
        claim=[Eq(o[1][z], M[z] * o[1][0]) for z in range(1, t.levels)],
    )


def conditional_theorem(t: Table) -> Theorem:
    n, M = t.weight, [1, *factors(t.levels)]
    theta = [n[1][z] / sum(n[1]) - n[0][z] / sum(n[0]) for z in range(t.levels)]
    return Theorem(
        "no_interaction_odds_ratios",
        case=f"{t.levels} levels",
        about="The conditional adjusted odds ratio is k (12), and the unadjusted one is k times Π M^θ (13).",
        claim=[
            Eq(t.conditional_adjusted, log(k)),
            Eq(t.conditional_unadjusted, log(k) + sum(theta[z] * log(M[z]) for z in range(t.levels))),
        ],
    )


def reparametrisation_theorem(t: Table) -> Theorem:
    n, gamma, others = t.weight, [0, *map(log, factors(t.levels))], range(1, t.levels)
    share = [size / sum(n[0]) for size in n[0]]

    def reduced_model(x: int, z: int) -> Expr:
        residuals = {j: int(z == j) - (share[j] + t.thetas[j - 1] * x) for j in others}
        intercept = log(odds) + sum(gamma[j] * share[j] for j in others)
        return intercept + t.khb_reduced * x + sum(gamma[j] * residuals[j] for j in others)

    return Theorem(
        "khb_measures_conditional_confounding",
        case=f"{t.levels} levels",
        about="With each dummy of Z replaced by its residual on X, the model still fits every cell exactly, "
        "and X has the coefficient full + Σ θ γ. KHB's coefficients are the conditional log odds ratios.",
        claim=[
            *(Eq(log_odds(t.risk[x][z]), reduced_model(x, z)) for x in (0, 1) for z in range(t.levels)),
            Eq(t.khb_reduced, t.khb_full + sum(t.thetas[j - 1] * gamma[j] for j in others)),
            Eq(t.khb_full, t.conditional_adjusted),
            Eq(t.khb_reduced, t.conditional_unadjusted),
        ],
    )


no_interaction_other_half = {levels: other_half_theorem(t) for levels, t in general.items()}
no_interaction_odds_ratios = {levels: conditional_theorem(t) for levels, t in no_interaction.items()}

binary = general[2]
n = binary.weight
a, c = symbols("a c", real=True)


def squared_error(intercept: Expr, slope: Expr) -> Expr:
    return sum(n[x][z] * (z - intercept - slope * x) ** 2 for x in (0, 1) for z in (0, 1))


share = n[0][1] / sum(n[0])
best, other = squared_error(share, binary.theta), squared_error(a, c)
misses = {d0: a - share, d1: a + c - share - binary.theta}

theta_is_least_squares = Theorem(
    "theta_is_least_squares",
    case="2 levels",
    about="Of all lines a + c X fitted to Z, only that of slope θ has the least squared error.",
    claim=[other >= best, Implies(Eq(other, best), Eq(misses[d0], 0) & Eq(misses[d1], 0))],
    steps=[squares_add.at({loss: other, least: best, N0: sum(n[0]), N1: sum(n[1]), **misses})],
)

khb_measures_conditional_confounding = {
    levels: reparametrisation_theorem(t) for levels, t in no_interaction.items()
}
