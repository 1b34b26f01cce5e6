"""Numbers and approximations, by certified bounds.

z is standard normal, and the intercept has the variance v.
"""

from derive.proofs.notation import eta, mean, sigma, slope, v, x, z
from sympy import Eq, Rational, sqrt

from derive.proof import At, Phi, Theorem, certified_bound, expit

gap = abs(Phi(x) - expit(Rational("1.702") * x))

logistic_is_near_normal = Theorem(
    "logistic_is_near_normal",
    about="On [-8, 8], expit(1.702 x) is within 0.02 of the normal distribution function.",
    assume=[x >= -8, x <= 8],
    claim=gap < Rational("0.02"),
)

logistic_is_near_normal_everywhere = Theorem(
    "logistic_is_near_normal_everywhere",
    about="It is within 0.0095 on the whole line: beyond [-4, 4], both are that close to 0 or 1.",
    claim=gap < Rational("0.0095"),
    steps=[
        certified_bound(gap < Rational("0.0095"), {x: (-4, 4)}),
        Phi(4) > Rational("0.995"),
        expit(Rational("6.8")) > Rational("0.995"),
        expit(Rational("-6.8")) < Rational("0.005"),
    ],
)

worked_mean = Theorem(
    "worked_mean",
    about="At p = 0.8 and v = 0.1, m is 0.795309, to within 0.000001.",
    assume=[Eq(expit(eta), Rational("0.8")), Eq(v, Rational("0.1"))],
    claim=abs(mean(expit, sqrt(v) * z) - Rational("0.795309")) <= Rational("1e-6"),
)

an_eighth_is_too_little = Theorem(
    "an_eighth_is_too_little",
    about="g' >= 1 - v/8 is false: at η = 0, g' is below that for every σ from 0.1 to 1.",
    assume=[sigma >= Rational("0.1"), sigma <= 1],
    claim=At(slope(expit, sigma * z), eta, 0) < 1 - sigma**2 / 8,
)
