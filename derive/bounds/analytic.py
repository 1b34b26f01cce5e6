"""Bounds on a function of one variable over a rectangle of the complex plane, on which it is analytic.

Whatever may fail to be analytic there raises Unsupported. The rectangle lies about the real axis, and a
function is continued from its real values, so abs(x) is -x where the real part of x is negative.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from flint import acb, arb

from derive.algebra.balls import Balls, ball
from derive.algebra.evaluation import Algebra, by_squaring
from derive.algebra.functions import Phi, X, log
from derive.algebra.terms import Term, Unsupported

LOG_PHI = log(Phi(X))
_ZERO, _UNIT_SQUARE = acb(0), acb(arb(0, 1), arb(0, 1))
# 1 + exp(x) keeps away from 0 while x is nearer than this to the real axis.
_NEARLY_PI = 3.125


class Offsets(NamedTuple):
    """The points u, measured from the rectangle's centre, and their squares."""

    u: acb
    square: acb


class Tilted:
    """exp(tilt u) (value + slope u). Far in a tail, the tilts of an integrand and a density cancel."""

    __slots__ = ("offsets", "slope", "tilt", "value")

    def __init__(self, offsets: Offsets, value: acb, slope: acb = _ZERO, tilt: acb = _ZERO) -> None:
        self.offsets, self.value, self.slope, self.tilt = offsets, value, slope, tilt

    def factor(self) -> acb:
        return self.value + self.slope * self.offsets.u

    def flat(self) -> acb:
        return self.factor() if self.tilt.is_zero() else self.factor() * (self.tilt * self.offsets.u).exp()

    def size(self) -> arb:
        """Return an upper bound on the modulus, which may be infinite."""
        size = self.factor().abs_upper() * (self.tilt * self.offsets.u).real.upper().exp()
        return size.upper() if size.is_finite() else arb.pos_inf()

    def retilted(self, tilt: acb) -> "Tilted":
        if self.tilt.is_zero() and tilt.is_zero():
            return self
        value = self.factor() * ((self.tilt - tilt) * self.offsets.u).exp()
        return Tilted(self.offsets, value, _ZERO, tilt)

    def __add__(self, other: "Tilted") -> "Tilted":
        if not (self.tilt.is_zero() and other.tilt.is_zero()):
            if self.value.abs_upper() < other.value.abs_upper():
                self, other = other, self
            other = other.retilted(self.tilt)
        return Tilted(self.offsets, self.value + other.value, self.slope + other.slope, self.tilt)

    def __mul__(self, other: "Tilted") -> "Tilted":
        value = self.value * other.value + self.slope * other.slope * self.offsets.square
        slope = self.value * other.slope + self.slope * other.value
        return Tilted(self.offsets, value, slope, self.tilt + other.tilt)

    def __neg__(self) -> "Tilted":
        return Tilted(self.offsets, -self.value, -self.slope, self.tilt)


def is_log_Phi(term: Term) -> bool:
    """It is taken as one function, since no ball holds both 1/2 and 1e-20 without holding 0."""
    return term.head == "log" and term.args[0].head == "Phi"


def _require(condition: bool) -> None:
    if not condition:
        raise Unsupported("a function that may not be analytic")


