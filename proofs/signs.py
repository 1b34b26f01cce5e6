"""Signs are kept and sizes shrink.

Under logit, with an intercept b of any non-degenerate law that is the same in the groups compared.
"""

from derive.proofs.any_link import mean_is_a_probability
from derive.proofs.notation import b, eta, f, mean, predictor, slope, t, x
from derive.proofs.variance import slope_between_0_and_1
from sympy import Derivative, Eq, Implies, Ne, exp, log, symbols

from derive.proof import At, Theorem, Varies, expit, fundamental_theorem

alpha, beta, eta0, eta1 = symbols("alpha beta eta_0 eta_1", real=True)

marginal_slope = Derivative(predictor(expit, b, alpha + beta * x), x)

slope_keeps_its_sign = Theorem(
    "slope_keeps_its_sign",
    about="A covariate's marginal slope is β g'(η). It has the sign of β, and is smaller in size.",
    assume=[Varies(b), Ne(beta, 0)],
    claim=[
        Eq(marginal_slope, beta * At(slope(expit, b), eta, alpha + beta * x)),
        marginal_slope / beta > 0,
        marginal_slope / beta < 1,
    ],
    steps=[slope_between_0_and_1.at({eta: alpha + beta * x})],
)

g = predictor(expit, b, t)
contrast = predictor(expit, b, eta1) - predictor(expit, b, eta0)

contrast_keeps_its_sign = Theorem(
    "contrast_keeps_its_sign",
    about="The marginal contrast has the sign of the conditional one, and is smaller in size.",
    assume=[Varies(b)],
    claim=[
        Implies(eta1 > eta0, (contrast > 0) & (contrast < eta1 - eta0)),
        Implies(eta1 < eta0, (contrast < 0) & (contrast > eta1 - eta0)),
    ],
    steps=[
        mean_is_a_probability.at({f: expit, eta: eta0}),
        mean_is_a_probability.at({f: expit, eta: eta1}),
        slope_between_0_and_1.at({eta: t}),
        fundamental_theorem(g, t, eta0, eta1),
        fundamental_theorem(t - g, t, eta0, eta1),
    ],
)

m0, m1 = mean(expit, b, eta0), mean(expit, b, eta1)
marginal_ratio, conditional_ratio = m1 * (1 - m0) / (m0 * (1 - m1)), exp(eta1 - eta0)

odds_ratio_bound = Theorem(
    "odds_ratio_bound",
    about="The marginal odds ratio lies strictly between 1 and the conditional one.",
    assume=[Varies(b)],
    claim=[
        Implies(eta1 > eta0, (marginal_ratio > 1) & (marginal_ratio < conditional_ratio)),
        Implies(eta1 < eta0, (marginal_ratio < 1) & (marginal_ratio > conditional_ratio)),
    ],
    steps=[
        mean_is_a_probability.at({f: expit, eta: eta0}),
        mean_is_a_probability.at({f: expit, eta: eta1}),
        contrast_keeps_its_sign,
        Eq(contrast, log(marginal_ratio)),
    ],
)
