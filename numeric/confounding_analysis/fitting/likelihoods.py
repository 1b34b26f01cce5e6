"""The models of a categorical response. Each is a `Likelihood`, and one Newton's method fits them all.

With K categories, a model has K - 1 equations, linear in the design. A row's likelihood depends on them
through its margins: one for each rival of its own category, and the larger the better the fit.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from numeric.arrays import FloatArray
from numeric.confounding_analysis.data.variables import Codes
from numeric.inference import Function

_LARGEST_EXPONENT = 300.0  # Beside its exponential 1 is nothing, and a sum of them is finite.


class Likelihood(Protocol):
    def places(self, categories: int, width: int) -> Codes:
        """Return, for each equation and column of the design, the number of its parameter."""

    def intercepts(self, shares: FloatArray) -> FloatArray:
        """Return the equations' values that give the categories these probabilities."""

    def rivals(self, categories: int, own: int) -> tuple[list[int], FloatArray]:
        """Return the rivals of a category, and the matrix that takes the equations to its margins."""

    def terms(self, margins: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each row's loss, minus its log likelihood, and how fast that falls along each margin."""

    def curvature(self, margins: FloatArray, slopes: FloatArray, first: int, second: int) -> FloatArray:
        """Return the second derivative of the loss along two margins."""

    def equation(self, present: list[int], category: int) -> int | None:
        """Return the equation that holds the effects on a category, if there is one among those present."""


class Multinomial:
    """Each equation is the log odds of a category against the first. Two categories give the binary logit."""

    def places(self, categories: int, width: int) -> Codes:
        return np.arange((categories - 1) * width).reshape(-1, width)

    def intercepts(self, shares: FloatArray) -> FloatArray:
        return np.log(shares[1:] / shares[0])

    def rivals(self, categories: int, own: int) -> tuple[list[int], FloatArray]:
        others, equations = [k for k in range(categories) if k != own], np.eye(categories)[:, 1:]
        return others, equations[own] - equations[others]

    def terms(self, margins: FloatArray) -> tuple[FloatArray, FloatArray]:
        if margins.min() < -_LARGEST_EXPONENT:
            excess = np.maximum(-margins.min(axis=0) - _LARGEST_EXPONENT, 0)
            loss, slopes = self.terms(np.maximum(margins + excess, -_LARGEST_EXPONENT))
            return loss + excess, slopes
        odds = np.exp(-margins)
        total = sum(odds[1:], odds[0] + 1)
        odds /= total
        return np.log(total), odds

    def curvature(self, margins: FloatArray, slopes: FloatArray, first: int, second: int) -> FloatArray:
        return slopes[first] * ((first == second) - slopes[second])

    def equation(self, present: list[int], category: int) -> int | None:
        return present.index(category) - 1 if present[0] == 0 and category in present else None


@dataclass(frozen=True)
class Cumulative:
    """Pr(Y ≥ c) = F(an intercept for c + common slopes), where F has a symmetric, log-concave density f."""

    quantile: Function
    log_cdf: Function
    log_density: Function
    decay: Function  # -f' / f

    def places(self, categories: int, width: int) -> Codes:
        places = np.tile(np.arange(width) + categories - 2, (categories - 1, 1))
        places[:, 0] = np.arange(categories - 1)
        return places

    def intercepts(self, shares: FloatArray) -> FloatArray:
        below, above = shares.cumsum()[:-1], shares[::-1].cumsum()[-2::-1]
        return self.quantile(np.minimum(below, above)) * np.sign(below - above)

    def rivals(self, categories: int, own: int) -> tuple[list[int], FloatArray]:
        others, cuts = [k for k in (own - 1, own + 1) if 0 <= k < categories], np.eye(categories - 1)
        return others, np.array([(own - k) * cuts[min(own, k)] for k in others])

    def terms(self, margins: FloatArray) -> tuple[FloatArray, FloatArray]:
        log_risk = self.log_cdf(margins.min(axis=0))
        if len(margins) == 2:  # F(a) + F(b) - 1, from the tails that keep their digits.
            log_risk += np.log(-np.expm1(self.log_cdf(-margins.max(axis=0)) - log_risk))
        return -log_risk, np.exp(self.log_density(margins) - log_risk)

    def curvature(self, margins: FloatArray, slopes: FloatArray, first: int, second: int) -> FloatArray:
        return slopes[first] * (slopes[second] + (self.decay(margins[first]) if first == second else 0))

    def equation(self, present: list[int], category: int) -> int | None:
        return 0 if len(present) > 1 else None


def _log_expit(x: FloatArray) -> FloatArray:
    return np.minimum(x, 0) - np.log(1 + np.exp(-abs(x)))  # Several times faster than SciPy's.


MULTINOMIAL = Multinomial()
CUMULATIVE = {
    "logit": Cumulative(special.logit, _log_expit, lambda x: 2 * _log_expit(x) - x, lambda x: np.tanh(x / 2)),
    "probit": Cumulative(
        special.ndtri, special.log_ndtr, lambda x: -(x * x + np.log(2 * np.pi)) / 2, np.positive
    ),
}
