"""KHB: inverse probability weighting.

Each person is weighted by 1/Pr(X | Z). These results are about the expressions of derive.khb for 2, 3 and 4
levels of Z.
"""

from derive.proofs.tables import average, below_one, equal, general, level_sizes, log_odds
from sympy import Expr

from derive.khb import Table
from derive.proof import Theorem


def weighted_sizes(t: Table) -> list[list[Expr]]:
    return [[n * w for n, w in zip(t.weight[x], t.ipw_weights[x], strict=True)] for x in (0, 1)]


def balance_theorem(t: Table) -> Theorem:
    sizes = level_sizes(t)
    return Theorem(
        f"ipw_balances_{t.levels}_levels",
        about="Once weighted, each exposure group has the population's distribution of Z.",
        claim=[
            equal(weighted / sum(row), size / sum(sizes))
            for row in weighted_sizes(t)
            for weighted, size in zip(row, sizes, strict=True)
        ],
    )


def standardisation_theorem(t: Table) -> Theorem:
    unexposed, exposed = map(average, t.risk, weighted_sizes(t))
    return Theorem(
        f"ipw_is_standardisation_{t.levels}_levels",
        about="The crude odds ratio of the weighted table is the marginal adjusted odds ratio.",
        assume=below_one(t),
        claim=[
            equal(t.ipw_adjusted, log_odds(exposed) - log_odds(unexposed)),
            equal(t.ipw_adjusted, t.marginal_adjusted),
        ],
    )


ipw_balances = {levels: balance_theorem(t) for levels, t in general.items()}
ipw_is_standardisation = {levels: standardisation_theorem(t) for levels, t in general.items()}
