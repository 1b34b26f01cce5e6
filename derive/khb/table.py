"""The odds ratios of a table of risks. Equation numbers are those of Karlson, Popham and Holm."""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any, Self

import sympy

from derive.expressions import as_expression, vanishes, without_floats
from derive.khb.arrays import ArrayFunction
from derive.khb.averages import (
    Row,
    Weights,
    average,
    common_odds_ratio,
    inverse_probability,
    log_odds_ratio,
    pooled_odds,
    quotient,
    reweighted,
    shares,
)
from derive.khb.cells import PERCENTAGES, ROUNDING, UndefinedError, is_float, read_cell, read_grid, read_pairs
from numeric.errors import InputError

QUANTITIES = (
    *dict.fromkeys(name for pair in PERCENTAGES.values() for name in pair),
    "khb_difference",
    *PERCENTAGES,
    "theta",
)


def _quantity(exact: Callable[["Table"], Any]) -> Any:
    """Make a property of a formula: it rounds once if the entries were floats, and its errors name it."""

    @wraps(exact)
    def rounded(table: "Table") -> Any:
        try:
            value = table._exact(exact.__name__)
        except UndefinedError as error:
            raise UndefinedError(f"{exact.__name__} is undefined: {error}.") from None
        return sympy.nfloat(value) if table.has_floats else value

    return cached_property(rounded)


