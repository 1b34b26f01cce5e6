"""What `derive series` says of a series, as data. The entry "printed" is the text for a person."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import mpmath

from derive.quantity.limits import SMALL_SPREAD
from derive.series.errors.measured import range_or_reason
from derive.series.errors.pointwise import best_of, true_value
from derive.series.evaluation.functions import exact_point
from derive.series.evaluation.precise import precise_series
from derive.series.printing import equation as printing
from derive.series.series import Series
from numeric.errors import InputError

if TYPE_CHECKING:
    from derive.series.random_slope import RandomSlopeSeries

_NOTATIONS = {"text": printing.Text(), "latex": printing.Latex()}


def coefficients(series: Series) -> dict[str, Any]:
    """Name the series, and give the factor of each power of v (and of sigma, under a skewed law)."""
    written = printing.sigma_coefficients(terms := series.terms)
    heading = {
        "quantity": series.quantity,
        "order": series.order,
        "link": series.link.label,
        "law": series.law.label,
        "limit": series.limit,
    }
    return (
        heading
        | {"coefficients": written[-terms.first_power :: terms.toward.stride]}
        | ({} if terms.toward.in_tail or terms.in_powers_of_v else {"sigma_coefficients": written})
    )


def of_series(
    series: Series, form: str, tolerances: Sequence[float], point: dict[str, Any] | None
) -> dict[str, Any]:
    usable, notes = range_or_reason(series.terms, tolerances)
    notes = [*series.terms.cautions, *notes, *(_describe_point(point) if point else [])]
    notation = _NOTATIONS[form]
    return {
        "usable_sd": [],
        **usable,
        "point": point,
        "printed": _with_notes(printing.equation(series.terms, notation), notes, notation),
    }


def of_random_slope(series: "RandomSlopeSeries", form: str) -> dict[str, Any]:
    note = "The term in v_x is absent under a random intercept. It can reverse the sign of the slope."
    return {
        "v_x_coefficients": printing.sigma_coefficients(series.in_v.terms)[:-1:2],
        "printed": _with_notes(getattr(series, form)(), [note], _NOTATIONS[form]),
    }


def _with_notes(equation: str, notes: list[str], notation: printing.Text) -> str:
    return "\n".join([equation, "", *(f"{notation.comment} {note}" for note in notes)])


def at_point(series: Series, eta: Any, sd: Any, var: Any) -> dict[str, Any]:
    """Return the figures by name. One that does not exist is None, with its reason in `notes`."""
    x, variance = exact_point(series.terms, eta, sd, var)
    truth = true_value(series.terms, x, variance)
    value = precise_series(series.terms).value(x, variance, 160)
    if mpmath.isnan(value) and series.terms.toward is not SMALL_SPREAD:
        raise InputError(
            f"The series {series.terms.toward.approach} has no value at v = {float(variance):g}."
        )
    notes: list[str] = []

    def if_known(figure: Callable[[], Any]) -> Any:
        try:
            return figure() if series.terms.toward is SMALL_SPREAD else None
        except InputError as error:
            notes.append(str(error))
            return None

    enclosure = if_known(lambda: series.enclosure(x, var=variance))
    return {
        "eta": float(x),
        "var": float(variance),
        "value": float(value),
        "exact": float(truth),
        "error": float(abs(value - truth)),
        "bound": series.remainder_bound(var=variance) if enclosure and series.quantity == "m" else None,
        "enclosure": enclosure,
        "best_order": asdict(best_of(series.terms, x, variance)),
        "pade": if_known(lambda: asdict(series.pade(x, var=variance))),
        "notes": notes,
    }


def _describe_point(point: dict[str, Any]) -> list[str]:
    best, pade = point["best_order"], point["pade"]
    tried = "" if best["turned"] else " of those tried"
    rows = [
        ("true", f"{point['exact']:.15g}"),
        ("this series", f"{point['value']:.15g}, measured error {point['error']:.1e}"),
        (
            "best order",
            f"{best['order']}{tried}, measured error {best['error']:.1e}",
        ),
    ]
    if pade:
        poles = ", ".join(f"{pole:.6g}" for pole in pade["poles"])
        verdict = f"POLE at v = {poles}" if poles else "no pole up to this v"
        rows.append(
            (
                "Pade [{}/{}]".format(*pade["degrees"]),
                f"{pade['value']:.15g}, measured error {pade['error']:.1e}, {verdict}",
            )
        )
    if point["bound"] is not None:
        rows.append(("rigorous bound", f"{point['bound']!r}, at every eta"))
    if point["enclosure"]:
        rows.append(("rigorous enclosure", "[{!r}, {!r}]".format(*point["enclosure"])))
    heading = f"At eta = {point['eta']:.15g}, v = {point['var']:.15g}:"
    return [
        heading,
        *(f"  {name:<20}{text}" for name, text in rows),
        *(f"  {note}" for note in point["notes"]),
    ]
