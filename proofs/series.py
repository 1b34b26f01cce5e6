"""The first-order series, and what follows from their signs.

The intercept is σ z with z standard normal, so v = σ² and O(σ⁴) is O(v²). Under logit, p = expit η.
"""

from derive.proofs.notation import eta, f, mean, predictor, r, sigma, slope, v, z
from sympy import Add, Derivative, Eq, Equivalent, Expr, Ne, Rational

import derive
from derive.proof import Remainder, Theorem, expit, gompertz

b = sigma * z

first_order_any_link = Theorem(
    "first_order_any_link",
    about="With r = f''/f': m = f + v f''/2, g = η + v r/2 and g' = 1 + v r'/2, each to within O(v²).",
    claim=[
        Remainder(mean(f, b) - (f(eta) + sigma**2 * f(eta, 2) / 2), sigma, 4),
        Remainder(predictor(f, b) - (eta + sigma**2 * r(f, eta) / 2), sigma, 4),
        Remainder(slope(f, b) - (1 + sigma**2 * Derivative(r(f, eta), eta) / 2), sigma, 4),
    ],
)

p = expit(eta)
u, t = p * (1 - p), 1 - 2 * p

first_order_logit = Theorem(
    "first_order_logit",
    about="With u = p(1 - p) and t = 1 - 2p: m = p + v u t/2, g = η + v t/2 and g' = 1 - u v, up to O(v²).",
    claim=[
        Remainder(mean(expit, b) - (p + sigma**2 * u * t / 2), sigma, 4),
        Remainder(predictor(expit, b) - (eta + sigma**2 * t / 2), sigma, 4),
        Remainder(slope(expit, b) - (1 - sigma**2 * u), sigma, 4),
    ],
)


def printed(quantity: str, order: int, variance: Expr, link: str = "logit") -> Expr:
    """The series that `derive.expand` gives, in this file's symbols."""
    series = derive.expand(quantity, order, link=link)
    terms = Add(*(series.coefficient(k) * variance**k for k in range(order + 1)))
    return terms.xreplace({derive.p: p, derive.eta: eta})


second_order_logit = Theorem(
    "second_order_logit",
    about="The series of order 2 that derive.expand gives for m and g are right up to O(v³).",
    claim=[
        Remainder(mean(expit, b) - printed("m", 2, sigma**2), sigma, 6),
        Remainder(predictor(expit, b) - printed("g", 2, sigma**2), sigma, 6),
    ],
)

fourth_order = {
    name: Theorem(
        f"fourth_order_{name}",
        about=f"Under {name}, the series of order 4 that derive.expand gives for g is right up to O(v⁵).",
        claim=Remainder(predictor(link, b) - printed("g", 4, sigma**2, name), sigma, 10),
    )
    for name, link in {"logit": expit, "cloglog": gompertz}.items()
}

corrections_pull_to_the_middle = Theorem(
    "corrections_pull_to_the_middle",
    about="The first correction pulls g toward 0, and m toward 1/2.",
    assume=[v > 0, Ne(eta, 0)],
    claim=[eta * (v * t / 2) < 0, (p - Rational(1, 2)) * (v * u * t / 2) < 0],
)

slope_correction_peaks_at_one_half = Theorem(
    "slope_correction_peaks_at_one_half",
    about="The first correction lowers g', by at most v/4, which it reaches only at p = 1/2.",
    assume=[v > 0],
    claim=[u * v > 0, u * v <= v / 4, Equivalent(Eq(u * v, v / 4), Eq(p, Rational(1, 2)))],
)
