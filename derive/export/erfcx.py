"""erfcx(x) = exp(x^2) erfc(x) for x >= 0, as one arithmetic expression that every language reads.

None of them has it built in. (x + SHIFT) erfcx(x) is smooth in z = (x - SHIFT)/(x + SHIFT), which runs
from -1 to 1, so a polynomial in z matches it to a double's precision on the whole half line.
"""

import textwrap
from functools import cache

import mpmath

from derive.export.language import WIDTH, Language

SHIFT, TERMS = 3.5, 23
_DECIMALS, _WORKING_DIGITS = 16, 40


@cache
def coefficients() -> list[str]:
    """The polynomial that interpolates at Chebyshev's nodes, in rising powers of z."""
    mp = mpmath.mp.clone()
    mp.dps = _WORKING_DIGITS

    @cache
    def smooth(z: mpmath.mpf) -> mpmath.mpf:
        if z == 1:
            return 1 / mp.sqrt(mp.pi)
        x = SHIFT * (1 + z) / (1 - z)
        return (x + SHIFT) * mp.exp(x**2) * mp.erfc(x)

    return [repr(round(float(number), _DECIMALS)) for number in mp.chebyfit(smooth, [-1, 1], TERMS)[::-1]]


def parts(language: Language) -> dict[str, str]:
    """Return z, and the formula in x and z. Its lines break inside brackets, so that no statement ends."""
    nested = " + z*(".join(coefficients()).replace("e-0", "e-") + ")" * (TERMS - 1)
    margin = " " * (language.statements.margin + language.statements.indent)
    lines = textwrap.wrap(f"({nested})/(x + {SHIFT})", WIDTH - len(margin), break_on_hyphens=False)
    # z is written so that an infinite x gives 1.
    return {"z": f"1 - {2 * SHIFT} / (x + {SHIFT})", "formula": f"\n{margin}".join(lines)}
