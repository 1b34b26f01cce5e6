"""A law replaced by finitely many weighted points, refined until they serve the integrands at hand.

The weights add up to 1 exactly. A difference that vanishes for every law, such as the attenuation as sd
goes to 0, then vanishes for the rule too, and needs only more precise arithmetic, not more points.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise

from numeric.errors import ConvergenceError
from numeric.laws import Density, Law, Mixture
from numeric.laws.classical import NORMAL
from numeric.progress import progress
from numeric.reference.lobatto import lobatto_rule
from numeric.reference.precision import Real, mp, real

Probe = Callable[[Real], Real]  # a function of b whose mean the rule must get right

_MOST_PANELS = 1500


@dataclass
class Panel:
    """An interval of u, where b = mean + scale * sinh(u), with its points, masses and null rules."""

    low: Real
    high: Real
    points: Sequence[Real]
    masses: Sequence[Real]
    measures: dict[Probe, tuple[Real, Real, Real]] = field(default_factory=dict)


class Rule:
    def __init__(self, law: Law, variance: Fraction, bits: int, landmarks: Sequence[Real]) -> None:
        """`landmarks` are the values of b near which an integrand may have fine detail."""
        sd = mp.sqrt(real(variance))
        self.atoms: list[tuple[Real, Fraction]] = []
        self.parts: list[tuple[Fraction, Part]] = []
        if isinstance(law, Mixture):
            stretch = mp.sqrt(real(variance / law.variance))
            for mean, width, probability in law.components:
                centre = stretch * real(mean - law.mean)
                if width:
                    self.parts.append(
                        (probability, Part(NORMAL, centre, stretch * real(width), bits, landmarks))
                    )
                else:
                    self.atoms.append((centre, probability))
        else:
            assert isinstance(law, Density)
            self.parts.append((Fraction(1), Part(law, mp.zero, sd, bits, landmarks)))

    def refine(self, probes: Sequence[Probe]) -> None:
        for _, part in self.parts:
            part.refine([_unit, *probes])

    def mean(self, function: Probe) -> Real:
        atoms = mp.fdot((function(point), real(probability)) for point, probability in self.atoms)
        return atoms + mp.fdot((part.mean(function), real(probability)) for probability, part in self.parts)


def _unit(_: Real) -> Real:
    return mp.one


class Part:
    """One density, covered by Gauss-Lobatto panels."""

    def __init__(self, law: Density, centre: Real, sd: Real, bits: int, landmarks: Sequence[Real]) -> None:
        self.bits, self.centre, self.sd, self.bounded = bits, centre, sd, law.bounded
        self.core, self.density = mp.mpf(law.core(sd)), law.mp_density(mp, sd)
        order = 8 * (bits // 32 + 1) + 2 * (bits % 5)  # neighbouring precisions get different nodes
        self.nodes, self.weights, legendre = zip(*lobatto_rule(order, bits + 20), strict=True)
        self.null_rules = (
            legendre,
            [value * (2 * node - 1) for node, value in zip(self.nodes, legendre, strict=True)],
        )
        end = mp.asinh(mp.sqrt(3) / self.core) if law.bounded else mp.asinh(mp.sqrt(2 * bits) / self.core)
        marks = [mp.asinh((b - centre) / (sd * self.core)) for b in landmarks]
        cuts = sorted({-end, mp.zero, end, *(u for u in marks if abs(u) < end or not law.bounded)})
        self.panels = [self._panel(low, high) for low, high in pairwise(cuts)]

    def _node(self, u: Real) -> tuple[Real, Real]:
        cosh, sinh = mp.cosh(u), mp.sinh(u)
        z = self.core * sinh
        return self.centre + self.sd * z, cosh * self.density(z)

    def _panel(self, low: Real, high: Real) -> Panel:
        points, heights = zip(*(self._node(low + (high - low) * node) for node in self.nodes), strict=True)
        return Panel(
            low, high, points, [(high - low) * w * h for w, h in zip(self.weights, heights, strict=True)]
        )

    def mean(self, function: Probe) -> Real:
        masses = [mass for panel in self.panels for mass in panel.masses]
        values = (function(point) for panel in self.panels for point in panel.points)
        return mp.fdot(masses, values) / mp.fsum(masses)

    def _measure(self, panel: Panel, probe: Probe) -> tuple[Real, Real, Real]:
        """Return the panel's size, its error, and the height of its integrand at the outer end."""
        if probe not in panel.measures:
            terms = [mass * probe(point) for point, mass in zip(panel.points, panel.masses, strict=True)]
            size = mp.fsum(terms, absolute=True)
            last = sum(abs(mp.fdot(terms, rule)) for rule in self.null_rules) * len(terms)
            # The rule is exact to twice the degree of these last coefficients: credit most of that decay.
            error = last * min(1, 8 * last / size) ** 0.75 if size else size
            outer = abs(terms[0 if panel.low < 0 else -1]) / (self.weights[0] * (panel.high - panel.low))
            panel.measures[probe] = size, error, outer
        return panel.measures[probe]

    def refine(self, probes: Sequence[Probe]) -> None:
        while len(self.panels) < _MOST_PANELS:
            rough, open_ends = {}, set()
            for probe in probes:
                sizes, errors, outers = zip(
                    *(self._measure(panel, probe) for panel in self.panels), strict=True
                )
                allowed = mp.ldexp(mp.fsum(sizes), -self.bits)
                rough.update({k: probe for k, error in enumerate(errors) if error > allowed})
                open_ends |= {end for end in (0, -1) if outers[end] > allowed / 64 and not self.bounded}
            if not rough and not open_ends:
                return
            halves = {k: self._split(self.panels[k], rough[k]) for k in progress(rough, "integrating")}
            self.panels = [half for k, panel in enumerate(self.panels) for half in halves.get(k, [panel])]
            low, high = self.panels[0].low, self.panels[-1].high
            if max(-low, high) > 100 * self.bits + 2e4:
                break
            if 0 in open_ends:
                self.panels.insert(0, self._panel(1.5 * low - 0.5, low))
            if -1 in open_ends:
                self.panels.append(self._panel(high, 1.5 * high + 0.5))
        raise ConvergenceError("The quadrature did not converge. The mean may not exist.")

    def _split(self, panel: Panel, probe: Probe) -> list[Panel]:
        """Halve the panel or, if the integrand is a sliver at one end, cut the sliver off."""

        def height(u: Real) -> Real:
            point, mass = self._node(u)
            return abs(mass * probe(point))

        cut = (panel.low + panel.high) / 2
        for end in (panel.low, panel.high):
            floor, step, near, far = mp.ldexp(height(end), -self.bits - 20), cut - end, 0, mp.prec
            if height(end + step / 4) < floor:
                while far - near > 1:  # the fewest halvings of the step that bring the height above the floor
                    middle = (near + far) // 2 if near > 16 else min(2 * near + 2, far - 1)
                    near, far = (
                        (middle, far) if height(end + mp.ldexp(step, -middle)) < floor else (near, middle)
                    )
                cut = end + mp.ldexp(step, -near)
                break
        return [self._panel(panel.low, cut), self._panel(cut, panel.high)]
