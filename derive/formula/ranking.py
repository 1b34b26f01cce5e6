"""The well-known approximations to the logit-normal mean, ranked by their errors."""

import math
from typing import Any, NamedTuple

from derive.formula.certified import Certifier, error_bound
from derive.formula.claims import rounded
from derive.formula.order.comparison import compared
from derive.formula.region import Region, region_asked
from derive.formula.search import GRID_WORK, Peak
from derive.formula.surface import Surface
from derive.formula.survey import surveyed
from derive.model import Model
from derive.quantity.definition import read_formula, resolve_quantity
from derive.quantity.limits import SMALL_SPREAD
from numeric.arguments import Range
from numeric.progress import progress

NO_VALUE = "undefined or infinite"
WIDE = Region.of((0.0, 30.0), (0.0, 4.0))
# In `_bound_in_g`: room for rounding, and the width of eta that is not worth halving.
_SPARE, _NARROWEST = 1.001, 0.01
# These formulas are smooth, so a coarser grid finds the peaks of their error in g.
_SEARCH_WORK = GRID_WORK / 10
# Exact at v = 0, and eta ± v/2 in the tails, whatever its five constants. They were fitted on the wide range.
FITTED_G = "eta + v/2 - v Phi(eta/(1.88 + 0.72 v)^0.89 + (eta/(9.4 + 1.4 v))^3)"
# Weight and scale of each normal distribution function.
PROBITS = (
    ("0.003246343272134", "1.365340806296348"),
    ("0.051517477033972", "1.059523971016916"),
    ("0.195077912673858", "0.830791313765644"),
    ("0.315569823632818", "0.650732166639391"),
    ("0.274149576158423", "0.508135425366489"),
    ("0.131076880695470", "0.396313345166341"),
    ("0.027912418727972", "0.308904252267995"),
    ("0.001449567805354", "0.238212616409306"),
)


class Candidate(NamedTuple):
    name: str
    formula: str
    shortened: str = ""
    source: str = ""


APPROXIMATIONS = (
    Candidate("Plug-in, b = 0", "p"),
    Candidate(
        "Scaling by c = 16√3/(15π)",
        "expit(eta/sqrt(1 + (16 sqrt(3)/(15 pi))^2 v))",
        source='MCMCglmm, `approx="diggle"`',
    ),
    Candidate("The same with c where c² belongs", "expit(eta/sqrt(1 + 0.588 v))"),
    Candidate("Scaling by π/8", "expit(eta/sqrt(1 + pi v/8))"),
    Candidate("Scaling by the logistic variance", "expit(eta/sqrt(1 + 3v/pi^2))"),
    Candidate("One probit", "Phi(eta/sqrt(1.702^2 + v))"),
    Candidate(
        "Mixture of eight probits",
        " + ".join(f"{w} Phi({s} eta/sqrt(1 + {s}^2 v))" for w, s in PROBITS),
        "sum of w Phi(s eta/sqrt(1 + s^2 v))",
        "Monahan and Stefanski (1992), as cited by LogisNormIntegral",
    ),
    Candidate(
        "tanh correction",
        "expit(eta - v tanh(eta (1 + 2 exp(-v/2))/6)/2)",
        source='MCMCglmm, `approx="mcculloch"`',
    ),
    Candidate("Order 1 of m", "p + v f''(eta)/2", source='MCMCglmm, `approx="taylor2"`'),
    Candidate("Order 2 of m", "p + v f''(eta)/2 + v^2 f^(4)(eta)/8"),
    Candidate("Order 1 of g", "expit(eta + v (1 - 2p)/2)"),
    Candidate("Order 2 of g", "expit(eta + (1 - 2p)(v/2 - p (1 - p) v^2))"),
    Candidate("Gauss–Hermite, 2 nodes", "(f(eta - sd) + f(eta + sd))/2"),
    Candidate("Gauss–Hermite, 3 nodes", "(f(eta - sqrt(3v)) + 4p + f(eta + sqrt(3v)))/6"),
    Candidate("Probit correction", f"expit({FITTED_G})", source="`derive check --free`"),
)


