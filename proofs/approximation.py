"""The error bounds of `derive approximate`.

Write w = exp(-|x|) and r(w) = Tₙ(1 - 2w)/Tₙ(3), with Chebyshev's polynomial Tₙ, and ε = 1/Tₙ(3).
The polynomials P and Q have (1 + w) P = 1 - r and (1 + w)² Q = 1 - r (1 + λ (1 + w)), where λ = -r'(-1).
They stand in for 1/(1 + w) in expit(x), and for 1/(1 + w)² in its derivative.

The theorems on errors hold for every n, since they ask of P and Q only these identities and |r| ≤ ε.
The induction on n is left to the reader: its first case and its step are checked.
"""

from derive.proofs.any_link import mean_is_a_probability
from derive.proofs.notation import b, eta, f, mean, sigma, slope, x, y, z
from derive.proofs.variance import variance_identity
from sympy import Abs, Eq, Expr, Piecewise, Rational, chebyshevt_poly, exp, log, symbols

from derive.approximation.chebyshev import Chebyshev
from derive.proof import E, Integrable, Random, Theorem, change_of_variable, expit, logit, positivity

# The most terms that a tolerance of 1e-12 needs. `weights_theorem(n)` states the identities for any other n.
CHECKED_TERMS = 18
w, k, epsilon, delta, tilt = symbols("w k epsilon delta lambda", real=True)
before, current, P, Q, r = symbols("T_0 T_1 P Q r", real=True)


def invariant(first: Expr, second: Expr) -> list[Expr]:
    return [Eq(first**2 - 2 * y * first * second + second**2, 1 - y**2), first**2 <= 1, second**2 <= 1]


chebyshev_start = Theorem(
    "chebyshev_is_bounded",
    case="first case",
    about="For |y| ≤ 1, T₀ = 1 and T₁ = y meet an invariant that holds both within [-1, 1].",
    assume=[y**2 <= 1, Eq(before, 1), Eq(current, y)],
    claim=invariant(before, current),
)

chebyshev_step = Theorem(
    "chebyshev_is_bounded",
    case="step",
    about="The recurrence Tₙ₊₁ = 2y Tₙ - Tₙ₋₁ keeps the invariant. So |Tₙ(y)| ≤ 1 for every n, and |r| ≤ ε.",
    assume=[y**2 <= 1, *invariant(before, current)],
    claim=invariant(current, 2 * y * current - before),
)


def polynomial(weights: list) -> Expr:
    return sum(Rational(weight) * w**power for power, weight in enumerate(weights))


def weights_theorem(n: int) -> Theorem:
    sums, wave = Chebyshev(n), chebyshevt_poly(n, y, polys=True)
    residual, rate = wave.as_expr(1 - 2 * w) / wave(3), 2 * wave.diff()(3) / wave(3)
    return Theorem(
        "approximation_weights",
        case=f"n = {n}",
        about="The coefficients that are printed meet the identities for P and Q.",
        claim=[
            Eq((1 + w) * polynomial(sums.mean_weights), 1 - residual),
            Eq((1 + w) ** 2 * polynomial(sums.density_weights), 1 - residual * (1 + rate * (1 + w))),
        ],
    )


approximation_weights = {n: weights_theorem(n) for n in range(1, CHECKED_TERMS + 1)}


def link_errors(approximate: Expr, true: Expr) -> list[Expr]:
    """The error is within ε of the smaller of the true value and its complement."""
    return [abs(approximate - true) <= epsilon * true, abs(approximate - true) <= epsilon * (1 - true)]


decay = exp(-Abs(x))
stand_in = Piecewise((decay * P, x < 0), (1 - decay * P, True))

link_approximated = Theorem(
    "link_approximated",
    about="w P(w) for x < 0, and 1 - w P(w) otherwise, is within a relative ε of expit(x), "
    "and its complement of 1 - expit(x).",
    assume=[Eq((1 + decay) * P, 1 - r), abs(r) <= epsilon],
    claim=link_errors(stand_in, expit(x)),
)

derivative_approximated = Theorem(
    "derivative_approximated",
    about="w Q(w) is within a relative δ = ε (1 + 2λ) of the derivative of expit.",
    assume=[Eq((1 + decay) ** 2 * Q, 1 - r * (1 + tilt * (1 + decay))), abs(r) <= epsilon, tilt >= 0],
    claim=abs(decay * Q - expit(x, 1)) <= epsilon * (1 + 2 * tilt) * expit(x, 1),
)

F, G = Random("F"), Random("G")  # the two stand-ins, at x = η + b
q, m, density = expit(eta + b), mean(expit, b), expit(eta + b, 1)
near_link = [Integrable(F), *link_errors(F, q)]

mean_approximated = Theorem(
    "mean_approximated",
    about="Under any law, the mean of such a stand-in F is within a relative ε of m, "
    "and its complement of 1 - m.",
    assume=near_link,
    claim=link_errors(E(F), m),
    steps=[positivity(sign * (F - q) <= epsilon * side) for sign in (1, -1) for side in (q, 1 - q)],
)

