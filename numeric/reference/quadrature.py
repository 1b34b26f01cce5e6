"""The quantities for any link and law, as those of a discrete rule that stands in for the law."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from flint import arb

from numeric.errors import ConvergenceError, InputError
from numeric.laws import Density, Law, Mixture
from numeric.links import CLOGLOG, LOGIT, Link
from numeric.reference.fast_context import fast, to_arb, to_mpmath
from numeric.reference.precision import Point, Real, increasing_root, log2, mp, real
from numeric.reference.rule import Probe, Rule


def _most_spare_bits(link: Link) -> int:
    """Return the cancellation worth paying for. Only `exp` is known to stay cheap at a huge precision."""
    return 25_000 if link in (LOGIT, CLOGLOG) else 3000


class Side:
    """A link seen from its nearer bound: `mass` is f - lower (sign 1) or upper - f (sign -1)."""

    def __init__(self, link: Link, eta: Fraction, reach: float = 1e5) -> None:
        if not (link.mp_inverse and link.mp_derivative):
            raise InputError(
                f"The reference needs mp_inverse and mp_derivative, which the link {link.name} lacks."
            )
        self.link, self.reach, (lower, upper) = link, reach, link.bounds
        self.sign = -1 if np.isfinite(upper) and (eta > 0 or np.isinf(lower)) else 1
        bound = lower if self.sign > 0 else upper
        self.is_tail, self.origin = bool(np.isfinite(bound)), bound if np.isfinite(bound) else 0
        self._inverse, self._derivative, self.spare = link.mp_inverse, link.mp_derivative, 0
        if not link.tails:
            self.spare = self._spare_bits(real(eta))

    def _is_flat(self, x: Real) -> bool:
        """Far beyond any x that matters, a doubly exponential tail would be costly to evaluate."""
        if abs(x) < self.reach or np.isinf(self.link.bounds[bool(x > 0)]):
            return False
        if self.link.tails:
            return x > 0 and not self.link.symmetric
        with np.errstate(all="ignore"):
            return not self.link.derivative(np.array([np.sign(float(x)) * self.reach]))[0] > 0

    def _spare_bits(self, eta: Real) -> int:
        """Return the bits that a user's formula loses at eta. Where it is smaller still, it is negligible."""
        earlier = mp.zero
        for spare in (20, 60, 300, 340, 1500, 1540, 5000):
            with mp.extraprec(spare):
                value = self.mass(eta)
            if value and (-mp.mag(value) < spare or mp.almosteq(value, earlier, mp.eps, 0)):
                break
            earlier = value
        return spare + 20

    def mass(self, x: Real) -> Real:
        link = self.link
        if self._is_flat(x):
            return self.sign * (mp.mpf(link.bounds[bool(x > 0)]) - self.origin)
        if self.sign < 0 and link.tails:
            return self._complement(mp, x)
        with mp.extraprec(self.spare):
            return self.sign * (mp.convert(self._inverse(mp, x)) - self.origin)

    def derivative(self, x: Real) -> Real:
        with mp.extraprec(self.spare):
            return mp.zero if self._is_flat(x) else mp.convert(self._derivative(mp, x))

    def _complement(self, context: Any, x: Any) -> Any:
        return self.link.mp_complement(context, x) if self.link.mp_complement else self._inverse(context, -x)

    def on_arb(self) -> tuple[Probe, Probe]:
        """Return `mass` and `derivative` as functions of Arb's numbers."""
        if self.link.tails:
            mass = self._inverse if self.sign > 0 else self._complement
            return partial(mass, fast), partial(self._derivative, fast)
        return lambda x: to_arb(self.mass(to_mpmath(x))), lambda x: to_arb(self.derivative(to_mpmath(x)))

    def solve(self, mass: Real, start: Real) -> Real:
        """Return the x at which `mass` is reached."""
        if self.is_tail and not mass:
            raise ConvergenceError(
                f"The mean is too close to its bound for the link {self.link.name} to be inverted."
            )

        def miss(x: Real) -> tuple[Real, Real]:
            reached, slope = self.mass(x), self.derivative(x)
            if not self.is_tail:
                return reached - mass, slope
            # On the scale of asinh(log), even a doubly exponential tail is nearly straight.
            ratio, level = mp.log(reached / mass), mp.log(mass)
            bend = abs(ratio) > 1
            value = mp.asinh(level + ratio) - mp.asinh(level) if bend else ratio
            return self.sign * value, reached and slope / reached / (
                mp.hypot(1, level + ratio) if bend else 1
            )

        return increasing_root(miss, start, mp.prec - 12)


