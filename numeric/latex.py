"""Users' text in LaTeX."""

import unicodedata

_SMALL = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon
phi chi psi omega"""
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    unicodedata.lookup(f"GREEK {case} LETTER {name.lower().replace('lambda', 'lamda')}"): name
    for case, names in (("SMALL", _SMALL), ("CAPITAL", _CAPITAL))
    for name in names.split()
}
_COMMANDS = {
    "√": "surd", "∞": "infty", "±": "pm", "∘": "circ", "∀": "forall", "≤": "le", "≥": "ge", "≠": "ne",
    "≈": "approx", "→": "to", "⇒": "Rightarrow", "×": "times", "·": "cdot", "∈": "in", "∑": "sum",
    "∂": "partial", "…": "ldots", "ϕ": "phi", "ϵ": "epsilon", "µ": "mu",
}  # fmt: skip
_MATH = {
    **{mark: rf"\{name}" for mark, name in (GREEK | _COMMANDS).items()},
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
_OTHER_CHARACTERS = "ßæÆœŒøØłŁ‘’“”–—"
_ACCENTED = "ÀÁÂÃÄÅÇÈÉÊËÌÍÎÏÑÒÓÔÕÖÙÚÛÜÝĆČĎĚĞŃŇŐŘŚŞŠŤŮŰŹŻŽ"
_ESCAPES = (
    {character: character for character in _OTHER_CHARACTERS + _ACCENTED + _ACCENTED.lower()}
    | {chr(code): chr(code) for code in range(ord(" "), ord("~"))}
    | {character: rf"\ensuremath{{{math}}}" for character, math in _MATH.items()}
    | {character: rf"\{character}" for character in "#$%&_{}"}
    # After the \\ that ends a table's row, a bare [ or * would be read as its argument.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
)


def latex_text(text: str) -> str:
    r"""Return one line that pdfLaTeX sets as `text`, in text mode and with no package.

    A character that the default fonts lack would stop it, and is given by its number.

    >>> print(latex_text(r"\input{x} ≥ 5%"))
    \textbackslash{}input\{x\} \ensuremath{\ge} 5\%
    """
    line = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(_ESCAPES.get(character) or f"{{[}}U+{ord(character):04X}{{]}}" for character in line)
