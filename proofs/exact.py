"""The exact results under the probit and log links.

z is standard normal, and b is a random intercept of any law.
"""

from derive.proofs.notation import b, eta, predictor, t, v, x, z
from sympy import Derivative, Eq, exp, log, sqrt

from derive.proof import E, Integrable, Phi, Theorem, heat_uniqueness, positivity

probit_is_rescaled = Theorem(
    "probit_is_rescaled",
    about="Under probit with a normal intercept, g = η/√(1 + v).",
    assume=[v >= 0],
    claim=Eq(predictor(Phi, sqrt(v) * z), eta / sqrt(1 + v)),
    steps=[heat_uniqueness(Phi(x / sqrt(1 + t)), x, t, z, point=eta, time=v)],
)

log_is_shifted = Theorem(
    "log_is_shifted",
    about="Under the log link with a normal intercept, g = η + v/2.",
    assume=[v >= 0],
    claim=Eq(log(E(exp(eta + sqrt(v) * z))), eta + v / 2),
)

log_does_not_attenuate = Theorem(
    "log_does_not_attenuate",
    about="Under the log link g' = 1, for any law that has a finite marginal mean.",
    assume=[Integrable(exp(b))],
    claim=Eq(Derivative(log(E(exp(eta + b))), eta), 1),
    steps=[positivity(exp(b))],
)