def ranking(eta: Range | None = None, sd: Range | None = None) -> list[dict[str, Any]]:
    """Return the findings on each approximation, the smallest error in m first.

    With no range given, the error in g is searched for on the wide one as well.
    """
    region = region_asked(Model(), [], SMALL_SPREAD, eta, sd, None)
    # Each formula errs at -eta as it does at eta, so half of a range is enough.
    low, high = region.etas
    half = region._replace(etas=(max(0.0, low, -high), max(high, -low)))
    records: list[dict[str, Any]] = []
    for name, formula, _, source in progress(APPROXIMATIONS, "Checking"):
        of_m, of_g = _surface("m", formula), _surface("g", f"logit({formula})")
        order = compared(of_m, SMALL_SPREAD, None if eta is None else region.etas).order
        survey, in_g = surveyed(of_m, half), _largest(of_g, half)
        in_m = survey.peak or Peak(math.nan, math.nan, math.nan)
        bound = _bound(of_m, half, in_m.error)
        record = {
            "name": name,
            "formula": formula,
            "source": source or None,
            "agrees_through": order.through if order else None,
            "max_error": in_m.error,
            "at_eta": in_m.eta if in_m.eta <= high else -in_m.eta,
            "at_sd": in_m.sd,
            "error_bound": bound,
            "max_error_in_g": in_g,
            "error_bound_in_g": _bound_in_g(of_g, half, in_g, bound),
            "breaks_slope_from_sd": min((x.sd for x in survey.problems if x.kind == "slope"), default=None),
        }
        if eta is None and sd is None:
            record["wide_max_error_in_g"] = _largest(of_g, WIDE)
        records.append(record)
    return sorted(records, key=lambda record: record["max_error"])


def _surface(name: str, formula: str) -> Surface:
    return Surface(Model(), resolve_quantity(name), read_formula(formula))


def _largest(surface: Surface, region: Region) -> float:
    peak = surveyed(surface, region, work=_SEARCH_WORK).peak
    return peak.error if peak else math.nan


def _bound(surface: Surface, region: Region, attained: float) -> float | None:
    if not math.isfinite(attained):
        return None
    return error_bound(Certifier(surface.model, surface.truth, surface.formula.tree, region).error())


def _bound_in_g(surface: Surface, half: Region, attained: float, in_m: float | None) -> float | None:
    """Near eta = 0 the bound on the error in m is enough, so that only the rest needs one of its own.

    m lies between 1/2 and p. So x (1 - x) is at least p (1 - p) - `in_m` for any x between m and the
    formula, and by the mean value theorem the error in g is at most `in_m` over that.
    """
    low, high = half.etas
    if in_m and attained > 0 and (needed := _SPARE * (in_m / attained + in_m)) < 1 / 4:
        # Up to here p (1 - p) is large enough to keep the error below the one attained.
        reach = 2 * math.acosh(0.5 / math.sqrt(needed))
        # Halving leaves the boxes that other formulas need too, whose means are remembered.
        while low < (middle := (low + high) / 2) <= min(reach, high - _NARROWEST):
            low = middle
    bound = _bound(surface, half._replace(etas=(low, high)), attained)
    return bound and max(bound, attained)


def markdown(records: list[dict[str, Any]]) -> str:
    rows = list(map(_cells, records))
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _error(bound: float | None, attained: float) -> str:
    if bound is None:
        return f"{attained:.2e} found, no bound" if math.isfinite(attained) else NO_VALUE
    return f"≤ {float(rounded(bound, digits=3)):.2e}"


def _cells(record: dict[str, Any]) -> dict[str, str]:
    shortened = next(each.shortened for each in APPROXIMATIONS if each.name == record["name"])
    order, breach = record["agrees_through"], record["breaks_slope_from_sd"]
    # A minimax formula has many peaks that only rounding tells apart.
    eta = "many" if shortened else f"{record['at_eta']:.2f}"
    cells = {
        "Approximation": record["name"],
        "Formula for m": f"`{shortened or record['formula']}`",
        "Right through": "no order" if order is None or order < 0 else f"v^{order}",
        "Error in m": _error(record["error_bound"], record["max_error"]),
        "at η, σ": f"{eta}, {record['at_sd']:.2f}",
        "Error in g": _error(record["error_bound_in_g"], record["max_error_in_g"]),
    }
    if "wide_max_error_in_g" in record:
        wide = record["wide_max_error_in_g"]
        heading = f"In g, found to η = ±{WIDE.etas[1]:g}, σ = {WIDE.sds[1]:g}"
        cells[heading] = f"{wide:.3g}" if math.isfinite(wide) else NO_VALUE
    return cells | {
        "Breaks 0 < g′ < 1": "no" if breach is None else f"from σ = {breach:.1f}",
        "Source": record["source"] or "",
    }
