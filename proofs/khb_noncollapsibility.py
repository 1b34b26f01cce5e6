"""KHB: non-collapsibility, and the two percentages.

There is no interaction, and X is independent of Z: the cells have sizes w(z) and c w(z). The result is
about the expressions of derive.khb for 2 and 3 levels of Z.
"""

from itertools import combinations

from derive.proofs.tables import factors, k, odds
from sympy import Eq, Expr, Ne, Or, Rational, Symbol, exp, log, symbols

from derive.khb import Table
from derive.proof import Theorem

R, A, B = symbols("R A B", real=True)

between_1_and_k = Theorem(
    "between_1_and_k",
    about="If R - 1 and k - R both have the sign of k - 1, then ln R lies strictly between 0 and ln k.",
    assume=[Ne(k, 1), R > 0, A > 0, B > 0, Eq(R - 1, (k - 1) * A), Eq(k - R, (k - 1) * B)],
    claim=[log(R) / log(k) > 0, log(R) / log(k) < 1],
)


def pair_weights(levels: int) -> dict[tuple[int, int], Symbol]:
    return {(i, j): Symbol(f"c{i}{j}", positive=True) for i, j in combinations(range(levels), 2)}


def z_matters(levels: int) -> Or:
    return Or(*(Ne(factor, 1) for factor in factors(levels)))


def spread(levels: int) -> Expr:
    M = [1, *factors(levels)]
    return sum(c * (M[i] - M[j]) ** 2 for (i, j), c in pair_weights(levels).items())


factors_spread = {
    levels: Theorem(
        "factors_spread",
        case=f"{levels} levels",
        about="If some M is not 1, the squared differences between levels have a positive sum.",
        assume=[z_matters(levels)],
        claim=spread(levels) > 0,
    )
    for levels in (2, 3)
}


def noncollapsibility_theorem(levels: int) -> Theorem:
    w, Z = symbols(f"w:{levels}", positive=True), range(levels)
    t = Table.no_interaction(k, factors(levels), odds, [w, [Symbol("c", positive=True) * each for each in w]])
    o = [odds * factor for factor in (1, *factors(levels))]
    a = [w[z] / ((1 + o[z]) * (1 + k * o[z])) for z in Z]
    scale = sum(w[z] * t.risk[0][z] for z in Z) * sum(w[z] / (1 + k * o[z]) for z in Z)
    rise = sum(w) * sum(a[z] * o[z] for z in Z) / scale
    pairs = {c: k * odds**2 * a[i] * a[j] / scale for (i, j), c in pair_weights(levels).items()}
    return Theorem(
        "noncollapsibility",
        case=f"{levels} levels",
        about="If X and Z both matter, the marginal odds ratio lies strictly between 1 and k.",
        assume=[Ne(k, 1), z_matters(levels)],
        claim=[t.marginal_adjusted / log(k) > 0, t.marginal_adjusted / log(k) < 1],
        steps=[
            factors_spread[levels].at(pairs),
            between_1_and_k.at({R: exp(t.marginal_adjusted), A: rise, B: spread(levels).xreplace(pairs)}),
        ],
    )


noncollapsibility = {levels: noncollapsibility_theorem(levels) for levels in factors_spread}

table_1 = Table.from_counts(events=[[60, 180], [100, 240]], totals=[[300, 200], [250, 250]])

marginal, conditional = symbols("marginal conditional", real=True)

percentages_differ = Theorem(
    "percentages_differ",
    about="In the paper's Table 1 the marginal percentage is 31.9, over 5 points above the conditional 26.8.",
    assume=[Eq(marginal, table_1.marginal_percent), Eq(conditional, table_1.conditional_percent)],
    claim=[
        marginal - conditional > 5,
        abs(marginal - Rational("31.9")) < Rational("0.05"),
        abs(conditional - Rational("26.8")) < Rational("0.05"),
    ],
)
