"""Base R, vectorised."""

from derive.export.language import Language, Statements

_RESERVED = """if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA
NA_integer_ NA_real_ NA_character_ NA_complex_"""
# Methods of the generics that the code calls, and the session's hooks.
_CALLED_BY_R = (r"(rev|seq)\..+", r"\.(First|Last|Random\.seed)")
_ERFCX = """\
  erfcx <- function(x, z = $z)
    $formula
"""
_PLAIN = """\
  polynomial <- function(row, y) Reduce(function(value, number) value * y + number, row, 0)
"""
_COMPENSATED = """\
  high <- function(x) 134217729 * x - (134217729 * x - x)
  polynomial <- function(row, y) {  # compensated Horner's rule; each coefficient is a pair of doubles
    value <- lost <- 0
    for (i in seq(1, length(row), by = 2)) {
      a <- high(value); b <- value - a; h <- high(y); value <- value * y
      lost <- lost * y + (a * h - value + a * (y - h) + b * h + b * (y - h))
      for (number in row[i + 0:1]) {
        old <- value; value <- value + number
        lost <- lost + ((old - (value - (value - old))) + (number - (value - old)))
      }
    }
    value + lost
  }
"""
_HORNER = """\
  table <- list(
$rows
  )
$polynomial\
  horner <- function(y, flip, step) {
    flip <- rep_len(flip, length(y))
    terms <- lapply(rev(table), function(row) ifelse(flip, polynomial(row, y), polynomial(rev(row), y)))
    Reduce(function(total, term) total * step + term, terms)
  }
"""
_FUNCTION = """\
$name <- function(eta, v) {
$helpers\
  pick <- function(test, yes, no) ifelse(test & !is.na(test), yes, no)
  shape <- eta + v
  eta <- rep_len(as.numeric(eta), length(shape))
  v <- rep_len(ifelse(v < 0, NaN, as.numeric(v)), length(shape))
$steps\
  replace(shape, seq_along(shape), ifelse(is.na(eta + v), eta + v, $result))
}
"""


LANGUAGE = Language(
    title="R",
    comment="#",
    identifier=r"(?!\.\.(\.|\d+)$)([A-Za-z]|\.(?!\d))[\w.]*",
    reserved=[*_RESERVED.split(), *_CALLED_BY_R],
    power="{}^{}",
    choice="pick({}, {}, {})",
    statements=Statements(
        margin=2,
        indent=2,
        constant="{} <- {}",
        variable="{} <- {}",
        increase="{0} <- {0} + {1}",
        column="{} <- c({})",
        entry="{}[k]",
        loop="for (k in 1:{}) {{",
    ),
    function=_FUNCTION,
    helpers={"horner": _HORNER, "erfcx": _ERFCX},
    row="    c({})",
    plain=_PLAIN,
    compensated=_COMPENSATED,
    # R's reader of decimals can miss the nearest double, which would undo a pair.
    paired_number=float.hex,
    renamed={"normal_cdf": "pnorm"},
)
