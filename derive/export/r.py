"""Base R, vectorised."""

from derive.export.language import Language, Program

_RESERVED = """if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA
NA_integer_ NA_real_ NA_character_ NA_complex_"""
_HORNER = """\
  table <- list(
{rows}
  )
  horner <- function(y, flip, step) {{
    polynomial <- function(row) Reduce(function(sum, number) sum * y + number, row, 0)
    terms <- lapply(rev(table), function(row) ifelse(flip, polynomial(row), polynomial(rev(row))))
    Reduce(function(total, term) total * step + term, terms)
  }}
"""
_FUNCTION = """\
{name} <- function(eta, v) {{
{horner}\
  shape <- eta + v
  eta <- rep_len(as.numeric(eta), length(shape))
  v <- rep_len(ifelse(v < 0, NaN, as.numeric(v)), length(shape))
{steps}\
  shape[] <- ifelse(is.na(eta + v), eta + v, {result})
  shape
}}
"""


def _write(program: Program) -> str:
    return _FUNCTION.format(
        name=program.name,
        horner=_HORNER.format(rows=program.table("c(", ")", 4)) * bool(program.rows),
        steps=program.lines("  {} <- {}"),
        result=program.result,
    )


LANGUAGE = Language(
    title="R",
    comment="#",
    identifier=r"(?!\.\.(\.|\d+)$)([A-Za-z]|\.(?!\d))[\w.]*",
    reserved=frozenset(_RESERVED.split()),
    power="{}^{}",
    choice="ifelse(({}) %in% TRUE, {}, {})",
    write=_write,
    renamed={"normal_cdf": "pnorm"},
)
