"""The logit mean E expit(y), and its derivative, for y of one symmetric law: a whole law, or a component.

With w = exp(-|y|), the smaller of expit(y) and 1 - expit(y) is w/(1 + w), and the derivative is w/(1 + w)^2.
A polynomial in w has its mean in closed form under the normal and Laplace laws.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import ClassVar, NamedTuple

import sympy
from sympy.codegen.cfunctions import expm1, log1p

from derive.algebra.functions import Phi, exp, sqrt
from derive.algebra.terms import HALF, ONE, Term, call, negated, plus
from derive.approximation.chebyshev import Chebyshev
from derive.approximation.form import Draft, InEtaAndV, choose, minus, weighted
from derive.floating.program import INDEX, Loop, Step, erfcx

# Stands in for an infinite |eta|, where 0 * inf would be NaN.
_HUGE = 1e300
# exp(-x) is lost beside 1 from here on.
_NEGLIGIBLE = 40
Summands = list[tuple[Fraction, Term]]
_expit, _softplus = partial(call, "expit"), partial(call, "softplus")


class Scaled(NamedTuple):
    """The smaller of the mean and its complement is exp(scale) * mass.

    The derivative is exp(scale) * density. Neither mass nor density underflows.
    """

    scale: sympy.Expr
    mass: sympy.Expr
    density: sympy.Expr


@dataclass(frozen=True)
class LawPiece(ABC):
    """`centre` and `sd` are those of y. `tag` tells its variables from those of other pieces."""

    centre: Term
    sd: Term
    tag: str = ""
    is_exact: ClassVar[bool] = True
    notes: ClassVar[Sequence[str]] = ()

    @abstractmethod
    def mean(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        """The mean, if the centre is x."""

    @abstractmethod
    def density(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        """Its derivative."""

    @abstractmethod
    def scaled(self, draft: Draft, sums: Chebyshev, with_density: bool) -> Scaled:
        """Add the steps that compute both."""

    @property
    def distance(self) -> sympy.Expr:
        return abs(InEtaAndV()(self.centre))

    @property
    def variance(self) -> sympy.Expr:
        return InEtaAndV()(self.sd) ** 2

    def names(self, names: str) -> list[sympy.Symbol]:
        return [sympy.Symbol(name + self.tag) for name in names.split()]

    def loop(
        self, sums: Chebyshev, setup: list[Step], body: list[Step], factors: Sequence[sympy.Expr]
    ) -> Loop:
        """Add up the first of `factors` with the weights of the mean, and any second with the density's."""
        weights, totals = self.names("weights slopes"), self.names("total density")
        columns = zip(weights, (sums.mean_weights, sums.density_weights), factors, strict=False)
        terms = [(total, w * factor) for total, w, factor in zip(totals, weights, factors, strict=False)]
        return Loop(setup, {name: list(map(float, column)) for name, column, _ in columns}, body, terms)


