"""A bound on the integral of a term over a half-line, from how fast each of its parts can grow.

For t = T + s with s >= 0, a `Form` (a, b, c, d) is a + b log(t/T) + c s + d s**2, with coefficients that
lie somewhere in those balls at each t. Whatever may be undefined on the half-line raises Unsupported.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from flint import arb

from derive.algebra.balls import ball
from derive.algebra.evaluation import Algebra
from derive.algebra.terms import Term, Unsupported

Form = tuple[arb, ...] | None
_0 = arb(0)


def _level(value: Any) -> tuple[arb, ...]:
    return arb(value), _0, _0, _0


def _sum(first: Form, second: Form) -> Form:
    return first and second and tuple(a + b for a, b in zip(first, second, strict=True))


def _scaled(form: Form, factor: Any) -> Form:
    return form and tuple(a * factor for a in form)


def _product(first: Form, second: Form) -> Form:
    if not (first and second):
        return None
    for one, other in ((first, second), (second, first)):
        if all(a.is_zero() for a in one[1:]):
            return _scaled(other, one[0])
    if not all(form[i].is_zero() for form in (first, second) for i in (1, 3)):
        return None
    return first[0] * second[0], _0, first[0] * second[2] + first[2] * second[0], first[2] * second[2]


class Envelope(NamedTuple):
    """The value is `line`; floor <= log|value| <= ceiling; sign * value >= 0. None, or sign 0, is unknown."""

    line: Form = None
    floor: Form = None
    ceiling: Form = None
    sign: int = 0


class Envelopes(Algebra):
    """`variable` runs from `side` * `start` outward. `constants` has every part that lacks it."""

    def __init__(self, variable: Term, start: arb, side: int, constants: Mapping[Term, arb]) -> None:
        size = start.log(), arb(1), _0, _0
        super().__init__({variable: Envelope((start * side, _0, arb(side), _0), size, size, side)})
        self.start, self.constants = start, constants

    def integral(self, *factors: Term) -> arb:
        """Return a bound on the integral of the product's modulus, which may be infinite."""
        try:
            ceiling = self._times(*map(self, factors)).ceiling
        except Unsupported:
            return arb.pos_inf()
        bounds = [arb.pos_inf()]
        if ceiling and ceiling[3] <= 0:
            level, power, rate = (a.upper() for a in ceiling[:3])
            if (fall := rate + power.max(0) / self.start) < 0:
                bounds.append(level.exp() / -fall)
            if rate <= 0 and power < -1:
                bounds.append(level.exp() * self.start / (-1 - power))
        return min((bound.upper() for bound in bounds if bound.is_finite()), default=bounds[0])

    def node(self, term: Term) -> Envelope:
        if term in self.constants:
            return self._constant(self.constants[term])
        if term.head in ("+", "*"):
            return (self._plus if term.head == "+" else self._times)(*map(self, term.args))
        return super().node(term)

    def _constant(self, value: arb) -> Envelope:
        if not value.is_finite():
            raise Unsupported("an undefined constant")
        return self._completed(Envelope(_level(value)))

    def _completed(self, x: Envelope) -> Envelope:
        """Fill in what the line tells of the size and the sign, or the size of the line."""
        line, floor, ceiling = (form if form and all(a.is_finite() for a in form) else None for form in x[:3])
        sign = x.sign
        if line:
            sign = sign or next((side for side in (1, -1) if all(a * side >= 0 for a in line)), 0)
            degree = 2 if not line[3].is_zero() else 0 if line[1].is_zero() and line[2].is_zero() else 1
            # 1, log(t/T), s/T and (s/T)**2 are each at most a power of t/T.
            size = abs(line[0]) + abs(line[1]) + abs(line[2]) * self.start + abs(line[3]) * self.start**2
            ceiling = ceiling or (size.upper().max(arb(2) ** -(2**64)).log(), arb(degree), _0, _0)
            if not floor and sign and line[0] * sign > 0 and all(a * sign >= 0 for a in line):
                floor = _level(line[0].abs_lower().log())
        elif ceiling and ceiling[1] <= 2 and ceiling[2] <= 0 and ceiling[3] <= 0:
            size = arb(0, ceiling[0].upper().exp().upper())
            degree = next(n for n in range(3) if ceiling[1] <= n)
            line = size, _0, size * degree / self.start, size * (degree // 2) / self.start**2
        return Envelope(line, floor, ceiling, sign)

    def _plus(self, x: Envelope, *rest: Envelope) -> Envelope:
        for y in rest:
            sign, floor, ceiling = x.sign if x.sign == y.sign else 0, None, None
            if x.ceiling and y.ceiling:
                level = x.ceiling[0].upper().max(y.ceiling[0].upper()) + arb.const_log2()
                ceiling = level, *(x.ceiling[i].upper().max(y.ceiling[i].upper()) for i in (1, 2, 3))
            if sign and (floors := [floor for floor in (x.floor, y.floor) if floor]):
                floor = max(floors, key=lambda form: (all(a >= 0 for a in form[1:]), form[0].mid()))
            for large, small in ((x, y), (y, x)):
                gap = _sum(small.ceiling, _scaled(large.floor, -1))
                if not floor and gap and gap[0] < 0 and all(a <= 0 for a in gap):
                    floor, sign = _sum(large.floor, _level((-gap[0].upper().expm1()).log())), large.sign
            x = self._completed(Envelope(_sum(x.line, y.line), floor, ceiling, sign))
        return x

    def _times(self, x: Envelope, *rest: Envelope) -> Envelope:
        for y in rest:
            sizes = _sum(x.floor, y.floor), _sum(x.ceiling, y.ceiling)
            x = self._completed(Envelope(_product(x.line, y.line), *sizes, x.sign * y.sign))
        return x

    def number(self, value: Fraction) -> Envelope:
        return self._constant(ball(value))

    def whole_power(self, x: Envelope, exponent: int) -> Envelope:
        line = _product(x.line, x.line) if exponent == 2 else None
        return self._raised(x, arb(exponent), x.sign if exponent % 2 else 1, line)

    def root(self, x: Envelope, exponent: Fraction) -> Envelope:
        if x.sign <= 0:
            raise Unsupported("a root of what may be negative")
        return self._raised(x, ball(exponent), 1, None)

    def power(self, base: Envelope, exponent: Envelope) -> Envelope:
        return self.exp(self._times(exponent, self.log(base)))

    def _raised(self, x: Envelope, exponent: arb, sign: int, line: Form) -> Envelope:
        if not (exponent > 0 or x.floor):
            raise Unsupported("a division by what may be 0")
        floor, ceiling = (x.floor, x.ceiling) if exponent > 0 else (x.ceiling, x.floor)
        return self._completed(Envelope(line, _scaled(floor, exponent), _scaled(ceiling, exponent), sign))

    def exp(self, x: Envelope) -> Envelope:
        ceiling = x.line
        if x.sign < 0 and not (ceiling and all(a <= 0 for a in ceiling)):
            ceiling = _level(0)
            if x.floor and all(a >= 0 for a in x.floor[1:]):
                # exp(a + y) >= exp(a) (1 + y), and a huge a would only be slow.
                level = x.floor[0].lower().min(arb(64)).exp()
                ceiling = _scaled((arb(1), *(a.lower() for a in x.floor[1:])), -level)
        return self._completed(Envelope(None, x.line, ceiling, 1))

    def expm1(self, x: Envelope) -> Envelope:
        if x.sign >= 0:
            return self._plus(self.exp(x), self._constant(arb(-1)))
        # 1 - exp(-y) lies between y / (1 + y) and 1.
        one = self._constant(arb(1))
        share = self._times(x, self.whole_power(self._plus(one, self.abs(x)), -1))
        return self._completed(Envelope(None, share.floor, _level(0), -1))

    def log(self, x: Envelope) -> Envelope:
        if x.sign <= 0 or not x.floor:
            raise Unsupported("the logarithm of what may not be positive")
        line = x.ceiling and tuple(a.union(b) for a, b in zip(x.floor, x.ceiling, strict=True))
        return self._completed(Envelope(line, sign=int(all(a >= 0 for a in x.floor))))

    def Phi(self, x: Envelope) -> Envelope:
        """Phi(x) >= exp(-x**2 - 2)."""
        floor = _sum(_scaled(_product(x.line, x.line), -1), _level(-2))
        return self._completed(Envelope(None, floor, _level(0), 1))

    def abs(self, x: Envelope) -> Envelope:
        return self._completed(Envelope(_scaled(x.line, x.sign) if x.sign else None, x.floor, x.ceiling, 1))

    def sin(self, x: Envelope) -> Envelope:
        return self._constant(arb(0, 2))

    atan = sign = tanh = sin
