"""The elementary functions of a Taylor model."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from flint import arb, arb_poly

from derive.algebra.balls import Balls, ball
from derive.algebra.evaluation import Algebra, Budget, by_squaring
from derive.algebra.functions import X
from derive.algebra.terms import Term, call, raised
from derive.bounds.analytic import LOG_PHI
from derive.bounds.basis import UNIT, Basis
from derive.bounds.jets import coefficients, largest_coefficient
from derive.bounds.taylor import INFINITY, Blame, TaylorModel, above, below, only, shared

PRODUCT_COST = 100
_INF = float("inf")
# The increasing functions of the whole line, with their limits or a bound on them.
_LIMITS: dict[str, tuple[float, float]] = {"exp": (0, _INF), "expm1": (-1, _INF), "softplus": (0, _INF)}
_LIMITS |= {"expit": (0, 1), "Phi": (0, 1), "tanh": (-1, 1), "atan": (-1.5708, 1.5708)}
# Those whose odd derivatives never change sign.
_STEADY = ("exp", "expm1", "log", "log1p", "probit", "^")
_STEEP = 2  # a value that varies by this factor may be nearer to an exponential than to a polynomial
_LOG, _NO_LOGARITHM = call("log", X), "a logarithm's argument may not be positive"


class Doubt(Exception):
    """The term may be undefined somewhere in the box. `blame` says which way to split it."""

    def __init__(self, reason: str, blame: Blame) -> None:
        super().__init__(reason)
        self.blame = blame


class Elementary(Algebra):
    """What may be undefined raises Doubt."""

    def __init__(self, given: Mapping[Term, TaylorModel], basis: Basis, budget: Budget) -> None:
        super().__init__(given)
        self.basis, self.budget = basis, budget

    def constant(self, value: arb) -> TaylorModel:
        return TaylorModel(self.basis, arb_poly([value]), blame=only(self.basis, self.basis.axes))

    def apply(self, name: str, *values: Any) -> TaylorModel:
        if name not in _LIMITS:
            return super().apply(name, *values)
        (x,), (least, most) = values, map(arb, _LIMITS[name])
        low = below(Balls().apply(name, x.low)) if x.low.is_finite() else least
        high = above(Balls().apply(name, x.high)) if x.high.is_finite() else most
        return self._through(call(name, X), x, max(low, least), min(high, most))

    def number(self, value: Fraction) -> TaylorModel:
        return self.constant(ball(value))

    def _expanded(self, function: Term, x: TaylorModel, centre: arb) -> tuple[arb_poly, arb_poly]:
        """Return the Taylor polynomial of a term in X about `centre`, and its value at x."""
        self.budget.spend(PRODUCT_COST * self.basis.order * max(1, self.basis.length / 100))
        (series,) = coefficients(function, [centre], self.basis.order)
        return arb_poly(series), self.basis.series_at(series, x.polynomial - centre)

    def _through(self, function: Term, x: TaylorModel, low: arb, high: arb) -> TaylorModel:
        """Apply a term in X, which is smooth on the range of x and lies there from `low` to `high`."""
        if not x.is_bounded or len(x.polynomial) <= 1:
            return TaylorModel.between(self.basis, low, high, x.causes())
        centre, degree = min(max(x.polynomial[0].mid(), x.low), x.high), self.basis.order + 1
        series, total = self._expanded(function, x, centre)
        if function.head in _STEADY and function.args[0] is X:
            # The remainder is then monotone on each side of the centre.
            first, last = (Balls({X: end})(function) - series(end - centre) for end in (x.low, x.high))
            total += first.union(last).union(0)
        else:
            reach = (x.high - centre).max(centre - x.low)
            total += UNIT * largest_coefficient(function, x.hull(), degree) * reach**degree
        inherited = x.radius * abs(series[1])
        blame = shared([(inherited, x.blame), ((total[0].rad() - inherited).max(0), x.causes())])
        return TaylorModel(self.basis, total, low, high, blame)

    def _monotone(
        self, function: Term, x: TaylorModel, reason: str, rival: TaylorModel | None = None
    ) -> TaylorModel:
        """Apply a function that is smooth wherever it is finite. A sharper `rival` takes its place."""
        ends = [Balls({X: end})(function) for end in (x.low, x.high)]
        if not (x.is_bounded and all(end.is_finite() for end in ends)):
            if rival:
                return rival
            raise Doubt(reason, x.causes())
        model = self._through(function, x, min(map(below, ends)), max(map(above, ends)))
        return rival.within(model.low, model.high) if rival and rival.radius < model.radius else model

    def _steep_log(self, x: TaylorModel) -> TaylorModel | None:
        """Find a polynomial y with exp(y) near x. Then log x = y + log(1 + (x - exp(y)) / exp(y)).

        The series of the logarithm itself diverges once x doubles, as a probability in a tail soon does.
        """
        centre = x.polynomial[0].mid()
        if x.high < _STEEP * x.low or len(x.polynomial) <= 1 or not centre > x.radius:
            return None
        y = TaylorModel(self.basis, self.basis.centred(self._expanded(_LOG, x, centre)[1])[0])
        gap = x + -self.apply("exp", y)
        if not abs(share := (gap.hull() * (-y.low).exp()).union(0)) < 1:
            return None
        return TaylorModel(self.basis, y.polynomial + share.log1p(), blame=gap.causes())

    def log(self, x: TaylorModel) -> TaylorModel:
        return self._monotone(_LOG, x, _NO_LOGARITHM, self._steep_log(x))

    def log_Phi(self, x: TaylorModel) -> TaylorModel:
        low, high = (Balls({X: end})(LOG_PHI) for end in (x.low, x.high))
        return self._through(LOG_PHI, x, below(low), min(above(high), arb(0)))

    def log1p(self, x: TaylorModel) -> TaylorModel:
        return self._monotone(call("log1p", X), x, _NO_LOGARITHM)

    def logit(self, x: TaylorModel) -> TaylorModel:
        return self.log(x) + -self.log1p(-x)

    def probit(self, x: TaylorModel) -> TaylorModel:
        return self._monotone(call("probit", X), x, "a quantile's argument may leave (0, 1)")

    def whole_power(self, x: TaylorModel, exponent: int) -> TaylorModel:
        if exponent < 0 and (x.high < 0 or (x.low <= 0 and x.polynomial[0] < 0)):
            return self.whole_power(-self.whole_power(-x, -1), -exponent)
        if exponent < 0:
            return self.root(x, Fraction(exponent))
        power = by_squaring(x, exponent) if exponent else self.number(Fraction(1))
        return power if exponent % 2 else power.within(arb(0), INFINITY)

    def root(self, x: TaylorModel, exponent: Fraction) -> TaylorModel:
        logarithm = self._steep_log(x)
        rival = logarithm and self.apply("exp", logarithm * self.number(exponent))
        if x.low > 0 and x.is_bounded:
            return self._monotone(raised(X, exponent), x, "a power may be too large", rival)
        if rival:
            return rival
        if not (x.low > 0 or (x.low >= 0 and exponent > 0)):
            whole = exponent.denominator == 1
            raise Doubt("a divisor may be 0" if whole else "a root's argument may be negative", x.causes())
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
        return TaylorModel.between(self.basis, below(x.low.floor()), above(x.high.floor()), x.causes())
