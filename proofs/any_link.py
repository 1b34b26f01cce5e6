"""What holds under every link.

f is any inverse link, b a random intercept of any law, q = f(η + b), m = E q and g = f⁻¹(m).
"""

from derive.proofs.notation import b, eta, f, mean, predictor, r
from sympy import Eq, exp

from derive.proof import Phi, Theorem, Var, Varies, expit, gompertz, positivity

q, m, g = f(eta + b), mean(f, b), predictor(f, b)

mean_is_a_probability = Theorem(
    "mean_is_a_probability",
    about="The marginal mean lies strictly between 0 and 1, so the marginal predictor exists.",
    claim=[m > 0, m < 1],
    steps=[positivity(q > 0), positivity(q < 1)],
)

risk_varies = Theorem(
    "risk_varies",
    about="If the intercept varies, so does the conditional mean.",
    assume=[Varies(b)],
    claim=Var(q) > 0,
    steps=[mean_is_a_probability, positivity((q - m) ** 2, equal_only_if=Eq(b, g - eta))],
)

link_ratios = Theorem(
    "link_ratios",
    about="The ratio f''/f' under logit, probit and cloglog.",
    claim=[
        Eq(r(expit, eta), 1 - 2 * expit(eta)),
        Eq(r(Phi, eta), -eta),
        Eq(r(gompertz, eta), 1 - exp(eta)),
    ],
)
