"""KHB for any confounder.

Z has any law: any number of levels, a continuum, or several variables. E averages over it. At Z, the log
odds of exposure are a, and those of the outcome are l₀ at X = 0 and l₁ at X = 1. So e = expit a is
Pr(X = 1 | Z), and weighting by 1 - e or by e gives the law of Z given X = 0 or 1.
"""

from derive.proofs.any_link import mean_is_a_probability
from derive.proofs.notation import b, eta, f, x
from derive.proofs.signs import contrast_keeps_its_sign, eta0, eta1
from sympy import Eq, Expr, Implies, log, symbols

from derive.proof import E, Integrable, Random, Theorem, Varies, expit, logit, positivity

a, l0, l1 = Random("a"), Random("l_0"), Random("l_1")
alpha, kappa, c, c0, c1 = symbols("alpha kappa c c_0 c_1", real=True)

Pair = tuple[Expr, Expr]
EVERYONE = (1, 1)


def groups(exposure_log_odds: Expr = a) -> Pair:
    return 1 - expit(exposure_log_odds), expit(exposure_log_odds)


def average(value: Expr, weight: Expr) -> Expr:
    return E(value) if weight == 1 else E(weight * value) / E(weight)


def marginal(log_odds: Pair, weights: Pair) -> Expr:
    """A(1, w) - A(0, w)."""
    unexposed, exposed = (logit(average(expit(each), w)) for each, w in zip(log_odds, weights, strict=True))
    return exposed - unexposed


def conditional(log_odds: Pair, weights: Pair) -> Expr:
    """L(1, w) - L(0, w)."""
    unexposed, exposed = map(average, log_odds, weights)
    return exposed - unexposed


def nothing_changes(log_odds: Pair, weights: Pair) -> list[Expr]:
    return [Eq(ratio(log_odds, weights), ratio(log_odds, EVERYONE)) for ratio in (marginal, conditional)]


logits = (l0, l1)
# Pr(X = x, Y = y | Z), indexed [x][y].
cells = [[w * (1 - expit(each)), w * expit(each)] for each, w in zip(logits, groups(), strict=True)]
both_groups_occur = mean_is_a_probability.at({f: expit, eta: 0, b: a})
both_outcomes_occur = [mean_is_a_probability.at({f: expit, eta: 0, b: each}) for each in logits]

unadjusted_is_crude = Theorem(
    "marginal_unadjusted_is_crude",
    case="any Z",
    about="The marginal unadjusted odds ratio is that of the 2 by 2 table that ignores Z (1a = 1b).",
    claim=Eq(
        marginal(logits, groups()), log(E(cells[1][1]) * E(cells[0][0]) / (E(cells[0][1]) * E(cells[1][0])))
    ),
    steps=[positivity(cell > 0) for row in cells for cell in row],
)

by_independence = Theorem(
    "collapse_by_independence",
    case="any Z",
    about="If X and Z are independent (6), so that a is a constant c, adjusted equals unadjusted, "
    "marginally and conditionally.",
    assume=[Integrable(l0), Integrable(l1)],
    claim=nothing_changes(logits, groups(c)),
    steps=both_outcomes_occur,
)

by_no_effect = Theorem(
    "collapse_by_no_effect",
    case="any Z",
    about="If Z has no effect on Y given X (7), so that l₀ and l₁ are constants, the same holds.",
    claim=nothing_changes((c0, c1), groups()),
    steps=[both_groups_occur],
)

gamma, Z = Random("gamma"), Random("Z")
no_interaction = (alpha + gamma, alpha + kappa + gamma)


def slope_on_X(value: Expr) -> Expr:
    """E(value | X = 1) - E(value | X = 0). For the dummy of a level it is θ."""
    return conditional((value, value), groups())


other_half = Theorem(
    "no_interaction_other_half",
    case="any Z",
    about="Let the log odds at the reference level be c₀ and c₁, and write κ = ln k and γ = ln M(Z). "
    "Then (10) and the half of (11) at X = 0 give the half at X = 1.",
    assume=[Eq(c1, c0 + kappa), Eq(l0, c0 + gamma), Eq(l1, l0 + kappa)],
    claim=Eq(l1, c1 + gamma),
)

