"""The largest error of the float64 functions in a seeded sample: `python -m benchmarks.accuracy`."""

import math
import random
import sys
from collections import defaultdict

import numpy as np

import numeric
from benchmarks.float64 import FUNCTIONS
from numeric import reference
from numeric.float64.logit_normal import FIT_FROM


def draw(rng: random.Random) -> tuple[float, float]:
    sd = rng.choice([rng.uniform(0, 8), rng.uniform(5, 20), 10 ** rng.uniform(-8, 4)])
    seam = rng.choice([0, 0.5, 1, 1.5, 2, 2.5]) * sd**2 + rng.gauss(0, 4) * sd
    size = rng.choice([seam, rng.uniform(0, 3) * sd**2, rng.uniform(0, 70), 10 ** rng.uniform(-12, 3)])
    return rng.choice([-1, 1]) * size, sd


def main(points: int = 20_000) -> None:
    rng = random.Random(0)
    errors: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
    for _ in range(points):
        eta, sd = draw(rng)
        for name, true in reference.evaluate(eta, sd=sd, digits=20).items():
            if abs(true) >= sys.float_info.min:
                for got in FUNCTIONS[name](eta, sd=sd), FUNCTIONS[name](np.full(FIT_FROM, eta), sd=sd)[0]:
                    errors[name].append((abs(got / true - 1) / max(1, abs(math.log(abs(true)))), eta, sd))
        other = eta * (
            1 + rng.choice([-1, 1]) * 10 ** rng.choice([rng.uniform(-15, 0), rng.uniform(-2, 0.5)])
        )
        true = reference.marginal_contrast(eta, other, sd=sd, digits=20)
        errors["contrast"].append((abs(numeric.marginal_contrast(eta, other, sd=sd) / true - 1), eta, sd))
        back = numeric.conditional_predictor(numeric.marginal_predictor(eta, sd=sd), sd=sd)
        errors["inverse"].append((abs(back / eta - 1), eta, sd))
    for name, found in errors.items():
        error, eta, sd = max(found)
        print(f"{name:12} {float(error):.1e} at eta = {eta!r}, sd = {sd!r}")


if __name__ == "__main__":
    main()
