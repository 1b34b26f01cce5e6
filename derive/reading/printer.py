"""Prints a term as it was written, with every product and bracket explicit."""

from decimal import Context
from fractions import Fraction

from derive.algebra.terms import Term, number

SUM, PRODUCT, POWER, ATOM = range(4)
_SHOWN = {"slope": "g'", "link": "f^-1"}


def show(term: Term) -> str:
    """Return text that reads back as the same formula."""
    return _show(term, SUM)


def _show(term: Term, context: int) -> str:
    binding, head, arguments = ATOM, term.head, term.args
    if head == "number":
        text = _number(term.value)
        binding = SUM if term.value < 0 else PRODUCT if "/" in text else ATOM
    elif head == "+":
        text, binding = _show(arguments[0], SUM), SUM
        for part in arguments[1:]:
            flipped = opposite(part)
            text += f" + {_show(part, PRODUCT)}" if flipped is None else f" - {_show(flipped, PRODUCT)}"
    elif (flipped := opposite(term)) is not None:
        text, binding = f"-{_show(flipped, PRODUCT)}", SUM
    elif head == "*" or _is_reciprocal(term):
        text, binding = "", PRODUCT
        for factor in arguments if head == "*" else [term]:
            if _is_reciprocal(factor):
                text = f"{text or 1}/{_show(factor.args[0], POWER)}"
            elif text:
                text += f"*{_show(factor, POWER)}"
            else:
                text = _show(factor, SUM if context == SUM and factor.head == "*" else PRODUCT)
    elif head == "^":
        text, binding = f"{_show(arguments[0], ATOM)}**{_show(arguments[1], ATOM)}", POWER
    elif head == "E":
        text = f"E[{show(arguments[0])}]"
    elif head == "f":
        order = int(arguments[1].value)
        marks = "'" * order if order < 4 else f"^({order})"
        text = f"f{marks}({show(arguments[0])})"
    elif arguments:
        text = f"{_SHOWN.get(head, head)}({', '.join(map(show, arguments))})"
    else:
        text = repr(term)
    return f"({text})" if binding < context else text


def _is_reciprocal(term: Term) -> bool:
    return term.head == "^" and term.args[1].integer == -1


def opposite(term: Term) -> Term | None:
    """Return x if the term is -x."""
    if term.head == "number" and term.value < 0:
        return number(-term.value)
    if term.head == "*" and len(term.args) == 2 and term.args[0].integer == -1:
        return term.args[1]
    return None


def _number(value: Fraction) -> str:
    """Show a number as a decimal where that is exact."""
    above, below = value.as_integer_ratio()
    length = below.bit_length()
    if below == 1 or 10**length % below:
        return str(value)
    return format(Context(prec=length + above.bit_length()).divide(above, below), "g")