odds_ratios = Theorem(
    "no_interaction_odds_ratios",
    case="any Z",
    about="Without interaction the conditional adjusted log odds ratio is κ (12). The unadjusted one adds "
    "the slope of γ on X, which is θ ln M when γ = Z ln M (13).",
    assume=[Integrable(gamma)],
    claim=[
        Eq(conditional(no_interaction, EVERYONE), kappa),
        Eq(conditional(no_interaction, groups()), kappa + slope_on_X(gamma)),
    ],
    steps=[both_groups_occur],
)


def squared_error(intercept: Expr, slope: Expr) -> Expr:
    return sum(E(w * (Z - intercept - slope * X) ** 2) for X, w in enumerate(groups()))


d0, d1, least, loss = symbols("d_0 d_1 S_0 S", real=True)
N0, N1 = symbols("N_0 N_1", positive=True)

squares_add = Theorem(
    "squares_add",
    about="Adding weighted squares raises a sum, unless they vanish.",
    assume=[Eq(loss, least + N0 * d0**2 + N1 * d1**2)],
    claim=[loss >= least, Implies(Eq(loss, least), Eq(d0, 0) & Eq(d1, 0))],
)

start, theta = average(Z, groups()[0]), slope_on_X(Z)
best, other = squared_error(start, theta), squared_error(c0, c1)
misses = {d0: c0 - start, d1: c0 + c1 - start - theta}

least_squares = Theorem(
    "theta_is_least_squares",
    case="any Z",
    about="Of all lines c₀ + c₁X fitted to a numeric Z, or to the dummy of a level, only that of slope θ "
    "has the least squared error.",
    assume=[Integrable(Z**2)],
    claim=[other >= best, Implies(Eq(other, best), Eq(misses[d0], 0) & Eq(misses[d1], 0))],
    steps=[
        both_groups_occur,
        squares_add.at({loss: other, least: best, N0: E(groups()[0]), N1: E(groups()[1]), **misses}),
    ],
)

base, reduced = average(gamma, groups()[0]), conditional(no_interaction, groups())
residual = gamma - base - slope_on_X(gamma) * x

reparametrisation = Theorem(
    "khb_measures_conditional_confounding",
    case="any Z",
    about="With γ replaced by its residual on X, the model is the same, and the coefficient of X is the "
    "conditional unadjusted log odds ratio.",
    assume=[Integrable(gamma)],
    claim=Eq(alpha + kappa * x + gamma, alpha + base + reduced * x + residual),
    steps=[both_groups_occur],
)

X0, X1, e0, e1, h = map(Random, ("X_0", "X_1", "e_0", "e_1", "h"))


def propensity(X: Expr, e: Expr, value: Expr) -> list[Expr]:
    """X marks a group, and e = Pr(X = 1 | Z): so E X g = E e g for g = 1/e and for g = value/e."""
    tower = [each for g in (1 / e, value / e) for each in (Integrable(X * g), Eq(E(X * g), E(e * g)))]
    return [Eq(X**2, X), e > 0, *tower]


balance = Theorem(
    "ipw_balances",
    case="any Z",
    about="Here E averages over people. X₁ is 1 in an exposure group, else 0, and e₁ is its mean given "
    "Z. Once the group is weighted by 1/e₁, a function h of Z has its population mean there.",
    assume=[Integrable(h), *propensity(X1, e1, h)],
    claim=Eq(average(h, X1 / e1), E(h)),
)

standardisation = Theorem(
    "ipw_is_standardisation",
    case="any Z",
    about="So the crude odds ratio of the weighted population is the marginal adjusted odds ratio.",
    assume=[
        Eq(X0, 1 - X1),
        Eq(e0, 1 - e1),
        *propensity(X0, e0, expit(l0)),
        *propensity(X1, e1, expit(l1)),
    ],
    claim=Eq(marginal(logits, (X0 / e0, X1 / e1)), marginal(logits, EVERYONE)),
    steps=[*both_outcomes_occur, balance.at({X1: X0, e1: e0, h: expit(l0)}), balance.at({h: expit(l1)})],
)

crude = marginal(no_interaction, groups(c))

noncollapsibility = Theorem(
    "noncollapsibility",
    case="any Z",
    about="With no interaction, X independent of Z and a γ that varies, the marginal log odds ratio "
    "lies strictly between 0 and κ.",
    assume=[Varies(gamma)],
    claim=[
        Implies(kappa > 0, (crude > 0) & (crude < kappa)),
        Implies(kappa < 0, (crude < 0) & (crude > kappa)),
    ],
    steps=[contrast_keeps_its_sign.at({b: gamma, eta0: alpha, eta1: alpha + kappa})],
)
