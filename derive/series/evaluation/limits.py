"""A series in another limit as a program, and its generators in forms that keep their digits."""

import math
from operator import sub
from typing import Any

import mpmath
import sympy
from sympy import Expr
from sympy.codegen.cfunctions import expm1, log1p

from derive.floating.precise import in_context
from derive.floating.program import Program, Step, joined
from derive.floating.tails import in_exponentials, normal_cdf
from derive.series.engine.limits.spread import SpreadTerms
from derive.series.engine.limits.tail import GROWTH, TailTerms
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.ring import Element
from derive.series.engine.special import hazard, logit_Phi, minus_log_Phi, phi, relative_hazard
from derive.series.evaluation.sides import (
    approximate,
    as_double,
    computable,
    exprel,
    in_doubles,
    logrel,
    mills,
    nested,
)
from derive.symbols import eta, sigma, v

_z, _level, _size = sympy.symbols("z level size", real=True)
# Newton's method comes down to the normal quantile from above, and this many steps reach a double.
_NEWTON_STEPS = 6


def _minus_log_tail(x: Expr) -> Expr:
    """-log Phi(-x), for an x that is not far below 0."""
    return x**2 / 2 + sympy.log(2 * sympy.pi) / 2 - sympy.log(mills(x))


def _minus_log_Phi(x: Expr) -> Expr:
    return sympy.Piecewise((-log1p(-normal_cdf(-x)), x > 0), (_minus_log_tail(-x), True))


def _relative_hazard(x: Expr) -> Expr:
    below = mills(-x) * normal_cdf(-x) * logrel(-normal_cdf(x))
    return 1 / sympy.Piecewise((mills(x) * _minus_log_tail(x), x > 0), (below, True))


def _cloglog_Phi(x: Expr) -> Expr:
    below = sympy.log(logrel(-normal_cdf(x))) - _minus_log_tail(-x)
    return sympy.Piecewise((sympy.log(_minus_log_tail(x)), x > 0), (below, True))


_STABLE = {
    relative_hazard: _relative_hazard,
    logit_Phi: lambda x: _minus_log_Phi(-x) - _minus_log_Phi(x),
    minus_log_Phi: _minus_log_Phi,
    hazard: lambda x: sympy.Piecewise((1 / mills(x), x > 0), (phi(x) / normal_cdf(-x), True)),
}
# For each link, a number with the sign of f - 1/2, then -log of the smaller of f and 1 - f.
_SMALLER_TAIL = {
    "logit": (eta, abs(eta) + log1p(sympy.exp(-abs(eta)))),
    "cloglog": (
        (_side := eta - sympy.log(sympy.log(2))),
        sympy.Piecewise((sympy.exp(eta), _side > 0), (-eta - sympy.log(exprel(-sympy.exp(eta))), True)),
    ),
}


def _improved(x: Expr) -> Expr:
    return x - (_minus_log_tail(x) - _level) * mills(x)


def stable_meaning(series: LimitTerms, i: int) -> Expr:
    """Return generator i as a function of v and, in the place of eta, the series' coordinate."""
    meaning = series.meaning(i).xreplace({sympy.log(minus_log_Phi(-eta)): _cloglog_Phi(eta)})
    for kind, form in _STABLE.items():
        meaning = meaning.replace(kind, form)
    if isinstance(series, TailTerms) and meaning.has(v) and not series.law.is_normal:
        return sympy.Piecewise((int(series.exponent(i) is not None), sympy.Eq(v, 0)), (meaning, True))
    return meaning


def _needs_quantile(series: LimitTerms) -> bool:
    return isinstance(series, SpreadTerms) and series.holds_eta and series.link.name in _SMALLER_TAIL


