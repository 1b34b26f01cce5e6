"""Tables for `str.translate` that keep any text as text, in Markdown and in pdfLaTeX."""

import unicodedata

from sympy.printing.latex import greek_letters_set

CAPITALS = ("Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega")
GREEK = {
    unicodedata.lookup(f"GREEK {case} LETTER {name.lower().replace('lambda', 'lamda')}"): name
    for case, names in (("SMALL", sorted(greek_letters_set - {"omicron"})), ("CAPITAL", CAPITALS))
    for name in names
}
COMMANDS = {
    "√": "surd", "∞": "infty", "±": "pm", "∘": "circ", "∀": "forall", "≤": "le", "≥": "ge", "≠": "ne",
    "≈": "approx", "→": "to", "⇒": "Rightarrow", "×": "times", "·": "cdot", "∈": "in", "∑": "sum",
    "∂": "partial", "…": "ldots", "ϕ": "phi", "ϵ": "epsilon", "µ": "mu",
}  # fmt: skip
LATEX_MATH = {
    **{mark: rf"\{name}" for mark, name in (GREEK | COMMANDS).items()},
    **{mark: f"{{}}^{{{script}}}" for mark, script in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ⁿ", "0123456789-+n", strict=True)},
    **{mark: f"{{}}_{{{digit}}}" for digit, mark in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    "−": "-",
    "′": "{}'",
    "″": "{}''",
    "<": "<",
    ">": ">",
    "|": "|",
}
# What else LaTeX's default fonts can set.
OTHER_CHARACTERS = "ßæÆœŒøØłŁ‘’“”–—"
ACCENTED = "ÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖÙÚÛÜÝĆČĎĚĞŃŇŐŘŚŞŠŤŮŰŹŻŽ"


class LatexText(dict[int, str]):
    def __missing__(self, code: int) -> str:
        """pdfLaTeX stops at a character that it has no font for, so give the number of any such."""
        character = chr(code)
        settable = " " <= character <= "~" or character in OTHER_CHARACTERS + ACCENTED + ACCENTED.lower()
        return character if settable else f"[U+{code:04X}]"


LATEX_TEXT = LatexText(
    str.maketrans(
        {character: rf"\ensuremath{{{math}}}" for character, math in LATEX_MATH.items()}
        | {character: rf"\{character}" for character in "#$%&_{}"}
        | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    )
)
MARKDOWN_TEXT = str.maketrans({character: rf"\{character}" for character in "\\`*_[]<>$#|&~"})
