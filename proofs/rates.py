"""Rate ratios.

The conditional rate is λ exp(βx + b₀ + b₁x). The population rate ratio compares its mean at x = 1 and 0.
"""

from sympy import Eq, Expr, exp, symbols

from derive.proof import E, Integrable, Normal, Random, Theorem, positivity

rate, beta = symbols("lambda beta", real=True)
b0, b1 = Random("b_0"), Random("b_1")


def population_ratio(intercept: Expr, slope: Expr) -> Expr:
    unexposed, exposed = (E(rate * exp(beta * x + intercept + slope * x)) for x in (0, 1))
    return exposed / unexposed


rate_ratio = Theorem(
    "rate_ratio",
    about="The population rate ratio, for effects of any joint law with finite mean rates.",
    assume=[rate > 0, Integrable(exp(b0)), Integrable(exp(b0) * exp(b1))],
    claim=Eq(population_ratio(b0, b1), exp(beta) * E(exp(b0 + b1)) / E(exp(b0))),
    steps=[positivity(exp(b0))],
)

rate_ratio_collapses = Theorem(
    "rate_ratio_collapses",
    about="Without a random slope, it is the conditional rate ratio.",
    assume=[rate > 0, Integrable(exp(b0))],
    claim=Eq(population_ratio(b0, 0), exp(beta)),
    steps=[rate_ratio.at({b1: 0})],
)

a, c, d, omega01, omega11 = symbols("a c d Omega_01 Omega_11", real=True)
z1, z2 = Normal("z_1"), Normal("z_2")

normal_mean_rate = Theorem(
    "normal_mean_rate",
    about="The mean of a lognormal variable.",
    claim=Eq(E(exp(a * z1 + c * z1 + d * z2)), exp(((a + c) ** 2 + d**2) / 2)),
)

rate_ratio_normal = Theorem(
    "rate_ratio_normal",
    about="Any centred normal pair is b₀ = a z₁, b₁ = c z₁ + d z₂. Ω is its covariance matrix.",
    assume=[rate > 0, Eq(omega01, E(a * z1 * (c * z1 + d * z2))), Eq(omega11, E((c * z1 + d * z2) ** 2))],
    claim=Eq(population_ratio(a * z1, c * z1 + d * z2), exp(beta + omega01 + omega11 / 2)),
)
