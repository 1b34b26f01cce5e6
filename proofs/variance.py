"""The variance identity, and attenuation under logit.

q = expit(η + b), m = E q and g = logit m. The intercept b has any law: it need not even have a mean.
"""

from derive.proofs.any_link import mean_is_a_probability, risk_varies
from derive.proofs.notation import b, eta, f, mean, predictor, slope
from sympy import Derivative, Eq

from derive.proof import E, Integrable, Theorem, Var, Varies, expit, positivity

p, q = expit(eta), expit(eta + b)
m, g, g_slope = mean(expit, b), predictor(expit, b), slope(expit, b)

variance_identity = Theorem(
    "variance_identity",
    about="The slope falls short of 1 by the share of the outcome's variance that lies between clusters.",
    claim=[
        Eq(Derivative(m, eta), E(q * (1 - q))),
        Eq(g_slope, E(q * (1 - q)) / (m * (1 - m))),
        Eq(g_slope, 1 - Var(q) / (m * (1 - m))),
    ],
    steps=[mean_is_a_probability.at({f: expit})],
)

slope_between_0_and_1 = Theorem(
    "slope_between_0_and_1",
    about="Under any non-degenerate law, 0 < g' < 1.",
    assume=[Varies(b)],
    claim=[g_slope > 0, g_slope < 1],
    steps=[variance_identity, positivity(q * (1 - q) > 0), risk_varies.at({f: expit})],
)

no_variance_no_attenuation = Theorem(
    "no_variance_no_attenuation",
    about="At v = 0 the marginal and conditional predictors agree.",
    assume=[Integrable(b**2), Eq(E(b), 0), Eq(Var(b), 0)],
    claim=[Eq(g, eta), Eq(g_slope, 1)],
    steps=[positivity(b**2), Eq(b, 0), positivity(Eq(q, p)), positivity(Eq(q**2, p**2))],
)
