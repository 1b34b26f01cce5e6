"""The public functions of the reference: they read the arguments and confirm the digits."""

import inspect
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from numeric.arguments import whole_number
from numeric.errors import InputError
from numeric.exact import exact
from numeric.model import Model
from numeric.model.laws import Law
from numeric.model.links import Link
from numeric.quantities import QUANTITIES, TABLE, named
from numeric.reference.curves import PreciseCurve, curve_of
from numeric.reference.expectation import RUNS, PreciseIntegrand, combined
from numeric.reference.precision import Real, confirmed, real

DIGITS = 30
MAX_DIGITS = 1000
MAX_ETA = 10**12
MAX_SD = 10**6
_SEARCH_BITS = 50

Number = Any  # an int, a float, text, a Fraction, a Decimal or an mpmath number


def evaluate(
    eta: Number,
    *,
    sd: Number = None,
    var: Number = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> dict[str, Real]:
    """Return m, g, slope and attenuation by name, from one quadrature.

    >>> {name: float(value) for name, value in evaluate(0, sd=0).items()}
    {'m': 0.5, 'g': 0.0, 'slope': 1.0, 'attenuation': 0.0}
    """
    return dict(zip(QUANTITIES, values(QUANTITIES, eta, sd, var, link, law, digits), strict=True))


def value(
    name: str,
    eta: Number,
    *,
    sd: Number = None,
    var: Number = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> Real:
    """Return the quantity of that name.

    >>> print(value("attenuation", 0, var="1e-100"))
    2.5e-101
    """
    return values([name], eta, sd, var, link, law, digits)[0]


def _public(name: str, summary: str) -> Callable[..., Real]:
    def function(
        eta: Number,
        *,
        sd: Number = None,
        var: Number = None,
        link: str | Link = "logit",
        law: str | Law = "normal",
        digits: int = DIGITS,
    ) -> Real:
        return values([name], eta, sd, var, link, law, digits)[0]

    function.__name__ = function.__qualname__ = TABLE[name].function
    function.__doc__ = summary
    return function


marginal_mean = _public("m", "Return m(eta) = E f(eta + b).")
complement = _public("complement", "Return 1 - m(eta), with all its digits even where m is next to 1.")
marginal_predictor = _public("g", "Return g(eta), the link applied to m(eta).")
marginal_slope = _public("slope", "Return g'(eta) = E f'(eta + b) / f'(g).")
attenuation = _public("attenuation", "Return 1 - g'(eta), with all its digits even where g' is next to 1.")
variance = _public("variance", "Return Var q, where q = f(eta + b).")
icc = _public("icc", "Return Var q / (m (1 - m)), the correlation of two binary outcomes in one cluster.")


def expect(
    h: PreciseIntegrand,
    eta: Number,
    *,
    sd: Number = None,
    var: Number = None,
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> Real:
    """Return E h(mp, eta + b), where h computes in the mpmath context that it is handed.

    >>> print(expect(lambda mp, x: mp.cos(x), 0, var=2))
    0.367879441171442
    """
    return combine(lambda mp, mean: mean, [h], eta, sd=sd, var=var, law=law, digits=digits)


def combine(
    formula: Callable[..., Real],
    integrands: Sequence[PreciseIntegrand],
    eta: Number,
    *,
    sd: Number = None,
    var: Number = None,
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> Real:
    """Return formula(mp, E h1, E h2, ...), with all its digits even where the formula cancels.

    >>> powers = [lambda mp, x: x, lambda mp, x: x**2]
    >>> print(combine(lambda mp, first, second: second - first**2, powers, 1, sd="1e-30"))
    1.0e-60
    """
    try:
        for h in integrands:
            inspect.signature(h).bind("mp", "x")
    except (TypeError, ValueError):
        raise InputError(
            "What is averaged must take an mpmath context and a number, as lambda mp, x: mp.cos(x) does."
        ) from None
    model = Model(law=law)
    v, x = _variance(model, sd, var), _predictor("eta", eta) + model.shift
    return confirmed(
        lambda bits: [combined(formula, integrands, model.law, v, x, bits)], _digits(digits), RUNS
    )[0]


def marginal_contrast(
    eta0: Number,
    eta1: Number,
    *,
    sd: Number = None,
    var: Number = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> Real:
    """Return g(eta1) - g(eta0), with all its digits however close the two are.

    >>> print(f"{float(marginal_contrast(-0.4, 0.6, var=0.16)):.6f}")
    0.963564
    """
    curve, shift = _model(sd, var, link, law)
    start, end = _predictor("eta0", eta0) + shift, _predictor("eta1", eta1) + shift
    return confirmed(
        lambda bits: [curve.rise(start, end, bits) if start != end else Fraction()], _digits(digits)
    )[0]


def conditional_predictor(
    g: Number,
    *,
    sd: Number = None,
    var: Number = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> Real:
    """Return the eta at which the marginal predictor equals `g`.

    >>> print(conditional_predictor(-650, sd=10))
    -700.0
    """
    return values(["inverse"], g, sd, var, link, law, digits)[0]


def values(
    wanted: Sequence[str], eta: Number, sd: Number, var: Number, link: str | Link, law: str | Law, digits: int
) -> list[Real]:
    """Return the `wanted` quantities at eta. All but the inverted ones share a quadrature."""
    (curve, shift), entries, digits = _model(sd, var, link, law), list(map(named, wanted)), _digits(digits)
    for entry in entries:
        entry.require_meaning(curve.model.link)
    direct = [entry for entry in entries if not entry.inverted]
    needs = {need for entry in direct for need in entry.needs}

    def compute(bits: int) -> list[Real]:
        point = curve.values(_predictor("eta", eta) + shift, bits, needs)
        return [entry.of(point) for entry in direct]

    found = iter(confirmed(compute, digits) if direct else ())
    return [_root(curve, shift, _predictor("g", eta), digits) if e.inverted else next(found) for e in entries]


def _root(curve: PreciseCurve, shift: Fraction, target: Fraction, digits: int) -> Real:
    if (known := curve.exact_root(target)) is not None:
        return confirmed(lambda _: [known - shift], digits)[0]
    eta = None

    def solve(bits: int) -> list[Real]:
        nonlocal eta
        if eta is None:
            eta = curve.near_root(target)
            if bits > 2 * _SEARCH_BITS:  # Only the last steps need full precision.
                eta = curve.root(target, eta, _SEARCH_BITS)
        eta = curve.root(target, eta, bits)
        return [eta - real(shift)]

    return confirmed(solve, digits)[0]


def _model(sd: Number, var: Number, link: str | Link, law: str | Law) -> tuple[PreciseCurve, Fraction]:
    """Return the curve of the centred law, and what to add to eta to get onto it."""
    model = Model(link, law)
    return curve_of(model, _variance(model, sd, var)), model.shift


def _variance(model: Model, sd: Number, var: Number) -> Fraction:
    if (v := model.exact_variance(sd, var)) > MAX_SD**2:
        raise InputError(f"The reference takes an sd of at most {MAX_SD:.0e}.")
    return v


def _predictor(name: str, value: Number) -> Fraction:
    if abs(predictor := exact(name, value)) > MAX_ETA:
        raise InputError(f"The reference takes {name} within ±{MAX_ETA:.0e}, got {value}.")
    return predictor


def _digits(digits: int) -> int:
    return whole_number("digits", digits, 1, MAX_DIGITS)
