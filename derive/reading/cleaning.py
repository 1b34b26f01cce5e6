"""Makes pasted text plain, one character for one, so that a caret still points at the right place."""

import re
import unicodedata

LOOK_ALIKES = str.maketrans("−–—‐‑×⋅∙•∗÷⁄∕′’ʹˆ\r", "-----*··**///'''^\n")

# LaTeX that only makes space.
GAP = r"(?:\s|[$&]|\\[,;:! (\[]|\\q?quad|\\displaystyle|\\(?:begin|label)\{[^{}]*\})"
_STATA_COMMAND = (
    r"(?m)^[^\S\n]*+(?:gen|generate|replace|di|display|scalar|local) +(?:(?:double|float) +)?(?=[\w`(])"
)
# What says nothing about the value, and is blanked: in a pattern with groups, only those.
_LATEX_NOISE = (r"(?<!\\)%.*", "~(?!=)", r"(?s)^[^{]{0,80}(\\boxed *\{).*(\})")
_STATA_NOISE = (r"///.*\n?", "//.*", _STATA_COMMAND)
_CODE_NOISE = (
    "#.*",
    r"(?m)(?:^|(?<=;))[^\S\n]*+return\b",
    r"(`)\w++(')(?!\()",  # a Stata macro
    r"\b(c\()pi(\))",
    r"\b(?:pi|PI)(\(\))",
    r"(?<![$\w.])[^\W\d][\w.]*+\$(?=[A-Za-z])",  # an R data frame's column
    r"(?<=\w)\[(?:[ij:]|None)(?:, ?(?:[ij:]|None))?\]",
)
_ARROW, _INFINITY = r" *(?:->|→|\\to|\\rightarrow|\\downarrow) *", r"(?:\\?infty|inf(?:inity)?\b|∞)"
_SPREAD, _ETA = r"\\?(?:v|sigma|σ)[\w{}^]{0,12}", r"\\?(?:eta|η)"
_APPROACHES = {
    "sd=0": rf"{_SPREAD}{_ARROW}0(?![\w.]\w)",
    "sd=inf": rf"{_SPREAD}{_ARROW}\+?{_INFINITY}",
    "eta=-inf": rf"{_ETA}{_ARROW}[-−] ?{_INFINITY}",
    "eta=inf": rf"{_ETA}{_ARROW}\+?{_INFINITY}",
}
# "as v -> 0"
_LIMIT = (
    rf"(?:\bas\b|\\text\{{ *as *\}}|[,;]|\\q?quad)(?:{GAP}|,|as\b|\\text\{{ *as *\}}){{0,12}}"
    f"(?:{'|'.join(_APPROACHES.values())})"
)
# Pairs of a pattern and its replacement.
_REWRITTEN = (
    # British journals raise the decimal point, and nobody multiplies by a bare 0.
    (r"(?<![\w.^])0·(?=[0-9])", "0."),
    # A line continued in Python.
    (r"(?<!\\)\\\n", "  "),
    # Anywhere else in LaTeX a tilde is a space.
    (r"^([$ ]{0,4}[gm]'?(?:\(\\eta\))? )~(?= (?!=|\\approx))", r"\1≈"),
)


def cleaned(text: str) -> str:
    return re.sub(_LIMIT, _blanked, _without_noise(text))


def stated_limits(text: str) -> set[str]:
    """Name each limit that raw text states in words, such as "as v -> 0"."""
    phrases = re.findall(_LIMIT, _without_noise(text)) if re.search(_ARROW.strip(" *"), text) else []
    return {name for name, pattern in _APPROACHES.items() if any(re.search(pattern, x) for x in phrases)}


def _without_noise(text: str) -> str:
    text = (text if text.isascii() else "".join(map(_plain, text))).translate(LOOK_ALIKES)
    for pattern, replacement in _REWRITTEN:
        text = re.sub(pattern, replacement, text)
    noise = _LATEX_NOISE if "\\" in text else _CODE_NOISE
    stata_noise = _STATA_NOISE if re.search(rf"{_STATA_COMMAND}|///", text) else ()
    for pattern in (*noise, *stata_noise):
        text = re.sub(pattern, _blanked, text)
    return text


def language(text: str) -> str:
    """Name the language of raw text, if it is one whose powers bind unlike those of mathematics."""
    if re.match(r"\s*=[^\\]*$", text):
        return "Excel"
    if re.search(_STATA_COMMAND, text):
        return "Stata"
    return "MATLAB" if re.search(r"\.\^|[^\d.]\.[*/]", text) else ""


def _blanked(found: re.Match[str]) -> str:
    """Return a match with spaces in place of its groups, or of all of it."""
    text = found[0]
    for start, end in found.regs[1:] or found.regs:
        text = text[: start - found.start()] + " " * (end - start) + text[end - found.start() :]
    return text


def _plain(character: str) -> str:
    """Map an italic, bold or full-width character to its plain form."""
    if unicodedata.decomposition(character).startswith(("<font>", "<wide>", "<compat>")):
        plain = unicodedata.normalize("NFKC", character)
        return plain if len(plain) == 1 else character
    return character
