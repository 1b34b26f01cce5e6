"""The parts of a formula as written, and the rules on which of them may stand side by side."""

import re
from dataclasses import dataclass
from fractions import Fraction

from sympy import Expr, S

from derive.formula.reading.source import Source
from derive.symbols import p, sigma


@dataclass(frozen=True)
class Piece:
    """A part of a formula: its tree, its place in the text, and what the limits need to know of it."""

    tree: Expr
    start: int
    end: int
    # How it was written: "number", "name", "brackets", "braces", "call", "signed", "factorial", or, with
    # no brackets to end it, "open" (log x), "radical" (√x) or "exponential" (e^x).
    form: str = ""
    depth: int = 1
    size: int = 1
    # The product of the nested powers in it.
    power: int = 1
    constant: bool = False
    rational: Fraction | None = None
    # Whether it holds eta outside any function.
    bare_eta: bool = False


def check_implicit_product(source: Source, left: Piece, right: Piece, divided: bool) -> None:
    """Refuse a product with no sign that people read in two ways. `divided`: `left` is a divisor."""
    gap = re.sub(r"\\(left|[bB]igg?l?|!)", "", source.text[left.end : right.start])
    latex = source.is_latex
    written = source.text[right.start : right.end]
    problem = None
    if divided:
        problem = "Ambiguous: a/b c may mean (a/b) c or a/(b c). Add brackets or a *."
    elif written[0] in "0123456789." and (left.form == "number" or not (gap and (latex or "." in written))):
        problem = "An operator is missing before this number."
    elif "\n" in gap and not latex:
        problem = "An operator is missing between these lines."
    elif left.form == "open" and right.form not in ("open", "call"):
        problem = "Ambiguous: is this inside the function before it? Add brackets."
    elif left.form == "radical" and not gap:
        problem = "Ambiguous: is this under the root? Add brackets."
    elif left.form == "exponential" and not gap:
        problem = "Ambiguous: is this in the exponent? Add brackets."
    elif left.form == "name" and right.form == "brackets" and (latex or not gap):
        if left.tree in (p, sigma) and right.bare_eta:
            problem = "Ambiguous: a product or a function? Write a * or expit(...)."
        elif left.tree is S.Exp1:
            problem = "Ambiguous: write e^(...) or e*(...)."
    if problem:
        raise source.error(problem, right.start, right.end)


def check_reach(source: Source, left: Piece, divisor: Piece) -> None:
    """Refuse `tanh x/2` and `e^v/2`."""
    if left.form == "open" and divisor.form not in ("open", "call"):
        raise source.error(
            "Ambiguous: is this inside the function before it? Add brackets.", divisor.start, divisor.end
        )
    if left.form == "exponential" and divisor.form == "number":
        raise source.error("Ambiguous: is this in the exponent? Add brackets.", divisor.start, divisor.end)
