"""The well-known approximations to the logit-normal mean, ranked by `check`."""

import math
from typing import Any, NamedTuple

from derive.formula.certified import Certifier, Region
from derive.formula.claims import rounded
from derive.formula.judge import ETA_RANGE, LARGEST_LIMIT, SD_RANGE, check
from derive.formula.verdict import Verdict
from derive.model import Model
from derive.quantity.definition import read_formula, resolve_quantity
from numeric.arguments import Range, checked_range
from numeric.progress import progress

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


class Approximation(NamedTuple):
    name: str
    formula: str
    shortened: str = ""
    source: str = ""


APPROXIMATIONS = (
    Approximation("Plug-in, b = 0", "p"),
    Approximation(
        "Scaling by c = 16√3/(15π)",
        "expit(eta/sqrt(1 + (16 sqrt(3)/(15 pi))^2 v))",
        source='MCMCglmm, `approx="diggle"`',
    ),
    Approximation("The same with c where c² belongs", "expit(eta/sqrt(1 + 0.588 v))"),
    Approximation("Scaling by π/8", "expit(eta/sqrt(1 + pi v/8))"),
    Approximation("Scaling by the logistic variance", "expit(eta/sqrt(1 + 3v/pi^2))"),
    Approximation("One probit", "Phi(eta/sqrt(1.702^2 + v))"),
    Approximation(
        "Mixture of eight probits",
        " + ".join(f"{w} Phi({s} eta/sqrt(1 + {s}^2 v))" for w, s in PROBITS),
        "sum of w Phi(s eta/sqrt(1 + s^2 v))",
        "Monahan and Stefanski (1992), as cited by LogisNormIntegral",
    ),
    Approximation(
        "tanh correction",
        "expit(eta - v tanh(eta (1 + 2 exp(-v/2))/6)/2)",
        source='MCMCglmm, `approx="mcculloch"`',
    ),
    Approximation("Order 1 of m", "p + v f''(eta)/2", source='MCMCglmm, `approx="taylor2"`'),
    Approximation("Order 2 of m", "p + v f''(eta)/2 + v^2 f^(4)(eta)/8"),
    Approximation("Order 1 of g", "expit(eta + v (1 - 2p)/2)"),
    Approximation("Order 2 of g", "expit(eta + (1 - 2p)(v/2 - p (1 - p) v^2))"),
    Approximation("Gauss–Hermite, 2 nodes", "(f(eta - sd) + f(eta + sd))/2"),
    Approximation("Gauss–Hermite, 3 nodes", "(f(eta - sqrt(3v)) + 4p + f(eta + sqrt(3v)))/6"),
)
HEADINGS = (
    "Approximation",
    "Formula for m",
    "Right through",
    "Error in m",
    "at η, σ",
    "Error in g",
    "Breaks 0 < g′ < 1",
    "Source",
)


def ranking(eta: Range = ETA_RANGE, sd: Range = SD_RANGE) -> list[dict[str, Any]]:
    """Return the findings on each approximation, the smallest error in m first."""
    low, high = checked_range("eta", eta, -LARGEST_LIMIT, LARGEST_LIMIT)
    # Each formula errs at -eta as it does at eta, so half of the range is enough.
    folded = max(low, -high, 0.0), max(high, -low)
    records: list[dict[str, Any]] = []
    for name, formula, _, source in progress(APPROXIMATIONS, "Checking"):
        mean = check("m", formula, eta=None if eta == ETA_RANGE else eta, sd=sd)
        region = Region.of(folded, mean.sd_range)
        odds = check("g", f"logit({formula})", eta=folded, sd=sd)
        breaches = [problem.sd for problem in mean.problems if problem.kind == "slope"]
        records.append(
            {
                "name": name,
                "formula": formula,
                "source": source or None,
                **{key: getattr(mean, key) for key in ("agrees_through", "max_error", "at_eta", "at_sd")},
                "error_bound": _bound("m", formula, region, mean),
                "max_error_in_g": odds.max_error,
                "error_bound_in_g": _bound("g", f"logit({formula})", region, odds),
                "breaks_slope_from_sd": min(breaches, default=None),
            }
        )
    return sorted(records, key=lambda record: record["max_error"])


def _bound(name: str, formula: str, region: Region, verdict: Verdict) -> float | None:
    if not math.isfinite(verdict.max_error):
        return None
    certifier = Certifier(Model(), resolve_quantity(name).term, read_formula(formula).tree, region)
    return high if math.isfinite(high := certifier.error().floats()[1]) else None


def markdown(records: list[dict[str, Any]]) -> str:
    lines = [HEADINGS, ("---",) * len(HEADINGS), *map(_cells, records)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _error(bound: float | None, attained: float) -> str:
    if bound is None:
        return f"{attained:.2e} found, no bound" if math.isfinite(attained) else "undefined or infinite"
    return f"≤ {float(rounded(bound, digits=3)):.2e}"


def _cells(record: dict[str, Any]) -> tuple[str, ...]:
    shortened = next(each.shortened for each in APPROXIMATIONS if each.name == record["name"])
    order, breach = record["agrees_through"], record["breaks_slope_from_sd"]
    return (
        record["name"],
        f"`{shortened or record['formula']}`",
        "no order" if order is None or order < 0 else f"v^{order}",
        _error(record["error_bound"], record["max_error"]),
        # A minimax formula has many peaks that only rounding tells apart.
        f"many, {record['at_sd']:.2f}" if shortened else f"{record['at_eta']:.2f}, {record['at_sd']:.2f}",
        _error(record["error_bound_in_g"], record["max_error_in_g"]),
        "no" if breach is None else f"from σ = {breach:.1f}",
        record["source"] or "",
    )
