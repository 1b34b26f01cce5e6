"""The points that are always tried, so that catching a fault does not depend on luck."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from hypothesis import strategies as st

from numeric.arguments import checked_range
from numeric.testing.search import shares, whole_numbers
from numeric.testing.strategies import LARGEST, logarithmic_value
from numeric.testing.subject import Point

ETA_RANGE = (-30.0, 30.0)
SD_RANGE = (0.0, 10.0)

# Where other software has been seen to fail: a peak stepped over, a tail cut off, an overflow.
HARD_POINTS = [
    Point(*pair)
    for pair in [
        *[(0.0, 1e-6), (5.0, 0.01), (-1.5, 5.0), (-20.0, 1.0), (8.0, 0.5), (0.75, 1.2), (1e-9, 1.0)],
        *[(-40.0, 0.5), (40.0, 0.5), (3.0, 20.0), (3.0, 200.0), (-300.0, 10.0), (300.0, 10.0)],
        *[(-700.0, 2.5), (-800.0, 1.0), (800.0, 1.0), (-5000.0, 1.0), (-1.0, 1e4), (-2.0, 1e-30)],
    ]
]
_SIZES = (1e-8, 0.01, 1.0, 3.0, 8.0, 15.0, 25.0, 40.0, 100.0, 750.0)
_ETAS = (0.0, *_SIZES, *(-size for size in _SIZES))
_SDS = (0.0, 1e-12, 1e-8, 1e-5, 1e-3, 0.03, 0.3, 1.0, 2.0, 5.0, 20.0, 100.0)
# Where real models live. The step is below 0.5, so that no patch of that size falls between the points,
# and is not round, so that they miss the nodes of a look-up table.
LIVED_ETA, LIVED_SD, LATTICE_STEP = 6, 4, 0.37
# Binary fractions, so that eta + v/2 is exactly 0 on its curve, however it is computed.
_CURVE_SDS = (2**-4, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 7.0)
# Multiples of these, modulo 1, fill a square evenly and never repeat a coordinate.
_PLASTIC = 1.324717957244746
_STEPS = np.array([1 / _PLASTIC, 1 / _PLASTIC**2])


@dataclass(frozen=True)
class InputRegion:
    """The ranges of eta and sd under test, ends included."""

    eta: tuple[float, float] = ETA_RANGE
    sd: tuple[float, float] = SD_RANGE

    @classmethod
    def of(cls, eta: object, sd: object) -> Self:
        return cls(checked_range("eta", eta, -LARGEST, LARGEST), checked_range("sd", sd, 0, LARGEST))

    def covers(self, eta: float, sd: float) -> bool:
        return self.eta[0] <= eta <= self.eta[1] and self.sd[0] <= sd <= self.sd[1]

    def around(self, point: Point, share: float) -> "InputRegion":
        """Return the part within `share` of the region's size from a point."""
        ranges = []
        for centre, (low, high) in ((point.eta, self.eta), (point.sd, self.sd)):
            reach = share * high - share * low
            ranges.append((max(low, centre - reach), min(high, centre + reach)))
        return InputRegion(*ranges)

    def strategy(self) -> st.SearchStrategy[Point]:
        return st.builds(Point, _drawn(*self.eta), _drawn(*self.sd), _drawn(*self.eta))

    def grid(self) -> list[Point]:
        """Return round numbers, edges and corners, and the hard points."""
        return self._crossed(_ETAS, _SDS) + [p for p in HARD_POINTS if self.covers(p.eta, p.sd)]

    def lattice(self) -> list[Point]:
        """Return close points over the ranges of real models."""
        etas, sds = (
            [round((k + 0.5) * LATTICE_STEP, 3) for k in range(math.ceil(most / LATTICE_STEP) + 1)]
            for most in (LIVED_ETA, LIVED_SD)
        )
        return self._crossed([*etas, *(-eta for eta in etas)], sds)

    def _crossed(self, etas: Sequence[float], sds: Sequence[float]) -> list[Point]:
        """Return every eta with every sd, the region's ends included, each paired with the next eta up."""
        etas, sds = _within(etas, *self.eta), _within(sds, *self.sd)
        return [Point(eta, sd, eta2) for eta, eta2 in pairwise(etas + etas[:1]) for sd in sds]

    def curves(self) -> list[Point]:
        """Return points on eta = ±v/2, ±v and ±sd, where formulas divide by 0 or change branch."""
        sds = _within(_CURVE_SDS, *self.sd)
        pairs = ((sign * size, sd) for sd in sds for size in (sd * sd / 2, sd * sd, sd) for sign in (1, -1))
        return [Point(eta + 0.0, sd) for eta, sd in dict.fromkeys(pairs) if self.covers(eta, sd)]

    def scatter(self, count: int) -> list[Point]:
        """Return evenly spread points, on each mix of linear and logarithmic scales."""
        # Most faults sit at an ordinary eta, so that is drawn on the linear scale more often.
        scales = [(False, False)] * 3 + [(False, True)] * 3 + [(True, False), (True, True)]
        points = []
        for index in range(count):
            log_eta, log_sd = scales[index * len(scales) // count]
            across, up = (0.5 + index * _STEPS) % 1
            points.append(Point(_place(across, *self.eta, log_eta), _place(up, *self.sd, log_sd)))
        return points


def _within(values: Sequence[float], low: float, high: float) -> list[float]:
    return sorted({low, high, *(value for value in values if low <= value <= high)})


def _drawn(low: float, high: float) -> st.SearchStrategy[float]:
    """Draw on the linear scale or the logarithmic one, or a round number, where code tends to branch."""
    ways = [(False, 17), (False, 17), (True, 17), (False, 2)]
    choices = st.tuples(whole_numbers(0, len(ways) - 1), shares())
    return choices.map(lambda choice: _place(choice[1], low, high, *ways[choice[0]]))


def _place(share: float, low: float, high: float, logarithmic: bool, digits: int = 5) -> float:
    """Map [0, 1] onto [low, high]. Any program reads and writes five digits exactly."""
    value = logarithmic_value(share, low, high) if logarithmic else low * (1 - share) + high * share
    short = float(f"{value:.{digits}g}")
    return short if low <= short <= high else float(min(max(value, low), high))
