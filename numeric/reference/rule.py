"""A law replaced by finitely many weighted points, refined until they serve the integrands at hand.

The weights add up to 1 exactly. A difference that vanishes for every law, such as the attenuation as sd
goes to 0, then vanishes for the rule too, and needs only more precise arithmetic, not more points.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from operator import mul

from flint import arb

from numeric.balls import precision
from numeric.errors import ConvergenceError
from numeric.lobatto import lobatto_rule
from numeric.model.laws import Density, Law, Mixture
from numeric.model.laws.classical import NORMAL
from numeric.progress import progress
from numeric.reference.fast_context import fast, to_arb, to_mpmath
from numeric.reference.precision import Real, mp

Probe = Callable[[arb], arb]  # a function of b whose mean the rule must get right

_MOST_PANELS = 1500
_LEAST_ORDER = 32  # a lower one costs more in halving than it saves


class SinhRule:
    """It computes with Arb's numbers, at the precision that mpmath has at each call."""

    def __init__(self, law: Law, variance: Fraction, bits: int, landmarks: Sequence[Real]) -> None:
        """`landmarks` are the values of b near which an integrand may have fine detail."""
        self.atoms: list[tuple[arb, Fraction]] = []
        self.parts: list[tuple[Part, Fraction]] = []
        with precision(mp.prec):
            if not isinstance(law, Mixture):
                assert isinstance(law, Density)
                self.parts.append((Part(law, arb(0), fast.sqrt(variance), bits, landmarks), Fraction(1)))
                return
            stretch = fast.sqrt(variance / law.variance)
            for mean, width, probability in law.components:
                centre, sd = stretch * to_arb(mean - law.mean), stretch * to_arb(width)
                if width:
                    self.parts.append((Part(NORMAL, centre, sd, bits, landmarks), probability))
                else:
                    self.atoms.append((centre, probability))

    def refine(self, probes: Sequence[Probe]) -> None:
        with precision(mp.prec):
            for part, _ in self.parts:
                part.refine([_unit, *probes])

    def mean(self, probe: Probe) -> Real:
        with precision(mp.prec):
            atoms = sum(probe(point) * to_arb(probability) for point, probability in self.atoms)
            parts = sum(part.mean(probe) * to_arb(probability) for part, probability in self.parts)
            return to_mpmath(atoms + parts)


def remembered(function: Probe, eta: arb) -> Probe:
    """Return b -> function(eta + b), computed once at each of a rule's points."""
    known: dict[int, tuple[arb, arb]] = {}  # keeping b alive keeps its id its own

    def recall(b: arb) -> arb:
        if (entry := known.get(key := id(b))) is None:
            entry = known[key] = b, function((eta + b).mid()).mid()
        return entry[1]

    return recall


def _unit(_: arb) -> arb:
    return fast.one


@dataclass
class SinhPanel:
    """An interval of u, where b = mean + scale * sinh(u), with its points and their masses."""

    low: arb
    high: arb
    points: Sequence[arb]
    masses: Sequence[arb]
    measures: dict[Probe, tuple[arb, arb, arb]] = field(default_factory=dict)


