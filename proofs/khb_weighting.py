"""KHB: inverse probability weighting.

Each person is weighted by 1/Pr(X | Z). These results are about the expressions of derive.khb for 2, 3 and 4
levels of Z.
"""

from derive.proofs.tables import average, below_one, general, level_sizes, log_odds
from sympy import Eq, Expr, Symbol, flatten, symbols

from derive.khb import Table
from derive.proof import Theorem


def weights(t: Table) -> list[tuple[Symbol, ...]]:
    """Named, so that the checker does the cancelling, not SymPy."""
    return [symbols(f"w{x}_:{t.levels}", positive=True) for x in (0, 1)]


def inverse_probabilities(t: Table) -> list[Expr]:
    return list(map(Eq, flatten(weights(t)), flatten(t.ipw_weights)))


def weighted_sizes(t: Table) -> list[list[Expr]]:
    return [[n * w for n, w in zip(t.weight[x], weights(t)[x], strict=True)] for x in (0, 1)]


def balance_theorem(t: Table) -> Theorem:
    sizes = level_sizes(t)
    return Theorem(
        "ipw_balances",
        case=f"{t.levels} levels",
        about="Once weighted, each exposure group has the population's distribution of Z.",
        assume=inverse_probabilities(t),
        claim=[
            Eq(weighted / sum(row), size / sum(sizes))
            for row in weighted_sizes(t)
            for weighted, size in zip(row, sizes, strict=True)
        ],
    )


def standardisation_theorem(t: Table) -> Theorem:
    unexposed, exposed = map(average, t.risk, weighted_sizes(t))
    return Theorem(
        "ipw_is_standardisation",
        case=f"{t.levels} levels",
        about="The crude odds ratio of the weighted table is the marginal adjusted odds ratio.",
        assume=[*below_one(t), *inverse_probabilities(t)],
        claim=[
            Eq(log_odds(exposed) - log_odds(unexposed), each)
            for each in (t.marginal_adjusted, t.ipw_adjusted)
        ],
    )


ipw_balances = {levels: balance_theorem(t) for levels, t in general.items()}
ipw_is_standardisation = {levels: standardisation_theorem(t) for levels, t in general.items()}
