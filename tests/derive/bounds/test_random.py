"""Random terms on random boxes, against mpmath and SciPy. BOUNDS_EXAMPLES=300 runs a longer search."""

import os
import random
from fractions import Fraction

import pytest
from flint import arb

from derive.algebra.evaluation import Budget
from derive.algebra.terms import Unsupported, call, negated, nodes, number, plus, raised, times
from derive.algebra.variables import ETA, SIGMA, B
from derive.bounds.cells import Maximand
from derive.bounds.measure import measure_of
from derive.bounds.models import Effort
from derive.bounds.points import enclosure
from derive.model import Model
from tests.derive.bounds.truth import LAWS, value

EXAMPLES = int(os.environ.get("BOUNDS_EXAMPLES", 8))
NAMES = "exp", "log", "sqrt", "tanh", "sinh", "atan", "sin", "cos", "expm1", "sign", "abs", "Phi", "expit"
NAMES += "logit", "probit"
AVERAGED = "expit", "Phi", "tanh", "atan"


def random_term(rng, depth):
    if not depth:
        return rng.choice([ETA, ETA, SIGMA, SIGMA, number(Fraction(rng.randint(-6, 6), rng.choice([1, 3])))])
    x, y = random_term(rng, depth - 1), random_term(rng, rng.randrange(depth))
    near_a_line = call(rng.choice(AVERAGED), plus(y, times(rng.choice([1, -1]), B)))
    steep = plus(*(times(rng.randint(1, 3), call(rng.choice(["exp", "Phi"]), part)) for part in (x, y)))
    return rng.choice(
        [
            *[call(rng.choice(NAMES), x)] * 4,
            plus(x, y),
            plus(x, negated(y)),
            times(x, y),
            times(x, raised(y, -1)),
            raised(x, rng.choice([2, 3, -2, Fraction(3, 2)])),
            call(rng.choice(["max", "min"]), x, y),
            call(rng.choice(["log", "probit"]), times(Fraction(1, 6), steep)),
            times(call("exp", y), raised(steep, -1)),
            call(rng.choice(["log", "sqrt"]), plus(call("expit", plus(x, -3)), call("expit", plus(y, -4)))),
            call("E", call("log", near_a_line)) if near_a_line.head in ("expit", "Phi") else x,
            call("E", times(*[B] * rng.randrange(3), *[near_a_line] * rng.randint(1, 2))),
        ]
    )


def moderate(term, point, law):
    """Raises OverflowError where a part is too large or too small to judge."""
    known = dict(point)
    for node in sorted((x for x in nodes(term) if not x.is_random), key=lambda x: len(nodes(x))):
        known[node] = value(node, known, law)
        if known[node] and not 1e-30 < abs(known[node]) < 1e6:
            raise OverflowError
    return known[term]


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
            truth = arb(float(moderate(term, point, law)))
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
            judged += judge(seed)
        except (OverflowError, Unsupported):
            continue
    assert judged > 6 * EXAMPLES