def coordinate(series: LimitTerms, context: mpmath.MPContext, x: Any, variance: Any) -> Any:
    if not _needs_quantile(series):
        return in_context((eta, v), series.coordinate)(context, x, variance)
    side, level = in_context((eta,), tuple(map(computable, _SMALLER_TAIL[series.link.name])))(context, x)
    improved, z = in_context((_z, _level), computable(_improved(_z))), context.sqrt(2 * level)
    for _ in range(_NEWTON_STEPS + context.prec.bit_length()):
        last, z = z, improved(context, z, level)
        if (z - last) ** 2 < context.eps:  # the next step would square this
            break
    return context.sign(side) * z


def _coordinate_steps(series: LimitTerms, as_exported: bool) -> list[Step]:
    if not _needs_quantile(series):
        return [(_z, series.coordinate)]
    side, level = _SMALLER_TAIL[series.link.name]
    steps: list[Step] = [(_level, in_doubles(level))]
    size = -sympy.Function("ndtri_exp")(-_level)
    if as_exported:  # not every language has a normal quantile
        size = sympy.sqrt(2 * _level)
        for guess in sympy.symbols(f"guess:{_NEWTON_STEPS}", real=True):
            steps.append((guess, size))
            size = in_doubles(_improved(guess))
    return [*steps, (_size, size), (_z, sympy.Piecewise((_size, side > 0), (-_size, side < 0), (0, True)))]


def limit_program(series: LimitTerms, as_exported: bool) -> Program:
    meanings = {i: stable_meaning(series, i) for i in series.used}
    constants = {i: approximate(x) for i, x in meanings.items() if x.is_number}
    names = {i: sympy.Symbol(f"part{i}") for i in meanings if i not in constants}
    steps = _coordinate_steps(series, as_exported)
    steps += [
        (name, in_doubles(in_exponentials(meanings[i])).xreplace({eta: _z})) for i, name in names.items()
    ]

    def polynomial(element: Element) -> Expr:
        return nested(list(element.top.subs(constants).terms()), names)

    def written(power: int, element: Element) -> Expr:
        if power and isinstance(series, TailTerms):
            return _in_one_exponential(series, power, exponents)
        below = sympy.Mul(*(polynomial(divisor) ** n for divisor, n in element.divisors))
        return polynomial(element) / below * series.unit(power).xreplace({sigma: sympy.sqrt(v)})

    exponents = {}
    for i in names:
        if (exponent := series.exponent(i)) is not None and not series.law.is_normal:
            at_zero = sympy.Piecewise((0, sympy.Eq(v, 0)), (in_exponentials(exponent), True))
            steps.append((exponent := sympy.Symbol(f"cumulant{i}"), at_zero))
        exponents[i] = exponent
    terms = [(sympy.Symbol(f"term{n}"), written(*pair)) for n, pair in enumerate(series.terms.items())]
    total = sympy.Add(*(name for name, _ in terms))
    if (end := series.largest_sd**2) < math.inf:
        total = sympy.Piecewise((total, v < end), (sympy.nan, True))
    return Program([*steps, *terms], total)


def _in_one_exponential(series: TailTerms, power: int, exponents: dict[int, Expr]) -> Expr:
    """Take out the largest monomial, to join exp(k eta): apart, they would overflow and underflow."""
    element, factor = series.term(power), sympy.S.One
    top, shift = element.top, series.toward.sign * power * eta
    shift -= sum(n * exponents[min(divisor.used)] for divisor, n in element.divisors)
    while series.law.is_normal:
        quotient, rest = divmod(top, (1 - series.field.generator(GROWTH)).top)
        if rest:
            break
        top, factor, shift = quotient, factor * expm1(-v), shift + v
    *others, (largest, first) = sorted(top.terms(), key=lambda term: term[0][::-1])

    def share(powers: tuple[int, ...]) -> Expr:
        return sympy.Add(*(int(n) * exponents[i] for i, n in enumerate(powers) if n))

    parts = (
        [as_double(number), sympy.exp(share(tuple(map(sub, powers, largest))))] for powers, number in others
    )
    rest = joined(sympy.Add, [as_double(first), *(joined(sympy.Mul, part) for part in parts)])
    return sympy.exp(shift + share(largest)) * factor * rest
