"""The remainder of the series for m.

f is any inverse link, and the intercept is σ z with z standard normal, so that v = σ².
The bound is checked for the orders n = 0 to 6. `remainder_theorem(n)` states it for any other.
"""

from derive.proofs.notation import b as any_effect
from derive.proofs.notation import eta, f, mean, mean_series, sigma, t, x, z
from sympy import Expr, Rational, Symbol, factorial

from derive.proof import E, ForAll, Integrable, Link, Theorem, expit, instance, positivity, taylor

K = Symbol("K", real=True)
b, v = sigma * z, sigma**2


def error(link: Link, n: int) -> Expr:
    """m less its series of order n."""
    return mean(link, b) - mean_series(link, n, v)


def remainder_theorem(n: int) -> Theorem:
    bounded = ForAll(x, abs(f(x, 2 * n + 2)) <= K)
    rest = f(eta + b) - sum(f(eta, j) * b**j / factorial(j) for j in range(2 * n + 2))
    limit = K * b ** (2 * n + 2) / factorial(2 * n + 2)
    return Theorem(
        "remainder_bound",
        case=f"order {n}",
        about=f"A bound on derivative {2 * n + 2} of the link bounds the error of order {n}.",
        assume=[bounded],
        claim=abs(error(f, n)) <= K * (v / 2) ** (n + 1) / factorial(n + 1),
        steps=[
            instance(bounded, {x: t}),
            taylor(f(t), t, eta, b, degree=2 * n + 1, bound=K),
            positivity(rest <= limit),
            positivity(-limit <= rest),
        ],
    )


remainder_bound = {n: remainder_theorem(n) for n in range(7)}

first_order_error_under_logit = Theorem(
    "first_order_error_under_logit",
    about="Under logit the fourth derivative is at most 0.128 in size, so order 1 errs by at most 0.016 v².",
    claim=abs(error(expit, 1)) <= Rational(16, 1000) * v**2,
    steps=[remainder_bound[1].at({f: expit, K: Rational(128, 1000)})],
)

fourth_derivative = ForAll(x, abs(f(x, 4)) <= K)
cubic = sum(f(eta, j) * any_effect**j / factorial(j) for j in range(4))
quartic = K * any_effect**4 / 24

series_for_any_law = Theorem(
    "series_for_any_law",
    about="For an intercept b of any law with four moments, m is the mean of f's Taylor cubic in b, "
    "to within K E[b⁴]/24. A skewed law brings a term in σ³.",
    assume=[fourth_derivative, Integrable(any_effect**4)],
    claim=abs(mean(f, any_effect) - E(cubic)) <= E(quartic),
    steps=[
        instance(fourth_derivative, {x: t}),
        taylor(f(t), t, eta, any_effect, degree=3, bound=K),
        positivity(f(eta + any_effect) - cubic <= quartic),
        positivity(-quartic <= f(eta + any_effect) - cubic),
    ],
)
