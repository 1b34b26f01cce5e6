"""Writes checked theorems as an appendix, in Markdown or LaTeX."""

import re
import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from derive.proof.door import declarations
from derive.proof.kernel.lemmas import LEMMAS
from derive.proof.kernel.statement import Citation, Use
from derive.proof.language import INVERSE, At, Defined, E, Integrable, Link, Remainder, Varies
from derive.proof.loader import Topic
from derive.proof.proving import prove
from derive.proof.theorem import Theorem
from numeric.arguments import one_of
from numeric.latex import GREEK, latex_text

# A part of a formula that prints longer than this is given a name, so that lines fit the page.
LONGEST = 80
NOTATION: dict[type[sympy.Basic], str] = {
    E: r"\operatorname{E}\left[%s\right]",
    At: r"\left.%s\right|_{%s = %s}",
    Remainder: r"%s = O\left(%s^{%s}\right)",
    Defined: r"%s \text{ exists}",
    Varies: r"%s \text{ is not constant}",
    Integrable: r"\operatorname{E}\left|%s\right| < \infty",
}


@dataclass(frozen=True)
class Style:
    """Templates for `%`, each of which takes one string."""

    text: Callable[[str], str]
    document: str
    section: str
    heading: str
    label: str
    inline: str
    display: str


def _markdown_text(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>$#|&~]", r"\\\g<0>", " ".join(words.split()))


STYLES = {
    "markdown": Style(_markdown_text, "# Proofs\n\n%s\n", "## %s", "### %s", "**%s**", "$%s$", "$$\n%s\n$$"),
    "latex": Style(
        latex_text,
        "\\documentclass{article}\n\\usepackage[margin=2cm]{geometry}\n\\usepackage{amsmath,amssymb}\n"
        "\\setlength{\\parskip}{3pt}\n\\begin{document}\n\\raggedright\n\n%s\n\n\\end{document}\n",
        r"\section{%s}",
        r"\subsection*{%s}",
        r"\textbf{%s}",
        "$%s$",
        # Unlike a display, this breaks across lines.
        "\\begin{center}\n$\\displaystyle %s$\n\\end{center}",
    ),
}


def write(topics: Sequence[Topic], style: str = "markdown") -> str:
    r"""Check the theorems, and return them with their verdicts as a "markdown" or "latex" document.

    >>> from derive.proof import load
    >>> "### variance\\_identity" in write(load()[:2])
    True
    """
    templates = STYLES[one_of("format", style, STYLES)]
    return templates.document % "\n\n".join(_blocks(topics, templates))


def _blocks(topics: Sequence[Topic], style: Style) -> Iterator[str]:
    used: set[str] = set()
    for topic in topics:
        title, _, introduction = topic.about.strip().partition("\n")
        yield style.section % style.text(title.rstrip(".") or topic.path.stem)
        yield from filter(None, map(style.text, introduction.split("\n\n")))
        for theorem in topic.theorems:
            used.update(prove(theorem).lemmas)
            yield from filter(None, _theorem(theorem, style))
    if used:
        yield style.section % "Standard lemmas"
        for name in filter(used.__contains__, LEMMAS):
            title = style.label % style.text(f"{name[0].upper()}{name[1:]}.")
            yield f"{title} {style.text(LEMMAS[name][0])}"


def _theorem(theorem: Theorem, style: Style) -> Iterator[str]:
    result, printer = prove(theorem), TheoremPrinter()
    formulas = [each for each in (*theorem.assume, *theorem.claims) if isinstance(each, sympy.Basic)]
    yield style.heading % style.text(f"{theorem.name} ({theorem.case})" if theorem.case else theorem.name)
    yield style.text(str(theorem.about))
    symbols = sorted(sympy.Tuple(*formulas).atoms(sympy.Symbol), key=str)
    if assumptions := [*(fact for x in symbols for fact in declarations(x)), *theorem.assume]:
        listed = ", ".join(style.inline % printer.formula(each) for each in assumptions)
        yield f"{style.label % 'Assume'} {listed}."
    yield style.label % "Claim."
    yield from (style.display % printer.formula(claim) for claim in theorem.claims)
    for number, step in enumerate(theorem.steps, start=1):
        yield f"{style.label % f'Step {number}.'} {_step(step, style, printer)}"
    if printer.names:
        yield "Here"
        yield from (style.display % f"{name} = {printed}" for printed, name in printer.names.items())
    if result.status == "proved":
        rests = f" It rests on {'; '.join(result.lemmas)}." if result.lemmas else ""
        means = "the steps" if theorem.steps else "the definitions and assumptions"
        yield f"{style.label % 'Proved.'} The checker derived the claim from {means}.{rests}"
    else:
        yield f"{style.label % f'{result.status.capitalize()}:'} {style.text(result.explanation)}."


def _step(step: Any, style: Style, printer: "TheoremPrinter") -> str:
    step = Use(step) if isinstance(step, Theorem) else step
    if isinstance(step, Citation):
        arguments = ", ".join(style.inline % printer.formula(each) for each in step.arguments)
        return f"By {style.text(step.name)}, applied to {arguments}."
    if not isinstance(step, Use):
        return f"It follows that {style.inline % printer.formula(step)}."
    source = style.text(step.source.name) if isinstance(step.source, Theorem) else "the assumption"
    values = [style.inline % f"{printer.formula(old)} := {printer.formula(new)}" for old, new in step.values]
    return f"By {source}{', with ' * bool(values)}{', '.join(values)}."


class TheoremPrinter(LatexPrinter):
    """Prints the terms of one theorem, and gathers in `names` those that it has abbreviated."""

    def __init__(self) -> None:
        super().__init__({"ln_notation": True})
        self.names: dict[str, str] = {}

    def formula(self, node: Any) -> str:
        if isinstance(node, Link):
            return _name(node.name)
        if isinstance(node, float):
            return repr(node)
        return self.doprint(node) if isinstance(node, sympy.Basic | int) else _name(repr(node))

    def _print(self, node: Any, **options: Any) -> str:
        printed = super()._print(node, **options)
        if not isinstance(node, sympy.Expr) or options:
            return printed
        if _width(printed) <= LONGEST:
            return self.names.get(printed, printed)
        if not node.is_Mul:
            return self._abbreviate(printed)
        # A name in place of a product would lose its sign, so its sums are named instead.
        for base, _ in (factor.as_base_exp() for factor in node.args):
            if base.is_Add and _width(inner := super()._print(base)) > LONGEST / 4:
                self._abbreviate(inner)
        return super()._print(node)

    def _abbreviate(self, printed: str) -> str:
        return self.names.setdefault(printed, rf"\mathcal{{T}}_{{{len(self.names) + 1}}}")

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        # SymPy's own way reads xscr or xprime as markup, which may not compile.
        if not (parts := re.fullmatch(r"([A-Za-z]+)(?:_?([0-9]+)|_([A-Za-z0-9]+))", symbol.name)):
            return _name(symbol.name)
        return f"{_name(parts[1])}_{{{parts[2] or _name(parts[3])}}}"

    _print_Dummy = _print_Random = _print_Normal = _print_Symbol

    def _print_AppliedUndef(self, node: sympy.Basic, exp: str = "") -> str:
        power = f"^{{{exp}}}" if exp else ""
        return rf"{_name(node.func.__name__)}\left({', '.join(map(self._print, node.args))}\right){power}"

    def _print_Basic(self, node: sympy.Basic) -> str:
        for kind, template in NOTATION.items():
            if isinstance(node, kind):
                return template % tuple(map(self._print, node.args))
        return super()._print_Basic(node)

    def _print_Linked(self, node: sympy.Basic) -> str:
        link, order, x = node.args
        mark = "^{-1}" if order == INVERSE else "'" * order if order < 4 else f"^{{({order})}}"
        head = (
            r"\operatorname{logit}" if (link.name, order) == ("expit", INVERSE) else _name(link.name) + mark
        )
        return rf"\mathop{{{{}}{head}}}\left({self._print(x)}\right)"

    def _print_ForAll(self, node: sympy.Basic) -> str:
        return rf"\forall {', '.join(map(self._print, node.args[0]))}\colon {self._print(node.args[1])}"


def _name(name: str) -> str:
    """A name in mathematics. It stays text whatever it holds."""
    if name in GREEK.values():
        return rf"\{name}"
    if len(name) == 1 and name in string.ascii_letters:
        return name
    return rf"\text{{{latex_text(name)}}}"


def _width(printed: str) -> int:
    """Roughly how many characters wide a formula is."""
    return len(re.sub(r"\\left|\\right|\\operatorname|\\text|[{}_^ ]", "", printed))
