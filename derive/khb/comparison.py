"""One level of the exposure against the reference, for one event.

Equation numbers are those of Karlson, Popham and Holm.
"""

from collections.abc import Callable, Iterable
from functools import cached_property, wraps
from typing import Any

import sympy

from derive.expressions import vanishes
from derive.khb import averages, logit_model
from derive.khb.arrays import ArrayFunction
from derive.khb.averages import Row, Weights, average, settled, shares
from derive.khb.cells import BASELINE, Cell, UndefinedError
from derive.khb.study import Study
from numeric.arguments import one_of
from numeric.outcomes import Event
from numeric.shapley import shapley_terms

# Each family, with its unadjusted and its adjusted estimate.
FAMILIES = {
    "marginal": ("marginal_unadjusted", "marginal_adjusted"),
    "conditional": ("conditional_unadjusted", "conditional_adjusted"),
    "ipw": ("marginal_unadjusted", "ipw_adjusted"),
    "khb": ("khb_reduced", "khb_full"),
}
QUANTITIES = (
    *dict.fromkeys(name for pair in FAMILIES.values() for name in pair),
    *(f"{family}_{change}" for change in ("difference", "percent") for family in FAMILIES),
    "theta",
)
FORMULAS: dict[str, Callable[["TableComparison"], Any]] = {}


def _quantity(exact: Callable[["TableComparison"], Any], name: str = "") -> Any:
    """Make a property of a formula."""
    name = name or exact.__name__
    FORMULAS[name] = exact
    return cached_property(wraps(exact)(lambda comparison: comparison._reported(name)))


def _changes(family: str) -> tuple[Any, Any]:
    """Make the properties for a family's change on adjustment."""

    def difference(comparison: "TableComparison") -> sympy.Expr:
        """Unadjusted less adjusted."""
        unadjusted, adjusted = map(comparison._exact, FAMILIES[family])
        return settled(unadjusted - adjusted)

    def percent(comparison: "TableComparison") -> sympy.Expr:
        """100 (unadjusted - adjusted)/unadjusted."""
        return comparison._percent(family, f"{family}_difference")

    return _quantity(difference, f"{family}_difference"), _quantity(percent, f"{family}_percent")


