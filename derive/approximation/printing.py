"""A closed form as text that `derive check` reads back, and as LaTeX."""

from collections.abc import Sequence

import sympy

from derive.algebra.conversion import InSymPy
from derive.algebra.terms import Term, uses
from derive.approximation.form import Form, without_half_means
from derive.latex import latex
from derive.reading.printer import opposite, show

_HALF_MEAN = r"H_k(x, s) &= e^{k x + k^2 s^2/2} \, \Phi(-x/s - k s)"
_LONGEST_LINE = 80
_NAMED = ("Phi", "expit", "logit", "softplus")


def _summands(term: Term) -> list[tuple[str, Term]]:
    """Split a long sum into signs and parts, one for each line."""
    is_long = term.head == "+" and len(show(term)) > _LONGEST_LINE
    return _signed(term.args if is_long else [term])


def _signed(parts: Sequence[Term]) -> list[tuple[str, Term]]:
    first, *others = parts
    return [("", first), *(("-", x) if (x := opposite(part)) else ("+", part) for part in others)]


def text(name: str, form: Form) -> str:
    lines = []
    for left, right in [(name, form.formula), *((f"where {x}", value) for x, value in form.where.items())]:
        (_, first), *others = _summands(without_half_means(right))
        # The brackets tell R and Python, as well as `derive check`, that the sum goes on.
        rows = [f"    {sign} {show(part)}" for sign, part in others]
        lines += [f"{left} = (", f"    {show(first)}", *rows, ")"] if rows else [f"{left} = {show(first)}"]
    return "\n".join(lines)


class _AsPrinted(InSymPy):
    def apply(self, name: str, *values: sympy.Expr) -> sympy.Expr:
        if name == "H":
            return sympy.Function(f"H_{values[0]}")(*values[1:])
        return sympy.Function(name)(*values) if name in _NAMED else super().apply(name, *values)


def _in_latex(term: Term) -> str:
    """SymPy would spread a weight over the bracket that it multiplies, and reorder that."""
    if term.head == "*" and term.args[0].rational and len(term.args) == 2 and term.args[1].head == "+":
        weight, bracket = term.args
        parts = " ".join(f"{sign} {_in_latex(part)}" for sign, part in _signed(bracket.args))
        return rf"{_in_latex(weight)} \left({parts.strip()}\right)"
    return latex(_AsPrinted()(term))


def in_latex(name: str, form: Form) -> str:
    equations = [(name, r"\approx" if form.bound else "=", form.formula)]
    equations += [(_in_latex(x), "=", value) for x, value in form.where.items()]
    lines = []
    for left, relation, right in equations:
        (_, first), *others = _summands(right)
        lines += [f"{left} &{relation} {_in_latex(first)}"]
        lines += [rf"&\quad {sign} {_in_latex(part)}" for sign, part in others]
    lines += [_HALF_MEAN] * uses(form.whole, ["H"])
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
