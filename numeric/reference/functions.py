"""The public functions of the reference: they read the arguments and confirm the digits."""

import numbers
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from numeric.errors import InputError
from numeric.exact import exact
from numeric.model.laws import Law, Mixture, resolve_law
from numeric.model.links import LOG, Link, resolve_link
from numeric.quantities import QUANTITIES
from numeric.reference.curves import Curve, curve_of
from numeric.reference.precision import Real, confirmed, real
from numeric.spread import chosen_spread, negative_spread

DIGITS = 30
MAX_DIGITS = 1000
MAX_ETA = 10**12
MAX_SD = 10**6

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


def marginal_mean(
    eta: Number,
    *,
    sd: Number = None,
    var: Number = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> Real:
    """Return m(eta) = E f(eta + b).

    >>> print(marginal_mean(-1.5, var=25))
    0.388769536233938
    """
    return values(["m"], eta, sd, var, link, law, digits)[0]


def marginal_predictor(
    eta: Number,
    *,
    sd: Number = None,
    var: Number = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> Real:
    """Return g(eta), the link applied to m(eta).

    >>> print(marginal_predictor(-700, sd=10))
    -650.0
    """
    return values(["g"], eta, sd, var, link, law, digits)[0]


def marginal_slope(
    eta: Number,
    *,
    sd: Number = None,
    var: Number = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> Real:
    """Return g'(eta) = E f'(eta + b) / f'(g).

    >>> print(marginal_slope(-700, sd=200))
    0.0187598725907928
    """
    return values(["slope"], eta, sd, var, link, law, digits)[0]


def attenuation(
    eta: Number,
    *,
    sd: Number = None,
    var: Number = None,
    link: str | Link = "logit",
    law: str | Law = "normal",
    digits: int = DIGITS,
) -> Real:
    """Return 1 - g'(eta), with all its digits even where g' is next to 1.

    >>> print(attenuation(0, var="1e-100"))
    2.5e-101
    """
    return values(["attenuation"], eta, sd, var, link, law, digits)[0]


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
    curve, shift = _model(sd, var, link, law)
    target, digits = _predictor("g", g), _digits(digits)
    if not curve.variance or (curve.odd and not target):
        return confirmed(lambda _: [target - shift], digits)[0]
    eta = None

    def solve(bits: int) -> list[Real]:
        nonlocal eta
        if eta is None:  # the search is done cheaply, and only the last steps at full precision
            eta = curve.root(target, real(target), 40)
        eta = curve.root(target, eta, bits)
        return [eta - real(shift)]

    return confirmed(solve, digits)[0]


def values(
    wanted: Sequence[str], eta: Number, sd: Number, var: Number, link: str | Link, law: str | Law, digits: int
) -> list[Real]:
    """Return the `wanted` quantities at eta, from one quadrature."""
    curve, shift = _model(sd, var, link, law)
    x = _predictor("eta", eta) + shift

    def compute(bits: int) -> list[Real]:
        point = curve.values(x, bits, wanted)
        return [getattr(point, name) for name in wanted]

    return confirmed(compute, _digits(digits))


def _model(sd: Number, var: Number, link: str | Link, law: str | Law) -> tuple[Curve, Fraction]:
    """Return the curve of the centred law, and what to add to eta to get onto it."""
    link, law, shift = resolve_link(link), resolve_law(law), Fraction()
    if isinstance(law, Mixture) and law.own_sd is not None:
        if sd is not None or var is not None:
            raise InputError(f"The law {law.label} carries its own spread: leave out sd and var.")
        shift, variance = law.mean, law.variance
        law = law.standardised() if variance else law
    else:
        name, given = chosen_spread(sd, var)
        if (spread := exact(name, given)) < 0:
            raise negative_spread(name, given)
        variance = spread**2 if name == "sd" else spread
    if variance > MAX_SD**2:
        raise InputError(f"The reference takes an sd of at most {MAX_SD:.0e}.")
    if link is LOG and law.name == "normal":  # g = eta + v/2, kept exact because it can be 0
        shift, variance = variance / 2, Fraction()
    return curve_of(link, law, variance), shift


def _predictor(name: str, value: Number) -> Fraction:
    if abs(predictor := exact(name, value)) > MAX_ETA:
        raise InputError(f"The reference takes {name} within ±{MAX_ETA:.0e}, got {value}.")
    return predictor


def _digits(digits: int) -> int:
    if isinstance(digits, bool) or not isinstance(digits, numbers.Integral) or not 1 <= digits <= MAX_DIGITS:
        raise InputError(f"digits must be a whole number from 1 to {MAX_DIGITS}, got {digits!r}.")
    return int(digits)
