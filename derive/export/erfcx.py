"""erfcx(x) = exp(x^2) erfc(x) for x >= 0, as one arithmetic expression that every language reads.

None of them has it built in. (x + SHIFT) erfcx(x) is smooth in z = (x - SHIFT)/(x + SHIFT), which runs
from -1 to 1, so a polynomial in z matches it to a double's precision on the whole half line.
"""

import textwrap
from functools import cache

import mpmath

from derive.export.language import WIDTH

SHIFT, TERMS = 3.5, 23
# Written so that an infinite x gives 1.
VARIABLE = f"1 - {2 * SHIFT} / (x + {SHIFT})"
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


def formula(start: str, indent: int) -> str:
    """Return `start` and the expression in x and z. Lines break inside brackets, so no statement ends."""
    nested = " + z*(".join(coefficients()).replace("e-0", "e-") + ")" * (TERMS - 1)
    wrapper = textwrap.TextWrapper(WIDTH, start, " " * indent, break_on_hyphens=False)
    return wrapper.fill(f"({nested})/(x + {SHIFT})")
