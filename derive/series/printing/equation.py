"""A series as a person would write it, in text and in LaTeX.

The polynomials are printed straight from FLINT: SymPy's printers would take minutes at order 300.
"""

import re
from collections.abc import Iterator

import sympy
from flint import fmpq

from derive.latex import latex
from derive.series.engine.terms import Terms
from derive.series.printing.factored import Writer
from derive.symbols import eta, sigma, v
from numeric.progress import progress

# A notebook shows this many orders and then dots: a browser cannot typeset megabytes.
LONGEST_DISPLAYED = 20
_ENDS_IN_EXPONENT = re.compile(r"(\^|\*\*)(\w+|\([^()]*\))$")


class Text:
    slope_in_x = "dg/dx"
    comment = "#"
    dots = "..."
    caret = "^"

    def expression(self, expression: sympy.Expr) -> str:
        return str(expression).replace("**", self.caret)

    def atom(self, expression: sympy.Expr) -> str:
        written = self.expression(expression)
        return self.group(written) if expression.is_Add or expression.is_Mul else written

    def group(self, written: str) -> str:
        return f"({written})"

    def power(self, base: str, exponent: int) -> str:
        return f"{self.group(base) if _ENDS_IN_EXPONENT.search(base) else base}{self.caret}{exponent}"

    def product(self, number: fmpq, above: list[str], below: list[str]) -> str:
        top = [str(abs(number.p))] * (abs(number.p) != 1 or not above) + above
        bottom = [str(number.q)] * (number.q != 1) + below
        return "-" * (number < 0) + self.fraction(top, bottom)

    def fraction(self, top: list[str], bottom: list[str]) -> str:
        divisor = "*".join(bottom)
        return "*".join(top) + (f"/({divisor})" if len(bottom) > 1 else f"/{divisor}" if bottom else "")

    def sum(self, terms: list[str]) -> str:
        return self.group(" ".join([terms[0], *map(_signed, terms[1:])]))

    def remainder(self, size: sympy.Expr, letter: str = "O") -> str:
        return letter + self.group(self.expression(size))

    def lines(self, name: str, terms: list[str], legend: list[str]) -> str:
        rows = [f"{name} = {terms[0]}", *(f"{' ' * len(name)} {_signed(term)}" for term in terms[1:])]
        return "\n".join(rows + [f"where {', '.join(legend)}"] * bool(legend))


class PythonText(Text):
    """Text that SymPy and Python read."""

    caret = "**"


class Latex(Text):
    slope_in_x = r"\frac{dg}{dx}"
    comment = "%"
    dots = r"\cdots"

    def expression(self, expression: sympy.Expr) -> str:
        return latex(expression)

    def group(self, written: str) -> str:
        return rf"\left({written}\right)"

    def power(self, base: str, exponent: int) -> str:
        simple = base.endswith(r"\right)") or not ("^" in base or base.startswith(r"\sqrt"))
        return f"{base if simple else self.group(base)}^{{{exponent}}}"

    def fraction(self, top: list[str], bottom: list[str]) -> str:
        if len(bottom) == 1 and bottom[0].isdigit():  # a long numerator reads better outside the fraction
            number, *rest = top if top[0].isdigit() else ["1", *top]
            return " ".join([rf"\frac{{{number}}}{{{bottom[0]}}}", *rest])
        return rf"\frac{{{' '.join(top)}}}{{{' '.join(bottom)}}}" if bottom else " ".join(top)

    def lines(self, name: str, terms: list[str], legend: list[str]) -> str:
        rows = [f"{name} &= {terms[0]}", *(rf"&\quad {_signed(term)}" for term in terms[1:])]
        rows += [r"&\text{where } " + r",\quad ".join(legend)] * bool(legend)
        return "\n".join([r"\begin{aligned}", " \\\\\n".join(rows), r"\end{aligned}"])


def _signed(term: str) -> str:
    return f"- {term[1:].lstrip()}" if term.startswith("-") else f"+ {term}"


def equation(series: Terms, notation: Text, longest: int | None = None) -> str:
    """Write the whole series, or its first `longest` orders, with its remainder and its abbreviations."""
    terms = written_terms(series, notation, longest)
    name = "g'" if series.quantity == "slope" else series.quantity
    return notation.lines(name, [*terms, _remainder(series, notation)], legend(series, notation))


def _remainder(series: Terms, notation: Text) -> str:
    order = series.order
    if order == series.law.last_order:  # the moment that would bound it by the next power is infinite
        return notation.remainder(v**order, "o")
    return notation.remainder(
        v ** (order + 1) if series.law.symmetric or not order else sigma ** (2 * order + 1)
    )


def written_terms(series: Terms, notation: Text, longest: int | None = None) -> list[str]:
    """Write the terms that are not 0, each with its power of v or sigma."""
    names = _names(series)
    shown = {value: name for value, name in zip(series.ring.values, names, strict=True) if value.has(eta)}
    found = series.ring.link
    mean, density = series.link.named or (found.mean.xreplace(shown), found.density.xreplace(shown))
    start = mean if series.quantity == "m" else series.start
    written = [notation.expression(start)] if start else []
    writer = Writer(series.ring, notation, names)
    written += [term for _, term in _coefficients(series, writer, density, with_spread=True, longest=longest)]
    return written + [notation.dots] * (longest is not None and longest < series.order)


def _coefficients(
    series: Terms, writer: Writer, density: sympy.Expr, *, with_spread: bool, longest: int | None = None
) -> Iterator[tuple[int, str]]:
    powers = [j for j in series.expansion.powers if longest is None or j <= 2 * longest]
    for term in map(series.term, progress(powers, "writing")):
        if term.numerator:
            spread = v ** (term.power // 2) if series.law.symmetric else sigma**term.power
            others = (series.law.unit**term.power, spread if with_spread else sympy.S.One)
            factor = density if series.quantity == "m" else sympy.S.One
            yield term.power, writer.quotient(term.numerator, term.weight, factor, *others)


def sigma_coefficients(series: Terms) -> list[str]:
    """Write the factor of each power of sigma, without abbreviations other than p."""
    notation, found = PythonText(), series.ring.link
    writer = Writer(series.ring, notation, series.values_in_p)
    written = dict(_coefficients(series, writer, found.density, with_spread=False))
    written.setdefault(0, notation.expression(found.mean if series.quantity == "m" else series.start))
    return [written.get(j, "0") for j in range(2 * series.order + 1)]


def _names(series: Terms) -> list[sympy.Expr]:
    """Call the link's functions w (or w_1, w_2, ...); symbols and constants stand for themselves."""
    pairs = list(zip(series.ring.symbols, series.ring.values, strict=True))
    unnamed = [symbol for symbol, value in pairs if symbol.is_Dummy and value.has(eta)]
    letter = "w" + "w" * any(s.name.startswith("w") for s in sympy.Tuple(*series.ring.values).free_symbols)
    given = {
        s: sympy.Symbol(f"{letter}_{i}" if len(unnamed) > 1 else letter) for i, s in enumerate(unnamed, 1)
    }
    return [given.get(symbol, value if symbol.is_Dummy else symbol) for symbol, value in pairs]


def legend(series: Terms, notation: Text) -> list[str]:
    return [
        f"{notation.expression(name)} = {notation.expression(value)}"
        for name, value in zip(_names(series), series.values, strict=True)
        if name != value
    ]
