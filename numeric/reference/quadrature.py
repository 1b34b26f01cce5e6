"""The quantities for any link and law, as those of a discrete rule that stands in for the law."""

from collections.abc import Sequence, Set
from fractions import Fraction

from flint import arb

from numeric.errors import ConvergenceError
from numeric.model.laws import Density, Law, Mixture
from numeric.model.links import Link
from numeric.quantities import Expectations
from numeric.reference.fast_context import to_arb, to_mpmath
from numeric.reference.precision import Real, log2, mp, real
from numeric.reference.rule import Probe, SinhRule, remembered
from numeric.reference.side import FAR, Side


class Quadrature:
    """The rule for one side of the link at one or two values of eta."""

    def __init__(
        self, link: Link, law: Law, variance: Fraction, etas: Sequence[Fraction], bits: int, needs: Set[str]
    ) -> None:
        """Raises the working precision to what the rule's points need."""
        size = max(map(abs, etas))
        has_points = isinstance(law, Mixture) and not all(part.sd for part in law.components)
        self.side = Side(link, etas[0], FAR if has_points else min(FAR, 1.5 * float(size) + 2 * bits + 1000))
        # The bits that rounding in x costs: a steep tail multiplies it.
        steep = self._steepness(law, variance, max(etas, key=abs)) if self.side.is_tail else 0
        self.noise = 2 * max(0, log2(size)) + max(0, log2(variance)) + steep
        # A steep tail magnifies a narrow law too, so that so much less cancels.
        mp.prec += self.noise + max(0, _cancelled_bits(law, variance, etas[0], needs) - steep) + 20
        self.etas = [real(eta) for eta in etas]
        self.rule = SinhRule(law, variance, bits, [-self.etas[0]])

    def _steepness(self, law: Law, variance: Fraction, eta: Fraction) -> int:
        sign, sd = self.side.sign, mp.sqrt(real(variance))
        if isinstance(law, Mixture) and not any(part.sd for part in law.components):
            stretch = mp.sqrt(real(variance / law.variance))
            top = max(sign * real(part.mean - law.mean) for part in law.components) * stretch
        elif isinstance(law, Density) and law.bounded:
            top = law.mp_end(mp, sign) * sd
        else:
            return 16 + (min(max(0, -log2(variance)), 2 * int(abs(eta))))
        mass = self.side.mass(real(eta) + sign * top)
        return int(mp.mag(mass)).bit_length() if mass else 0

    def probes(self, side: Side, k: int = 0) -> tuple[Probe, Probe]:
        """Return the mass and f' at the k-th eta as functions of b, remembered at the present precision."""
        eta, (mass, derivative) = to_arb(self.etas[k]), side.on_arb()
        return remembered(mass, eta), remembered(derivative, eta)


def point(
    link: Link, law: Law, variance: Fraction, eta: Fraction, bits: int, needs: Set[str]
) -> Expectations:
    with mp.workprec(bits + 16):
        work = Quadrature(link, law, variance, [eta], bits, needs)
        side, rule, (mass, density) = work.side, work.rule, work.probes(work.side)
        sloped = not needs.isdisjoint({"steepness", "gap", "drift"})
        rule.refine([mass, density] if sloped else [mass])
        g, spare, unspent = real(eta), 0, mp.prec
        while True:
            total = rule.mean(mass)
            g = side.solve(total, g) if sloped or "predictor" in needs else g
            slope = rule.mean(density) / side.derivative(g) if sloped else mp.one
            lost = -mp.mag(1 - slope) if slope != 1 else mp.prec
            if "gap" not in needs or lost < 10:
                break
            if lost < mp.prec - bits - 16 - work.noise:
                rule.refine([_gap(side, g, mass, density)])
                total = rule.mean(mass)
                g = side.solve(total, g)
                slope = rule.mean(density) / side.derivative(g)
                break
            if spare == (most := side.most_spare_bits):
                raise ConvergenceError(
                    f"Could not confirm the attenuation: it is 0, or below about 1e-{most * 3 // 10}."
                )
            spare = min(most, 2 * spare + min(lost, 2 * spare + 200))
            mp.prec = unspent + spare
            mass, density = work.probes(side)
        found = side.levels(total)._replace(predictor=g, steepness=slope, gap=1 - slope)
        if "drift" in needs:
            rule.refine([flow := _flow(law, variance, density)])
            found = found._replace(drift=rule.mean(flow) / side.derivative(g))
        if "scatter" not in needs:
            return found
        level = to_arb(total)
        rule.refine([squares := lambda b: ((step := (mass(b) - level).mid()) * step).mid()])
        # The rule has changed, and with it the mean: a narrow law's variance is smaller than that change.
        level = to_arb(rule.mean(mass))
        return found._replace(scatter=rule.mean(squares) / found.unit if found.unit else mp.nan)


