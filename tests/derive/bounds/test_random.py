"""Random terms on random boxes, against mpmath and SciPy. BOUNDS_EXAMPLES=300 runs a longer search."""

import os
import random
from fractions import Fraction
from functools import cache

import mpmath
import numpy as np
import pytest
from flint import arb
from scipy import special, stats

from derive.algebra.evaluation import Budget
from derive.algebra.terms import Unsupported, call, negated, number, plus, raised, times
from derive.algebra.variables import ETA, SIGMA, B
from derive.bounds.cells import Maximand
from derive.bounds.measure import measure_of
from derive.bounds.models import Effort
from derive.bounds.points import enclosure
from derive.model import Model
from numeric.balls import precision

EXAMPLES = int(os.environ.get("BOUNDS_EXAMPLES", 8))
mp = mpmath.mp.clone()
mp.dps = 80
NAMES = "exp", "log", "sqrt", "tanh", "sinh", "atan", "sin", "cos", "expm1", "sign"
FUNCTIONS = {name: getattr(mp, name) for name in NAMES}
FUNCTIONS |= {"abs": abs, "Phi": mp.ncdf, "expit": mp.sigmoid, "logit": lambda x: mp.log(x / (1 - x))}
FUNCTIONS |= {"probit": lambda x: mp.sqrt(2) * mp.erfinv(2 * x - 1) if 0 < x < 1 else mp.nan}
AVERAGED = {"expit": special.expit, "Phi": special.ndtr, "tanh": np.tanh, "atan": np.arctan}
LAWS = {
    "normal": stats.norm(),
    "laplace": stats.laplace(scale=0.5**0.5),
    "logistic": stats.logistic(scale=3**0.5 / np.pi),
    "log-gamma(2)": stats.loggamma(2, *np.array([-special.psi(2), 1]) / special.zeta(2, 2) ** 0.5),
}


@cache
def rule(law):
    roots, weights = special.roots_legendre(12)
    z = (np.arange(-160, 160)[:, None] + (1 + roots) / 2).ravel() / 4
    return z, np.tile(weights, 320) / 8 * LAWS[law].pdf(z)


def random_term(rng, depth):
    if not depth:
        return rng.choice([ETA, ETA, SIGMA, SIGMA, number(Fraction(rng.randint(-6, 6), rng.choice([1, 3])))])
    x, y = random_term(rng, depth - 1), random_term(rng, rng.randrange(depth))
    near_a_line = call(rng.choice(list(AVERAGED)), plus(y, times(rng.choice([1, -1]), B)))
    steep = plus(*(times(rng.randint(1, 3), call(rng.choice(["exp", "Phi"]), part)) for part in (x, y)))
    return rng.choice(
        [
            *[call(rng.choice(list(FUNCTIONS)), x)] * 4,
            plus(x, y),
            plus(x, negated(y)),
            times(x, y),
            times(x, raised(y, -1)),
            raised(x, rng.choice([2, 3, -2, Fraction(3, 2)])),
            call(rng.choice(["max", "min"]), x, y),
            call(rng.choice(["log", "probit"]), times(Fraction(1, 6), steep)),
            times(call("exp", y), raised(steep, -1)),
            call("E", times(*[B] * rng.randrange(3), *[near_a_line] * rng.randint(1, 2))),
        ]
    )


def value(term, point, law):
    """Raises ArithmeticError where the term is not real, and OverflowError where it is too large to judge."""
    if term in point or term.head == "number":
        return mp.mpf((x := point.get(term, term.value)).numerator) / x.denominator
    if term.head == "E":
        return mp.mpf(averaged(term.args[0], point, law) @ rule(law)[1])
    known = {"+": lambda *x: mp.fsum(x), "*": lambda *x: mp.fprod(x), "^": pow, "max": max, "min": min}
    result = mp.convert((known | FUNCTIONS)[term.head](*(value(arg, point, law) for arg in term.args)))
    if not (isinstance(result, mp.mpf) and mp.isfinite(result)):
        raise ZeroDivisionError
    if result and not 1e-40 < abs(result) < 1e6:
        raise OverflowError
    return result


def averaged(term, point, law):
    if term is B:
        return float(point[SIGMA]) * rule(law)[0]
    if not term.is_random:
        return float(value(term, point, law))
    parts = [averaged(arg, point, law) for arg in term.args]
    if term.head in AVERAGED:
        return AVERAGED[term.head](*parts)
    return sum(parts) if term.head == "+" else np.prod(np.broadcast_arrays(*parts), axis=0)


def judge(seed):
    """Return how many values were held against the bounds."""
    rng, judged = random.Random(seed), 0
    term, law = random_term(rng, rng.randint(1, 3)), rng.choice(list(LAWS))
    starts = {ETA: Fraction(rng.randint(-8, 8), 3), SIGMA: Fraction(rng.choice([0, 0, 1, 4, 7]), 3)}
    whole = {x: (low, low + Fraction(rng.choice([0, 1, 3, 10, 30]), 30)) for x, low in starts.items()}
    measure = measure_of(Model("logit", law).law)
    subject = Maximand(term, measure, absolute=False, limits=False)
    for box in subject.pieces(whole):
        cell = subject.cell(box, Effort(measure, 20, Budget(1e6)))
        shares = [(0, 0), (1, 1), (0, 1), (1, 0), (Fraction(rng.random()), Fraction(rng.random()))]
        points = [
            {x: a + (b - a) * u for u, (x, (a, b)) in zip(us, box.items(), strict=True)} for us in shares
        ]
        for point in [cell.at, *points] if cell.high.is_finite() else []:
            if any(subject.cuts.get((x, at)) and box[x][0] < box[x][1] for x, at in point.items()):
                continue
            truth = arb(float(value(term, point, law)))
            truth += arb(0, 1e-8 * (1 + abs(truth)))
            assert not truth > cell.high and not truth < cell.model.low, (seed, term, point)
            if point is cell.at:
                assert not truth < cell.low, (seed, term, point)
                assert enclosure(term, point, 20, measure, 0, 1e6).overlaps(truth), (seed, term, point)
            judged += 1
    return judged


@pytest.mark.parametrize("first", [0, 10**6])
def test_bounds_hold_independent_values(first):
    judged = 0
    for seed in range(first, first + 3 * EXAMPLES):
        try:
            with precision(64):
                judged += judge(seed)
        except (OverflowError, Unsupported):
            continue
    assert judged > 6 * EXAMPLES