class PointPiece(LawPiece):
    def mean(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        return [(Fraction(1), _expit(x))]

    def density(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        return [(Fraction(1), _expit(x) * _expit(minus(x)))]

    def scaled(self, draft: Draft, sums: Chebyshev, with_density: bool) -> Scaled:
        mass = 1 / (1 + sympy.exp(-self.distance))
        return Scaled(-self.distance, mass, mass**2)


class UniformPiece(LawPiece):
    def _difference(self, function: partial[Term], x: Term) -> Summands:
        reach = sqrt(3) * self.sd
        return [(Fraction(1), plus(function(x + reach), negated(function(x + negated(reach)))) / (2 * reach))]

    def mean(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        return self._difference(_softplus, x)

    def density(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        return self._difference(_expit, x)

    def scaled(self, draft: Draft, sums: Chebyshev, with_density: bool) -> Scaled:
        width = draft.let("width", sympy.sqrt(12 * self.variance))
        over = draft.let("over", width / 2 - self.distance)
        mean_decay = choose(width > 0, -expm1(-width) / width, 1)
        base = draft.let("base", mean_decay / (1 + sympy.exp(-width / 2 - self.distance)))
        rise = draft.let("rise", width * base * sympy.exp(over))
        near = over < _NEGLIGIBLE
        return Scaled(
            choose(near, over, 0),
            choose(near, base * choose(rise > 0, log1p(rise) / rise, 1), over / width),
            choose(near, base / (1 + sympy.exp(over)), base),
        )


class NormalPiece(LawPiece):
    is_exact = False

    def _halves(self, x: Term, weights: Sequence[Fraction], sign: int) -> Summands:
        return [
            (weight, weighted([(1, call("H", k, x, self.sd)), (sign, call("H", k, minus(x), self.sd))]))
            for k, weight in enumerate(weights, 1)
        ]

    def mean(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        return [(Fraction(1), Phi(x / self.sd)), *self._halves(x, weights, -1)]

    def density(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        return self._halves(x, weights, 1)

    def scaled(self, draft: Draft, sums: Chebyshev, with_density: bool) -> Scaled:
        """H(k, -size) and H(k, size) are exp(-ratio^2) erfcx(k step -+ ratio)/2.

        The scale is that of the largest, H(1, -size).
        """
        k, distance, variance = INDEX, self.distance, self.variance
        size, step, ratio, damp, total, density = self.names("size step ratio damp total density")
        near, far = self.names("near far")
        setup = [
            (size, choose(distance < _HUGE, distance, _HUGE)),
            (step, sympy.sqrt(variance / 2)),
            (ratio, choose(size > 0, size / (2 * step), 0)),
            (damp, choose(ratio > step, sympy.exp(-((ratio - step) ** 2)), 1) / 2),
        ]
        body = [(near, damp * erfcx(abs(k * step - ratio))), (far, damp * erfcx(k * step + ratio))]
        (own,) = self.names("own")
        whole = sympy.exp((k - 1) * ((k + 1) * variance / 2 - size))
        body.append((own, choose(k * step < ratio, whole - near, near)))
        draft.loops.append(self.loop(sums, setup, body, [own - far, own + far][: 1 + with_density]))
        # Not -ratio^2, whose roundings would cost m its last digits near underflow.
        scale = choose(distance >= variance, variance / 2 - distance, -(size**2) / (2 * variance))
        return Scaled(scale, damp * erfcx(ratio) + total, density)


class LaplacePiece(LawPiece):
    is_exact = False
    notes = ("Where a denominator is 0, take the limit.",)

    def _gaps(self, x: Term, weights: Sequence[Fraction], with_rate: bool) -> Summands:
        scale = self.sd / sqrt(2)
        return [
            (
                weight,
                plus(
                    exp(negated(k * call("abs", x))),
                    negated((k * scale if with_rate else ONE) * self._edge(x)),
                )
                / weighted([(1, ONE), (Fraction(-(k**2), 2), self.sd**2)]),
            )
            for k, weight in enumerate(weights, 1)
        ]

    def _edge(self, x: Term) -> Term:
        return exp(negated(sqrt(2) * call("abs", x) / self.sd))

    def mean(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        sign, smaller = call("sign", x), [(HALF.value, self._edge(x)), *self._gaps(x, weights, False)]
        return [(Fraction(1), plus(1, sign) / 2), *((-weight, sign * term) for weight, term in smaller)]

    def density(self, x: Term, weights: Sequence[Fraction]) -> Summands:
        return self._gaps(x, weights, True)

    def scaled(self, draft: Draft, sums: Chebyshev, with_density: bool) -> Scaled:
        k, distance = INDEX, self.distance
        size, step, ratio, least, total, density = self.names("size step ratio least total density")
        apart, gap = self.names("apart gap")
        setup = [
            (size, choose(distance < _HUGE, distance, _HUGE)),
            (step, sympy.sqrt(self.variance / 2)),
            (ratio, choose(size > 0, size / step, 0)),
            (least, choose(step > 1, ratio, size)),
        ]
        slower = sympy.exp(least - choose(k * step > 1, ratio, k * size))
        rise = choose(apart > 0, -expm1(-apart * ratio) / apart, ratio)
        body = [(apart, abs(1 - k * step)), (gap, slower * rise / (1 + k * step))]
        edge = sympy.exp(least - ratio)
        draft.loops.append(
            self.loop(sums, setup, body, [gap, gap + edge / (1 + k * step)][: 1 + with_density])
        )
        return Scaled(-distance / choose(step > 1, step, 1), edge / 2 + total, density)
