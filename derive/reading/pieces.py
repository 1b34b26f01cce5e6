"""The parts of a formula as written, and the rules on which of them may stand side by side."""

import re
from dataclasses import dataclass
from fractions import Fraction

from derive.algebra.terms import ONE, PI, Term, negated, raised, times
from derive.algebra.variables import ETA, SIGMA, P, Q
from derive.reading.printer import opposite
from derive.reading.source import Source
from derive.reading.vocabulary import EULER


@dataclass(frozen=True)
class Piece:
    """A part of a formula: its tree, its place in the text, and what the limits need to know of it."""

    tree: Term
    start: int
    end: int
    # How it was written: "number", "name", "brackets", "braces", "call", "signed", "factorial", or, with
    # no brackets to end it, "open" (log x), "radical" (√x), "exponential" (e^x), "first power" (x^1)
    # or "power".
    form: str = ""
    depth: int = 1
    size: int = 1
    # The product of the nested powers in it.
    power: int = 1
    constant: bool = False
    rational: Fraction | None = None
    # The variables and named quantities that it holds outside any function.
    bare: frozenset[Term] = frozenset()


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
    elif re.search(r"\s|quad", gap) and re.fullmatch(r"\(([1-9]\d?|[1-9]\.\d\d?)\)", written):
        problem = "Ambiguous: a factor or an equation number? Write a * or leave it out."
    elif left.form == "open" and right.form not in ("open", "call"):
        problem = "Ambiguous: is this inside the function before it? Add brackets."
    elif left.form == "radical" and not gap:
        problem = "Ambiguous: is this under the root? Add brackets."
    elif left.form == "exponential" and not gap:
        problem = "Ambiguous: is this in the exponent? Add brackets."
    elif written.startswith(("(", "[", r"\{")) and (latex or not gap):
        if left.form == "name" and re.match(r"\[\d+\]", written):
            problem = "Ambiguous: a factor or an index? Write a * or leave it out."
        elif _may_be_a_call(left, right):
            problem = "Ambiguous: a product or a function? Write a *, or a function such as expit or exp."
    if problem:
        raise source.error(problem, right.start, right.end)


def _may_be_a_call(left: Piece, right: Piece) -> bool:
    """Tell σ(η/2), σ⁻¹(p), π(η), E(p) and u(v), for a name u that varies, from products such as p(1 - p)."""
    name = opposite(left.tree) or left.tree
    if left.form != "name":
        return name == raised(SIGMA, -1) and left.form != "brackets"
    inside = without_whole_power(right.tree)
    if inside.head == "symbol" and (name is PI or not left.constant):
        return True
    return name is EULER or (name in (P, Q, SIGMA) and ETA in right.bare)


def without_whole_power(term: Term) -> Term:
    return term.args[0] if term.head == "^" and term.args[1].integer is not None else term


def check_operator(source: Source, left: Piece, right: Piece, divides: bool) -> None:
    """Refuse `tanh x/2`, `e^v/2`, `x^1/2`, and `1·702`, whose dot may be a decimal point."""
    problem = None
    if not divides:
        written = source.text[left.start : right.end] if left.rational and right.form == "number" else ""
        if re.fullmatch(r"-?\d+(·|\\cdot)\d+", written):
            problem = "Ambiguous: a product or a decimal point? Write a * or a full stop."
    elif left.form == "open" and right.form not in ("open", "call"):
        problem = "Ambiguous: is this inside the function before it? Add brackets."
    elif left.form in ("exponential", "first power") and right.form == "number":
        problem = "Ambiguous: is this in the exponent? Add brackets."
    if problem:
        raise source.error(problem, right.start, right.end)


def check_sum(source: Source, left: Piece, right: Piece) -> None:
    """Refuse `√1+v`, whose bar was lost in copying, and `1 - π`, where π must be a probability."""
    if re.search(r"(√|\b(sqrt|log|ln) )\s*1$", source.text[max(left.start, left.end - 12) : left.end]):
        raise source.error(
            "Ambiguous: is this inside the function before it? Add brackets.", right.start, right.end
        )
    if left.tree is ONE and right.tree in (negated(PI), negated(times(2, PI))):
        message = "Ambiguous: is pi a probability here? Say so with --where pi=p, or write -pi + 1."
        raise source.error(message, right.start, right.end)
