"""KHB with any number of outcome categories and exposure levels.

Z has any law. Two exposure levels, 0 and 1, are compared, and there may be others. The event is a cut
Y ≥ c or one category, and its odds are taken against the rest or against the baseline category.
"""

from derive.proofs.khb_any_confounder import X0, X1, average, e0, e1, gamma, propensity
from derive.proofs.notation import b, f
from derive.proofs.signs import contrast_keeps_its_sign, eta0, eta1
from sympy import And, Eq, Expr, Implies, exp, symbols

from derive.proof import E, Integrable, Random, Theorem, Varies, expit, logit, positivity

Y, W, P0, P1, Q0, Q1 = map(Random, ("Y", "W", "P_0", "P_1", "Q_0", "Q_1"))


def risk_given(X: Expr, e: Expr, event: Expr, risk: Expr) -> list[Expr]:
    """The risk is the event's mean given Z in the group X: so E X event g = E X risk g for g = 1/e."""
    return [
        *propensity(X, e, risk),
        Integrable(risk),
        Integrable(X * event / e),
        Eq(E(X * event / e), E(X * risk / e)),
    ]


each_category = Theorem(
    "ipw_standardises_each_category",
    case="any Z",
    about="E averages over people. X₁ marks any one exposure level and e₁ is its mean given Z; Y marks any "
    "set of categories and P₁ is its mean given Z at that level. Weighted by 1/e₁, the level's observed "
    "share of Y is the standardised risk E P₁.",
    assume=[Eq(Y**2, Y), *risk_given(X1, e1, Y, P1)],
    claim=Eq(average(Y, X1 / e1), E(P1)),
)

levels = [(X0, e0, P0, Q0), (X1, e1, P1, Q1)]
weighted_odds = [E(X * Y / e) / E(X * W / e) for X, e, _, _ in levels]

every_odds_ratio = Theorem(
    "ipw_standardises_every_odds_ratio",
    case="any Z",
    about="So they agree on the odds ratio of Y against W between any two levels, where W has the risks Q. "
    "It is cumulative if W = 1 - Y, and baseline-category if W marks the baseline.",
    assume=[
        Eq(X0 * X1, 0),
        *(risk > 0 for risk in (P0, P1, Q0, Q1)),
        *dict.fromkeys(
            each for X, e, P, Q in levels for each in (*risk_given(X, e, W, Q), *risk_given(X, e, Y, P))
        ),
    ],
    claim=Eq(weighted_odds[1] / weighted_odds[0], (E(P1) / E(Q1)) / (E(P0) / E(Q0))),
    steps=[positivity(risk > 0) for risk in (P0, P1, Q0, Q1)],
)

beta0, beta1, kappa, rho, tau, m0, m1 = symbols("beta_0 beta_1 kappa rho tau m_0 m_1", real=True)
effect = beta1 - beta0
at_the_cut = logit(E(expit(beta1 + gamma - kappa))) - logit(E(expit(beta0 + gamma - kappa)))

every_cut = Theorem(
    "every_cut_is_attenuated",
    about="Let logit Pr(Y ≥ c) = βₓ + γ - κ at exposure level x, with a γ = γ(Z) that varies. At every cut "
    "κ, the standardised log odds ratio lies strictly between 0 and the conditional β₁ - β₀.",
    assume=[Varies(gamma)],
    claim=[
        Implies(effect > 0, (at_the_cut > 0) & (at_the_cut < effect)),
        Implies(effect < 0, (at_the_cut < 0) & (at_the_cut > effect)),
    ],
    steps=[contrast_keeps_its_sign.at({b: gamma, eta0: beta0 - kappa, eta1: beta1 - kappa})],
)

# With a dummy for each exposure level, these are the normal equations of the least-squares fit m of γ.
fitted = [(e0, m0), (e1, m1)]
least_squares = [
    *(each for e, _ in fitted for each in (e > 0, Integrable(e), Integrable(e * gamma))),
    e0 + e1 <= 1,
    *(Eq(E(e * (gamma - m)), 0) for e, m in fitted),
]
both_levels_occur = [positivity(e > 0) for e, _ in fitted]
full_plus_slope = effect + average(gamma, e1) - average(gamma, e0)


def full(x: int) -> Expr:
    return (beta0, beta1)[x] + gamma - kappa


def reduced(x: int) -> Expr:
    return rho * x + (gamma - (m0, m1)[x]) - tau


same_risks = Eq(f(reduced(0)), f(full(0))) & Eq(f(reduced(1)), f(full(1)))
coefficients = Eq(tau, kappa - beta0 - m0), Eq(rho, full_plus_slope)
khb_coefficients = And(*coefficients)

ordered = Theorem(
    "khb_reparametrises_ordered_models",
    case="any Z",
    about="E averages over Z, and eₓ = Pr(X = x | Z). Let Pr(Y ≥ c) = f(βₓ + γ - κ) under any link f, and "
    "replace γ by its residual on X. The model f(ρ x + residual - τ) has the same risks exactly when its cut "
    "is shifted and ρ is the full coefficient plus the slope of γ on X, which is the same ρ at every cut.",
    assume=least_squares,
    claim=[Implies(khb_coefficients, same_risks), Implies(same_risks, khb_coefficients)],
    steps=both_levels_occur,
)

R0, R1 = Random("R_0"), Random("R_1")


def category_risk(log_odds: Expr, other_odds: Expr) -> Expr:
    return exp(log_odds) / (1 + exp(log_odds) + other_odds)


def same_two_risks(x: int, others: Expr, reduced_others: Expr) -> list[Expr]:
    baseline = Eq(1 / (1 + exp(reduced(x)) + reduced_others), 1 / (1 + exp(full(x)) + others))
    return [baseline, Eq(category_risk(reduced(x), reduced_others), category_risk(full(x), others))]


S0, S1 = Random("S_0"), Random("S_1")
same_categories = same_two_risks(0, R0, S0) + same_two_risks(1, R1, S1)

odds_of_the_others = [odds > 0 for odds in (R0, R1, S0, S1)]
khb_model = [Eq(S0, R0), Eq(S1, R1), *coefficients]

multinomial = Theorem(
    "khb_reparametrises_each_multinomial_equation",
    case="any Z, if",
    about="Let a category have the log odds βₓ + γ - κ against the baseline, and ρ x + residual - τ in the "
    "reduced model. The odds of all other categories add up to Rₓ and Sₓ there. If Sₓ = Rₓ, and τ and ρ are "
    "as above, the two models give this category and the baseline the same risks.",
    assume=[*odds_of_the_others, *least_squares, E(e0) > 0, E(e1) > 0, *khb_model],
    claim=same_categories,
)

multinomial_only_if = Theorem(
    "khb_reparametrises_each_multinomial_equation",
    case="any Z, only if",
    about="No other coefficients do.",
    assume=[*odds_of_the_others, *least_squares, *same_categories],
    claim=khb_model,
    steps=both_levels_occur,
)
