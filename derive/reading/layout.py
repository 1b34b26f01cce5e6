"""Finds the formula in what was pasted: after a script's lines and a left side, before its definitions."""

import re
from collections.abc import Callable, Sized

from derive.reading.background import Background
from derive.reading.cleaning import GAP
from derive.reading.source import Source
from numeric.errors import InputError

LONGEST_LEFT_SIDE = 200
MAX_DEFINITIONS = 50

_RELATION = re.compile(r":?=|<-|[≈≃≅≐~]=?|\\(?:approx|simeq|doteq|cong|sim|equiv)(?![A-Za-z])")
_DECORATION = re.compile(
    rf"{GAP}|\\(?:left|right|[bB]igg?[lr]?|operatorname|math[a-z]+|text[a-z]*|(?:wide)?(?:hat|tilde))|[\\{{}}]"
)

# The patterns of a left side, once its decoration is gone.
_AT = r"(?:\((?:eta|mu|theta|[ημθxXz])(?:_\w+)?(?:(?:'|\^T|\^top)?(?:beta|β))?"
_AT += r"(?:[,;|](?:v|var|sd|sigma|σ)(?:_\w|\^2|²)*)?\))?"
_D = "(?:d|partial|∂)"
_TAG = r"(?:_\w++|\^[A-Za-z*]++)*+"
_MEAN = r"(?:(?:E|P|[Pp]r)(?:_\w)?[(\[][^()\[\]]*(?:\([^()]*\))?[)\]]|E\w+\((?:eta|η)\+[bu]\))"
_ANY_MEAN = rf"(?:{_MEAN}|(?:mu|pi|[mpμπ]){_TAG}{_AT})"
_BETA = rf"(?:beta|β){_TAG}"
# The group that matches names the link, where a left side names one.
LEFT_SIDES = {
    "slope": rf"(?:g{_TAG}(?:'|\^prime)|slope){_AT}|(?:frac)?{_D}g{_AT}/?{_D}(?:eta|η)"
    rf"|(?:beta|β)[_^](?:[Mm*]|PA)/{_BETA}",
    "g": rf"g{_TAG}{_AT}|(?:(?P<logit>logit)|(?P<probit>probit|(?:Phi|Φ)\^-1)|(?P<cloglog>cloglog)"
    rf"|(?P<log>log|ln)|f\^-1)[(\[]?{_ANY_MEAN}[)\]]?"
    rf"|(?P<logit_odds>log|ln)[(\[]?(?:frac)?(?P<mean>{_ANY_MEAN})/?\(?1-(?P=mean)[)\]]*",
    "m": rf"m{_TAG}{_AT}|{_MEAN}|(?:int|∫).*d[bu]",
    # Any other lone name, such as a script's variable, says nothing of the quantity.
    None: rf"(?:bar|overline)?[^\W\d][\w.]*+{_TAG}{_AT}",
}
_DEFINITION = re.compile(
    r"(?:\bwhere\b|\bwith\b|\band\b|\\text\{\s*(?:where|with|and)\s*\}|(?<!\\)[,;\n]|\\q?quad|\\\\)"
    rf"{GAP}{{0,12}}(\\?[^\W\d][\w.]*(?:\{{\w+\}})?(?:\^2)?){GAP}{{0,4}}="
)
# A whole statement, with another after it.
_ASSIGNMENT = re.compile(
    r"\s*+([^\W\d][\w.]*+) *+(?:=|<-)([^;\n]*?[\w)².]) *+[;\n]\s*+(?![-+*·/^]|where\b|with\b)(?=\S)"
)


def check_count(definitions: Sized) -> None:
    if len(definitions) > MAX_DEFINITIONS:
        raise InputError(f"At most {MAX_DEFINITIONS} names can be defined.")


def split_definitions(source: Source) -> tuple[Source, list[tuple[str, Source]]]:
    """Split "formula, where u = ..., t = ..." into the formula and what each name stands for."""
    marks, depth, counted = [], 0, source.start
    for mark in _DEFINITION.finditer(source.text, source.start, source.end):
        between, counted = source.text[counted : mark.start()], mark.start()
        depth += between.count("(") - between.count(")")
        opening = source.text[source.start : min(mark.start(), source.start + LONGEST_LEFT_SIDE)]
        if depth == 0 and _DECORATION.sub("", opening):
            marks.append(mark)
            check_count(marks)
    ends = [mark.start() for mark in marks] + [source.end]
    meanings = [source.between(mark.end(), end) for mark, end in zip(marks, ends[1:], strict=True)]
    return source.between(source.start, ends[0]), list(zip((m[1] for m in marks), meanings, strict=True))


def split_script(source: Source) -> tuple[Source, list[tuple[str, Source]]]:
    """Split off the assignments, as in "k <- 0.346; ...", that come before the formula."""
    start, assignments = source.start, []
    while not source.is_latex and (line := _ASSIGNMENT.match(source.text, start, source.end)):
        if line[2].count("(") != line[2].count(")"):
            break
        assignments.append((line[1], source.between(*line.span(2))))
        check_count(assignments)
        start = line.end()
    return source.between(start, source.end), assignments


def right_side(
    source: Source, background: Background, fits: Callable[[Source], bool], chained: bool = False
) -> Source:
    """Drop a leading "g(eta) =", once it is seen to be no more than a label for the quantity.

    `fits` tells whether a left side, read as a formula, is the quantity.
    """
    quantity, link = background.quantity, background.link
    for relation in _RELATION.finditer(source.text, source.start, source.start + LONGEST_LEFT_SIDE):
        left = source.text[source.start : relation.start()]
        bare = re.sub(GAP, "", left)
        if relation.end() > source.end or sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}")):
            continue
        label = _DECORATION.sub("", left.replace(r"\{", "(").replace(r"\}", ")"))
        matches = ((name, re.fullmatch(pattern, label)) for name, pattern in LEFT_SIDES.items())
        named, match = next((pair for pair in matches if pair[1]), (None, None))
        if label.lower() in background.names and label not in ("M", "G"):
            named = label.lower()
        elif named == "m" and re.search(r"\bq(?![)\]]$)|\^2|²", label):
            named = label
        if label and fits(source.between(source.start, relation.start())):
            named, match = quantity, re.match("", "")
        if chained and not named:
            break
        links = [name.partition("_")[0] for name, text in match.groupdict().items() if text] if match else []
        if label and not match:
            problem = "must be just the quantity, as in 'g(eta) ='. Move the rest across"
        elif quantity and named not in (None, quantity):
            problem = f"is {named}, but the quantity to check is {quantity}"
        elif link and links and links[0] != link:
            problem = f"uses the {links[0]} link, but the link to check is {link}"
        else:
            rest = source.between(relation.end(), source.end)
            return rest if chained else right_side(rest, background, fits, chained=True)
        raise source.error(f"The left side {problem}.", source.start, relation.start())
    return source
