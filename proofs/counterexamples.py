"""Where it fails.

Each theorem exhibits a case, and ball arithmetic certifies its numbers. z is standard normal.
"""

from derive.proofs.notation import eta, predictor, sigma, slope, z
from derive.proofs.tables import below_one, general, log_odds
from sympy import Derivative, Eq, Expr, Ne, Rational, log

from derive.khb import Table
from derive.proof import At, Link, Remainder, Theorem, cauchy, expit


def two_point_mean(link: Link, at: Expr, size: Expr) -> Expr:
    """The marginal mean when b is -size or size, with equal probability."""
    return (link(at - size) + link(at + size)) / 2


plug_in_is_not_the_average = Theorem(
    "plug_in_is_not_the_average",
    about="With b = ±1 and η = 1, the risk at the mean intercept exceeds the mean risk by 0.0407.",
    claim=abs(expit(1) - two_point_mean(expit, 1, 1) - Rational("0.0407")) < Rational("0.00005"),
)


def two_point_slope(link: Link, at: Expr, size: Expr) -> Expr:
    return At(Derivative(link.inverse(two_point_mean(link, eta, size)), eta), eta, at)


no_single_factor = Theorem(
    "no_single_factor",
    about="With b = ±1, g' is below 0.79 at η = 0 and above 0.9 at η = 3: no one factor converts effects.",
    claim=[two_point_slope(expit, 0, 1) < Rational("0.79"), two_point_slope(expit, 3, 1) > Rational("0.9")],
)

unequal_laws_reverse_the_sign = Theorem(
    "unequal_laws_reverse_the_sign",
    about="If v goes from 0 to 9 while η rises from 1 to 1.2, then g falls.",
    claim=predictor(expit, 3 * z, Rational("1.2")) < predictor(expit, 0, 1),
)


def random_slope_contrast(intercept: int) -> Expr:
    """The marginal log odds ratio for x = 1 against 0, when x has the slope 1/4 + 2z."""
    return predictor(expit, 2 * z, intercept + Rational(1, 4)) - predictor(expit, 0, intercept)


random_slope_reverses_or_inflates = Theorem(
    "random_slope_reverses_or_inflates",
    about="A random slope of mean 1/4 has a marginal effect below 0 at intercept 2, and above 1/4 at -2.",
    claim=[random_slope_contrast(2) < 0, random_slope_contrast(-2) > Rational(1, 4)],
)

rise = (eta**2 - 1) / (eta**2 + 1) ** 2

cauchit_correction_is_positive = Theorem(
    "cauchit_correction_is_positive",
    about="Under cauchit, g' = 1 + c v + O(v²) with c > 0 wherever |η| > 1.",
    assume=[abs(eta) > 1],
    claim=[Remainder(slope(cauchy, sigma * z) - (1 + sigma**2 * rise), sigma, 4), rise > 0],
)

cauchit_inflates_at_2 = Theorem(
    "cauchit_inflates_at_2",
    about="Under cauchit with b = ±1/2, g' exceeds 1 at η = 2.",
    claim=two_point_slope(cauchy, 2, Rational(1, 2)) > 1,
)

t = general[2]
logits = [[log_odds(risk) for risk in row] for row in t.risk]
log_k, log_M = logits[1][0] - logits[0][0], logits[0][1] - logits[0][0]
interaction = logits[1][1] - logits[0][1] - log_k
shortfall = t.conditional_unadjusted - (log_k + t.theta * log_M)

equation_13_needs_no_interaction = Theorem(
    "equation_13_needs_no_interaction",
    about="For a binary Z, with k taken at Z = 0 and M at X = 0, (13) misses by Pr(Z = 1 | X = 1) times the "
    "interaction on the log odds scale.",
    assume=below_one(t),
    claim=Eq(shortfall, t.weight[1][1] / sum(t.weight[1]) * interaction),
)

crossed = Table([[Rational(1, 5), Rational(1, 2)], [Rational(1, 2), Rational(9, 10)]], [[3, 1], [1, 1]])

equation_13_fails = Theorem(
    "equation_13_fails",
    about="With odds 1/4, 1, 1 and 9, k and M are each 4 or 9, and no choice of them makes (13) true.",
    claim=[
        Ne(crossed.conditional_unadjusted, log(k) + crossed.theta * log(M)) for k in (4, 9) for M in (4, 9)
    ],
)
