"""KHB: the four odds ratios, and when adjustment changes nothing.

The cell with X = x and Z = z has risk p(x, z) and size n(x, z), both positive. Equation numbers are those
of Karlson, Popham and Holm. These results are about the expressions of derive.khb for 2, 3 and 4 levels of Z.
"""

from derive.proofs.tables import average, below_one, general, level_sizes, log_odds
from sympy import Eq, Expr, log

from derive.khb import Table
from derive.proof import Theorem


def definitions_theorem(t: Table) -> Theorem:
    def A(x: int, weights: list[Expr]) -> Expr:
        return log_odds(average(t.risk[x], weights))

    def L(x: int, weights: list[Expr]) -> Expr:
        return average([log_odds(risk) for risk in t.risk[x]], weights)

    n, everyone = t.weight, level_sizes(t)
    return Theorem(
        "khb_definitions",
        case=f"{t.levels} levels",
        about="The four log odds ratios that derive.khb computes are those of equations 1 to 4.",
        assume=below_one(t),
        claim=[
            Eq(t.marginal_unadjusted, A(1, n[1]) - A(0, n[0])),
            Eq(t.marginal_adjusted, A(1, everyone) - A(0, everyone)),
            Eq(t.conditional_unadjusted, L(1, n[1]) - L(0, n[0])),
            Eq(t.conditional_adjusted, L(1, everyone) - L(0, everyone)),
        ],
    )


def crude_theorem(t: Table) -> Theorem:
    events = [sum(n * p for n, p in zip(t.weight[x], t.risk[x], strict=True)) for x in (0, 1)]
    others = [sum(t.weight[x]) - events[x] for x in (0, 1)]
    return Theorem(
        "marginal_unadjusted_is_crude",
        case=f"{t.levels} levels",
        about="The marginal unadjusted odds ratio is that of the 2 by 2 table that ignores Z (1a = 1b).",
        assume=below_one(t),
        claim=Eq(t.marginal_unadjusted, log(events[1] * others[0] / (events[0] * others[1]))),
    )


def nothing_changes(t: Table) -> list[Expr]:
    return [
        Eq(t.marginal_adjusted, t.marginal_unadjusted),
        Eq(t.conditional_adjusted, t.conditional_unadjusted),
    ]


def independence_theorem(t: Table) -> Theorem:
    n = t.weight
    return Theorem(
        "collapse_by_independence",
        case=f"{t.levels} levels",
        about="If X and Z are independent (6), adjusted equals unadjusted, marginally and conditionally.",
        assume=[*below_one(t), *(Eq(n[1][z], n[0][z] * n[1][0] / n[0][0]) for z in range(1, t.levels))],
        claim=nothing_changes(t),
    )


def no_effect_theorem(t: Table) -> Theorem:
    return Theorem(
        "collapse_by_no_effect",
        case=f"{t.levels} levels",
        about="If Z has no effect on Y given X (7), the same two equalities hold.",
        assume=[*below_one(t), *(Eq(risk, row[0]) for row in t.risk for risk in row[1:])],
        claim=nothing_changes(t),
    )


khb_definitions = {levels: definitions_theorem(t) for levels, t in general.items()}
marginal_unadjusted_is_crude = {levels: crude_theorem(t) for levels, t in general.items()}
collapse_by_independence = {levels: independence_theorem(t) for levels, t in general.items()}
collapse_by_no_effect = {levels: no_effect_theorem(t) for levels, t in general.items()}
