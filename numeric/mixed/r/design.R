# The design: R codes and transforms the variables, and we record what it does.

# Numbers that a formula turns into a factor have levels, as in factor(period).
made_factors <- function(call) {
  if (!is.call(call)) return(character())
  parts <- Filter(is.language, as.list(call)[-1])
  makers <- c("factor", "as.factor", "ordered", "as.ordered", "as.character", "interaction")
  own <- if (name_of(call) %in% makers) vapply(Filter(is.name, parts), as.character, "")
  c(own, unlist(lapply(Filter(is.call, parts), made_factors)))
}

# A part of a formula becomes `nodes`, one a column, and `levels` if it has any. `kept` are the fitted rows.
translator <- function(formula, data, kept) {
  self <- environment()
  columns <- rows <- factors <- known <- list()
  categorical <- made_factors(formula[[3]])
  value_of <- function(call) suppressWarnings(eval(call, data, environment(formula)))
  levels_of <- function(x) if (is.logical(x)) c("FALSE", "TRUE") else levels(factor(x[kept]))
  codes <- function(x, levels) match(as.character(x), levels) - 1
  fitted <- function(node) rep_len(evaluate(node, columns), length(kept))
  agrees <- function(node, x) isTRUE(max(abs(fitted(node) - x)) <= 1e-8 * max(abs(x), 1e-8))

  numbers <- function(part) {
    if (is.null(part$levels) || identical(part$levels, c("FALSE", "TRUE"))) return(part$nodes)
    list(lookup(part$nodes[[1]], suppressWarnings(as.numeric(part$levels))))
  }

  variable <- function(name, x) {
    if (NCOL(x) > 1 || is.list(x)) refuse(name, " is a matrix or a list. Make a variable of each column, and refit.")
    levels <- if (has_levels(x) || name %in% categorical) levels_of(x)
    self$factors[[name]] <- if (length(levels)) I(levels)
    self$rows[[name]] <- I(if (length(levels)) as.character(x[kept]) else as.numeric(x[kept]))
    self$columns[[name]] <- if (length(levels)) codes(x[kept], levels) else as.numeric(x[kept])
    list(nodes = list(name), levels = levels)
  }

  applied <- function(call, value) {
    # A bare word, as in C(arm, sum), or an empty argument, is left as it stands.
    unread <- function(i) if (is.name(call[[i]])) list(constant = as.list(call)[i]) else list()
    arguments <- lapply(seq_along(call)[-1], function(i) tryCatch(translate(call[[i]]), error = function(e) unread(i)))
    varies <- vapply(arguments, function(a) is.null(a$constant), NA)
    levels <- if (has_levels(value)) levels_of(value)
    as_table <- function(x) if (is.null(levels)) matrix(as.numeric(x), NROW(x)) else cbind(codes(x, levels))
    wanted <- as_table(value)[kept, , drop = FALSE]
    nodes <- if (!any(varies) || any(lengths(arguments) == 0)) {
      NULL
    } else if (all(vapply(arguments[varies], function(a) length(a$levels) > 0, NA))) {
      index <- combination(arguments[varies])
      first <- match(seq_len(prod(lengths(lapply(arguments[varies], `[[`, "levels")))) - 1, round(fitted(index)))
      lapply(seq_len(ncol(wanted)), function(j) lookup(index, wanted[first, j]))
    } else if (length(arguments) %in% ARITY[[name_of(call)]] && all(lengths(lapply(arguments, numbers)))) {
      do.call(Map, c(function(...) operation(name_of(call), list(...)), unname(lapply(arguments, numbers))))
    } else if (name_of(call) == "%in%" && varies[1] && is.numeric(arguments[[2]]$constant[[1]])) {
      equal <- function(x) operation("==", list(arguments[[1]]$nodes[[1]], x))
      list(folded("+", lapply(unique(as.numeric(arguments[[2]]$constant[[1]])), equal)))
    } else if (name_of(call) %in% c("poly", "polym") && sum(varies) > 1) {
      # A column named 2.1 is the product of the first variable's second polynomial and the other's first.
      degrees <- lapply(strsplit(colnames(value), ".", fixed = TRUE), as.integer)
      alone <- function(x) call("poly", x, degree = max(unlist(degrees)), raw = is.null(attr(value, "coefs")))
      bases <- lapply(as.list(call)[-1][varies], function(x) c(list(1), translate(alone(x))$nodes))
      lapply(degrees, function(own) folded("*", Map(`[[`, bases, own + 1)))
    } else if (name_of(call) %in% c("[", "cbind")) {
      offered <- do.call(c, lapply(arguments[varies], numbers))
      Filter(length, lapply(asplit(wanted, 2), function(x) Find(function(node) agrees(node, x), offered)))
    } else if (sum(varies) == 1 && length(arguments[varies][[1]]$nodes) == 1) {
      for (i in which(!varies)) call[i + 1] <- arguments[[i]]$constant
      whole <- value_of(call[[which(varies) + 1]])
      call[[which(varies) + 1]] <- quote(.x)
      call <- makepredictcall(value, call)  # Fixes the centres, knots and the like that came from the data.
      argument <- arguments[varies][[1]]$nodes[[1]]
      # cut(x, 3) takes its breaks from the range of what it is given, so it is given the data's too.
      ends <- if (name_of(call) == "cut") range(whole, na.rm = TRUE)
      f <- function(x) head(as_table(eval(call, list(.x = c(x, ends)), environment(formula))), length(x))
      tryCatch(curves(f, argument, fitted(argument)), error = function(e) NULL)
    }
    if (length(nodes) == ncol(wanted) && all(mapply(agrees, nodes, asplit(wanted, 2)))) {
      list(nodes = nodes, levels = levels)
    }
  }

  translate <- function(call) {
    key <- text_of(call)
    if (is.null(known[[key]])) {
      value <- value_of(call)
      found <- if (NROW(value) != nrow(data)) {
        number <- (is.numeric(value) || is.logical(value)) && length(value) == 1
        list(constant = list(value), nodes = if (number) list(as.numeric(value)))
      } else if (is.name(call) || name_of(call) %in% c("$", "[[")) {
        variable(as.character(if (is.name(call)) call else call[[3]]), value)
      } else if (name_of(call) %in% c("(", "I", "offset")) {
        translate(call[[2]])
      } else {
        applied(call, value)
      }
      if (is.null(found)) {
        refuse("cannot recompute ", key, " row by row. Make it a variable of the data, and refit.")
      }
      self$known[[key]] <- found
    }
    known[[key]]
  }

  # model.matrix is shown each term at every combination of its levels and of its numbers' columns.
  model_columns <- function(right_side, contrasts = NULL) {
    described <- terms(as.formula(call("~", right_side), environment(formula)))
    parts <- lapply(as.list(attr(described, "variables"))[-1], translate)
    frame <- suppressWarnings(model.frame(described, data, na.action = na.pass))[kept, , drop = FALSE]
    frame[] <- lapply(frame, function(x) {
      if (!has_levels(x)) return(unclass(x))
      if (is.character(x) || !all(levels(x) %in% x)) factor(x) else x
    })
    result <- if (attr(described, "intercept")) list(`(Intercept)` = 1)
    for (term in seq_along(attr(described, "term.labels"))) {
      used <- which(attr(described, "factors")[, term] > 0)
      coded <- vapply(frame[used], has_levels, NA)
      choices <- Map(function(part, coded) if (coded) part$levels else numbers(part), parts[used], coded)
      grid <- expand.grid(lapply(choices, seq_along))
      shown <- frame[rep(1, nrow(grid)), , drop = FALSE]
      for (i in seq_along(used)) {
        chosen <- if (coded[i]) choices[[i]][grid[[i]]] else diag(length(choices[[i]]))[grid[[i]], ]
        shown[[used[i]]][] <- if (is.logical(shown[[used[i]]])) as.logical(chosen) else chosen
      }
      attr(shown, "terms") <- described
      built <- model.matrix(described, shown, contrasts)
      for (j in which(attr(built, "assign") == term)) {
        at <- unlist(grid[which.max(built[, j] != 0), !coded])
        same <- colSums(t(grid[!coded]) != at) == 0
        table <- if (any(coded)) list(lookup(combination(parts[used][coded]), built[same, j]))
        column <- folded("*", c(table, Map(`[[`, choices[!coded], at)))
        result <- c(result, setNames(list(column), colnames(built)[j]))
      }
    }
    result
  }
  self
}

