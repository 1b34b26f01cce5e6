# Fitters: the same facts from lme4 and from glmmTMB. `blocks_at` maps `parameters` to the blocks of
# the random effects' covariance, and `covariance` is that of beta, then of `parameters` if it has them.

is_covariance <- function(x) all(is.finite(x)) && min(eigen(x, symmetric = TRUE, only.values = TRUE)$values) > 0

# Each row's own entries of a sparse Z, whose columns run through the effects, level after level.
dense_z <- function(Z, names, level_counts) {
  starts <- cumsum(c(0, lengths(names) * level_counts))
  effect <- unlist(Map(function(n, count, before) before + rep(seq_along(n), count),
                       names, level_counts, cumsum(c(0, lengths(names)))[seq_along(names)]))
  dense <- as.matrix(Z %*% Matrix::sparseMatrix(seq_len(max(starts)), effect, x = 1))
  `colnames<-`(dense, unlist(names))
}

from_lme4 <- function(fit) {
  part <- function(name) lme4::getME(fit, name)
  X <- part("X")
  if (!is.null(attr(X, "scaled:scale"))) refuse("autoscale = TRUE is not covered. Use scale() in the formula.")
  names <- unname(part("cnms"))
  structures <- attr(fit, "reCovs")  # Since lme4 2.0, the optimiser's parameters need not be theta.
  parameters <- part(if (is.null(structures)) "theta" else "par")
  theta_at <- if (is.null(structures)) identity else getFromNamespace("mkMkTheta", "lme4")(structures)
  blocks_at <- function(parameters) {
    root <- part("Lambdat")
    root@x <- theta_at(parameters)[part("Lind")]
    block <- function(n, start) crossprod(as.matrix(root[start + seq_along(n), start + seq_along(n), drop = FALSE]))
    lapply(Map(block, names, part("Gp")[seq_along(names)]), `*`, sigma(fit)^2)
  }
  hessian <- fit@optinfo$derivs$Hessian  # Of the deviance: the variance parameters, then beta.
  if (NROW(hessian) == length(parameters) + ncol(X) && is_covariance(hessian)) {
    order <- length(parameters) + seq_len(ncol(X))
    if (sigma(fit) == 1 && !lme4::isSingular(fit)) order <- c(order, seq_along(parameters))
    covariance <- 2 * chol2inv(chol(hessian))[order, order, drop = FALSE]
  } else {
    covariance <- as.matrix(suppressWarnings(vcov(fit, use.hessian = FALSE)))
  }
  stopped <- if (any(fit@optinfo$conv$opt != 0)) paste("The optimiser did not converge.", fit@optinfo$message)
  list(
    X = X, Z = dense_z(part("Z"), names, diff(part("Gp")) / lengths(names)), random_names = names,
    beta = part("beta"), parameters = parameters, blocks_at = blocks_at, covariance = covariance,
    offset = fit@resp$offset, offset_argument = getCall(fit)$offset, weights = fit@resp$weights,
    warnings = c(stopped, unlist(fit@optinfo$conv$lme4$messages), setdiff(unlist(fit@optinfo$warnings), fit@optinfo$message[length(stopped)])))
}

