"""Finds variables in which r = f''/f' is rational, and stays so under d/d(eta)."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import sympy
from sympy.functions.elementary.hyperbolic import HyperbolicFunction

from derive.links import LARGEST_POWER, LINKS, Link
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


class Atoms:
    """Rewrites expressions as rational functions, with a new symbol for each part that is not one."""

    def __init__(self, source: sympy.Expr = sympy.S.One) -> None:
        self.symbols: dict[sympy.Expr, sympy.Symbol] = {}
        # exp(eta/2) and exp(-eta) must become powers of one variable, so find the common step first.
        multiples = defaultdict(list)
        for power in source.atoms(sympy.exp):
            for part, multiple in power.exp.expand().as_coefficients_dict().items():
                multiples[part].append(abs(multiple))
        steps = {part: sympy.gcd_list(found) for part, found in multiples.items()}
        self._steps = {
            part: step for part, step in steps.items() if max(multiples[part]) <= LARGEST_POWER * step
        }

    def rational(self, node: sympy.Expr) -> sympy.Expr:
        if node.is_Rational:
            return node
        constant, scaled = node.as_coeff_Add()
        scale, function = scaled.as_coeff_Mul()
        if constant and isinstance(function, sympy.erf | sympy.erfc):
            return scale * self._symbol(constant / scale + function)  # kept whole, as it cancels in a tail
        if node.is_Add or node.is_Mul:
            return node.func(*map(self.rational, node.args))
        if isinstance(node, sympy.exp) and node.has(eta):
            parts = node.exp.expand().as_coefficients_dict()
            return sympy.Mul(*(self._exponential(part, multiple) for part, multiple in parts.items()))
        if node.is_Pow:
            whole = sympy.floor(node.exp.as_coeff_Add()[0])
            root = 1 if whole == node.exp else self._symbol(node.base ** (node.exp - whole))
            return root * self.rational(node.base) ** whole if whole else root
        return self._symbol(node)

    def _exponential(self, part: sympy.Expr, multiple: sympy.Rational) -> sympy.Expr:
        step = sympy.gcd(self._steps.get(part, 0), multiple)
        step *= -1 if sympy.exp(-step * part) in self.symbols else 1
        return self._symbol(sympy.exp(step * part)) ** (multiple / step)

    def without_poles_at_zero(self, ratio: sympy.Expr) -> sympy.Expr:
        """Use exp(-eta) in place of exp(eta) where `ratio` would divide by the latter."""
        for atom, symbol in list(self.symbols.items()):
            if isinstance(atom, sympy.exp) and sympy.denom(ratio).subs(symbol, 0) == 0:
                self.symbols[1 / atom] = self.symbols.pop(atom)
                ratio = sympy.cancel(ratio.subs(symbol, 1 / symbol))
        return ratio

    def _symbol(self, atom: sympy.Expr) -> sympy.Symbol:
        return self.symbols.setdefault(atom, atom if atom.is_Symbol else sympy.Dummy())


def in_exponentials(expression: sympy.Expr) -> sympy.Expr:
    """Write tanh(eta), 2**eta and their like with exp."""
    return expression.replace(
        lambda node: isinstance(node, HyperbolicFunction) or (node.is_Pow and node.exp.has(eta)),
        lambda node: node.rewrite(sympy.exp),
    )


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