class Rectangles(Algebra):
    """`variable` lies within `width` and `height` of `centre`. `constants` has every part that lacks it."""

    def __init__(self, variable: Term, centre: arb, width: arb, height: arb, constants: Mapping[Term, arb]):
        across, up = arb(0, width), arb(0, height)
        self.offsets = Offsets(
            acb(across, up), acb((width * width).union(-height * height), arb(0, 2 * width * height))
        )
        self.constants = constants
        super().__init__({variable: Tilted(self.offsets, acb(centre), acb(1))})

    def node(self, term: Term) -> Tilted:
        if (constant := self.constants.get(term)) is not None:
            result = self._plain(constant)
        elif is_log_Phi(term):
            result = self.log_Phi(self(term.args[0].args[0]))
        else:
            result = super().node(term)
        _require(result.value.is_finite())
        return result

    def _plain(self, value: Any, tilt: acb = _ZERO) -> Tilted:
        return Tilted(self.offsets, acb(value), _ZERO, tilt)

    def number(self, value: Fraction) -> Tilted:
        return self._plain(ball(value))

    def whole_power(self, x: Tilted, exponent: int) -> Tilted:
        if exponent < 0:
            _require(not (factor := x.factor()).contains(0))
            x = self._plain(1 / factor, -x.tilt)
        return by_squaring(x, abs(exponent)) if exponent else self._plain(1)

    def root(self, x: Tilted, exponent: Fraction) -> Tilted:
        return self.power(x, self.number(exponent))

    def exp(self, x: Tilted) -> Tilted:
        if x.tilt.is_zero():
            return self._plain(x.value.exp(), x.slope)
        turn = x.tilt * self.offsets.u
        direction = (x.factor() * acb(0, turn.imag).exp()).real
        # A ball cannot hold both -e and -e**100 without holding positive numbers.
        direct = x.flat().exp()
        if direction < 0:
            size = (direction.upper() * turn.real.lower().exp()).upper().max(arb(-(2**100))).exp()
            return self._plain(direct if direct.rad() < size else _UNIT_SQUARE * size)
        return self._plain(direct)

    def expm1(self, x: Tilted) -> Tilted:
        if (size := x.size()) < 1 / 2:
            return x * self._plain(1 + _UNIT_SQUARE * size)
        return self.exp(x) + self._plain(-1)

    def log(self, x: Tilted) -> Tilted:
        _require((factor := x.factor()).real > 0)
        return Tilted(self.offsets, factor.log(), x.tilt)

    def log1p(self, x: Tilted) -> Tilted:
        if (size := x.size()) < 1 / 2:
            return x * self._plain(1 + _UNIT_SQUARE * size)
        return self.log(x + self._plain(1))

    def softplus(self, x: Tilted) -> Tilted:
        flat = x.flat()
        if flat.real < -1:
            return self.log1p(self.exp(x))
        if flat.real > 1:
            return x + self.softplus(-x)
        centre = flat.real.mid()
        return self._plain(centre.exp().log1p() + (flat - centre) * self.expit(self._plain(flat)).flat())

    def expit(self, x: Tilted) -> Tilted:
        flat = x.flat()
        if flat.real < 1 and x.value.real.mid() < 0:
            return self.exp(x) * self.expit(-x)
        if flat.real > 1:
            return self._plain(1 / (1 + (-flat).exp()))
        _require((height := flat.imag.abs_upper()) < _NEARLY_PI)
        size = 1 / height.max(arb.pi() / 2).sin()
        direct = 1 / (1 + (-flat).exp())
        return self._plain(direct if direct.abs_upper() < size else _UNIT_SQUARE * size)

    def tanh(self, x: Tilted) -> Tilted:
        if x.value.real.mid() < 0:
            return -self.tanh(-x)
        return self.expit(x + x) * self._plain(2) + self._plain(-1)

    def Phi(self, x: Tilted) -> Tilted:
        """Along a line parallel to the real axis, |Phi(a + i y)| <= exp(y**2 / 2) Phi(a)."""
        flat = x.flat()
        if flat.real > 1:
            return self._plain(1) + -self.Phi(-x)
        if flat.real < -1:
            # Phi(-w) / phi(w) is the integral of exp(-w t - t**2/2) over t > 0: 1/w, to within 1/(Re w)**3.
            rest = _UNIT_SQUARE / 2
            if flat.real < -2:
                rest = (_UNIT_SQUARE / flat.real.upper() ** 3 - 1 / flat) / (2 * arb.pi()).sqrt()
            return self.exp(x * x * self._plain(-0.5)) * self._plain(rest)
        lift = (flat.imag.abs_upper() ** 2 / 2).exp()
        # phi is at most 0.4 on the real axis.
        change = (flat.real.rad() + flat.imag.abs_upper()) * lift * 0.4
        if change < lift / 2:
            return self._plain((flat.real.mid() / -arb(2).sqrt()).erfc() / 2 + _UNIT_SQUARE * change)
        return self._plain(_UNIT_SQUARE * lift)

    def log_Phi(self, x: Tilted) -> Tilted:
        """Phi(a + i y) / Phi(a) is exp(y**2/2 + i y phi(a)/Phi(a)) times a characteristic function at y.

        That is of a centred truncated normal, whose variance is below 1, so it is within y**2/2 of 1.
        """
        flat = x.flat()
        _require((lift := flat.imag.abs_upper() ** 2 / 2) < 1)
        low, high = (Balls({X: a})(LOG_PHI) for a in (flat.real.lower(), flat.real.upper()))
        steepest = 1 - flat.real.lower().min(0)
        on_axis = acb(low.union(high + lift), flat.imag * steepest.union(0))
        return self._plain(on_axis + _UNIT_SQUARE * (-lift).log1p())

    def sin(self, x: Tilted) -> Tilted:
        return self._plain(x.flat().sin())

    def atan(self, x: Tilted) -> Tilted:
        flat = x.flat()
        _require(flat.imag.abs_upper() < 1 or not flat.real.contains(0))
        return self._plain(flat.atan())

    def gamma(self, x: Tilted) -> Tilted:
        return self._plain(x.flat().gamma())

    def sign(self, x: Tilted) -> Tilted:
        _require(not (real := x.factor().real).contains(0))
        return self._plain(real.sgn())

    def abs(self, x: Tilted) -> Tilted:
        return x * self.sign(x)

    def floor(self, x: Tilted) -> Tilted:
        _require((level := x.flat().real.floor()).is_exact())
        return self._plain(level)
