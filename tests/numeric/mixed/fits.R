# Fits models, writes each with write_model, and saves what the fitter itself predicts.
invisible(compiler::enableJIT(0))  # Most of these functions run too few times to repay compiling.
suppressMessages(library(lme4))
before <- ls()
source("write_model.R")
stopifnot(identical(setdiff(ls(), c(before, "before")), "write_model"))
library(splines)
expand.grid <- function(...) stop("a user's own function")

set.seed(1)
n <- 360
d <- data.frame(
  site = factor(rep(1:12, 30)), id = factor(rep(1:36, each = 10)), x = runif(n, -1, 1),
  age = round(runif(n, 20, 65)), arm = sample(c("a", "b, c", "NA"), n, TRUE), ok = runif(n) < 0.5,
  grade = ordered(sample(c("lo", "mid", "hi"), n, TRUE), c("lo", "mid", "hi")), time = runif(n, 1, 3),
  visit = sample(c(1, 2, 5), n, TRUE))
eta <- with(d, 0.5 * x + (arm == "a") + rnorm(12, 0, 0.7)[site] + rnorm(36)[id] + rnorm(36, 0, 0.8)[id] * x)
d$y <- rbinom(n, 8, plogis(eta))
d$count <- rpois(n, d$time * exp(eta / 2))
d$size <- rgamma(n, 5, 5 / exp(eta / 2))
d$x[5] <- NA
truths <- list()

# `at` are values to set, and the first of them is also the variable of a slope.
record <- function(name, fit, at, data = d, predictor = function(new) predict(fit, new, re.form = NA)) {
  write_model(fit, paste0(name, ".json"))
  data <- data[rownames(model.frame(fit)), ]
  linear <- function(changes) unname(suppressWarnings(predictor(modifyList(data, changes))))
  moved <- function(step) linear(setNames(list(data[[names(at)[1]]] + step), names(at)[1]))
  truths[[name]] <<- list(
    at = lapply(at, as.vector), linear = linear(list()), changed = linear(at),
    slope = if (is.numeric(at[[1]])) (moved(1e-6) - moved(-1e-6)) / 2e-6)
}

# `variance` gives each row's z'Ωz from the fitter's own parameters, whose covariance follows beta's.
record_means <- function(name, fit, beta, parameters, variance, covariance) {
  z <- seq(-9, 9, by = 0.05)
  means <- function(p) {
    eta <- truths[[name]]$linear + drop(getME(fit, "X") %*% (p[seq_along(beta)] - beta))
    drop(family(fit)$linkinv(eta + outer(sqrt(variance(p[-seq_along(beta)])), z)) %*% (0.05 * dnorm(z)))
  }
  at <- c(beta, parameters)
  gradient <- apply(diag(1e-5, length(at)), 1, function(h) (means(at + h)[1] - means(at - h)[1]) / 2e-5)
  used <- seq_len(nrow(covariance))
  truths[[name]] <<- c(truths[[name]], list(
    means = unname(means(at)), se = sqrt(gradient[used] %*% covariance %*% gradient[used])[1],
    joint = length(used) > length(beta)))
}

record_lme4 <- function(name, fit, ..., joint = FALSE, parameters = getME(fit, "theta"), theta_at = identity) {
  record(name, fit, ...)
  variance <- function(p) {
    root <- getME(fit, "Lambdat")
    root@x <- theta_at(p)[getME(fit, "Lind")]
    Matrix::colSums((root %*% getME(fit, "Zt"))^2) * sigma(fit)^2
  }
  order <- c(length(parameters) + seq_along(fixef(fit)), seq_along(parameters))
  covariance <- if (joint) 2 * solve(fit@optinfo$derivs$Hessian)[order, order] else as.matrix(vcov(fit))
  record_means(name, fit, fixef(fit), parameters, variance, covariance)
}

quick <- function(formula, family = binomial, ...) {
  call <- match.call()
  call[[1]] <- quote(glmer)
  call[c("data", "family", "nAGQ")] <- list(quote(d), family, 0)
  suppressWarnings(suppressMessages(eval.parent(call)))
}
refusals <- list()
refused <- function(name, fit) {
  refusals[[name]] <<- tryCatch(write_model(fit, "refused.json"), error = conditionMessage)
}

record_lme4("cbpp", glmer(cbind(incidence, size - incidence) ~ period + (1 | herd), cbpp, binomial),
            list(period = "3"), cbpp, joint = TRUE)
# lme4 reorders these blocks, by their numbers of levels.
record_lme4("blocks", glmer(cbind(y, 8 - y) ~ ok * x + (1 | site) + (x | id), d, binomial, na.action = na.exclude),
            list(x = 0.5, ok = TRUE), joint = TRUE)
record_lme4("gamma", glmer(size ~ x + (1 | id), d, Gamma("log")), list(x = 1))
record_lme4("offset", quick(count ~ ok + time + I(x^2) + offset(log(time * age)) + (x || id), poisson),
            list(time = 40, x = 2))
