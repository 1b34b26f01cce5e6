"""The notation that the topics share."""

from sympy import Derivative, Expr, factorial, symbols

from derive.proof import E, Link, Normal, Random

eta, sigma, v, s, t, x, y = symbols("eta sigma v s t x y", real=True)

b = Random("b")  # a random intercept of any law, the same at every eta
z = Normal("z")  # a normal intercept is sigma z, or sqrt(v) z
f = Link("f")  # any inverse link


def mean(link: Link, effect: Expr, at: Expr = eta) -> Expr:
    """The marginal mean m."""
    return E(link(at + effect))


def mean_series(link: Link, order: int, variance: Expr) -> Expr:
    """The series for m under a normal intercept."""
    return sum(link(eta, 2 * k) * (variance / 2) ** k / factorial(k) for k in range(order + 1))


def predictor(link: Link, effect: Expr, at: Expr = eta) -> Expr:
    """The marginal predictor g."""
    return link.inverse(mean(link, effect, at))


def slope(link: Link, effect: Expr) -> Expr:
    """The slope g'."""
    return Derivative(predictor(link, effect), eta)


def r(link: Link, at: Expr) -> Expr:
    """f''/f', the derivative of log f'."""
    return link(at, 2) / link(at, 1)
