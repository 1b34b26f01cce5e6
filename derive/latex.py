"""SymPy expressions in LaTeX. SymPy's own printer passes a name such as `\\input{x}` through as markup."""

import re

import sympy
from sympy.printing.latex import LatexPrinter

from numeric.latex import GREEK, latex_text

_GREEK_COMMAND = re.compile(rf"\\({'|'.join(GREEK.values())})(?![A-Za-z])")
_BRACED_SUBSCRIPT = re.compile(r"_\{(\w[\w,]*)\}")
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9,]+)*")


def latex(expression: sympy.Basic) -> str:
    r"""Return `expression` in LaTeX. A name stays text unless it is letters and digits, with subscripts.

    >>> print(latex(sympy.Symbol("beta_1") * sympy.Symbol("50%")))
    \text{50\%} \beta_{1}
    """
    return _EscapingPrinter().doprint(expression)


def _plain(name: str) -> str | None:
    """Return the name as SymPy spells it (β and \\beta are beta), or None if it is not a plain one."""
    spelled = GREEK.get(name[:1], name[:1]) + _BRACED_SUBSCRIPT.sub(r"_\1", name[1:])
    spelled = spelled[1:] if _GREEK_COMMAND.match(spelled) else spelled
    return spelled if _PLAIN_NAME.fullmatch(spelled) else None


class _EscapingPrinter(LatexPrinter):
    def _deal_with_super_sub(self, string: str, style: str = "plain") -> str:
        plain = _plain(string)
        return super()._deal_with_super_sub(plain, style) if plain else rf"\text{{{latex_text(string)}}}"

    def _hprint_Function(self, func: str) -> str:
        plain = _plain(func)
        return super()._hprint_Function(plain) if plain else self._deal_with_super_sub(func)

    def _print_polygamma(self, node: sympy.polygamma, exp: str | None = None) -> str:
        written = rf"\psi^{{({node.args[0]})}}\left({self._print(node.args[1])}\right)"
        return rf"\left({written}\right)^{{{exp}}}" if exp else written