record_lme4("codings", quick(y > 4 ~ grade * poly(age, 3) + arm / x + factor(visit) + (0 + arm | site),
                             binomial("probit"), contrasts = list(arm = "contr.sum")),
            list(age = 71.5, grade = factor("hi", levels(d$grade), ordered = TRUE), arm = "b, c", visit = 5))
record_lme4("splines", quick(y > 4 ~ 0 + ok + arm:ns(age, 3) + bs(log(time), df = 5) + (scale(age) | id),
                             subset = age > 22), list(age = 90, time = 2.2))
bump <- function(x, centre) exp(-(x - centre)^2 / 50)
record_lme4("functions", quick(y > 4 ~ bump(age, 40) + cut(time, c(0, 1.5, 2, 9)) + I(x / age) + pmax(age - 30.5, 0) +
                               ifelse(ok, sqrt(age), -x) + I(arm == "a") + as.numeric(factor(visit)) +
                               C(grade, helmert) + poly(x, 2, raw = TRUE)[, 2] + (1 | id)),
            list(age = 33.3, time = 2))
record_lme4("surface", quick(y > 4 ~ poly(age, time, degree = 2) + I(visit %in% c(2, 7)) + (1 | id)),
            list(age = 70, visit = 7))
fit <- quick(count ~ cut(age, 3) + (1 | id), poisson)
record("thirds", fit, list(age = 40), predictor = function(new) {
  fixef(fit)[1] + c(0, fixef(fit)[-1])[1 + (new$age > 35) + (new$age > 50)]
})
truths$thirds$slope <- NULL
fit <- quick(count ~ I(age - mean(age)) + I(scale(age)^2) + (1 | id), poisson, offset = age / 50)
record("centred", fit, list(age = 0), predictor = function(new) {
  centred <- new$age - mean(d$age)
  drop(cbind(1, centred, centred^2 / var(d$age)) %*% fixef(fit)) + new$age / 50
})
write_model(quick(y > 4 ~ arm * I(arm == "a" & ok) + ok + (1 | id)), "bare.json", rows = FALSE)
write_model(quick(y > 4 ~ age + I(2 * time) + time + I(age + x) + x + visit + (1 | id)), "aliased.json")
d$clinic <- paste(d$ok, d$visit)
d$months <- 12 * d$age
write_model(quick(y > 4 ~ ok + clinic + age + months + (1 | id)), "nested.json")
write_model(suppressWarnings(glmer(y > 4 ~ x + (1 | id), d, binomial, control = glmerControl(
  optimizer = "Nelder_Mead", optCtrl = list(maxfun = 5)))), "unfinished.json")

refused("rank(age)", quick(y > 4 ~ rank(age) + (1 | id)))
refused("ave(age, id)", quick(y > 4 ~ ave(age, id) + (1 | id)))
refused("identity", lmer(size ~ x + (1 | id), d))
refused("glm", glm(ok ~ x, binomial, d))
refused("ordinal", structure(list(), class = "clmm"))
local({
  fit <- quick(y > 4 ~ age + (1 | id))
  d$age <- d$age + 1
  refused("column age", fit)
})

if (packageVersion("lme4") >= "2.0") {
  fit <- glmer(cbind(y, 8 - y) ~ x + cs(x | id), d, binomial)
  record_lme4("cs", fit, list(x = 1), joint = TRUE, parameters = getME(fit, "par"),
              theta_at = function(p) c(p[1], p[2] * p[3], p[2] * sqrt(1 - p[3]^2)))
  record_lme4("diag", glmer(cbind(y, 8 - y) ~ x + diag(x | id), d, binomial), list(x = 1), joint = TRUE)
  refused("autoscale", quick(y > 4 ~ age + (1 | id), control = glmerControl(autoscale = TRUE)))
}

if (suppressWarnings(requireNamespace("glmmTMB", quietly = TRUE))) {
  tmb <- function(formula, ...) suppressWarnings(glmmTMB::glmmTMB(formula, d, ...))
  fit <- glmmTMB::glmmTMB(cbind(y, 8 - y) ~ grade + scale(age) + x + (1 | site) + diag(x | id), d, binomial,
                          offset = age / 50)
  record("glmmTMB", fit, list(age = 30), predictor = function(new) {
    scaled <- (new$age - mean(d$age)) / sd(d$age)
    drop(cbind(model.matrix(~grade, new), scaled, new$x) %*% fixef(fit)$cond) + new$age / 50
  })
  record_means("glmmTMB", fit, fixef(fit)$cond, getME(fit, "theta"),
               function(p) drop(cbind(1, 1, d$x[-5]^2) %*% exp(2 * p)), vcov(fit, full = TRUE))
  refused("zero-inflated", tmb(count ~ 1 + (1 | id), poisson, ziformula = ~1))
  refused("truncated_poisson", tmb(count + 1 ~ 1 + (1 | id), glmmTMB::truncated_poisson))
  refused("structure ou", tmb(count ~ 1 + ou(0 + glmmTMB::numFactor(visit) | id), poisson))
}

stopifnot(!file.exists("refused.json"))
jsonlite::write_json(list(fits = truths, refusals = refusals), "truths.json", digits = NA, auto_unbox = TRUE, null = "null")
