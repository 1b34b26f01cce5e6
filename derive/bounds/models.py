"""The Taylor model of a simplified term over a box."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from flint import arb, arb_poly

from derive.algebra.balls import Balls, ball
from derive.algebra.evaluation import Algebra, Budget, by_squaring
from derive.algebra.functions import X
from derive.algebra.terms import UNKNOWN, Term, Unsupported, call, raised, uses
from derive.bounds import convolution
from derive.bounds.basis import UNIT, basis_of
from derive.bounds.jets import coefficients, largest_coefficient
from derive.bounds.measure import NORMAL, Measure, Piece, Z
from derive.bounds.panels import Quadrature, constant_parts
from derive.bounds.points import Enclosures, root
from derive.bounds.taylor import INFINITY, Blame, TaylorModel, above, below, only, shared

Box = Mapping[Term, tuple[Fraction, Fraction]]
MOST_AXES = 5
_WIDE_SPREAD = 1.7  # from here on the density is smoother than what is averaged
_PRODUCT_COST = 100
_RARE = -4
_ROOT_WIDENINGS = 4
_INF = float("inf")
# The increasing functions of the whole line, with their limits or a bound on them.
_LIMITS = {"exp": (0, _INF), "expm1": (-1, _INF), "softplus": (0, _INF), "expit": (0, 1), "Phi": (0, 1)}
_LIMITS |= {"tanh": (-1, 1), "atan": (-2, 2)}
# Those whose odd derivatives never change sign.
_STEADY = ("exp", "expm1", "log", "log1p", "probit", "^")

_ROUGH = ("abs", "sign", "floor", "E", "solve")
_MOST_REMEMBERED = 3000
_remembered: dict[tuple[Any, ...], tuple[TaylorModel, float]] = {}


class Doubt(Exception):
    """The term may be undefined somewhere in the box. `blame` says which way to split it."""

    def __init__(self, reason: str, blame: Blame) -> None:
        super().__init__(reason)
        self.blame = blame


class Effort(NamedTuple):
    measure: Measure
    bits: int
    budget: Budget


def _order(axes: int, bits: int) -> int:
    """It is even, so that the first derivative left out is odd."""
    return (8 if bits < 32 else 12) if axes <= 2 else 4 if axes == 3 else 2


class Models(Algebra):
    """Use inside `numeric.balls.precision`. A model is returned only for a term defined all over the box.

    `kinks` gains the arguments of abs and sign that may change sign. With the sign of one of them in
    `branch`, the model holds only where it has that sign. `is_smooth` stays true while all is analytic.
    """

    def __init__(self, box: Box, effort: Effort, delicate: frozenset[Term] = frozenset()) -> None:
        self.box, self.effort, self.delicate = box, effort, delicate
        self.axes = [name for name, (low, high) in box.items() if low < high]
        self.basis = basis_of(max(1, len(self.axes)), _order(len(self.axes), effort.bits))
        self.kinks: list[Term] = []
        self.branch: dict[Term, int] = {}
        self.rough: list[Term] = []
        self.points = Enclosures({x: ball(box[x][0]) for x in box if x not in self.axes}, *effort)
        super().__init__({name: self._variable(axis, *box[name]) for axis, name in enumerate(self.axes)})

    @property
    def is_smooth(self) -> bool:
        return not self.rough

    def _variable(self, axis: int, low: Fraction, high: Fraction) -> TaylorModel:
        line = arb_poly([ball((high - low) / 2)]).left_shift(self.basis.pure[axis][0]) + ball(
            (low + high) / 2
        )
        return TaylorModel(self.basis, line, below(ball(low)), above(ball(high)))

    def constant(self, value: arb) -> TaylorModel:
        return TaylorModel(self.basis, arb_poly([value]), blame=only(self.basis, self.basis.axes))

    def on_branch(self, branch: dict[Term, int], settled: Callable[[Term], bool]) -> "Models":
        """Return the models on one side of each kink. Those of the `settled` terms are kept."""
        models = self.at({})
        models.known.update({term: model for term, model in self.known.items() if settled(term)})
        models.branch, models.kinks = branch, []
        return models

    def node(self, term: Term) -> TaylorModel:
        head, args = term.head, term.args
        self.effort.budget.spend(_PRODUCT_COST * len(args))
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
            return self._ranged(term, self._mean(args[0]))
        if head == "logit" and (log_odds := self._rare_log_odds(args[0])):
            return log_odds
        if head == "solve":
            return self._solve(args[0], self(args[1]))
        if head in ("abs", "sign"):
            return self._kink(head, args[0])
        return super().node(term)

    @property
    def _has_a_fixed_law(self) -> bool:
        return self.effort.measure.is_fixed or not self.axes

    def apply(self, name: str, *values: Any) -> TaylorModel:
        if name not in _LIMITS:
            return super().apply(name, *values)
        (x,), (least, most) = values, map(arb, _LIMITS[name])
        low = below(Balls().apply(name, x.low)) if x.low.is_finite() else least
        high = above(Balls().apply(name, x.high)) if x.high.is_finite() else most
        return self._through(call(name, X), x, max(low, least), min(high, most))

    def number(self, value: Fraction) -> TaylorModel:
        return self.constant(ball(value))

    def pi(self) -> TaylorModel:
        return self.constant(arb.pi())

    def _through(self, function: Term, x: TaylorModel, low: arb, high: arb) -> TaylorModel:
        """Apply a term in X, which is smooth on the range of x and lies there from `low` to `high`."""
        order = self.basis.order
        if not x.is_bounded or len(x.polynomial) <= 1:
            return TaylorModel.between(self.basis, low, high, x.causes())
        self.effort.budget.spend(_PRODUCT_COST * order * max(1, self.basis.length / 100))
        centre = min(max(x.polynomial[0].mid(), x.low), x.high)
        (series,) = coefficients(function, [centre], order)
        if function.head in _STEADY:
            # The remainder is then monotone on each side of the centre.
            ends = (Balls({X: end})(function) - arb_poly(series)(end - centre) for end in (x.low, x.high))
            rest = arb(0).union(next(ends)).union(next(ends))
        else:
            reach = (x.high - centre).max(centre - x.low)
            rest = UNIT * largest_coefficient(function, x.hull(), order + 1) * reach ** (order + 1)
        return x.composed(centre, series, rest, low, high)

    def _monotone(self, function: Term, x: TaylorModel, reason: str, smooth: bool) -> TaylorModel:
        ends = [Balls({X: end})(function) for end in (x.low, x.high) if smooth and end.is_finite()]
        if len(ends) < 2 or not all(end.is_finite() for end in ends):
            raise Doubt(reason, x.causes())
        return self._through(function, x, min(map(below, ends)), max(map(above, ends)))

    def log(self, x: TaylorModel) -> TaylorModel:
        return self._monotone(call("log", X), x, "a logarithm's argument may not be positive", x.low > 0)

    def log1p(self, x: TaylorModel) -> TaylorModel:
        return self._monotone(call("log1p", X), x, "a logarithm's argument may not be positive", x.low > -1)

    def logit(self, x: TaylorModel) -> TaylorModel:
        return self.log(x) + -self.log1p(-x)

    def probit(self, x: TaylorModel) -> TaylorModel:
        return self._monotone(call("probit", X), x, "a quantile's argument may leave (0, 1)", True)

    def whole_power(self, x: TaylorModel, exponent: int) -> TaylorModel:
        if exponent < 0 and x.high < 0:
            return self.whole_power(-self.whole_power(-x, -1), -exponent)
        if exponent < 0:
            return self.root(x, Fraction(exponent))
        power = by_squaring(x, exponent) if exponent else self.number(Fraction(1))
        return power if exponent % 2 else power.within(arb(0), INFINITY)

    def root(self, x: TaylorModel, exponent: Fraction) -> TaylorModel:
        if not (x.low > 0 or (x.low >= 0 and exponent > 0)):
            whole = exponent.denominator == 1
            raise Doubt("a divisor may be 0" if whole else "a root's argument may be negative", x.causes())
        if x.low > 0 and x.is_bounded:
            return self._monotone(raised(X, exponent), x, "a power may be too large", True)
        self.rough.append(X)
        ends = [Balls().root(end, exponent) if end.is_finite() else None for end in (x.low, x.high)]
        small, large = ends if exponent > 0 else reversed(ends)
        low = arb(0) if small is None else max(arb(0), below(small))
        return TaylorModel.between(self.basis, low, INFINITY if large is None else above(large), x.causes())

    def sin(self, x: TaylorModel) -> TaylorModel:
        return self._through(call("sin", X), x, arb(-1), arb(1))

    def gamma(self, x: TaylorModel) -> TaylorModel:
        if not (x.low > 0 and (values := Balls.gamma(x.hull())).is_finite()):
            raise Doubt("the gamma function's argument may not be positive", x.causes())
        return self._through(call("gamma", X), x, below(values), above(values))

    def floor(self, x: TaylorModel) -> TaylorModel:
        self.rough.append(X)
        return TaylorModel.between(self.basis, below(x.low.floor()), above(x.high.floor()), x.causes())

    def _kink(self, head: str, argument: Term) -> TaylorModel:
        x, side = self(argument), self.branch.get(argument)
        if not (x.low > 0 or x.high < 0):
            self.rough.append(argument)
        if head == "sign":
            return TaylorModel.between(self.basis, x.low.sgn(), x.high.sgn(), x.causes())
        if side or x.low >= 0 or x.high <= 0:
            return (x if (side or x.low >= 0 or -1) > 0 else -x).within(arb(0), INFINITY)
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
        alone = self.at({})
        alone.rough, alone.branch = [], {}
        causes, model = alone(whole).causes(), alone(slope)
        if not alone.is_smooth or place.value not in (low, high):
            raise Doubt("a divisor may be 0", causes)
        if low == high or not model.is_bounded:
            return model
        side = -1 if place.value == low else 1
        polynomial = self.basis.averaged(model.polynomial, self.axes.index(name), side, int(order.value))
        return TaylorModel(self.basis, polynomial, model.low, model.high, model.blame)

    def _pole(self, name: Term, place: Term) -> TaylorModel:
        """1 / (name - place), everywhere but on the face of the box where that is infinite."""
        low, high = (end - place.value for end in self.box[name])
        if low == high or (low and high):
            raise Doubt("a divisor may be 0", ())
        self.rough.append(name)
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

    def _mean(self, integrand: Term) -> TaylorModel:
        """Many formulas for one quantity meet the same boxes. A remembered model costs the same steps."""
        measure, bits, budget = self.effort
        key, left = (integrand, tuple(self.box.items()), measure, bits), budget.left
        is_shareable = integrand.free <= {Z, *self.box} and not uses(integrand, _ROUGH)
        if is_shareable and key in _remembered:
            model, cost = _remembered[key]
            budget.spend(cost)
            return model
        # Alone, so that the cost does not depend on what else is known.
        alone = self.at({}) if is_shareable else self
        first, *others = (alone._integral(integrand, piece) for piece in measure.pieces)
        model = sum(others, first).within(*_plain_range(integrand))
        if is_shareable and self.is_smooth:
            if len(_remembered) >= _MOST_REMEMBERED:
                del _remembered[next(iter(_remembered))]
            _remembered[key] = model, left - budget.left
        return model

    def _ranged(self, term: Term, model: TaylorModel) -> TaylorModel:
        """A mean that falls by many powers of ten across the box still needs a range that leaves out 0."""
        if term not in self.delicate or model.radius < model.low or not self.effort.measure.is_fixed:
            return model
        if (mean := convolution.as_convolution(term.args[0])) is None:
            return model
        measure, _, budget = self.effort
        return model.within(
            *convolution.monotone_range(mean, self(mean.shift), self(mean.scale), measure, budget)
        )

    def _integral(self, integrand: Term, piece: Piece) -> TaylorModel:
        measure, bits, budget = self.effort
        mean = convolution.as_convolution(integrand) if measure.is_fixed else None
        parts = [mean.shift, mean.scale] if mean else constant_parts(integrand, piece.density)
        models = [self(part) for part in parts]
        causes = shared((model.hull().rad(), model.causes()) for model in models)
        try:
            if not all(model.is_bounded for model in models):
                raise Unsupported("a mean of something unbounded")
            if mean is None:
                return self._node_by_node(integrand, piece, dict(zip(parts, models, strict=True)), causes)
            shift, scale = models
            if piece[:2] != (None, None) or scale.hull().abs_lower() < _WIDE_SPREAD:
                return convolution.over_the_function(mean, piece, shift, scale, bits, budget)
            centre, size, inverse = shift.hull().mid(), scale.hull().mid(), self.whole_power(scale, -1)
            lines = (self.constant(centre) + -shift) * inverse, self.constant(size) * inverse
            return convolution.over_the_density(mean, piece, centre, size, *lines, bits, budget)
        except Unsupported as error:
            if budget.left < 0:
                raise
            raise Doubt(f"it needs {error}", causes) from None

    def _node_by_node(
        self, integrand: Term, piece: Piece, parts: dict[Term, TaylorModel], causes: Blame
    ) -> TaylorModel:
        hulls = {part: model.hull() for part, model in parts.items()}
        quadrature = Quadrature(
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
