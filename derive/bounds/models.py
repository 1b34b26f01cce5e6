"""The Taylor model of a simplified term over a box."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from flint import arb, arb_poly

from derive.algebra.balls import ball
from derive.algebra.evaluation import Budget
from derive.algebra.functions import X
from derive.algebra.terms import UNKNOWN, Term, Unsupported, call, negated
from derive.bounds import convolution
from derive.bounds.analytic import is_log_Phi
from derive.bounds.basis import UNIT, Basis, basis_of
from derive.bounds.elementary import PRODUCT_COST, Doubt, Elementary
from derive.bounds.measure import NORMAL, Measure, Stretch, Z
from derive.bounds.panels import CertifiedQuadrature, constant_parts
from derive.bounds.points import Enclosures, root
from derive.bounds.taylor import INFINITY, Blame, TaylorModel, above, below, only, shared

Box = Mapping[Term, tuple[Fraction, Fraction]]
MOST_AXES = 5
_RARE = -4
_ROOT_WIDENINGS = 4


class Effort(NamedTuple):
    measure: Measure
    bits: int
    budget: Budget


def _order(axes: int, bits: int) -> int:
    """It is even, so that the first derivative left out is odd."""
    return (8 if bits < 32 else 12) if axes <= 2 else 4 if axes == 3 else 2


def _variable(basis: Basis, axis: int, low: Fraction, high: Fraction) -> TaylorModel:
    line = arb_poly([ball((high - low) / 2)]).left_shift(basis.pure[axis][0]) + ball((low + high) / 2)
    return TaylorModel(basis, line, below(ball(low)), above(ball(high)))


class Models(Elementary):
    """Use inside `numeric.balls.precision`. A model is returned only for a term defined all over the box.

    `kinks` gains the arguments of abs and sign that may change sign. With the sign of one of them in
    `branch`, the model holds only where it has that sign. The place of an `averaged` or a `pole` is an end
    of the box.
    """

    def __init__(self, box: Box, effort: Effort, delicate: frozenset[Term] = frozenset()) -> None:
        self.box, self.effort, self.delicate = box, effort, delicate
        self.axes = [name for name, (low, high) in box.items() if low < high]
        basis = basis_of(max(1, len(self.axes)), _order(len(self.axes), effort.bits))
        self.kinks: list[Term] = []
        self.branch: dict[Term, int] = {}
        self.points = Enclosures({x: ball(box[x][0]) for x in box if x not in self.axes}, *effort)
        variables = {name: _variable(basis, axis, *box[name]) for axis, name in enumerate(self.axes)}
        super().__init__(variables, basis, effort.budget)

    def on_branch(self, branch: dict[Term, int], settled: Callable[[Term], bool]) -> "Models":
        """Return the models on one side of each kink. Those of the `settled` terms are kept."""
        models = self.at({})
        models.known.update({term: model for term, model in self.known.items() if settled(term)})
        models.branch, models.kinks = branch, []
        return models

    def node(self, term: Term) -> TaylorModel:
        head, args = term.head, term.args
        self.effort.budget.spend(PRODUCT_COST * len(args))
        if head == "averaged":
            return self._averaged(*args)
        if head == "pole":
            return self._pole(*args)
        if (
            term.free <= self.points.given.keys()
            and (head != "E" or self._has_a_fixed_law)
            and _is_plain(term)
        ):
            if not (value := self.points(term)).is_finite():
                raise Doubt("it may be undefined", only(self.basis, self.basis.axes))
            return self.constant(value)
        if head == "E":
            return self._mean(term)
        if head == "logit" and (log_odds := self._rare_log_odds(args[0])):
            return log_odds
        if is_log_Phi(term):
            return self.log_Phi(self(args[0].args[0]))
        if head == "solve":
            return self._solve(args[0], self(args[1]))
        if head in ("abs", "sign"):
            return self._kink(head, args[0])
        return super().node(term)

    @property
    def _has_a_fixed_law(self) -> bool:
        return self.effort.measure.is_fixed or not self.axes

    def _kink(self, head: str, argument: Term) -> TaylorModel:
        x = self(argument)
        if head == "sign":
            return TaylorModel.between(self.basis, x.low.sgn(), x.high.sgn(), x.causes())
        if side := self.branch.get(argument) or (1 if x.low >= 0 else -1 if x.high <= 0 else 0):
            return (x if side > 0 else -x).within(arb(0), INFINITY)
        self.kinks.append(argument)
        top = max(above(-x.low), x.high)
        if not x.is_bounded:
            return TaylorModel.between(self.basis, arb(0), top, x.causes())
        # For any slope from -1 to 1, |x| - slope x lies between 0 and its larger value at an end.
        slope = min(max(((x.high + x.low) / (x.high - x.low)).mid(), arb(-1)), arb(1))
        gap = arb(0).union(x.high * (1 - slope)).union(-x.low * (1 + slope))
        return TaylorModel(self.basis, x.polynomial * slope + gap, arb(0), top, x.causes())

    def _averaged(self, whole: Term, slope: Term, name: Term, place: Term, order: Term) -> TaylorModel:
        """whole / (name - place)**order is a mean of `slope`, by Taylor's theorem with its remainder."""
        low, high = self.box[name]
        self(whole)  # It must be defined too: log(x) is not wherever 1/x is.
        model = self(slope)
        if low == high or not model.is_bounded:
            return model
        side = -1 if place.value == low else 1
        polynomial = self.basis.averaged(model.polynomial, self.axes.index(name), side, int(order.value))
        return TaylorModel(self.basis, polynomial, model.low, model.high, model.blame)

    def _pole(self, name: Term, place: Term) -> TaylorModel:
        """1 / (name - place), everywhere but on the face of the box where that is infinite."""
        low, high = (end - place.value for end in self.box[name])
        if low == high:
            raise Doubt("a divisor may be 0", ())
        ends = (below(ball(1 / high)), INFINITY) if high else (-INFINITY, above(ball(1 / low)))
        return TaylorModel.between(self.basis, *ends, only(self.basis, self.axes.index(name)))

    def _rare_log_odds(self, term: Term) -> TaylorModel | None:
        """Under the normal law, m(x) = exp(x + v/2) m(-x - v): the steep factor needs no model."""
        if term.head != "E" or self.effort.measure.pieces != NORMAL.pieces:
            return None
        mean = convolution.as_convolution(term.args[0])
        if mean is None or mean.power or mean.function is not call("expit", X):
            return None
        if not (steep := self(mean.shift + mean.scale**2 / 2)).high < _RARE:
            return None
        beyond = self(call("E", call("expit", mean.shift + mean.scale**2 + mean.scale * Z)))
        log_mean = steep + self.log1p(-beyond)
        return log_mean + -self.log1p(-self.apply("exp", log_mean))

    def _mean(self, term: Term) -> TaylorModel:
        (integrand,), measure = term.args, self.effort.measure
        mean = convolution.as_convolution(integrand) if measure.is_fixed else None
        # With z turned to -z, the boxes about eta and -eta need the same sums.
        if mean and measure.symmetric and mean.power % 2 == 0 and self(mean.scale).high <= 0:
            mean = mean._replace(scale=negated(mean.scale))
        first, *others = (self._integral(integrand, mean, piece) for piece in measure.pieces)
        model = sum(others, first).within(*_plain_range(integrand))
        if mean and term in self.delicate and not model.radius < model.low:
            # A mean that falls by many powers of ten across the box still needs a range that leaves out 0.
            return model.within(*convolution.monotone_range(mean, self, measure))
        return model

    def _integral(self, integrand: Term, mean: convolution.Convolution | None, piece: Stretch) -> TaylorModel:
        terms = [mean.shift, mean.scale] if mean else constant_parts(integrand, piece.density)
        parts = {term: self(term) for term in terms}
        causes = shared((model.hull().rad(), model.causes()) for model in parts.values())
        try:
            if not all(model.is_bounded for model in parts.values()):
                raise Unsupported("a mean of something unbounded")
            if mean:
                return convolution.convolved(mean, piece, self, self.effort.bits)
            return self._node_by_node(integrand, piece, parts, causes)
        except Unsupported as error:
            if self.budget.left < 0:
                raise
            raise Doubt(f"it needs {error}", causes) from None

    def _node_by_node(
        self, integrand: Term, piece: Stretch, parts: dict[Term, TaylorModel], causes: Blame
    ) -> TaylorModel:
        hulls = {part: model.hull() for part, model in parts.items()}
        quadrature = CertifiedQuadrature(
            integrand, piece, hulls, *self.effort[1:], convolution.ROUNDS_PER_BIT * self.effort.bits
        )
        total = self.constant(arb(0))
        for panel in quadrature.panels:
            for point, weight in zip(*panel.rule(), strict=True):
                there = self.at({**parts, Z: self.constant(point)})
                there.kinks = []
                value = there(integrand) if panel.level is None else self.constant(panel.level)
                total += value * (there(piece.density) * self.constant(weight))
        return total + convolution.quadrature_blame(quadrature, total, causes)

    def _solve(self, body: Term, target: TaylorModel) -> TaylorModel:
        """Find a polynomial near the root, then show that the increasing body crosses within a band of it."""

        def residual(polynomial: arb_poly) -> TaylorModel:
            there = self.at({UNKNOWN: TaylorModel(self.basis, polynomial)})
            there.kinks, there.branch = [], {}
            return there(body) + -target

        bits, level = self.effort.bits, target.polynomial[0].mid()
        middle = Enclosures({x: ball((low + high) / 2) for x, (low, high) in self.box.items()}, *self.effort)
        start = root(lambda x: middle.at({UNKNOWN: x})(body) - level, level, bits // 2).mid()
        step = arb(2) ** -(bits // 3)
        rate = (
            2 * step / (middle.at({UNKNOWN: start + step})(body) - middle.at({UNKNOWN: start - step})(body))
        ).mid()
        if not (start.is_finite() and rate.is_finite()):
            raise Doubt("an equation may have no root", target.causes())
        guess = arb_poly([start])
        for _ in range(self.basis.order):
            gap = residual(guess)
            exact, rest = self.basis.centred(gap.polynomial)
            guess = self.basis.centred(guess - exact * rate)[0]
            if len(gap.polynomial) > 1 and exact(UNIT).abs_upper() < rest.abs_upper():
                break
        band = (2 * rate * gap.polynomial(UNIT).abs_upper()).abs_upper()
        for _ in range(_ROOT_WIDENINGS):
            if band.is_finite() and residual(guess - band).high < 0 < residual(guess + band).low:
                return TaylorModel(self.basis, guess + band * UNIT, blame=gap.causes())
            band = (4 * band).mid()
        raise Doubt("an equation may have no root", gap.causes())


@lru_cache(maxsize=4096)
def _is_plain(term: Term) -> bool:
    return term.head not in ("averaged", "pole") and all(map(_is_plain, term.args))


def _plain_range(term: Term) -> tuple[arb, arb]:
    """Return the range of a probability or a power of one. Of anything else, know nothing."""
    base = term.args[0] if term.head == "^" and (term.args[1].integer or 0) > 0 else term
    return (arb(0), arb(1)) if base.head in ("expit", "Phi") else (-INFINITY, INFINITY)
