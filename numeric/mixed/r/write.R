# jsonlite stops at 15 digits, which can move a value across a cut point.
exactly <- function(x) {
  if (is.list(x)) return(lapply(x, exactly))
  if (is.matrix(x)) return(lapply(seq_len(nrow(x)), function(i) exactly(I(x[i, ]))))
  if (!is.numeric(x)) return(x)
  x[!is.finite(x)] <- NA
  text <- sub("NA", "null", sprintf("%.17g", as.numeric(x)))
  structure(if (inherits(x, "AsIs")) paste0("[", paste(text, collapse = ","), "]") else text, class = "json")
}

function(fit, path, rows = TRUE, data = NULL) {
  if (is.null(data)) {
    data <- tryCatch(eval(getCall(fit)$data, environment(formula(fit))), error = function(e) NA)
  }
  fit <- facts_of(fit)
  if (!is.null(data) && !is.list(data)) refuse("cannot find the data of the fit. Pass them as data =.")
  built <- design_of(fit, data)
  rows_path <- paste0(sub("\\.json$", "", path, ignore.case = TRUE), ".rows.json")
  model <- c(
    list(
      version = 2, notes = list(fitter = fit$fitter, formula = text_of(fit$formula)),
      warnings = I(unique(gsub("\\s+", " ", as.character(fit$warnings)))), link = fit$link,
      names = I(make.unique(colnames(fit$X))), beta = I(unname(fit$beta)),
      random_names = lapply(fit$random_names, I), random_cov = unname(lapply(fit$blocks_at(fit$parameters), unname))),
    uncertainty_of(fit),
    list(factors = built$factors, design = built$design, rows = if (rows) basename(rows_path)))
  write <- function(content, path) {
    jsonlite::write_json(exactly(content[lengths(content) > 0]), path, auto_unbox = TRUE, json_verbatim = TRUE)
  }
  if (rows) write(list(beta = model$beta, columns = built$columns, weights = I(unname(fit$weights))), rows_path)
  write(model, path)
  invisible(path)
}
