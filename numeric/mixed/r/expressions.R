# Expressions: each column of the design as arithmetic on the variables, tables and curves.
# A text is a variable. A factor stands for the position of its level, counting from 0.

refuse <- function(...) stop("write_model: ", ..., call. = FALSE)
text_of <- function(call) paste(deparse(call, width.cutoff = 500), collapse = " ")
name_of <- function(call) if (is.call(call)) sub(".*::", "", text_of(call[[1]])) else ""
has_levels <- function(x) is.factor(x) || is.character(x) || is.logical(x)

ARITY <- list(
  `+` = 2, `-` = 1:2, `*` = 2, `/` = 2, `^` = 2, `<` = 2, `<=` = 2, `>` = 2, `>=` = 2, `==` = 2, `!=` = 2,
  `&` = 2, `|` = 2, `!` = 1, exp = 1, log = 1, log2 = 1, log10 = 1, log1p = 1, sqrt = 1, abs = 1,
  sin = 1, cos = 1, pmin = 2, pmax = 2, ifelse = 3)

operation <- function(op, of, ...) list(op = op, of = unname(of), ...)
folded <- function(op, of) if (length(of) == 1) of[[1]] else operation(op, of)
lookup <- function(index, values) operation("lookup", list(index), values = I(as.numeric(values)))

# The position of a combination of levels, the first factor's changing fastest.
combination <- function(factors) {
  strides <- cumprod(c(1, lengths(lapply(factors, `[[`, "levels"))))
  scaled <- function(f, stride) if (stride == 1) f$nodes[[1]] else operation("*", list(f$nodes[[1]], stride))
  folded("+", Map(scaled, factors, strides[seq_along(factors)]))
}

evaluate <- function(node, columns) {
  if (is.numeric(node)) return(node)
  if (is.character(node)) return(columns[[node]])
  of <- lapply(node$of, evaluate, columns)
  switch(node$op,
    lookup = unclass(node$values)[round(of[[1]]) + 1],
    curve = on_curve(node, of[[1]]),
    `+` = , `*` = Reduce(node$op, of),
    as.numeric(do.call(node$op, of)))
}

# Curves: any other function of one number, as a Chebyshev series on each piece where it is smooth.

DEGREE <- 12
TOLERANCE <- 1e-11
MOST_PIECES <- 200  # On each side of the centre.
REACH <- 16  # In widths of the data.
chebyshev <- function(t, degree) cos(outer(acos(pmin(1, pmax(-1, t))), 0:degree))
POINTS <- -cos(pi * (0:(2 * DEGREE)) / (2 * DEGREE))
BASIS <- qr(chebyshev(POINTS, DEGREE))

on_curve <- function(node, x) {
  piece <- findInterval(x, node$breaks)
  y <- rep(NA_real_, length(x))
  for (i in intersect(piece, seq_along(node$pieces))) {
    here <- which(piece == i)
    t <- 2 * (x[here] - node$breaks[i]) / (node$breaks[i + 1] - node$breaks[i]) - 1
    y[here] <- chebyshev(t, length(node$pieces[[i]]) - 1) %*% unclass(node$pieces[[i]])
  }
  y
}

# One curve for each column of f. They reach outward from the data for as long as f has values.
curves <- function(f, argument, x) {
  width <- 2^ceiling(log2(max(diff(range(x)), 1e-300)))
  centre <- round(8 * median(x) / width) * width / 8
  tolerance <- TOLERANCE + 16 * .Machine$double.eps * abs(centre) / width
  size <- max(abs(f(x)))
  series <- function(a, b) {
    points <- min(a, b) + abs(b - a) * (POINTS + 1) / 2
    points[length(points)] <- max(a, b)
    y <- tryCatch(suppressWarnings(f(points)), error = function(e) NA)
    if (!all(is.finite(y))) return(NULL)
    allowed <- tolerance * max(size, abs(y))
    if (max(abs(qr.resid(BASIS, y))) > allowed) return(NULL)
    terms <- qr.coef(BASIS, y)
    terms[seq_len(max(1, row(terms)[abs(terms) > allowed / 100])), , drop = FALSE]
  }
  march <- function(direction) {
    start <- centre
    breaks <- numeric()
    pieces <- list()
    while (length(pieces) < MOST_PIECES && abs(start - centre) < REACH * width && !is.null(series(start, start))) {
      good <- bad <- start + direction * max(width, abs(start - centre))
      if (is.null(series(start, good))) {  # Halve down to the two numbers on either side of a knot or a jump.
        good <- start
        while (!(middle <- (good + bad) / 2) %in% c(good, bad)) {
          if (is.null(series(start, middle))) bad <- middle else good <- middle
        }
      }
      pieces <- c(pieces, list(series(start, good)))
      breaks <- c(breaks, max(good, bad))
      start <- bad
    }
    list(breaks = breaks, pieces = pieces)
  }
  left <- march(-1)
  right <- march(1)
  lapply(seq_len(NCOL(f(x))), function(j) operation(
    "curve", list(argument), breaks = I(c(rev(left$breaks), centre, right$breaks)),
    pieces = lapply(c(rev(left$pieces), right$pieces), function(terms) I(unname(terms[, j])))))
}