class TableComparison:
    """The level `exposure` of X against `reference`, at the cut Y ≥ `outcome` or for that category.

    With P the risk, A(x, w) = logit Σ w(z) P(x, z) and L(x, w) = Σ w(z) logit P(x, z), each log odds ratio
    is a difference of A or of L. A multinomial category's odds are taken against category 0. Below, X = 1
    and X = 0 stand for the two levels compared, and Pr z is that of the whole table.
    """

    def __init__(self, study: Study, exposure: int, outcome: int) -> None:
        self.exposure, self.reference, self.outcome = exposure, study.reference, outcome
        self._study = study
        self._rows = study.rows[self.reference], study.rows[exposure]
        self._exact_values: dict[str, Any] = {}

    def __repr__(self) -> str:
        return (
            f"TableComparison(exposure={self.exposure}, reference={self.reference}, outcome={self.outcome})"
        )

    @cached_property
    def estimates(self) -> dict[str, sympy.Expr]:
        """Every single number, under its name in `numeric.confounding`. An undefined one is NaN."""

        def estimate(name: str) -> sympy.Expr:
            try:
                return self._reported(name)
            except UndefinedError:
                return sympy.nan

        return {name: estimate(name) for name in self._names if name != "theta"}

    @_quantity
    def marginal_unadjusted(self) -> sympy.Expr:
        """A(1, Pr(z | X=1)) - A(0, Pr(z | X=0)), equation 1: the crude log odds ratio."""
        return settled(self._marginal(shares))

    @_quantity
    def marginal_adjusted(self) -> sympy.Expr:
        """A(1, Pr z) - A(0, Pr z), equation 3: standardised to the whole population."""
        return settled(self._standardised())

    @_quantity
    def conditional_unadjusted(self) -> sympy.Expr:
        """L(1, Pr(z | X=1)) - L(0, Pr(z | X=0)), equation 4."""
        event = self._event
        means = [average(row, shares(row), lambda cell: sympy.log(cell.odds(event))) for row in self._rows]
        return settled(means[1] - means[0])

    @_quantity
    def conditional_adjusted(self) -> sympy.Expr:
        """L(1, Pr z) - L(0, Pr z), equation 2: the mean of the log odds ratios within levels of Z."""
        (control, treated), event = self._rows, self._event

        def within(cell: Cell) -> sympy.Expr:
            return averages.log_odds_ratio(cell.odds(event), treated[cell.z].odds(event))

        return settled(average(control, self._study.level_sizes, within))

    @_quantity
    def ipw_adjusted(self) -> sympy.Expr:
        """The crude log odds ratio once each person is weighted by 1/Pr(X | Z)."""
        return settled(self._marginal(lambda row: averages.reweighted(row, self._study.level_sizes)))

    marginal_difference, marginal_percent = _changes("marginal")  # Equation 8.
    conditional_difference, conditional_percent = _changes("conditional")  # Equation 9.
    ipw_difference, ipw_percent = _changes("ipw")

    @_quantity
    def marginal_shares(self) -> dict[str, sympy.Expr]:
        """Each confounder's part of `marginal_difference`, by Shapley's rule."""
        terms = shapley_terms(self._confounders, "Join some into one, whose values are tuples.")
        values = [(self._adjusted_for(subset), weights) for subset, weights in terms]
        return {n: sympy.Add(*(value * weights[n] for value, weights in values)) for n in self._confounders}

    @_quantity
    def thetas(self) -> list[sympy.Expr]:
        """Pr(Z=z | X=1) - Pr(Z=z | X=0) for z = 1, 2, ...: the least-squares slopes of Z's dummies on X."""
        return self._slopes[1:]

    @_quantity
    def theta(self) -> sympy.Expr:
        """Pr(Z=1 | X=1) - Pr(Z=1 | X=0), for a binary Z."""
        if len(self._rows[0]) != 2:
            raise UndefinedError("Z is not binary; thetas has one for each level after 0")
        return self._slopes[1]

    @_quantity
    def khb_full(self) -> sympy.Expr:
        """ln k, the coefficient of X in the logit model of X and Z (12), in a table without interaction."""
        return sympy.log(logit_model.exposure_factor(self._study, self.exposure, self._event))

    @_quantity
    def khb_components(self) -> list[sympy.Expr]:
        """θ(z) ln M(z) for z = 1, 2, ...: what each dummy of Z adds to KHB's reduced coefficient."""
        effects = self._level_effects
        return [theta * effects.get(z, 0) for z, theta in enumerate(self._slopes)][1:]

    @_quantity
    def khb_shares(self) -> dict[str, sympy.Expr]:
        """Each confounder's part of `khb_difference`, where their effects add on the log odds scale."""
        names = self._confounders
        parts = logit_model.confounder_effects(self._study, self._level_effects, self._event)
        return {n: settled(sympy.Add(*(self._slopes[z] * own for z, own in parts[n].items()))) for n in names}

    @_quantity
    def khb_difference(self) -> sympy.Expr:
        """Σ θ(z) ln M(z): reduced less full."""
        return settled(sympy.Add(*self._exact("khb_components")))

    @_quantity
    def khb_reduced(self) -> sympy.Expr:
        """ln k + Σ θ(z) ln M(z), the coefficient of X once Z is replaced by its residual on X (13)."""
        return settled(self._exact("khb_full") + self._exact("khb_difference"))

    @_quantity
    def khb_percent(self) -> sympy.Expr:
        """100 (reduced - full)/reduced."""
        return self._percent("khb", "khb_difference")

    def adjusted_for(self, confounders: str | Iterable[str]) -> sympy.Expr:
        """Return the marginal estimate, standardised over these of the named confounders alone."""
        given = [confounders] if isinstance(confounders, str) else confounders
        return self._study.reported(
            "adjusted_for",
            lambda: self._adjusted_for({one_of("confounder", n, self._confounders) for n in given}),
        )

    def lambdify(self, quantity: str, arguments: Iterable[sympy.Symbol] | None = None) -> ArrayFunction:
        """Return a quantity as a NumPy function of the table's symbols. It is NaN where undefined.

        The arguments are all the table's symbols, sorted by name, unless listed. They broadcast.
        """
        family, _, rest = one_of("quantity", quantity, self._names).partition("_")

        def formulas(study: Study) -> list[sympy.Expr]:
            own = self if study is self._study else self._in(study)
            base = own._reported(FAMILIES[family][0]) if rest.startswith("percent") else sympy.S.One
            return [own._reported(quantity), base]

        return ArrayFunction(self._study, formulas, arguments)

    @property
    def _names(self) -> list[str]:
        kinds = [f"{family}_{kind}" for family in ("marginal", "khb") for kind in ("share", "percent")]
        return [*QUANTITIES, *(f"{kind}[{name}]" for kind in kinds for name in self._study.confounders)]

    @property
    def _confounders(self) -> list[str]:
        if not self._study.confounders:
            raise UndefinedError("Z is not split into confounders. Build the table with confounders=")
        return list(self._study.confounders)

    @property
    def _event(self) -> Event:
        if self.outcome not in self._study.events:
            raise UndefinedError("the baseline category has no odds")
        return self._study.events[self.outcome]

    @cached_property
    def _slopes(self) -> list[sympy.Expr]:
        return [treated - control for control, treated in zip(*map(shares, self._rows), strict=True)]

    @cached_property
    def _level_effects(self) -> dict[int, sympy.Expr]:
        self._exact("khb_full")  # They exist only if the model fits.
        return logit_model.level_effects(self._study, self._event)

    def _in(self, study: Study) -> "TableComparison":
        return TableComparison(study, self.exposure, self.outcome)

    def _reported(self, name: str) -> Any:
        return self._study.reported(name, lambda: self._exact(name))

    def _exact(self, name: str) -> Any:
        """Return a quantity, or a confounder's part such as "khb_share[age]", before any rounding."""
        kind, bracket, confounder = name.removesuffix("]").partition("[")
        if bracket:
            family = kind.partition("_")[0]
            if kind.endswith("percent"):
                return self._percent(family, f"{family}_share[{confounder}]")
            return self._exact(f"{family}_shares")[confounder]
        if name not in self._exact_values:
            self._exact_values[name] = FORMULAS[name](self)
        return self._exact_values[name]

    def _percent(self, family: str, part: str) -> sympy.Expr:
        unadjusted, change = self._exact(FAMILIES[family][0]), self._exact(part)
        if vanishes(unadjusted, self._study.rounding):
            raise UndefinedError(f"{FAMILIES[family][0]} is 0")
        return 100 * change / unadjusted

    def _adjusted_for(self, names: Iterable[str]) -> sympy.Expr:
        if not (kept := set(names)):
            return self._exact("marginal_unadjusted")
        if kept == set(self._confounders):
            return self._exact("marginal_adjusted")
        try:
            return self._in(self._study.margin(kept))._standardised()
        except UndefinedError as error:
            raise UndefinedError(f"in the table of {', '.join(sorted(kept))} alone, {error}") from None

    def _standardised(self) -> sympy.Expr:
        return self._marginal(lambda _: self._study.level_sizes)

    def _marginal(self, weights: Callable[[Row], Weights]) -> sympy.Expr:
        groups, scale = [(row, weights(row)) for row in self._rows], self._study.scale
        if scale == "odds":
            control, treated = (averages.pooled_odds(*group, self._event) for group in groups)
            return sympy.log(treated / control)
        inside = self._event.inside if self.outcome else BASELINE
        control, treated = (averages.mean_risk(*group, inside) for group in groups)
        if scale == "difference":
            return treated - control
        for group in groups:
            averages.require_someone(*group, inside)
        return sympy.log(treated / control)
