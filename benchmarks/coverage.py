"""How often the 95% intervals of `numeric.confounding` cover the truth: `python -m benchmarks.coverage`.

The confounders are a standard normal z and a fair coin c. Both models are correct, and the outcome has no
interaction, so that every true value is an integral that Gauss–Hermite quadrature gives.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import numeric
from numeric.progress import progress

SIZE = 1000
EFFECT = 0.7


def propensity(z, c):
    return expit(-0.3 + 0.6 * z + 0.5 * c)


def log_odds(x, z, c):
    return -0.8 + EFFECT * x + 0.9 * z + 0.6 * c


def truth() -> pd.Series:
    nodes, mass = np.polynomial.hermite_e.hermegauss(80)
    z, c, mass = np.tile(nodes, 2), np.repeat([0, 1], len(nodes)), np.tile(mass, 2)
    own = [mass * (1 - propensity(z, c)), mass * propensity(z, c)]

    def marginal(weights):
        risks = [np.average(expit(log_odds(x, z, c)), weights=weights[x]) for x in (0, 1)]
        return logit(risks[1]) - logit(risks[0])

    crude, adjusted = marginal(own), marginal([mass, mass])
    reduced = np.average(log_odds(1, z, c), weights=own[1]) - np.average(log_odds(0, z, c), weights=own[0])
    percents = {"marginal": 1 - adjusted / crude, "conditional": 1 - EFFECT / reduced}
    return pd.Series(
        {
            "marginal_unadjusted": crude,
            **dict.fromkeys(["marginal_adjusted", "ipw_adjusted"], adjusted),
            **dict.fromkeys(["conditional_unadjusted", "khb_reduced"], reduced),
            **dict.fromkeys(["conditional_adjusted", "khb_full"], EFFECT),
            "khb_difference": reduced - EFFECT,
            **dict.fromkeys(["marginal_percent", "ipw_percent"], 100 * percents["marginal"]),
            **dict.fromkeys(["conditional_percent", "khb_percent"], 100 * percents["conditional"]),
        }
    )


def draw(random: np.random.Generator) -> pd.DataFrame:
    """Draw 100 clusters of 10 rows. The uniform u and v decide exposure and outcome."""
    z, c = random.normal(size=SIZE), random.integers(2, size=SIZE)
    chances = random.random((2, SIZE))
    return pd.DataFrame({"z": z, "c": c, "u": chances[0], "v": chances[1], "site": np.arange(SIZE) // 10})


def scenarios(random: np.random.Generator) -> dict[str, tuple[pd.DataFrame, dict]]:
    def realised(frame: pd.DataFrame) -> pd.DataFrame:
        x = frame.u < propensity(frame.z, frame.c)
        return frame.assign(x=x, y=frame.v < expit(log_odds(x, frame.z, frame.c)))

    frame = draw(random)
    simple = realised(frame)
    # Half of a cluster's rows share its first row's z and chances, which leaves each row's own law as it was.
    sharing = np.where(random.random(SIZE) < 0.5, frame.site * 10, np.arange(SIZE))
    clustered = realised(frame.assign(**{name: frame[name].to_numpy()[sharing] for name in "zuv"}))
    chance = np.where(simple.y, 1, 0.5)
    sampled = simple.assign(w=1 / chance)[random.random(SIZE) < chance]
    return {
        "sandwich": (simple, {}),
        "stata": (simple, {"se": "stata"}),
        "weights": (sampled, {"weights": "w"}),
        "clusters": (clustered, {"cluster": "site"}),
        "clusters ignored": (clustered, {}),
    }


def coverage(samples: int) -> pd.DataFrame:
    random, true, hits = np.random.default_rng(0), truth(), 0
    for _ in progress(range(samples), "samples"):
        tables = {
            name: numeric.confounding(frame, "y", "x", ["z", "c"], **options).loc[true.index]
            for name, (frame, options) in scenarios(random).items()
        }
        hits += (
            pd.DataFrame({name: true.between(table.low, table.high) for name, table in tables.items()}) * 1
        )
    return 100 * hits / samples


if __name__ == "__main__":
    print(coverage(int(sys.argv[1]) if sys.argv[1:] else 1000).round(1).to_string())
