"""C99, with math.h."""

from derive.export.language import Language, Statements

_KEYWORDS = """alignas alignof asm auto bool break case char const constexpr continue default do double
else enum extern false float for goto if inline int long main nullptr register restrict return short
signed sizeof static static_assert struct switch thread_local true typedef typeof typeof_unqual union
unsigned void volatile while"""
_PREDEFINED = "linux unix i386 i686 sun sparc mips vax mc68000 powerpc PPC vector pixel WIN32 WIN64 WINNT"
# What math.h defines besides functions, in ISO C, POSIX, glibc, the BSDs and Windows.
_MACROS = r"""(M|FP|MATH)_[A-Z0-9]\w* HUGE(_VAL\w*)? S?NAN[A-Z0-9]* INFINITY MAXFLOAT math_errhandling signgam
DOMAIN SING OVERFLOW UNDERFLOW [TP]LOSS X_TLOSS matherr (float|double|long_double)_t"""
# Each of these also comes with a suffix for its precision.
_MATH_H = r"""a?(cos|sin|tan)(h|pi)? atan2(pi)?
c(a?(cos|sin|tan)h?|abs|arg|exp|imag|log|log10|pow|proj|real|sqrt) canonicalize cbrt ceil compoundn conj
copysign drem erfc? exp(2|10)?(m1)? fabs fdim finite floor fma f(max|min)(mag|imum(_mag)?(_num)?)? fmod
fpclassify frexp u?fromfpx? [lt]?gamma [gs]etpayload(sig)? hypot [il]logb
is(canonical|eqsig|finite|inf|nan|normal|signaling|subnormal|unordered|zero|lessgreater)
is(greater|less)(equal)? [jy][01n] ldexp l{0,2}r(int|ound) log(2|10)?(p1)? log1p logb modf nan nearbyint
next(after|down|toward|up) pow(10|n|r)? remainder remquo rootn roundeven r?sqrt scalb(l?n)? signbit
significand sincos totalorder(mag)? trunc (d|f|[df]\d+x?)(add|sub|mul|div|fma|sqrt)"""
_PRECISION = r"(f|l|[df](16|32|64|128)x?)?(_r)?"
# The rest of the library that compilers know without a header, and that a caller's program is linked to.
_BUILT_IN = r"""abort (l{0,2}|imax)abs aligned_alloc alloca bcmp bcopy bzero (c|m|re)alloc d?c?gettext
exec[lv][ep]? exit fe(clear|hold|raise|test)except fe[gs]et(env|exceptflag|round) feupdateenv
ffs(l{0,2}|imax) fork free f?put(c|char|s)(_unlocked)? fwrite(_unlocked)? r?index
isw?(alnum|alpha|ascii|blank|cntrl|x?digit|graph) isw?(lower|print|punct|space|upper)
mem(chr|cmp|p?cpy|move|set) posix_memalign v?(f|s|sn)?printf(_unlocked)? v?[fs]?scanf stpn?cpy
strn?(casecmp|cat|cmp|cpy|dup|len) str(r?chr|c?spn|fmon|ftime|pbrk|str) toascii tow?(lower|upper)"""
_NORMAL_CDF = """\
static double ${name}_normal_cdf(double x) { return erfc(-x / sqrt(2.0)) / 2; }

"""
_ERFCX = """\
static double ${name}_erfcx(double x) {
    const double z = $z;
    return $formula;
}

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
static double ${name}_horner(double y, int flip, double step) {
    static const double table[] = {
$rows
    };
    static const int starts[] = {$starts};
    double total = 0;
    for (int k = $last; k >= 0; k--) {
        const int size = starts[k + 1] - starts[k], move = flip ? 1 : -1;
        const double *row = table + (flip ? starts[k] : starts[k + 1] - 1);
$polynomial\
        total = k == $last ? term : total * step + term;
    }
    return total;
}

"""
_FUNCTION = """\
#include <math.h>

${helpers}\
double $name(double eta, double v) {
    if (isnan(eta) || !(v >= 0)) return NAN;
$steps\
    return $result;
}
"""


LANGUAGE = Language(
    title="C",
    comment="//",
    identifier=r"[A-Za-z]\w*",
    reserved=[
        *f"{_KEYWORDS} {_PREDEFINED} {_MACROS} {_BUILT_IN}".split(),
        *(function + _PRECISION for function in _MATH_H.split()),
    ],
    power="pow({}, {})",
    choice="({} ? {} : {})",
    statements=Statements(
        margin=4,
        indent=4,
        constant="const double {} = {};",
        variable="double {} = {};",
        column="static const double {}[] = {{{}}};",
        loop="for (int k = 1; k <= {}; k++) {{",
    ),
    function=_FUNCTION,
    helpers={"normal_cdf": _NORMAL_CDF, "horner": _HORNER, "erfcx": _ERFCX},
    row="        {}",
    plain=_PLAIN,
    compensated=_COMPENSATED,
    nan="NAN",
    # The helpers carry the function's name, so that several exports can share a file.
    renamed={"abs": "fabs"} | {own: f"{{name}}_{own}" for own in ("horner", "normal_cdf", "erfcx")},
)
