"""The heat equation, and the equation for g.

f is any inverse link, and the intercept is √v z with z standard normal.
"""

from derive.proofs.any_link import mean_is_a_probability
from derive.proofs.notation import b, eta, f, mean, predictor, r, v, z
from sympy import Derivative, Eq, exp, log, sqrt

from derive.proof import E, Theorem, by_parts

effect = sqrt(v) * z
m, g = mean(f, effect), predictor(f, effect)

heat_equation = Theorem(
    "heat_equation",
    about="The marginal mean solves the heat equation, with the variance as time.",
    assume=[v > 0],
    claim=Eq(Derivative(m, v), Derivative(m, eta, 2) / 2),
    steps=[by_parts(f(eta + effect, 1), z)],
)

equation_for_g = Theorem(
    "equation_for_g",
    about="So the marginal predictor solves an equation that knows the link only through r = f''/f'.",
    assume=[v > 0],
    claim=Eq(Derivative(g, v), (Derivative(g, eta, 2) + r(f, g) * Derivative(g, eta) ** 2) / 2),
    steps=[mean_is_a_probability.at({b: effect}), heat_equation],
)

log_g = log(E(exp(eta + effect)))

equation_for_g_under_log = Theorem(
    "equation_for_g_under_log",
    about="The log link is unbounded, so it is no such f. The same equation holds, with r = 1.",
    assume=[v > 0],
    claim=Eq(Derivative(log_g, v), (Derivative(log_g, eta, 2) + Derivative(log_g, eta) ** 2) / 2),
)
