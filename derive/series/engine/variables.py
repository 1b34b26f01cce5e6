"""Finds variables in which r = f''/f' is rational, and stays so under d/d(eta)."""

from dataclasses import dataclass
from functools import lru_cache

import sympy

from derive.floating.tails import Atoms, in_exponentials
from derive.model.links import LINKS, Link
from derive.symbols import eta, p
from numeric.errors import InputError

MOST_VARIABLES = 12
_CORNERS = (sympy.Abs, sympy.sign, sympy.Piecewise, sympy.Max, sympy.Min, sympy.Heaviside, sympy.floor)


@dataclass(frozen=True)
class LinkVariables:
    """Each variable's value in eta and its derivative (0 for a constant), and r in those variables.

    `mean` and `density` are f and f' as a series shows them.
    """

    values: dict[sympy.Symbol, sympy.Expr]
    rates: dict[sympy.Symbol, sympy.Expr]
    ratio: sympy.Expr
    mean: sympy.Expr
    density: sympy.Expr


@lru_cache(maxsize=64)
def link_variables(link: Link) -> LinkVariables:
    if link == LINKS["logit"]:
        # The search below would find exp(eta). The literature writes p, which also clears the denominators.
        return LinkVariables({p: link.inverse}, {p: p * (1 - p)}, 1 - 2 * p, p, p * (1 - p))
    if link.inverse.has(*_CORNERS):
        raise InputError(f"A series needs a smooth inverse link, and {link.inverse!s:.60} may have a corner.")
    density = link.derivative
    if density == 0:
        raise InputError(f"The inverse link {link.inverse!s:.60} is constant.")
    exponential = in_exponentials(density)
    atoms = Atoms(exponential)
    ratio = sympy.cancel(atoms.rational(exponential.diff(eta)) / atoms.rational(exponential))
    ratio = atoms.without_poles_at_zero(ratio)
    values, rates = _close(atoms, ratio)
    if not any(rates.values()):
        values[eta], rates[eta] = eta, sympy.S.One
    return LinkVariables(values, rates, ratio, link.inverse, density)


def _close(atoms: Atoms, ratio: sympy.Expr) -> tuple[dict, dict]:
    """Differentiate the variables of `ratio`, then those that this brings in, until no new one appears."""
    values: dict[sympy.Symbol, sympy.Expr] = {}
    rates: dict[sympy.Symbol, sympy.Expr] = {}
    needed = set(ratio.free_symbols)
    while pending := [(atom, name) for atom, name in atoms.symbols.items() if name in needed - set(values)]:
        for atom, symbol in pending:
            values[symbol] = atom
            rates[symbol] = sympy.cancel(atoms.rational(in_exponentials(atom.diff(eta))))
            needed |= rates[symbol].free_symbols
        if len(needed) > MOST_VARIABLES:
            raise InputError(
                f"This link's derivatives need more than {MOST_VARIABLES} distinct functions and constants."
            )
    return values, rates
