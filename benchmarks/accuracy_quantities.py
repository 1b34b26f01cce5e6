"""The largest relative error of complement, variance and icc in a seeded sample, against the reference.

`python -m benchmarks.accuracy_quantities [POINTS]` takes POINTS for each link and law, and 200 times as
many for the logit link with a normal law.
"""

import random
import sys
from itertools import product
from typing import Any

import numpy as np

from benchmarks.accuracy import draw
from benchmarks.general import FAMILIES
from numeric import ConvergenceError, InputError, float64, reference
from numeric.float64.logit_normal import FIT_FROM
from numeric.model.links import LINKS

NAMES = ("complement", "variance", "icc")


def draw_general(rng: random.Random) -> tuple[float, float]:
    sd = rng.choice([rng.uniform(0, 4), 10 ** rng.uniform(-12, 3)])
    size = rng.choice(
        [rng.uniform(0, 7), rng.uniform(0, 40), 10 ** rng.uniform(-3, 2.9), 5 * sd * rng.random()]
    )
    return rng.choice([-1, 1]) * size, sd


def draw_deep(rng: random.Random) -> tuple[float, float]:
    """Return a point at which, under logit-normal, a quantity is next to underflow."""
    sd, depth = 10 ** rng.uniform(0, 3), rng.uniform(300, 705)
    v, root = sd * sd, sd * (2 * depth) ** 0.5
    return rng.choice([root, v + root, depth + v / 2, depth + 1.5 * v, depth / 2 + v]), sd


def report(title: str, points: list[tuple[float, float]], copies: tuple[int, ...], **model: Any) -> None:
    worst, doubtful, refused = dict.fromkeys(NAMES, (0.0, 0.0, 0.0)), [], []
    for (eta, sd), name in product(points, NAMES):
        try:
            with float64.unaided():  # what the reference itself supplied would prove nothing
                found = np.array([float64.evaluate(name, np.full(n, eta), sd=sd, **model)[0] for n in copies])
            true = reference.value(name, eta, sd=sd, digits=16, **model)
        except InputError:  # it does not exist
            continue
        except ConvergenceError:
            refused.append((name, eta, sd))
            continue
        if np.isnan(found).any():
            doubtful.append((name, eta, sd))
        elif abs(true) < sys.float_info.max:
            error = max(abs(value - true) for value in found) / max(abs(true), sys.float_info.min)
            worst[name] = max(worst[name], (float(error), eta, sd))
    print(title, *(f"{name} {error:.1e} at {eta!r}, {sd!r};" for name, (error, eta, sd) in worst.items()))
    for label, rows in (("left to the reference", doubtful), ("refused by the reference", refused)):
        if rows:
            print(f"    {len(rows)} {label}, such as {rows[0]}")


def main(count: int = 50) -> None:
    rng = random.Random(count)
    report("fast path:", [rng.choice([draw, draw_deep])(rng) for _ in range(200 * count)], (1, FIT_FROM))
    for link, law in product(LINKS, FAMILIES):
        report(f"{link}, {law.name}:", [draw_general(rng) for _ in range(count)], (1,), link=link, law=law)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
