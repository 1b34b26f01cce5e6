"""C99, with math.h."""

from itertools import accumulate

from derive.export.language import Language, Program

_KEYWORDS = """alignas alignof asm auto bool break case char const constexpr continue default do double
else enum extern false float for goto if inline int long main nullptr register restrict return short
signed sizeof static static_assert struct switch thread_local true typedef typeof union unsigned void
volatile while INFINITY NAN HUGE_VAL float_t double_t signgam abs exit free printf"""
_MATH_H = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh drem erf erfc exp exp2
expm1 fabs fdim finite floor fma fmax fmin fmod fpclassify frexp gamma hypot ilogb isfinite isinf isnan
isnormal j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint
nextafter nexttoward pow remainder remquo rint round scalb scalbln scalbn signbit significand sin sinh
sqrt tan tanh tgamma trunc y0 y1 yn"""
_NORMAL_CDF = """\
static double {name}_normal_cdf(double x) {{ return erfc(-x / sqrt(2.0)) / 2; }}

"""
_PLAIN = """\
        double term = 0;
        for (int i = 0; i < size; i++) term = term * y + row[i * move];
"""
_COMPENSATED = """\
        // Compensated Horner's rule. Each coefficient is a pair of doubles.
        double term = 0, lost = 0;
        for (int i = 0; i < size; i++) {
            const double factor = i % 2 ? 1 : y, number = row[i * move];
            const volatile double old = term * factor;  // volatile, so that it is rounded
            lost = lost * factor + fma(term, factor, -old);
            term = old + number;
            lost += (old - (term - (term - old))) + (number - (term - old));
        }
        term += lost;
"""
_HORNER = """\
static double {name}_horner(double y, int flip, double step) {{
    static const double table[] = {{
{rows}
    }};
    static const int starts[] = {{{starts}}};
    double total = 0;
    for (int k = {last}; k >= 0; k--) {{
        const int size = starts[k + 1] - starts[k], move = flip ? 1 : -1;
        const double *row = table + (flip ? starts[k] : starts[k + 1] - 1);
{polynomial}\
        total = k == {last} ? term : total * step + term;
    }}
    return total;
}}

"""
_FUNCTION = """\
#include <math.h>

{helpers}\
double {name}(double eta, double v) {{
    if (isnan(eta) || !(v >= 0)) return NAN;
{steps}\
    return {result};
}}
"""


def _write(program: Program) -> str:
    name = program.name
    starts = ", ".join(map(str, accumulate(map(len, program.rows), initial=0)))
    horner = _HORNER.format(
        name=name,
        rows=program.table("", "", 8),
        starts=starts,
        last=len(program.rows) - 1,
        polynomial=_COMPENSATED if program.paired else _PLAIN,
    )
    return _FUNCTION.format(
        name=name,
        helpers=_NORMAL_CDF.format(name=name) * program.calls("normal_cdf") + horner * bool(program.rows),
        steps=program.lines("    const double {} = {};"),
        result=program.result,
    )


LANGUAGE = Language(
    title="C",
    comment="//",
    identifier=r"[A-Za-z]\w*",
    reserved=frozenset([*_KEYWORDS.split(), *(f + size for f in _MATH_H.split() for size in ("", "f", "l"))]),
    power="pow({}, {})",
    choice="({} ? {} : {})",
    write=_write,
    # The helpers carry the function's name, so that several exports can share a file.
    renamed={"abs": "fabs", "horner": "{name}_horner", "normal_cdf": "{name}_normal_cdf"},
)
