"""JavaScript, as an ES module."""

from derive.export.language import Language, Statements

_RESERVED = """arguments await break case catch class const continue debugger default delete do else enum eval
export extends false finally for function if implements import in instanceof interface let new null package
private protected public return static super switch this throw true try typeof undefined var void while with
yield Infinity NaN table"""
# import() takes a module that exports `then` for a promise, and never returns it.
_PROMISE = "then"
_NORMAL_CDF = """\
// Taylor's series near 0, and Laplace's continued fraction in the tails.
function normal_cdf(x) {
  const size = Math.abs(x), density = Math.exp(-x * x / 2) / Math.sqrt(2 * Math.PI);
  let sum = size < 1.5 ? 1 : size;
  for (let k = 200; k > 0; k--) sum = size < 1.5 ? 1 + sum * x * x / (2 * k + 1) : size + k / sum;
  return size < 1.5 ? 0.5 + density * x * sum : x < 0 ? density / sum : 1 - density / sum;
}

"""
_ERFCX = """\
function erfcx(x) {
  const z = $z;
  return $formula;
}

"""
_PLAIN = """\
function polynomial(row, y) {
  return row.reduce((value, number) => value * y + number);
}
"""
_COMPENSATED = """\
// Compensated Horner's rule. Each coefficient is a pair of doubles.
function polynomial(row, y) {
  const high = (x) => 134217729 * x - (134217729 * x - x), c = high(y), d = y - c;
  let value = 0, lost = 0;
  for (let i = 0; i < row.length; i += 2) {
    const a = high(value), b = value - a;
    value *= y;
    lost = lost * y + (a * c - value + a * d + b * c + b * d);
    for (const number of [row[i], row[i + 1]]) {
      const old = value;
      value += number;
      lost += (old - (value - (value - old))) + (number - (value - old));
    }
  }
  return value + lost;
}
"""
_HORNER = """\
const table = [
$rows,
];

$polynomial
function horner(y, flip, step) {
  const terms = table.map((row) => polynomial(flip ? row : [...row].reverse(), y));
  return terms.reduceRight((total, term) => total * step + term);
}

"""
_FUNCTION = """\
${helpers}\
export function $name(eta, v) {
  if (Number.isNaN(eta) || !(v >= 0)) return NaN;
$steps\
  return $result;
}
"""


LANGUAGE = Language(
    title="JavaScript",
    comment="//",
    identifier=r"[A-Za-z_$][\w$]*",
    reserved=[*_RESERVED.split(), _PROMISE],
    power="Math.pow({}, {})",
    choice="({} ? {} : {})",
    statements=Statements(
        margin=2,
        indent=2,
        constant="const {} = {};",
        variable="let {} = {};",
        column="const {} = [{}];",
        loop="for (let k = 1; k <= {}; k++) {{",
    ),
    function=_FUNCTION,
    helpers={"normal_cdf": _NORMAL_CDF, "horner": _HORNER, "erfcx": _ERFCX},
    row="  [{}]",
    plain=_PLAIN,
    compensated=_COMPENSATED,
    prefix="Math.",
    equals="===",
)