from_glmmtmb <- function(fit) {
  inputs <- fit$obj$env$data
  if (ncol(inputs$Xzi) + ncol(inputs$Zzi) > 0) refuse("a zero-inflated or hurdle part (ziformula) is not covered.")
  means <- c("binomial", "betabinomial", "poisson", "nbinom1", "nbinom2", "nbinom12", "genpois", "compois",
             "beta", "Gamma", "gaussian", "lognormal", "tweedie")
  if (!family(fit)$family %in% means) {
    refuse("the family ", family(fit)$family, " is not covered: its mean is not the inverse link.")
  }
  structures <- fit$modelInfo$reStruc$condReStruc
  if (!length(structures)) refuse("the fit has no random effects.")
  kinds <- vapply(structures, function(s) names(s$blockCode), "")
  unknown <- setdiff(kinds, c("us", "diag", "homdiag", "cs", "homcs", "toep", "ar1"))
  if (length(unknown)) refuse("the covariance structure ", unknown[1], " is not covered.")
  names <- unname(fit$modelInfo$reTrms$cond$cnms)
  everything <- fit$fit$parfull
  is_theta <- names(everything) == "theta"
  blocks_at <- function(parameters) {
    report <- fit$obj$report(replace(everything, is_theta, parameters))
    block <- function(sd, correlation, kind) {
      if (length(sd) == 1 || grepl("diag", kind)) correlation <- diag(length(sd))
      if (NROW(correlation) != length(sd)) refuse("glmmTMB does not report the whole of the structure ", kind, ".")
      outer(sd, sd) * correlation
    }
    Map(block, report$sd, report$corr, kinds)
  }
  if (isTRUE(fit$modelInfo$sparseX[["cond"]])) refuse("sparseX is not covered. Refit without it.")
  X <- glmmTMB::getME(fit, "X")
  estimated <- rownames(fit$sdr$cov.fixed)
  order <- c(which(estimated == "beta"), which(estimated == "theta"))
  covariance <- if (sum(estimated == "beta") == ncol(X)) {
    fit$sdr$cov.fixed[order, order, drop = FALSE]
  } else if (!is.null(fit$sdr) && is.null(fit$modelInfo$map$beta)) {  # REML integrates beta out.
    suppressWarnings(vcov(fit))$cond[colnames(X), colnames(X), drop = FALSE]
  }
  list(
    X = structure(as.matrix(X), contrasts = attr(X, "contrasts")), random_names = names,
    Z = dense_z(glmmTMB::getME(fit, "Z"), names, vapply(structures, `[[`, 0, "blockReps")),
    beta = fit$obj$env$parList(fit$fit$par, everything)$beta, parameters = everything[is_theta],
    blocks_at = blocks_at, covariance = covariance, offset = inputs$offset,
    weights = inputs$weights * if (length(inputs$size)) inputs$size else 1,
    warnings = c(
      if (fit$fit$convergence != 0) paste("The optimiser did not converge:", fit$fit$message),
      if (isFALSE(fit$sdr$pdHess)) "The fit did not converge: its Hessian is not positive definite."))
}

# The field beta_cov, or joint_cov for beta and the blocks' lower triangles, or neither.
uncertainty_of <- function(fit) {
  fixed <- seq_along(fit$beta)
  covariance <- unname(fit$covariance)
  if (is.null(covariance) || !is_covariance(covariance[fixed, fixed, drop = FALSE])) return(list())
  if (nrow(covariance) == length(fixed) || !is_covariance(covariance)) {
    return(list(beta_cov = covariance[fixed, fixed, drop = FALSE]))
  }
  entries <- function(p) {
    c(p[fixed], unlist(lapply(fit$blocks_at(p[-fixed]), function(b) b[lower.tri(b, diag = TRUE)])))
  }
  at <- c(fit$beta, fit$parameters)
  step <- 1e-5
  jacobian <- apply(diag(step, length(at)), 1, function(h) (entries(at + h) - entries(at - h)) / (2 * step))
  list(joint_cov = unname(tcrossprod(jacobian %*% t(chol(covariance)))))
}

facts_of <- function(fit) {
  fitter <- if (inherits(fit, "glmmTMB")) "glmmTMB" else if (inherits(fit, c("glmerMod", "lmerMod"))) "lme4"
  if (inherits(fit, c("clmm", "clmm2", "clm", "polr"))) refuse("an ordinal model is not covered.")
  if (is.null(fitter)) refuse("a fit of class ", class(fit)[1], " is not covered. Use glmer or glmmTMB.")
  loadNamespace(fitter)
  link <- family(fit)$link
  if (!link %in% c("logit", "probit", "cloglog", "log")) {
    refuse("the ", link, " link is not covered: only logit, probit, cloglog and log are.")
  }
  c(if (fitter == "lme4") from_lme4(fit) else from_glmmtmb(fit), list(
    link = link, formula = formula(fit), fixed = formula(fit, fixed.only = TRUE),
    row_names = rownames(model.frame(fit)), fitter = paste(fitter, packageVersion(fitter))))
}
