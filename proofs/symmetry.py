"""Symmetry and the shift recurrence.

Under logit, with the intercept σ z for a standard normal z, so that v = σ².
"""

from derive.proofs.any_link import mean_is_a_probability
from derive.proofs.notation import b, eta, f, mean, predictor, sigma, t, x, y, z
from sympy import Eq, Expr, Rational, exp, log

from derive.proof import Theorem, change_of_variable, expit, positivity

effect, v = sigma * z, sigma**2


def m(at: Expr) -> Expr:
    return mean(expit, effect, at)


symmetry = Theorem(
    "symmetry",
    about="m(-η) = 1 - m(η).",
    claim=Eq(m(-eta), 1 - m(eta)),
    steps=[
        change_of_variable(expit(-eta + effect), z, -z),
        positivity(Eq(expit(-eta - effect), 1 - expit(eta + effect))),
    ],
)

shifted = expit(eta + v + effect)

shift_recurrence = Theorem(
    "shift_recurrence",
    about="m(η) = exp(η + v/2) (1 - m(η + v)).",
    claim=Eq(m(eta), exp(eta + v / 2) * (1 - m(eta + v))),
    steps=[
        change_of_variable(expit(eta + effect), z, z + sigma),
        positivity(Eq(shifted * exp(-effect), exp(eta + v) * (1 - shifted))),
    ],
)

mean_at_minus_v = Theorem(
    "mean_at_minus_v",
    about="m(-v) = exp(-v/2)/2.",
    claim=Eq(m(-v), exp(-v / 2) / 2),
    steps=[symmetry.at({eta: 0}), shift_recurrence.at({eta: -v})],
)

gap = m(eta) / (1 - m(eta)) / exp(eta + v / 2)

left_tail_odds = Theorem(
    "left_tail_odds",
    about="Bounds on the marginal odds, divided by exp(η + v/2).",
    assume=[eta + v / 2 < 0],
    claim=[gap > 1 - exp(eta + 3 * v / 2), gap < 1 / (1 - exp(eta + v / 2))],
    steps=[
        *(mean_is_a_probability.at({f: expit, b: effect, eta: eta + k * v}) for k in (0, 1, 2)),
        shift_recurrence,
        shift_recurrence.at({eta: eta + v}),
        m(eta) < exp(eta + v / 2),
        m(eta + v) < exp(eta + 3 * v / 2),
        Eq(gap, (1 - m(eta + v)) / (1 - m(eta))),
    ],
)

near_one = Theorem(
    "logarithm_near_one",
    about="A number near 1 has a small logarithm.",
    assume=[x > 0, x <= y, y <= Rational(1, 2), t > 1 - y, t < 1 / (1 - x)],
    claim=abs(log(t)) < 2 * y,
)

distance, small = predictor(expit, effect) - (eta + v / 2), exp(eta + 3 * v / 2)

left_tail = Theorem(
    "left_tail",
    about="As η tends to -∞, g approaches η + v/2: it is within 2 exp(η + 3v/2), once that is 1 or less.",
    assume=[small <= Rational(1, 2)],
    claim=abs(distance) < 2 * small,
    steps=[
        mean_is_a_probability.at({f: expit, b: effect}),
        Eq(distance, log(gap)),
        left_tail_odds,
        near_one.at({t: gap, x: exp(eta + v / 2), y: small}),
    ],
)