# Everything that may stand to the left of a bar, with each of its terms alone, as in (x || g).
random_sides <- function(call) {
  if (!is.call(call) || name_of(call) == "I") return(list())
  if (!name_of(call) %in% c("|", "||")) return(do.call(c, lapply(as.list(call)[-1], random_sides)))
  labels <- attr(terms(as.formula(call("~", call[[2]]))), "term.labels")
  c(list(call[[2]]), lapply(labels, function(label) call("+", 0, str2lang(label))))
}

# Returns the design, the factors' levels and the fitted rows. Each column must equal the fitter's own.
design_of <- function(fit, data) {
  if (is.null(data)) data <- data.frame(row.names = seq_len(NROW(eval(fit$formula[[2]], environment(fit$formula)))))
  data <- as.data.frame(data)
  changed <- function(what) {
    refuse("the data do not reproduce the fit's ", what, ". Pass the data as they were fitted, as data =.")
  }
  kept <- match(fit$row_names, rownames(data))
  if (anyNA(kept)) changed("rows")
  if ("." %in% all.vars(fit$fixed)) fit$fixed <- formula(terms(fit$fixed, data = data, simplify = TRUE))
  own <- translator(fit$formula, data, kept)
  pick <- function(candidates, matrix) lapply(seq_len(ncol(matrix)), function(j) {
    found <- Find(function(node) own$agrees(node, matrix[, j]), candidates[names(candidates) == colnames(matrix)[j]])
    if (is.null(found)) changed(paste("column", colnames(matrix)[j])) else found
  })
  fixed <- own$model_columns(fit$fixed[[3]], attr(fit$X, "contrasts"))
  X <- pick(fixed, fit$X)
  # The fitter does not keep the coding of Z, and options(contrasts) may have changed since the fit.
  both_codings <- function(side) {
    c(own$model_columns(side), suppressWarnings(own$model_columns(side, attr(fit$X, "contrasts"))))
  }
  Z <- pick(do.call(c, lapply(random_sides(fit$formula[[3]]), both_codings)), fit$Z)

  described <- terms(fit$fixed)
  offsets <- c(as.list(attr(described, "variables"))[attr(described, "offset") + 1], fit$offset_argument)
  offset <- if (length(offsets)) folded("+", lapply(offsets, function(o) own$numbers(own$translate(o))[[1]]))
  if (!own$agrees(if (is.null(offset)) 0 else offset, fit$offset)) changed("offset")

  # The fitter drops a column that the others determine. It can only predict rows where they still do.
  aliases <- lapply(fixed[!names(fixed) %in% colnames(fit$X)], function(node) {
    values <- own$fitted(node)
    size <- max(abs(values), 1)
    shares <- qr.coef(qr(fit$X), values) / size
    used <- which(abs(shares) * apply(abs(fit$X), 2, max) > 1e-10)
    folded("+", Map(function(...) operation("*", list(...)), c(-1 / size, shares[used]), c(list(node), X[used])))
  })
  design <- list(X = X, Z = Z, offset = offset, aliases = unname(aliases))
  list(design = design[lengths(design) > 0], factors = own$factors, columns = own$rows)
}