class Part:
    """One density, covered by Gauss-Lobatto panels."""

    def __init__(self, law: Density, centre: arb, sd: arb, bits: int, landmarks: Sequence[Real]) -> None:
        self.law, self.bits, self.centre, self.sd, self.bounded = law, bits, centre, sd, law.bounded
        self.negligible = arb((1, -bits))
        self.core, self.density = to_arb(law.core(to_mpmath(sd))), law.mp_density(fast, sd)
        # Neighbouring precisions get different nodes.
        order = max(_LEAST_ORDER, 8 * (bits // 32 + 1)) + 2 * (bits % 5)
        self.nodes, self.weights, legendre = zip(*lobatto_rule(order, bits + 20), strict=True)
        self.null_rules = (
            legendre,
            [value * (2 * node - 1) for node, value in zip(self.nodes, legendre, strict=True)],
        )
        reaches = (law.mp_end(fast, side) if law.bounded else fast.sqrt(2 * bits) for side in (-1, 1))
        below, above = ((reach / self.core).asinh().mid() for reach in reaches)
        marks = (((to_arb(b) - centre) / (sd * self.core)).mid().asinh().mid() for b in landmarks)
        cuts = sorted(
            [-below, fast.zero, above, *(u for u in marks if -below < u < above or not law.bounded)]
        )
        self.panels = [self._panel(low, high) for low, high in pairwise(cuts) if low < high]

    def _node(self, u: arb) -> tuple[arb, arb]:
        sinh, cosh = u.mid().sinh_cosh()
        z = (self.core * sinh).mid()
        return self.centre + self.sd * z, cosh * self.density(z)

    def _panel(self, low: arb, high: arb) -> SinhPanel:
        width = high - low
        points, heights = zip(*(self._node(low + width * node) for node in self.nodes), strict=True)
        masses = [
            (width * weight * height).mid() for weight, height in zip(self.weights, heights, strict=True)
        ]
        return SinhPanel(low.mid(), high.mid(), points, masses)

    def mean(self, probe: Probe) -> arb:
        masses = [mass for panel in self.panels for mass in panel.masses]
        values = (probe(point) for panel in self.panels for point in panel.points)
        return sum(map(mul, masses, values)) / sum(masses)

    def _measure(self, panel: SinhPanel, probe: Probe) -> tuple[arb, arb, arb]:
        """Return the panel's size, its error, and the height of its integrand at the outer end."""
        if probe not in panel.measures:
            terms = list(map(mul, panel.masses, map(probe, panel.points)))
            if not (size := sum(map(abs, terms), fast.zero).mid()).is_finite():
                raise ConvergenceError("The integrand is not finite. The mean may not exist.")
            last = sum(abs(sum(map(mul, terms, rule), fast.zero)) for rule in self.null_rules)
            last = (last * arb(len(terms))).mid()
            # The rule is exact to twice the degree of these last coefficients: credit most of that decay.
            error = last * min(fast.one, (8 * last / size).mid()) ** 0.75 if size > 0 else size
            outer = abs(terms[0 if panel.low < 0 else -1]) / (self.weights[0] * (panel.high - panel.low))
            panel.measures[probe] = size, error.mid(), outer.mid()
        return panel.measures[probe]

    def refine(self, probes: Sequence[Probe]) -> None:
        while len(self.panels) < _MOST_PANELS:
            rough, open_ends = {}, set()
            panels = progress(self.panels, "integrating")
            table = [[self._measure(panel, probe) for probe in probes] for panel in panels]
            for probe, column in zip(probes, zip(*table, strict=True), strict=True):
                sizes, errors, outers = zip(*column, strict=True)
                allowed = sum(sizes) * self.negligible
                rough.update({k: probe for k, error in enumerate(errors) if error > allowed})
                open_ends |= {end for end in (0, -1) if outers[end] > allowed / 64 and not self.bounded}
            if not rough and not open_ends:
                return
            halves = {k: self._split(self.panels[k], rough[k]) for k in progress(rough, "refining")}
            self.panels = [half for k, panel in enumerate(self.panels) for half in halves.get(k, [panel])]
            low, high = self.panels[0].low, self.panels[-1].high
            if max(-low, high) > 100 * self.bits + 2e4:
                break
            if 0 in open_ends:
                self.panels.insert(0, self._panel((1.5 * low - 0.5).mid(), low))
            if -1 in open_ends:
                self.panels.append(self._panel(high, (1.5 * high + 0.5).mid()))
        raise ConvergenceError("The quadrature did not converge. The mean may not exist.")

    def _split(self, panel: SinhPanel, probe: Probe) -> list[SinhPanel]:
        """Halve the panel or, if the integrand is a sliver at one end, cut the sliver off."""

        def height(u: arb) -> arb:
            point, mass = self._node(u)
            return abs(mass * probe(point)).mid()

        cut = (panel.low + panel.high) / 2
        for end in (panel.low, panel.high):
            floor, step, near, far = height(end) * self.negligible / 2**20, cut - end, 0, mp.prec
            if height(end + step / 4) < floor:
                while far - near > 1:  # the fewest halvings of the step that bring the height above the floor
                    middle = (near + far) // 2 if near > 16 else min(2 * near + 2, far - 1)
                    near, far = (middle, far) if height(end + step / 2**middle) < floor else (near, middle)
                cut = end + step / 2**near
                break
        return [self._panel(panel.low, cut.mid()), self._panel(cut.mid(), panel.high)]