two_terms = {P: (16 - 8 * decay) / 17, r: (1 - 8 * decay + 8 * decay**2) / 17, epsilon: Rational(1, 17)}
two_term_link = stand_in.subs(two_terms).subs(x, eta + b)

two_terms_suffice = Theorem(
    "two_terms_suffice",
    about="The parts joined, for n = 2: under any law, with nothing assumed, the "
    "relative error is at most 1/17.",
    claim=[each.subs(epsilon, Rational(1, 17)) for each in link_errors(E(two_term_link), m)],
    steps=[
        link_approximated.at(
            {x: eta + b} | {name: value.subs(x, eta + b) for name, value in two_terms.items()}
        ),
        mean_approximated.at({F: two_term_link, epsilon: Rational(1, 17)}),
    ],
)

M, D, true_mean, true_density = symbols("M D m d", real=True)
near_mean = [epsilon < 1, true_mean > 0, true_mean < 1, *link_errors(M, true_mean)]
odds_ratio = M * (1 - true_mean) / ((1 - M) * true_mean)
most = (1 + epsilon) / (1 - epsilon)

log_odds_error = Theorem(
    "log_odds_error",
    about="Relative errors of ε in a probability and its complement move the log odds by at most 2 artanh ε.",
    assume=near_mean,
    claim=abs(logit(M) - logit(true_mean)) <= log(most),
    steps=[
        (M > 0) & (M < 1) & (epsilon >= 0),
        odds_ratio <= most,
        1 / odds_ratio <= most,
        log(odds_ratio) <= log(most),
        log(1 / odds_ratio) <= log(most),
        Eq(logit(M) - logit(true_mean), log(odds_ratio)),
        Eq(log(1 / odds_ratio), -log(odds_ratio)),
    ],
)

at_the_means = {M: E(F), true_mean: m}

predictor_approximated = Theorem(
    "predictor_approximated",
    about="Under any law, logit E F is within 2 artanh ε of g.",
    assume=[epsilon < 1, *near_link],
    claim=abs(logit(E(F)) - logit(m)) <= log(most),
    steps=[mean_is_a_probability.at({f: expit}), mean_approximated, log_odds_error.at(at_the_means)],
)

spread, true_spread = M * (1 - M), true_mean * (1 - true_mean)
quotient_bound = (delta + epsilon) / (1 - epsilon)

spread_error = Theorem(
    "spread_error",
    about="The errors of M and 1 - M have opposite signs, so M (1 - M) is within a relative ε too, not 2ε.",
    assume=near_mean,
    claim=abs(spread - true_spread) <= epsilon * true_spread,
)

A, B = symbols("A B", real=True)

quotient_error = Theorem(
    "quotient_error",
    about="Relative errors of δ above and ε below leave a quotient within (δ + ε)/(1 - ε).",
    assume=[
        *(epsilon < 1, true_density > 0, B > 0),
        abs(D - true_density) <= delta * true_density,
        abs(A - B) <= epsilon * B,
    ],
    claim=abs(D / A - true_density / B) <= quotient_bound * true_density / B,
)

near_density = [Integrable(G), abs(G - density) <= delta * density]

density_approximated = Theorem(
    "density_approximated",
    about="Under any law, if G is within a relative δ of the derivative of expit, so is E G of m'.",
    assume=near_density,
    claim=[abs(E(G) - E(density)) <= delta * E(density), E(density) > 0],
    steps=[
        positivity(density > 0),
        *(positivity(sign * (G - density) <= delta * density) for sign in (1, -1)),
    ],
)

true_slope = E(density) / (m * (1 - m))

slope_as_a_quotient = Theorem(
    "slope_as_a_quotient",
    about="Under any law, g' is the quotient that the next theorem approximates.",
    claim=Eq(slope(expit, b), true_slope),
    steps=[variance_identity],
)

slope_approximated = Theorem(
    "slope_approximated",
    about="Under any law, E G/(E F (1 - E F)) is within a relative (δ + ε)/(1 - ε) of g'.",
    assume=[epsilon < 1, *near_link, *near_density],
    claim=abs(E(G) / (E(F) * (1 - E(F))) - true_slope) <= quotient_bound * true_slope,
    steps=[
        mean_is_a_probability.at({f: expit}),
        density_approximated,
        mean_approximated,
        spread_error.at(at_the_means),
        quotient_error.at({D: E(G), true_density: E(density), A: E(F) * (1 - E(F)), B: m * (1 - m)}),
    ],
)


def if_negative(value: Expr) -> Expr:
    return Piecewise((1, value < 0), (0, True))


normal = eta + sigma * z

half_mean = Theorem(
    "half_mean",
    about="For x = η + σz, E[exp(kx); x < 0] = exp(kη + k²σ²/2) Pr(η + kσ² + σz < 0). "
    "For σ > 0 that probability is Φ(-η/σ - kσ), by the definition of Φ.",
    claim=Eq(
        E(exp(k * normal) * if_negative(normal)),
        exp(k * eta + k**2 * sigma**2 / 2) * E(if_negative(normal + k * sigma**2)),
    ),
    steps=[change_of_variable(exp(k * normal) * if_negative(normal), z, z + k * sigma)],
)