class Quadrature:
    """The rule for one side of the link at one or two values of eta."""

    def __init__(self, link: Link, law: Law, variance: Fraction, etas: Sequence[Fraction], bits: int) -> None:
        """Raises the working precision to what the rule's points need."""
        size = max(map(abs, etas))
        has_points = isinstance(law, Mixture) and not all(part.sd for part in law.components)
        self.side = Side(link, etas[0], 1e5 if has_points else min(1e5, 1.5 * float(size) + 2 * bits + 1000))
        # The bits that rounding in x costs: a steep tail multiplies it.
        self.noise = 2 * max(0, log2(size)) + max(0, log2(variance))
        if self.side.is_tail:
            self.noise += self._steepness(law, variance, max(etas, key=abs))
        mp.prec += self.noise + max(0, -log2(variance)) + 20
        self.etas = [real(eta) for eta in etas]
        self.rule = Rule(law, variance, bits, -self.etas[0])

    def _steepness(self, law: Law, variance: Fraction, eta: Fraction) -> int:
        sign, sd = self.side.sign, mp.sqrt(real(variance))
        if isinstance(law, Mixture) and not any(part.sd for part in law.components):
            top = max(sign * real(part.mean - law.mean) for part in law.components) * mp.sqrt(
                real(variance / law.variance)
            )
        elif isinstance(law, Density) and law.bounded:
            top = mp.sqrt(3) * sd
        else:
            return 16 + (min(max(0, -log2(variance)), 2 * int(abs(eta))))
        mass = self.side.mass(real(eta) + sign * top)
        return int(mp.mag(mass)).bit_length() if mass else 0

    def probes(self, side: Side, k: int = 0) -> tuple[Probe, Probe]:
        """Return the mass and f' at the k-th eta as functions of b, remembered at the present precision."""
        eta, (mass, derivative) = to_arb(self.etas[k]), side.on_arb()
        return _remembered(lambda b: mass((eta + b).mid())), _remembered(lambda b: derivative((eta + b).mid()))


def _remembered(probe: Probe) -> Probe:
    known: dict[int, tuple[arb, arb]] = {}  # keeping b alive keeps its id its own

    def recall(b: arb) -> arb:
        if id(b) not in known:
            known[id(b)] = b, probe(b).mid()
        return known[id(b)][1]

    return recall


def point(link: Link, law: Law, variance: Fraction, eta: Fraction, bits: int, wanted: Sequence[str]) -> Point:
    with mp.workprec(bits + 16):
        work = Quadrature(link, law, variance, [eta], bits)
        side, rule, (mass, density) = work.side, work.rule, work.probes(work.side)
        sloped = "slope" in wanted or "attenuation" in wanted
        rule.refine([mass, density] if sloped else [mass])
        g, spare, unspent = real(eta), 0, mp.prec
        while True:
            total = rule.mean(mass)
            g = side.solve(total, g) if list(wanted) != ["m"] else g
            slope = rule.mean(density) / side.derivative(g) if sloped else mp.one
            lost = -mp.mag(1 - slope) if slope != 1 else mp.prec
            if "attenuation" not in wanted or lost < 10:
                break
            if lost < mp.prec - bits - 16 - work.noise:
                rule.refine([_gap(side, g, mass, density)])
                total = rule.mean(mass)
                g = side.solve(total, g)
                slope = rule.mean(density) / side.derivative(g)
                break
            if (spare := 2 * spare + min(lost, 2 * spare + 200)) > _most_spare_bits(link):
                raise ConvergenceError("Could not confirm a digit of the attenuation: it may be exactly 0.")
            mp.prec = unspent + spare
            mass, density = work.probes(side)
        return Point(side.origin + side.sign * total, g, slope, 1 - slope)


def _gap(side: Side, g: Real, mass: Probe, density: Probe) -> Probe:
    """Return the Jensen gap, whose mean is f'(g) times the attenuation, as a function of b."""
    slope_of_log = mp.diff(lambda x: mp.log(side.derivative(x)), g)
    level, height, tilt = map(to_arb, (side.mass(g), side.derivative(g), side.sign * slope_of_log))
    return lambda b: (height + tilt * (mass(b) - level) - density(b)).mid()


def rise(link: Link, law: Law, variance: Fraction, start: Fraction, end: Fraction, bits: int) -> Real:
    """Return g(end) - g(start), where that is small, from a single rule."""
    with mp.workprec(bits + 16 + max(0, -log2(end - start))):
        work = Quadrature(link, law, variance, [start, end], bits)
        side, rule, spare = work.side, work.rule, 0
        while spare < _most_spare_bits(link):
            first, increase = work.probes(side)[0], _increase(work)
            rule.refine([first])
            before = rule.mean(first)
            lost_below = mp.ldexp(abs(before), bits + 10 + work.noise - mp.prec)
            if link.tails or abs(rule.mean(increase)) > lost_below:
                rule.refine([increase])
                g, change = side.solve(before, work.etas[0]), rule.mean(increase)
                if abs(change) < mp.ldexp(abs(before), -bits):
                    return change / side.derivative(g)
                with mp.extraprec(max(0, mp.mag(before / change))):
                    return side.solve(before + side.sign * change, g) - side.solve(before, g)
            spare = 2 * spare + 60
            mp.prec += spare
    raise ConvergenceError("Could not confirm a digit of the contrast.")


def _increase(work: Quadrature) -> Probe:
    """Return f(end + b) - f(start + b). A built-in link gives it from the nearer bound, free of loss."""
    link, turn = work.side.link, to_arb(-work.etas[0])
    sides = [Side(link, Fraction(eta)) if link.tails else work.side for eta in (-1, 1)]
    ways = [(side.sign, work.probes(side, 0)[0], work.probes(side, 1)[0]) for side in sides]

    def increase(b: arb) -> arb:
        sign, first, second = ways[b > turn]
        return (sign * (second(b) - first(b))).mid()

    return increase
