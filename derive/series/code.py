"""A series as source code: its program, under a header that says what it computes and how far it holds."""

from collections.abc import Sequence

import numpy as np

from derive import export
from derive.floating.guard import DIGITS
from derive.quantity.names import NAMED
from derive.series.engine.terms import Terms
from derive.series.errors.measured import TOLERANCES, range_or_reason
from derive.series.evaluation.functions import NumpyFunction
from numeric.quantities import TABLE

_PROBES = np.array([-800, -100, -30, -10, -3, -1, -0.3, 0.3, 1, 3, 10, 30, 100, 800])
_PROBED_VARIANCE = 0.01


def source(series: Terms, language: str, name: str, tolerances: Sequence[float] = TOLERANCES) -> str:
    function, quantity, link = NumpyFunction(series, as_exported=True), series.quantity, series.link
    code = export.function(function.program, language, name)
    is_inverted = quantity.name in TABLE and TABLE[quantity.name].inverted
    conventions = (
        f"{name}(eta, v): the series of {NAMED[quantity.name].meaning if quantity.name else quantity.label}, "
        f"{series.extent}. "
        f"Link: {link.label if link.name == 'custom' else f'{link.name}, f(eta) = {link.inverse}'}. "
        f"Law of b: {series.law.label}, with mean 0. "
        f"eta is the {'marginal' if is_inverted else 'conditional'} linear predictor. "
        "v is the VARIANCE of b, sigma^2; a negative v gives NaN."
        + f" A truncated series holds only for {series.toward.region}."
        * bool(series.remainder)
    )
    header = [conventions, *series.cautions, *range_or_reason(series, tolerances, as_exported=True)[1]]
    return export.comment([*header, *_rounding(series, function)], language) + code


def _rounding(series: Terms, exported: NumpyFunction) -> list[str]:
    """Exported code cannot turn to more digits, so say where it was seen to need them."""
    if not exported.may_cancel:
        return []
    variance = max(_PROBED_VARIANCE, series.toward.sds[0] ** 2)
    probes = _PROBES[_PROBES * series.toward.sign < 0] if series.toward.in_tail else _PROBES
    places = ", ".join(f"{x:g}" for x in probes[np.isnan(exported(probes, var=variance))])
    rule = f"It returns NaN where rounding may leave fewer than {DIGITS} digits"
    return [rule + f", as it does for v = {variance:g} at eta = {places}" * bool(places) + "."]
