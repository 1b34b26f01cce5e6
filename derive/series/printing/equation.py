"""A series as a person would write it, in text and in LaTeX.

The polynomials are printed straight from FLINT: SymPy's printers would take minutes at order 300.
"""

import re

import sympy
from flint import fmpq

from derive.latex import latex
from derive.quantity.names import NAMED
from derive.series.engine.limits.closed import ClosedTerms
from derive.series.engine.limits.terms import LimitTerms
from derive.series.engine.special import expit, plain, softplus
from derive.series.engine.terms import Terms
from derive.series.printing.factored import Writer
from derive.symbols import eta, p
from numeric.latex import latex_text
from numeric.progress import progress

# A notebook shows this many orders and then dots: a browser cannot typeset megabytes.
LONGEST_DISPLAYED = 20
# A bare gamma could be anything to a reader.
_READABLE = {sympy.EulerGamma: -sympy.polygamma(0, 1, evaluate=False)}
_WIDEST_MARGIN = 12
_ENDS_IN_EXPONENT = re.compile(r"(\^|\*\*)(\w+|\([^()]*\))$")


class Text:
    slope_in_x = "dg/dx"
    comment = "#"
    dots = "..."
    caret = "^"

    def name(self, label: str) -> str:
        return label

    def expression(self, expression: sympy.Expr) -> str:
        return str(expression).replace("**", self.caret)

    def atom(self, expression: sympy.Expr) -> str:
        written = self.expression(expression)
        is_quotient = expression.is_Pow and expression.exp.could_extract_minus_sign()
        return self.group(written) if expression.is_Add or expression.is_Mul or is_quotient else written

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
        margin = " " * (len(name) if len(name) <= _WIDEST_MARGIN else 1)
        rows = [f"{name} = {terms[0]}", *(f"{margin} {_signed(term)}" for term in terms[1:])]
        return "\n".join(rows + [f"where {', '.join(legend)}"] * bool(legend))


class PythonText(Text):
    """Text that SymPy and Python read."""

    caret = "**"


class Latex(Text):
    slope_in_x = r"\frac{dg}{dx}"
    comment = "%"
    dots = r"\cdots"

    def name(self, label: str) -> str:
        return label if re.fullmatch("[a-z]'?", label) else rf"\text{{{latex_text(label)}}}"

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
    quantity = series.quantity
    name = notation.name(NAMED[quantity.name].shown if quantity.name else " ".join(quantity.label.split()))
    if remainder := series.remainder:
        terms.append(notation.remainder(remainder[1], remainder[0]))
    return notation.lines(name, terms, legend(series, notation))


def written_terms(series: Terms, notation: Text, longest: int | None = None) -> list[str]:
    """Write the terms that are not 0, each with its power of v or sigma."""
    if isinstance(series, ClosedTerms):
        return [notation.expression(series.form)]
    names = _abbreviations(series)
    writer = Writer(series, notation, lambda _, i: _shown(series.field.meanings[i].xreplace(names)))
    written = []
    for power, term in progress(series.terms.items(), "writing"):
        if not power and not series.in_v:
            first, *rest = writer.summands(term)
            written.append(" ".join([first, *map(_signed, rest)]))
        elif longest is None or power <= series.toward.stride * longest:
            written.append(writer.quotient(*series.split(power)))
    return written + [notation.dots] * (longest is not None and longest < series.order)


def in_p(series: Terms, i: int) -> sympy.Expr:
    """Return what a generator stands for, with no abbreviation other than p."""
    if isinstance(series, LimitTerms):
        return series.value(i)
    return plain(series.meaning(i).xreplace({expit(eta): p}))


def sigma_coefficients(series: Terms) -> list[str]:
    """Write the factor of each power of sigma, as text that SymPy reads."""
    writer = Writer(series, PythonText(), in_p)
    written = {power: writer.quotient(term) for power, term in progress(series.terms.items(), "writing")}
    return [written.get(j, "0") for j in range(series.first_power, series.toward.stride * series.order + 1)]


def _shown(meaning: sympy.Expr) -> sympy.Expr:
    return plain(meaning, (expit, softplus))


def _abbreviations(series: Terms) -> dict[sympy.Expr, sympy.Symbol]:
    """Call expit(eta) p, expit elsewhere p_1, p_2, ..., and exponentials of eta w (or w_1, w_2, ...)."""
    if isinstance(series, LimitTerms):
        return series.abbreviations
    meanings = sympy.Tuple(*(series.field.meanings[i] for i in series.used))
    inner = [x for x in series.field.meanings if x.has(eta) and meanings.has(x)]
    others = [x for x in inner if isinstance(x, expit) and x != expit(eta)]
    powers = [x for x in inner if isinstance(x, sympy.exp) and x.exp.is_polynomial(eta)]
    names = {expit(eta): p} if expit(eta) in inner else {}
    for letter, group in (("p", others), ("w", powers)):
        numbered = letter == "p" or len(group) > 1
        while any(re.fullmatch(rf"{letter}(_?\d+)?", x.name) for x in meanings.free_symbols):
            letter += letter[0]
        names |= {x: sympy.Symbol(f"{letter}_{i}" if numbered else letter) for i, x in enumerate(group, 1)}
    return names


def legend(series: Terms, notation: Text) -> list[str]:
    if isinstance(series, LimitTerms):
        pairs = [(name, value.xreplace(_READABLE)) for name, value in series.legend]
    else:
        pairs = [(name, _shown(meaning)) for meaning, name in _abbreviations(series).items()]
        pairs += [(series.field.meanings[i], series.meaning(i)) for i in series.used]
    return [f"{notation.expression(x)} = {notation.expression(value)}" for x, value in pairs if x != value]
