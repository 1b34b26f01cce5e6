"""The quantities under the logit link, put together from the pieces of the law."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import sympy

from derive.algebra.terms import ZERO, Term, call, negated, plus, symbol
from derive.algebra.variables import ETA, SIGMA
from derive.approximation.chebyshev import Chebyshev
from derive.approximation.form import Draft, Form, InEtaAndV, choose, components, minus, share, weighted
from derive.approximation.pieces import LaplacePiece, LawPiece, NormalPiece, PointPiece, Scaled, UniformPiece
from derive.symbols import eta
from numeric.model import laws

M, D = symbol("M"), symbol("D")
_WHOLE_LAWS: dict[str, type[LawPiece]] = {
    "normal": NormalPiece,
    "laplace": LaplacePiece,
    "uniform": UniformPiece,
}
LAWS = (*_WHOLE_LAWS, "two-point", "discrete", "mixture")
Pieces = Sequence[tuple[Fraction, LawPiece]]


def form(quantity: str, law: laws.Law, tolerance: float) -> Form:
    pieces, sums = _pieces(law), Chebyshev.shortest(quantity, tolerance)
    shown, names = _abbreviated(pieces)
    formula, whole, where = _formulas(quantity, shown, sums)
    draft = Draft()
    parts = [_named(draft, x.tag, x.scaled(draft, sums, quantity == "slope")) for _, x in pieces]
    if len(parts) == 1:
        program = draft.program(_symmetric(quantity, draft, parts[0]))
    else:
        program = draft.program(_mixed(quantity, draft, pieces, parts))
    exact = Form(formula, whole, program, where | names)
    if all(x.is_exact for _, x in pieces):
        return exact
    return replace(exact, terms=sums.terms, bound=sums.bound(quantity), notes=pieces[0][1].notes)


def _formulas(quantity: str, pieces: Pieces, sums: Chebyshev) -> tuple[Term, Term, dict[Term, Term]]:
    """Return the formula to print, one that keeps its digits in both tails, and the meaning of M and D."""
    weights = sums.mean_weights
    mean = weighted((p * c, term) for p, x in pieces for c, term in x.mean(x.centre, weights))
    # Equal to 1 - mean, but it does not cancel.
    rest = weighted((p * c, term) for p, x in pieces for c, term in x.mean(minus(x.centre), weights))
    if quantity == "g":
        return call("logit", M), call("log", mean / rest), {M: mean}
    if quantity == "slope":
        weights = sums.density_weights
        density = weighted((p * c, term) for p, x in pieces for c, term in x.density(x.centre, weights))
        return D / (M * plus(1, negated(M))), density / (mean * rest), {M: mean, D: density}
    return (mean, mean, {}) if quantity == "m" else (rest, rest, {})


def _abbreviated(pieces: Pieces) -> tuple[Pieces, dict[Term, Term]]:
    """Name the centre and the sd of each normal component, since every term repeats them."""
    shown, names = [], dict[Term, Term]()
    for i, (probability, piece) in enumerate(pieces, 1):
        if len(pieces) > 1 and not piece.is_exact:
            centre, sd = symbol(f"x{i}"), symbol(f"s{i}")
            names |= {centre: piece.centre, sd: piece.sd}
            piece = replace(piece, centre=centre, sd=sd)
        shown.append((probability, piece))
    return shown, names


def _pieces(law: laws.Law) -> Pieces:
    if law.name in _WHOLE_LAWS:
        return [(Fraction(1), _WHOLE_LAWS[law.name](ETA, SIGMA))]
    return [
        (probability, (PointPiece if sd is ZERO else NormalPiece)(centre, sd, f"_{i}"))
        for i, (probability, centre, sd) in enumerate(components(law), 1)
    ]


def _named(draft: Draft, tag: str, part: Scaled) -> Scaled:
    return Scaled(draft.let(f"scale{tag}", part.scale), draft.let(f"mass{tag}", part.mass), part.density)


def _symmetric(quantity: str, draft: Draft, part: Scaled) -> sympy.Expr:
    smaller = sympy.exp(part.scale) * part.mass
    if quantity == "slope":
        return part.density / (part.mass * (1 - smaller))
    if quantity == "g":
        odds = draft.let("log_odds", part.scale + sympy.log(part.mass / (1 - smaller)))
        return choose(eta > 0, -odds, choose(eta < 0, odds, 0))
    return choose(eta > 0 if quantity == "m" else eta < 0, 1 - smaller, smaller)


def _mixed(quantity: str, draft: Draft, pieces: Pieces, parts: Sequence[Scaled]) -> sympy.Expr:
    weights = [sympy.Rational(probability) for probability, _ in pieces]

    def side(name: str, sign: int) -> tuple[sympy.Expr, sympy.Expr]:
        """Return the scale and the mass of the mean, or for sign -1 of its complement."""
        scales, masses = [], []
        for (_, piece), part in zip(pieces, parts, strict=True):
            is_larger = sign * InEtaAndV()(piece.centre) > 0
            scales.append(draft.let(f"{name}_scale{piece.tag}", choose(is_larger, 0, part.scale)))
            masses.append(choose(is_larger, 1 - sympy.exp(part.scale) * part.mass, part.mass))
        top = draft.largest(f"{name}_top", scales)
        shares = (
            p * share(scale, top) * mass for p, scale, mass in zip(weights, scales, masses, strict=True)
        )
        return top, draft.let(f"{name}_mass", sympy.Add(*shares))

    (mean_scale, mean), (rest_scale, rest) = side("mean", 1), side("rest", -1)
    if quantity == "slope":
        top = mean_scale + rest_scale
        shares = (p * share(part.scale, top) * part.density for p, part in zip(weights, parts, strict=True))
        return sympy.Add(*shares) / (mean * rest)
    if quantity == "g":
        return mean_scale - rest_scale + sympy.log(mean / rest)
    return sympy.exp(mean_scale) * mean if quantity == "m" else sympy.exp(rest_scale) * rest
