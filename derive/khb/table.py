"""A table of risks by exposure and confounder: the ways to build one, and its comparisons."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import sympy

from derive.expressions import as_expression, without_floats
from derive.khb import reading
from derive.khb.arrays import ArrayFunction
from derive.khb.averages import Row, Weights, inverse_probability, mean_risk, reweighted, shares
from derive.khb.comparison import FORMULAS, TableComparison
from derive.khb.reading import Grid, has_floats, read_grid, read_pairs
from derive.khb.study import Study
from numeric.arguments import one_of, whole_number
from numeric.errors import InputError
from numeric.outcomes import OUTCOME_TYPES

SCALES = ("odds", "risk", "difference")
MOST_SYMBOLS = 100_000
_DIGITS = 10
_OF_A_COMPARISON = (*FORMULAS, "estimates", "adjusted_for")


class Table:
    """Risks Pr(Y=1 | x, z) and sizes of the cells, both indexed [x][z].
    A table with one `TableComparison` has that comparison's attributes.

    Entries are symbols, fractions or floats; exact input gives exact output. Weights are counts or
    shares: only their ratios matter.

    - `outcome_type` is "binary", "ordered" or "multinomial". For the last two, each entry of `risk` lists
      the risks of all categories, from the lowest or the baseline.
    - `reference` is the row that the others are compared with. Three rows or more need it.
    - `scale`, of the marginal and IPW quantities, is "odds", "risk" or "difference".
    - `confounders` maps names to their values at each level of Z, which is then their combination.

    >>> t = Table.from_counts(events=[[60, 180], [100, 240]], totals=[[300, 200], [250, 250]])
    >>> t.conditional_adjusted
    log(8/3)
    >>> round(t.marginal_percent, 1), round(t.conditional_percent, 1)
    (31.9, 26.8)
    """

    def __init__(
        self,
        risk: Any,
        weight: Any,
        *,
        outcome_type: str = "binary",
        reference: int | None = None,
        scale: str = "odds",
        confounders: Any = None,
    ) -> None:
        self.outcome_type = one_of("outcome_type", outcome_type, OUTCOME_TYPES)
        self.scale = one_of("scale", scale, SCALES)
        pairs = read_pairs(risk=risk, weight=weight)
        if reference is None and len(pairs) > 2:
            raise InputError(
                f"The table has {len(pairs)} rows, one for each level of X. With more than two rows, "
                "pass reference=, the one that the others are compared with."
            )
        self.reference = 0 if reference is None else whole_number("reference", reference, 0, len(pairs) - 1)
        self.levels = len(pairs[0])
        rows = _each_cell(pairs, lambda x, z, pair: reading.read_cell(x, z, outcome_type, *pair))
        occupied = [cell for row in rows for cell in row if not cell.empty]
        if not occupied:
            raise InputError("The table is empty: every weight is 0.")
        categories = len(occupied[0].risks)
        if odd := next((cell for cell in occupied if len(cell.risks) != categories), None):
            raise InputError(f"{occupied[0]} has {categories} categories, but {odd} has {len(odd.risks)}.")
        if categories < 2:
            raise InputError("The outcome must have two categories or more, got 1.")
        named = reading.read_confounders(confounders, self.levels)
        self._study = Study(rows, categories, outcome_type, self.reference, scale, named, has_floats(pairs))

    @classmethod
    def from_counts(
        cls, events: Any, totals: Any = None, *, outcome_type: str = "binary", **options: Any
    ) -> Self:
        """Build the table from the numbers with Y = 1 and the sizes of the cells, both indexed [x][z].

        For an ordered or multinomial outcome, `events[x][z]` counts every category, and needs no `totals`.
        """
        if totals is not None:
            pairs = read_pairs(events=events, totals=totals)
        else:
            pairs = _each_cell(read_grid("events", events), lambda x, z, counts: (counts, None))
        read = _each_cell(
            pairs, lambda x, z, pair: reading.risks_of_counts(f"[{x}][{z}]", outcome_type, *pair)
        )
        if outcome_type == "binary" and any(total is None for row in pairs for _, total in row):
            raise InputError("A binary outcome needs totals, the size of each cell.")
        risk, weight = ([[pair[i] for pair in row] for row in read] for i in (0, 1))
        return cls(risk, weight, outcome_type=outcome_type, **options)._rounding_as(pairs)

    @classmethod
    def from_log_odds(
        cls, log_odds: Any, weight: Any, *, outcome_type: str = "binary", **options: Any
    ) -> Self:
        """Build the table of a logit model, from its log odds and the sizes of the cells, indexed [x][z].

        An ordered outcome lists logit Pr(Y ≥ c), and a multinomial one ln Pr(Y = c)/Pr(Y = 0), from c = 1.

        >>> cuts = [[[x + 3 * z + 2, x + 3 * z - 1.5] for z in (0, 1)] for x in (0, 1)]
        >>> t = Table.from_log_odds(cuts, [[1, 1], [1, 1]], outcome_type="ordered")
        >>> [round(each.marginal_adjusted, 4) for each in t.comparisons]
        [0.9652, 0.6227]
        """
        pairs = read_pairs(log_odds=log_odds, weight=weight)
        risk = _each_cell(
            pairs, lambda x, z, pair: reading.risks_of_log_odds(f"log_odds[{x}][{z}]", pair[0], outcome_type)
        )
        sizes = _each_cell(pairs, lambda x, z, pair: pair[1])
        return cls(risk, sizes, outcome_type=outcome_type, **options)._rounding_as(pairs, from_log_odds=True)

    @classmethod
    def no_interaction(cls, k: Any, M: Any, odds: Any, weight: Any, **options: Any) -> Self:
        """Build the binary table in which X multiplies the odds by k (10) and Z multiplies them by M (11).

        `odds` are those at X = 0, Z = 0. With more levels, k or M lists a factor for each level after 0.

        >>> k, M = sympy.symbols("k M", positive=True)
        >>> Table.no_interaction(k, M, odds=1, weight=[[3, 2], [1, 1]]).khb_reduced
        log(M)/10 + log(k)
        """
        if options.get("outcome_type", "binary") != "binary":
            raise InputError("no_interaction builds a binary outcome. Use Table.from_log_odds.")
        sizes, base = read_grid("weight", weight), _positive("odds", odds)
        by_x, by_z = _factors("k", k, "X", len(sizes)), _factors("M", M, "Z", len(sizes[0]))
        cell_odds = [[sympy.Mul(*map(without_floats, (base, a, b))) for b in by_z] for a in by_x]
        risk = [[each / (1 + each) for each in row] for row in cell_odds]
        return cls(risk, sizes, **options)._rounding_as([base, by_x, by_z])

    @classmethod
    def symbolic(cls, levels: int = 2, *, exposures: int = 2, categories: int = 2, **options: Any) -> Self:
        """Build the general table, of positive symbols p00, p01, ... (risks) and n00, n01, ... (weights).

        If the outcome is not binary, the risks are p00_1, p00_2, ..., and category 0 has what they leave.
        """
        levels = whole_number("levels", levels, 1, MOST_SYMBOLS)
        exposures = whole_number("exposures", exposures, 2, MOST_SYMBOLS)
        categories = whole_number("categories", categories, 2, MOST_SYMBOLS)
        if levels * exposures * categories > MOST_SYMBOLS:
            raise InputError(f"A symbolic table holds {MOST_SYMBOLS:,} symbols at most.")
        binary = options.get("outcome_type", "binary") == "binary"
        if binary and categories > 2:
            raise InputError(f"For {categories} categories, pass outcome_type='ordered' or 'multinomial'.")
        places = [[f"{x}{'_' * (exposures > _DIGITS)}{z}" for z in range(levels)] for x in range(exposures)]

        def risks(place: str) -> Any:
            if binary:
                return sympy.Symbol(f"p{place}", positive=True)
            later = sympy.symbols(f"p{place}_(1:{categories})", positive=True)
            return [1 - sympy.Add(*later), *later]

        weight = [[sympy.Symbol(f"n{place}", positive=True) for place in row] for row in places]
        return cls([list(map(risks, row)) for row in places], weight, **options)

    def __repr__(self) -> str:
        study = self._study
        options = {
            "outcome_type": self.outcome_type != "binary" and repr(self.outcome_type),
            "reference": (self.reference or len(study.rows) > 2) and str(self.reference),
            "scale": self.scale != "odds" and repr(self.scale),
            "confounders": study.confounders,
        }
        shown = "".join(f", {name}={text}" for name, text in options.items() if text)
        return f"Table(risk={self.risk}, weight={self.weight}{shown})"

    def __getattr__(self, name: str) -> Any:
        if name not in _OF_A_COMPARISON:
            raise AttributeError(f"'Table' object has no attribute {name!r}", name=name, obj=self)
        return getattr(self._owner_of(name), name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_OF_A_COMPARISON]

    @cached_property
    def comparisons(self) -> list[TableComparison]:
        """Each level of X against the reference, at each cut or for each category."""
        study = self._study
        with_baseline = self.outcome_type == "multinomial" and self.scale != "odds"
        return [
            TableComparison(study, exposure, outcome)
            for exposure in range(len(study.rows))
            if exposure != self.reference
            for outcome in range(0 if with_baseline else 1, study.categories)
        ]

    def comparison(self, exposure: int | None = None, outcome: int | None = None) -> TableComparison:
        """Return one of `comparisons`. Leave out what has only one possible value."""
        found = self.comparisons
        for name, wanted in (("exposure", exposure), ("outcome", outcome)):
            known = list(dict.fromkeys(getattr(each, name) for each in found))
            listed = ", ".join(map(str, known))
            if wanted is None and len(known) > 1:
                raise InputError(
                    f"The table has several comparisons. Choose with comparison({name}=), from {listed}, "
                    "or go through comparisons."
                )
            if wanted is not None and wanted not in known:
                raise InputError(f"No comparison has {name}={wanted!r}. Choose from {listed}.")
            found = [each for each in found if wanted is None or getattr(each, name) == wanted]
        return found[0]

    @cached_property
    def risk(self) -> Grid:
        """The risks, indexed [x][z], then by category unless the outcome is binary. An empty cell has NaN."""
        blank = [sympy.nan] * self._study.categories
        return self._by_row("risk", lambda row: [self._entry(cell.risks or blank) for cell in row])

    @cached_property
    def weight(self) -> Grid:
        """The weights, indexed [x][z]."""
        return self._by_row("weight", lambda row: [cell.weight for cell in row])

    @cached_property
    def crude_risks(self) -> list[Any]:
        """Pr(Y=1 | X=x) for each x, or the risk of each category."""
        return self._mean_risks("crude_risks", shares)

    @cached_property
    def standardised_risks(self) -> list[Any]:
        """Σ Pr(z) P(x, z) for each x."""
        return self._mean_risks("standardised_risks", lambda _: self._study.level_sizes)

    @cached_property
    def ipw_risks(self) -> list[Any]:
        """The risks at each x once each person is weighted by 1/Pr(X | Z)."""
        return self._mean_risks("ipw_risks", lambda row: reweighted(row, self._study.level_sizes))

    @cached_property
    def ipw_weights(self) -> Grid:
        """1/Pr(X=x | Z=z), indexed [x][z]."""
        sizes = self._study.level_sizes
        return self._by_row("ipw_weights", lambda row: list(map(inverse_probability, row, sizes)))

    def lambdify(self, quantity: str, arguments: Iterable[sympy.Symbol] | None = None) -> ArrayFunction:
        """Return a quantity as a NumPy function of the table's symbols. It is NaN where undefined.

        The arguments are all the table's symbols, sorted by name, unless listed. They broadcast.

        >>> k = sympy.Symbol("k", positive=True)
        >>> t = Table.no_interaction(k, M=9, odds=0.5, weight=[[1, 1], [1, 1]])
        >>> t.lambdify("marginal_adjusted")(k=[1, 2, 4]).round(4)
        array([0.    , 0.5419, 1.1254])
        """
        return self._owner_of(str(quantity)).lambdify(quantity, arguments)

    def _owner_of(self, name: str) -> TableComparison:
        for_every_outcome = name.startswith(("theta", "khb") if self.outcome_type == "ordered" else "theta")
        return self.comparison(outcome=1 if for_every_outcome else None)

    def _rounding_as(self, given: Any, from_log_odds: bool = False) -> Self:
        if has_floats(given):
            self._study = replace(self._study, has_floats=True, from_log_odds=from_log_odds)
        return self

    def _entry(self, by_category: Any) -> Any:
        return by_category[1] if self.outcome_type == "binary" else list(by_category)

    def _by_row(self, name: str, value: Callable[[Row], Any]) -> list[Any]:
        return self._study.reported(name, lambda: list(map(value, self._study.rows)))

    def _mean_risks(self, name: str, weights: Callable[[Row], Weights]) -> list[Any]:
        categories = range(self._study.categories)
        return self._by_row(
            name, lambda row: self._entry([mean_risk(row, weights(row), (y,)) for y in categories])
        )


def _each_cell(grid: Grid, read: Callable[[int, int, Any], Any]) -> Grid:
    return [[read(x, z, entry) for z, entry in enumerate(row)] for x, row in enumerate(grid)]


def _factors(name: str, given: Any, variable: str, levels: int) -> list[sympy.Expr]:
    listed = reading.as_list(given)
    factors = [_positive(name, factor) for factor in ([given] if listed is None else listed)]
    if len(factors) != levels - 1:
        raise InputError(
            f"{name} must give a factor for each level of {variable} after 0: "
            f"{levels - 1}, not {len(factors)}."
        )
    return [sympy.S.One, *factors]


def _positive(name: str, given: Any) -> sympy.Expr:
    value = as_expression(name, given)
    if value.is_positive is False:
        raise InputError(f"{name} must be more than 0, got {given}.")
    return value