class Table:
    """Risks Pr(Y=1 | x, z) and sizes of the cells, both indexed [x][z], for a binary exposure X.

    Entries are symbols, fractions or floats; exact input gives exact output. Weights are counts or
    shares: only their ratios matter. With P the risk, A(x, w) = logit Σ w(z) P(x, z) and
    L(x, w) = Σ w(z) logit P(x, z), each log odds ratio is a difference of A or of L between x = 1 and 0.

    >>> t = Table.from_counts(events=[[60, 180], [100, 240]], totals=[[300, 200], [250, 250]])
    >>> t.conditional_adjusted
    log(8/3)
    >>> round(t.marginal_percent, 1), round(t.conditional_percent, 1)
    (31.9, 26.8)
    """

    def __init__(self, risk: Any, weight: Any) -> None:
        pairs = read_pairs(risk=risk, weight=weight)
        self.cells = [[read_cell(x, z, *pair) for z, pair in enumerate(row)] for x, row in enumerate(pairs)]
        self.has_floats = any(is_float(entry) for row in pairs for pair in row for entry in pair)
        self.levels = len(pairs[0])
        self._exact_values: dict[str, Any] = {}
        if all(cell.empty for row in self.cells for cell in row):
            raise InputError("The table is empty: every weight is 0.")

    @classmethod
    def from_counts(cls, events: Any, totals: Any) -> Self:
        """Build the table from the numbers with Y = 1 and the sizes of the cells, both indexed [x][z]."""
        pairs = read_pairs(events=events, totals=totals)

        def risk(place: str, given_events: Any, given_total: Any) -> sympy.Expr | None:
            count = as_expression(f"events{place}", given_events)
            total = as_expression(f"totals{place}", given_total)
            if count.is_negative or (total - count).is_negative:
                raise InputError(
                    f"events{place} must be from 0 to its total {given_total}, got {given_events}."
                )
            return None if total.is_zero else count / total

        risks = [[risk(f"[{x}][{z}]", *pair) for z, pair in enumerate(row)] for x, row in enumerate(pairs)]
        return cls(risks, [[total for _, total in row] for row in pairs])

    @classmethod
    def no_interaction(cls, k: Any, M: Any, odds: Any, weight: Any) -> Self:
        """Build the table in which X multiplies the odds by k (10) and Z multiplies them by M (11).

        `odds` are those at X = 0, Z = 0. With more than two levels, M lists a factor for each level after 0.

        >>> k, M = sympy.symbols("k M", positive=True)
        >>> Table.no_interaction(k, M, odds=1, weight=[[3, 2], [1, 1]]).khb_reduced
        log(M)/10 + log(k)
        """
        factors = list(M) if isinstance(M, Iterable) and not isinstance(M, str) else [M]
        given = [_positive("k", k), _positive("odds", odds), *(_positive("M", factor) for factor in factors)]
        ratio, base, *by_level = map(without_floats, given)
        if len(by_level) != (wanted := len(read_grid("weight", weight)[0]) - 1):
            raise InputError(
                f"M must give a factor for each level of Z after 0: {wanted}, not {len(by_level)}."
            )
        cell_odds = [[base * ratio**x * factor for factor in (1, *by_level)] for x in (0, 1)]
        table = cls([[each / (1 + each) for each in row] for row in cell_odds], weight)
        table.has_floats |= any(map(is_float, given))
        return table

    @classmethod
    def symbolic(cls, levels: int = 2) -> Self:
        """Build the general table, of positive symbols p00, p01, ... (risks) and n00, n01, ... (weights)."""
        if not isinstance(levels, int) or levels < 1:
            raise InputError(f"levels must be a whole number, 1 or more, got {levels!r}.")
        risk, weight = (
            [sympy.symbols(f"{name}{x}(:{levels})", positive=True) for x in (0, 1)] for name in "pn"
        )
        return cls(risk, weight)

    def __repr__(self) -> str:
        return f"Table(risk={self.risk}, weight={self.weight})"

    @_quantity
    def risk(self) -> list[list[sympy.Expr]]:
        """The risks, indexed [x][z]. An empty cell has NaN."""
        return [[sympy.nan if cell.empty else cell.risk for cell in row] for row in self.cells]

    @_quantity
    def weight(self) -> list[list[sympy.Expr]]:
        """The weights, indexed [x][z]."""
        return [[cell.weight for cell in row] for row in self.cells]

    @_quantity
    def marginal_unadjusted(self) -> sympy.Expr:
        """A(1, Pr(z | X=1)) - A(0, Pr(z | X=0)), equation 1: the crude log odds ratio."""
        return self._marginal(shares)

    @_quantity
    def marginal_adjusted(self) -> sympy.Expr:
        """A(1, Pr z) - A(0, Pr z), equation 3: standardised to the whole population."""
        return self._marginal(lambda _: self._level_sizes)

    @_quantity
    def conditional_unadjusted(self) -> sympy.Expr:
        """L(1, Pr(z | X=1)) - L(0, Pr(z | X=0)), equation 4."""
        means = [average(row, shares(row), lambda cell: sympy.log(cell.odds)) for row in self.cells]
        return _settled(means[1] - means[0])

    @_quantity
    def conditional_adjusted(self) -> sympy.Expr:
        """L(1, Pr z) - L(0, Pr z), equation 2: the mean of the log odds ratios within levels of Z."""
        control, treated = self.cells
        return _settled(
            average(control, self._level_sizes, lambda cell: log_odds_ratio(cell, treated[cell.z]))
        )

    @_quantity
    def ipw_adjusted(self) -> sympy.Expr:
        """The crude log odds ratio once each person is weighted by 1/Pr(X | Z)."""
        return self._marginal(lambda row: reweighted(row, self._level_sizes))

    @_quantity
    def marginal_percent(self) -> sympy.Expr:
        """100 (unadjusted - adjusted)/unadjusted for the marginal log odds ratios, equation 8."""
        return self._percent("marginal_percent")

    @_quantity
    def conditional_percent(self) -> sympy.Expr:
        """100 (unadjusted - adjusted)/unadjusted for the conditional log odds ratios, equation 9."""
        return self._percent("conditional_percent")

    @_quantity
    def ipw_percent(self) -> sympy.Expr:
        """100 (crude - IPW)/crude, on the log scale."""
        return self._percent("ipw_percent")

    @_quantity
    def crude_risks(self) -> list[sympy.Expr]:
        """Pr(Y=1 | X=x), for x = 0 and 1."""
        return [average(row, shares(row), lambda cell: cell.risk) for row in self.cells]

    @_quantity
    def ipw_risks(self) -> list[sympy.Expr]:
        """The risks at x = 0 and 1 once each person is weighted by 1/Pr(X | Z)."""
        return [
            average(row, reweighted(row, self._level_sizes), lambda cell: cell.risk) for row in self.cells
        ]

    @_quantity
    def ipw_weights(self) -> list[list[sympy.Expr]]:
        """1/Pr(X=x | Z=z), indexed [x][z]."""
        return [[inverse_probability(cell, self._level_sizes[cell.z]) for cell in row] for row in self.cells]

    @_quantity
    def thetas(self) -> list[sympy.Expr]:
        """Pr(Z=z | X=1) - Pr(Z=z | X=0) for z = 1, 2, ...: the least-squares slopes of Z's dummies on X."""
        return [treated - control for control, treated in zip(*map(shares, self.cells), strict=True)][1:]

    @_quantity
    def theta(self) -> sympy.Expr:
        """Pr(Z=1 | X=1) - Pr(Z=1 | X=0), for a binary Z."""
        if self.levels != 2:
            raise UndefinedError("Z is not binary; thetas has one for each level after 0")
        return self._exact("thetas")[0]

    @_quantity
    def khb_full(self) -> sympy.Expr:
        """ln k, the coefficient of X in the logit model of X and Z (12), in a table without interaction."""
        return sympy.log(self._common_odds_ratio)

    @_quantity
    def khb_components(self) -> list[sympy.Expr]:
        """θ(z) ln M(z) for z = 1, 2, ...: what each dummy of Z adds to KHB's reduced coefficient."""
        k = self._common_odds_ratio
        unexposed = {cell.z: cell.odds / k**cell.x for row in self.cells for cell in row if not cell.empty}
        reference = unexposed[min(unexposed)]
        thetas = enumerate(self._exact("thetas"), start=1)
        return [theta * sympy.log(quotient(unexposed.get(z, reference), reference)) for z, theta in thetas]

    @_quantity
    def khb_difference(self) -> sympy.Expr:
        """Σ θ(z) ln M(z): reduced less full."""
        return _settled(sympy.Add(*self._exact("khb_components")))

    @_quantity
    def khb_reduced(self) -> sympy.Expr:
        """ln k + Σ θ(z) ln M(z), the coefficient of X once Z is replaced by its residual on X (13)."""
        return _settled(self._exact("khb_full") + self._exact("khb_difference"))

    @_quantity
    def khb_percent(self) -> sympy.Expr:
        """100 (reduced - full)/reduced."""
        return self._percent("khb_percent")

    def lambdify(self, quantity: str, arguments: Iterable[sympy.Symbol] | None = None) -> ArrayFunction:
        """Return a quantity as a NumPy function of the table's symbols. It is NaN where undefined.

        The arguments are all the table's symbols, sorted by name, unless listed. They broadcast.

        >>> k = sympy.Symbol("k", positive=True)
        >>> t = Table.no_interaction(k, M=9, odds=0.5, weight=[[1, 1], [1, 1]])
        >>> t.lambdify("marginal_adjusted")(k=[1, 2, 4]).round(4)
        array([0.    , 0.5419, 1.1254])
        """
        if quantity not in QUANTITIES:
            raise InputError(f"Unknown quantity {quantity!r}. Choose from {', '.join(QUANTITIES)}.")
        return ArrayFunction(self, quantity, arguments)

    def _exact(self, name: str) -> Any:
        """Return a quantity before any rounding."""
        if name not in self._exact_values:
            self._exact_values[name] = getattr(Table, name).func.__wrapped__(self)
        return self._exact_values[name]

    def _percent(self, name: str) -> sympy.Expr:
        unadjusted, adjusted = map(self._exact, PERCENTAGES[name])
        if vanishes(unadjusted, ROUNDING * self.has_floats):
            raise UndefinedError(f"{PERCENTAGES[name][0]} is 0")
        return 100 * _settled(unadjusted - adjusted) / unadjusted

    @cached_property
    def _level_sizes(self) -> Weights:
        return [control.weight + treated.weight for control, treated in zip(*self.cells, strict=True)]

    @cached_property
    def _common_odds_ratio(self) -> sympy.Expr:
        return common_odds_ratio(self.cells, ROUNDING * self.has_floats)

    def _marginal(self, weights: Callable[[Row], Weights]) -> sympy.Expr:
        control, treated = (pooled_odds(row, weights(row)) for row in self.cells)
        return _settled(sympy.log(treated / control))


def _settled(value: sympy.Expr) -> sympy.Expr:
    """Write as 0 a sum of logarithms that cancel."""
    return sympy.S.Zero if vanishes(value) else value


def _positive(name: str, given: Any) -> sympy.Expr:
    value = as_expression(name, given)
    if value.is_positive is False:
        raise InputError(f"{name} must be more than 0, got {given}.")
    return value