def _cancelled_bits(law: Law, variance: Fraction, eta: Fraction, needs: Set[str]) -> int:
    """Return the bits that a narrow law costs: all of v's, for a value or a shape that is as small as v."""
    bits = max(0, -log2(variance))
    if not eta or not law.keeps_shape or not needs.isdisjoint({"gap", "scatter", "drift"}):
        return bits
    return min(bits, max(0, -log2(eta)))


def _flow(law: Law, variance: Fraction, density: Probe) -> Probe:
    """Return f'(eta + b) ∂b/∂v. Under a narrow law f'(eta) ∂b/∂v, large but of mean 0, is taken off."""
    velocity = law.mp_velocity(mp, mp.sqrt(real(variance)))
    level = density(arb(0)) if variance < 1 else arb(0)
    return lambda b: ((density(b) - level).mid() * to_arb(velocity(to_mpmath(b)))).mid()


def _gap(side: Side, g: Real, mass: Probe, density: Probe) -> Probe:
    """Return the Jensen gap, whose mean is f'(g) times the attenuation, as a function of b."""
    slope_of_log = mp.diff(side.derivative, g) / side.derivative(g)
    level, height, tilt = map(to_arb, (side.mass(g), side.derivative(g), side.sign * slope_of_log))
    return lambda b: (height + tilt * (mass(b) - level) - density(b)).mid()


def rise(link: Link, law: Law, variance: Fraction, start: Fraction, end: Fraction, bits: int) -> Real:
    """Return g(end) - g(start), where that is small, from a single rule."""
    with mp.workprec(bits + 16 + max(0, -log2(end - start))):
        work = Quadrature(link, law, variance, [start, end], bits, {"predictor"})
        side, rule, spare = work.side, work.rule, 0
        while True:
            (first, _), (second, _) = work.probes(side, 0), work.probes(side, 1)
            rule.refine([first, second])
            before, after = rule.mean(first), rule.mean(second)
            if side.stable or abs(after - before) > mp.ldexp(abs(before), bits + 10 + work.noise - mp.prec):
                break
            if (spare := 2 * spare + 60) > side.most_spare_bits:
                raise ConvergenceError("Could not confirm a digit of the contrast.")
            mp.prec += spare
        g = side.solve(before, work.etas[0])
        if abs(after - before) > abs(before) / 16:
            return side.solve(after, g) - g
        rule.refine([increase := _increase(work, first, second)])
        if abs(change := rule.mean(increase)) < mp.ldexp(abs(before), -bits):
            return change / side.derivative(g)
        with mp.extraprec(mp.mag(before / change)):
            return side.solve(before + side.sign * change, g) - side.solve(before, g)


def _increase(work: Quadrature, first: Probe, second: Probe) -> Probe:
    """Return f(end + b) - f(start + b). A stable link gives it from the nearer bound, free of loss."""
    link, sign, turn = work.side.link, work.side.sign, to_arb(-work.etas[0])
    other = Side(link, Fraction(sign))
    other_first, other_second = work.probes(other, 0)[0], work.probes(other, 1)[0]

    def increase(b: arb) -> arb:
        if other.stable and sign * (b - turn) > 0:
            return (sign * (other_first(b) - other_second(b))).mid()
        return (sign * (second(b) - first(b))).mid()

    return increase
